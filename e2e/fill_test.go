package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"a value that the page strips": func(a *agent) {
			a.open(a.page(`<input aria-label=Digits oninput="value = value.replace(/\D/g, '')"><input type=password aria-label=Key oninput="value = value.slice(1)">
				<input aria-label=Late oninput="setTimeout(() => value = '')"><input type=email aria-label=Mail>`))
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Digits", "AB")), "is empty")
			a.contains(a.do("fill", filling("Digits", "A12")), `now holds "12"`)
			a.fails("ACTION_FAILED", "fill", filling("Late", "x"))
			a.contains(a.do("fill", filling("Mail", "nobody")), "is not valid")
			a.lacks(a.try("fill", filling("Key", "hunter2")).text, "unter", "Filled.\n")
		},
		"a field that listens to keys": func(a *agent) {
			a.open(a.page(`<input aria-label=City onkeyup="keys++; offer.textContent = value.slice(0, 3) + 'o'"><p id=offer><script>keys = 0</script>`))
			a.contains(a.do("fill", filling("City", "Osl")), `"Oslo"`)
			a.do("fill", filling("City", strings.Repeat("long ", 5000)))
			a.equal(a.eval("[document.querySelector('input').value.length, keys < 10]"), "[25000,true]")
		},
		"native inputs": func(a *agent) {
			values := map[string]string{
				"text": "a", "search": "b", "tel": "1", "url": "http://a/", "number": "-1.5", "date": "2025-01-31", "time": "09:30",
				"datetime-local": "2025-01-31T09:30", "month": "2025-01", "week": "2025-W05", "color": "#ff8800", "range": "7",
			}
			var body string
			for kind := range values {
				body += fmt.Sprintf(`<input type=%s aria-label=%[1]s step=any max=10>`, kind)
			}
			a.open(a.page(body + `<script>held = new Proxy({}, {get: (_, kind) => () => document.querySelector("[type=" + kind + "]").value})</script>`))
			for kind, value := range values {
				a.fills(kind, value, value)
			}
			refusal := a.fails("ACTION_FAILED", "fill", filling("range", "55"))
			a.contains(refusal, "from 0 to 10")
			a.lacks(refusal, "date")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("date", "31/01/2025")), "2025-01-31")
			a.equal(a.held("range")+a.held("date"), "72025-01-31")
		},
		"a select that takes several": func(a *agent) {
			a.open(a.page(`<select multiple aria-label=Many id=many><option selected>a<option>b<option>c</select>
				<script>held = {Many: () => [...many.selectedOptions].map(o => o.value).join()}</script>`))
			a.fills("Many", []string{"b", "c"}, "b,c")
			a.fails("ACTION_FAILED", "fill", filling("Many", []string{"a", "z"}))
			a.equal(a.held("Many"), "b,c")
			a.fills("Many", []string{}, "")
		},
		"controls made of ARIA": func(a *agent) {
			a.open(a.page(`<div role=slider tabindex=0 aria-label=Heat aria-valuemin=0 aria-valuemax=50 aria-valuenow=5>Heat</div>
				<div role=spinbutton tabindex=0 aria-label=Month aria-valuemin=0 aria-valuemax=11 aria-valuenow=0 aria-valuetext=Jan>Month</div>
				<button role=switch aria-checked=false onclick="ariaChecked = ariaChecked != 'true'">Power</button><button role=switch aria-checked=false>Stuck</button>
				<ul role=listbox aria-label=Fruit aria-multiselectable=true onclick="event.target.ariaSelected = event.target.ariaSelected != 'true'">
					<li role=option aria-selected=true>Fig<li role=option aria-selected=false>Kiwi<li role=option aria-selected=false>Lime</ul>
				<div role=combobox aria-label=Size aria-controls=sizes aria-expanded=false id=size onclick="sizes.hidden = !sizes.hidden; ariaExpanded = !sizes.hidden">Small</div>
				<ul role=listbox id=sizes hidden onclick="size.textContent = event.target.textContent; size.click()"><li role=option>Small<li role=option>Large</ul>
				<script>
				const named = name => document.querySelector("[aria-label=" + name + "]")
				onkeydown = ({target: e, key}) => {
					e.ariaValueNow = Math.max(0, Math.min(e.ariaValueMax, +e.ariaValueNow + ({ArrowUp: 1, ArrowDown: -1}[key] ?? 0)))
					e.ariaValueText &&= new Date(2025, e.ariaValueNow).toLocaleString("en", {month: "short"})
				}
				held = {
					Heat: () => named("Heat").ariaValueNow, Month: () => named("Month").ariaValueNow, Size: () => size.textContent,
					Power: () => document.querySelector("button").ariaChecked,
					Fruit: () => [...named("Fruit").querySelectorAll("[aria-selected=true]")].map(e => e.textContent.trim()).join(),
				}</script>`))
			a.fills("Heat", "42", "42")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Heat", "55")), "from 0 to 50")
			a.fills("Month", "Dec", "11")
			a.fills("Month", "3", "3")
			a.fills("Power", "true", "true")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Stuck", "true")), "did not change")
			a.fills("Fruit", []string{"Kiwi", "Lime"}, "Kiwi,Lime")
			a.fills("Size", "Large", "Large")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Size", "Huge")), `only ["Small","Large"]`)
		},
		"a field that moves the start of a path elsewhere": func(a *agent) {
			a.open(a.page(`<span id=dirs></span><input aria-label=Path oninput="const at = value.lastIndexOf('/') + 1; dirs.append(value.slice(0, at)); value = value.slice(at)">`))
			a.contains(a.do("fill", filling("Path", "cmd/main.go")), `now holds "main.go"`)
			a.equal(a.eval("dirs.textContent"), "cmd/")
		},
		"a combobox with a placeholder inside and help beside it": func(a *agent) {
			a.open(a.page(`<div><label>Tags</label><div style="border:1px solid"><span id=chips></span>
				<input role=combobox aria-controls=menu style=border:0 id=typed oninput="menu.hidden = !value" onkeydown="event.key == 'Backspace' && !value && chips.lastChild?.remove()">
				<span class=placeholder>Pick some</span></div><small>They help others to find it.</small></div>
				<ul role=listbox id=menu hidden onclick="chips.append(event.target.textContent); typed.value = ''; hidden = true"><li role=option>Go<li role=option>Rust<li role=option>Zig</ul>
				<script>held = {Tags: () => [...chips.childNodes].map(chip => chip.data).join()}</script>`))
			a.fills("Tags", []string{"Go", "Zig"}, "Go,Zig")
			a.fills("Tags", []string{"Rust"}, "Rust")
		},
		"a code in six boxes": func(a *agent) {
			a.open(a.page(`<form id=code>` + strings.Repeat(`<input maxlength=1 size=1 oninput="nextSibling?.focus()">`, 6) + `</form>`))
			a.equal(strings.Fields(a.do("fill", args{"target": args{"role": "textbox", "nth": 0}, "value": "123 456"}))[0], "Filled.")
			a.equal(a.eval("[...code].map(box => box.value).join()"), "1,2,3,4,5,6")
			a.fails("ACTION_FAILED", "fill", args{"target": args{"role": "textbox", "nth": 0}, "value": "1234567"})
		},
		"a field that a later one clears": func(a *agent) {
			a.open(a.page(`<input aria-label=City id=city><input aria-label=Country oninput="city.value = ''">`))
			a.contains(a.fails("ACTION_FAILED", "fill_form", args{"elements": []args{filling("City", "Oslo"), filling("Country", "Norway")}}), "is empty")
		},
	})
}

