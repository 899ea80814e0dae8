package e2e

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const signIn = `<title>Sign in</title><h1>Sign in</h1><form action=/login><label>Email <input name=user></label>
<label>Password <input type=password></label><button>Sign in</button></form>`

func TestStepsRunInOneCall(t *testing.T) {
	w := newWorld(t)
	a, url := w.agent(), w.page(signIn)
	r := a.steps(
		"navigate_page", args{"url": url},
		"fill_form", args{"elements": []any{args{"target": args{"name": "email"}, "value": "ada"}, []string{"Password", "hunter2"}}},
		"take_snapshot", args{"filter": "interactive"},
		"click", args{"target": args{"name": "Sign in"}},
		"evaluate_script", args{"function": "() => document.title"},
		"take_screenshot",
	)
	w.contains(r.text, `1. t1 "Sign in"`+"\n2. Filled.\n3. [e", `textbox "Email" value="ada"`, `textbox "Password" value="•••"`,
		"\n4. Clicked.\nt1 is now at \"Signed in as ada\"", "\n5. \"Signed in as ada\"\n6. Screenshot")
	w.lacks(r.text, "hunter2")
	w.picture(r)
}

func TestStepsAreCheckedFirstAndStopAtAFailure(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<script>var ran = []</script><input type=file aria-label=File id=file><button onclick="ran.push(confirm('Sure?'))">Ask</button>`))
	mark := func(n string) args { return args{"function": "() => ran.push(" + n + ")"} }
	for code, bad := range map[string][]any{
		"UNKNOWN_ACTION":    {"clik"},
		"URL_DENIED":        {"navigate_page", args{"url": "chrome://settings"}},
		"INVALID_ARGUMENTS": {"upload_file", args{"target": "File", "filePaths": "missing.txt"}},
	} {
		w.contains(w.coded(code, a.steps(append([]any{"evaluate_script", mark("0")}, bad...)...)), "step 2 of 2, so none ran")
	}
	w.coded("INPUT_TOO_LARGE", a.steps(slices.Repeat([]any{"list_pages"}, 51)...))

	r := a.steps("evaluate_script", mark("1"), "click", args{"uid": "e999"}, "evaluate_script", mark("3"))
	w.contains(w.coded("STALE_ELEMENT", r), "step 2 of 3 (click) failed, and only those before it ran", "\n1. 1")
	r = a.steps("click", target("button", "Ask"), "handle_dialog", args{"action": "accept"},
		"save_pdf", args{"filePath": "new.pdf"}, "upload_file", args{"target": "File", "filePaths": "new.pdf"})
	w.equal(r.failed, false)
	w.equal(a.eval("ran + file.files[0].name"), "1,truenew.pdf")
}

func TestAReadingActionLoadsItsURLFirst(t *testing.T) {
	w := newShared(t)
	a, form, tides := w.agent(), w.page(signIn), w.page(`<title>Tides</title><h1>Tides</h1><p>Twice a day.<table><tr><th>Port<tr><td>Dover</table>`)
	w.match(`^("Sign in")\n\[e(?s:.*)textbox "Email"`, a.do("take_snapshot", args{"url": form, "filter": "interactive"}))
	w.match(`^("Tides")\n<page>\nTwice a day.`, a.do("read_page", args{"url": tides}))
	w.contains(a.do("read_page", nil), "# Tides")

	// Both halves have one number, and work in the tab that is named.
	a.do("new_page", args{"url": form})
	r := a.steps("read_table", args{"url": tides, "target": args{"role": "table"}, "page": "t1"}, "take_screenshot", args{"url": form}, "click", args{"uid": "e999"})
	w.contains(w.coded("STALE_ELEMENT", r), "step 3 of 3 (click) failed", `1. "Tides"`, "Port\nDover", "2. \"Sign in\"\nScreenshot")
	w.contains(a.do("list_pages", nil), `t1 "Tides"`, `t2 "Sign in"`)

	// What does not load is never answered with the page that was there.
	for code, url := range map[string]string{"URL_DENIED": "chrome://settings", "NAVIGATION_FAILED": w.attachment("a,b")} {
		w.lacks(w.coded(code, a.steps("read_page", args{"url": url})), "Email", "step ")
	}
	w.contains(w.coded("URL_DENIED", a.steps("list_pages", "read_page", args{"url": "chrome://settings"})), "step 2 of 2, so none ran")
	w.contains(w.coded("NAVIGATION_FAILED", a.steps("read_page", args{"url": w.attachment("a")}, "list_pages")), "step 1 of 2 (read_page) failed, and no other ran")
	w.contains(w.coded("INPUT_TOO_LARGE", a.steps(slices.Repeat([]any{"read_page", args{"url": tides}}, 26)...)), "counts as two")
	w.coded("INVALID_ARGUMENTS", a.steps("read_page", args{"url": tides, "links": 7}))
	w.equal(a.eval("document.title"), "Sign in")
}

func TestTargetsReachIntoFramesAndShadowRoots(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	widget := func(name, more string) string {
		return `<div style="height:900px"></div><input aria-label="` + name + ` field"><button>` + name + `</button><script>
			document.querySelector('button').onclick = e => top.postMessage(e.target.previousSibling.value + e.isTrusted, '*')</script>` + more
	}
	frame := func(url string) string {
		return `<iframe style="margin:30px;border:9px solid" width=500 height=400 src="` + url + `"></iframe>`
	}
	nested := w.page(widget("Nested", ""))
	a.open(w.page(widget("Top", frame(w.page(widget("Same", "")))+frame(crossSite(w.page(widget("Cross", frame(nested)))))) + `<div id=host></div>
		<script>var heard = []; onmessage = e => heard.push(e.data)
		setTimeout(() => {
			const root = host.attachShadow({mode: 'closed'})
			root.innerHTML = '<input aria-label="Shadow field"><button>Shadow</button>'
			root.lastChild.onclick = e => heard.push(root.firstChild.value + e.isTrusted)
		}, 1000)</script>`))
	var want []string
	for _, name := range []string{"Shadow", "Top", "Same", "Cross", "Nested"} {
		a.fill("textbox", name, name)
		a.do("click", target("button", name))
		want = append(want, name+"true")
	}
	w.eventually("every click", func() bool { return a.eval("heard.length") == "5" })
	w.equal(a.eval("heard.join()"), strings.Join(want, ","))
	w.equal(a.do("evaluate_script", args{"function": "el => el.value", "args": []any{args{"name": "Nested field"}}}), `"Nested"`)
	w.contains(a.do("get_css_styles", target("button", "Same")), "button")
	w.contains(a.do("get_css_styles", target("button", "Nested")), "button")
}

func TestATargetThatIsNotOneElementSaysWhatThereIs(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<body onclick="clicked = event.target.id"><button id=all>Save all</button><button id=exact>Save</button><a href=#>Settings</a>
		<table><tr><th>Who<th><tr><td>Ada<td><button id=ada>Delete</button><tr><td>Bob<td><button id=bob>Delete</button></table>`))
	a.do("click", target("button", "Save"))
	w.equal(a.eval("clicked"), "exact")
	a.do("click", target("", "AVE AL"))
	w.equal(a.eval("clicked"), "all")

	listed := a.fails("AMBIGUOUS_TARGET", "click", target("button", "Delete"))
	a.do("click", args{"uid": w.match(`\[(e\d+)\] button "Delete" in "Bob`, listed)})
	w.equal(a.eval("clicked"), "bob")
	a.do("click", args{"target": args{"name": "Delete", "nth": 0}})
	w.equal(a.eval("clicked"), "ada")
	w.match(`The nearest:\n\[(e\d+)\] link "Settings"`, a.fails("TARGET_NOT_FOUND", "click", target("button", "Setings")))
	a.fails("INVALID_ARGUMENTS", "click", args{"uid": "e1", "target": "Save"})
}