// TestFillLeavesTheValueOrSaysOtherwise makes fields that treat their input in all sorts of ways.
func TestFillLeavesTheValueOrSaysOtherwise(t *testing.T) {
	a := newShared(t).agent()
	random := rand.New(rand.NewPCG(*seed, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := func() (s string) {
		for range random.IntN(7) {
			s += pick("a", "B", "7", "0", " ", "-", "é", "😀", `"`, "<", `\`, "\n")
		}
		return s
	}
	outcomes := map[string]int{}
	for range 60 {
		change := pick("v", "v", "v.toUpperCase()", `v.replace(/\D/g, "")`, "[...v].slice(0, 3).join('')", "v.trim()", `""`, "first", `v.replace(/-/g, "").replace(/(\w\w)(?=\w)/g, "$1-")`)
		handler := fmt.Sprintf(pick("%s", "%s", "queueMicrotask(() => %s)", "setTimeout(() => %s)"), "(v => (v = "+change+") === e.value || (e.value = v))(e.value)")
		script := fmt.Sprintf("const e = f, first = e.value = %q; e.addEventListener(%q, event => %s)", pick("", "", "12"), pick("input", "input", "keyup"), handler)
		if random.IntN(8) == 0 {
			script += fmt.Sprintf("; e.addEventListener(%q, event => event.preventDefault())", pick("beforeinput", "keydown"))
		}
		field := fmt.Sprintf(pick("<input %s>", "<input type=tel %s>", "<input type=email %s>", "<input type=number %s>", "<textarea %s></textarea>"), "id=f "+pick("", "", "", "maxlength=4"))
		a.open(a.page(field + "<script>" + script + "</script>"))

		want := text()
		r := a.try("fill", args{"target": args{"selector": "#f"}, "value": want})
		var held []string
		a.must(json.Unmarshal([]byte(a.eval("new Promise(done => setTimeout(() => done([f.value])))")), &held))
		_, told, altered := strings.Cut(r.text, "now holds ")
		told, _ = strconv.QuotedPrefix(told)
		told, _ = strconv.Unquote(told)
		outcome, right := "kept", held[0] == want
		if r.failed {
			outcome, right = "refused", r.code() == "ACTION_FAILED" && (held[0] != want || want == "")
		} else if altered {
			outcome, right = "altered", told == held[0] && held[0] != want
		}
		if outcomes[outcome]++; !right {
			t.Errorf("seed %d: %s\n%s\nwas given %q and holds %q, and the reply is:\n%s", *seed, field, script, want, held[0], r.text)
		}
	}
	if len(outcomes) != 3 {
		t.Errorf("the fields were too alike: %v", outcomes)
	}
}