func TestElementsAreUsedAsAPersonWould(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.open(w.page(`<label><input type=checkbox id=styled style="position:absolute;opacity:0;width:0;height:0"><span>Styled</span></label>
		<div role=switch aria-checked=false id=toggle onclick="this.ariaChecked = true">Switch</div>
		<input type=date id=day aria-label=Day><div contenteditable id=notes aria-label=Notes>old</div><input id=clear aria-label=Clear value=old>
		<select id=size aria-label=Size><option>S<option>L</select>
		<button id=late disabled onclick="this.textContent = 'Done'">Late</button>
		<button onclick="picker.click()">Attach</button><input type=file id=picker hidden>
		<p style="position:relative"><button>Under</button><span id=veil style="position:absolute;inset:0">Accept cookies</span></p>
		<div id=from style="width:50px;height:50px" onpointerdown="held = true">From</div><div onpointerup="dropped = held">To</div>`))
	a.fill("checkbox", "Styled", "true")
	a.fill("switch", "", "true")
	a.fill("", "Day", "2025-01-31")
	a.fill("textbox", "Notes", "new")
	a.fill("", "Clear", "")
	a.do("click", target("option", "L"))
	a.do("drag", args{"from_target": "From", "to_target": args{"role": "text", "name": "To"}})
	w.equal(a.eval("[styled.checked, toggle.ariaChecked, day.value, notes.textContent, clear.value, size.value, dropped].join()"), "true,true,2025-01-31,new,,L,true")
	w.contains(a.fails("ACTION_FAILED", "fill", args{"target": "Day", "value": "tomorrow"}), "2025-01-31")
	w.contains(a.fails("ACTION_FAILED", "click", target("button", "Under")), "covered by <span#veil> Accept cookies")

	a.eval("void setTimeout(() => late.disabled = false, 500)")
	w.contains(a.do("click", target("button", "Late")), `button "Done"`)
	w.contains(a.do("click", target("button", "Attach")), "upload_file")
	w.write(w.project+"/a.txt", "a")
	a.do("upload_file", args{"target": "Attach", "filePaths": "a.txt"})
	w.equal(a.eval("picker.files[0].name"), "a.txt")
}

func TestAReplySaysWhatChanged(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	slow := w.handle(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300 * time.Millisecond) // as a server takes its time
		w.Header().Set("Content-Type", "text/html")
		w.(http.Flusher).Flush()
		time.Sleep(60 * time.Millisecond) // and the body follows its headers
		_, _ = io.WriteString(w, "Wrong password")
	})
	a.open(w.page(`<p id=hint>Type it</p><input aria-label=Code><button onclick="fetch('%s').then(r => r.text()).then(text => {
		hint.remove(); document.body.insertAdjacentHTML('beforeend', '<p role=alert>' + text) })">Check</button>`, slow))
	r := a.steps("fill", args{"target": "Code", "value": "1234"}, "click", target("button", "Check"), "wait_for", args{"text": "Wrong"})
	w.match(`^1. Filled.\n2. Clicked.\nAlert: "Wrong password"\n3. .*\n \[(e\d+)\] alert "Wrong password"$`, r.text)
	w.contains(a.fails("TIMEOUT", "wait_for", args{"text": "wrong", "timeout": 1}), `] alert "Wrong password"`, `- "Type it"`)
}
