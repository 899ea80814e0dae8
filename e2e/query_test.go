package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

// placings are the ways in which a page can hold a word. # stands for it.
var placings = []string{
	`<p>Before <b>#</b> and after</p>`,
	`<div><h3>#</h3><span>Card</span><button>Buy</button><button>Save</button></div>`,
	`<ul><li>First<li># <button>Remove</button><li><a href=/x>Last</a></ul>`,
	`<table><tr><th>Name<th>Do` + strings.Repeat(`<tr><td>Other<td>x`, 20) + `<tr><td>#<td><button>Ship</button><tr><td>Last<td></table>`,
	`<button aria-label="#"><svg></svg></button>`,
	`<a href=/x><img alt="#" src="data:,"> home</a>`,
	`<p><label for=#>#</label></p>` + strings.Repeat(`<p>Apart</p>`, 50) + `<input id=#>`,
	`<p id=#>#</p>` + strings.Repeat(`<p>Apart</p>`, 50) + `<input aria-labelledby=#>`,
	`<input aria-label=Field value="#">`,
	`<input placeholder="#">`,
	`<select aria-label=Pick><option>One<option>#</select>`,
	`<fieldset><legend>#</legend>` + strings.Repeat(`<p>Inside</p>`, 50) + `<input aria-label=In></fieldset>`,
	`<div style="cursor:pointer">#</div>`,
	`<div style="display:contents"><span style="text-transform:uppercase">#</span></div>`,
	`<div><template shadowrootmode=open><button><slot></slot> inside</button></template>#</div>`,
	`<div><template shadowrootmode=closed><button>#</button></template></div>`,
	`<style>.#::before { content: "#" }</style><button class=#></button>`,
	`<section style="content-visibility:auto;margin-top:3000px"><button>#</button></section>`,
	`<iframe srcdoc="<button>#</button>"></iframe>`,
	`<p hidden>#</p>`,
	`<nav aria-label="#"><a href=/a>One</a></nav>`,
}

// A search that narrows the page first must answer as one of the whole tree does, which
// take_snapshot reads when it is given a root.
func TestSlowAQueryAnswersAsTheWholeTreeDoes(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	random := rand.New(rand.NewPCG(*seed, 0))
	word := func(i int) string { return fmt.Sprintf("word%dx", i) }
	var body strings.Builder
	for _, i := range random.Perm(len(placings)) {
		wrapper := []string{"div", "section", "article", "span"}[random.IntN(4)]
		fmt.Fprintf(&body, "<%s>%s</%[1]s>%[3]s", wrapper, strings.ReplaceAll(placings[i], "#", word(i)), strings.Repeat("<p>Filler</p>", 20+random.IntN(30)))
	}
	a.open(w.page("<title>Large</title><main>" + body.String() + "</main>"))
	page := a.uid("page")
	for i := range placings {
		narrowed, whole := a.do("take_snapshot", args{"find": word(i)}), a.do("take_snapshot", args{"find": word(i), "root": page})
		if narrowed != whole {
			t.Errorf("%.100s\ngave:\n%s\nand the whole tree:\n%s", placings[i], narrowed, whole)
		}
		w.equal(strings.HasPrefix(whole, "Nothing"), strings.Contains(placings[i], "hidden"))
	}

	w.contains(a.fails("AMBIGUOUS_TARGET", "hover", target("textbox", "")), "5 elements match")
	for _, i := range []int{4, 14, 15, 17, 18} {
		w.equal(a.do("evaluate_script", args{"function": "e => e.localName", "args": []any{args{"role": "button", "name": word(i)}}, "waitForStableDom": false}), `"button"`)
	}
	a.eval(`void setTimeout(() => document.querySelector('table').insertRow().innerHTML = '<td>Late<td>row', 300)`)
	w.contains(a.do("wait_for", args{"text": "Late", "visible": true}), `row "Name | Do"`, `row "Late | row"`)
}

// Each control is far from a decoy whose text a search of the DOM finds more easily.
func TestSlowADecoyHidesNoBetterMatchInALargePage(t *testing.T) {
	a := newShared(t).agent()
	for _, filler := range []int{600, 5200} {
		var body strings.Builder
		for _, part := range []string{
			`<style>.save::before { content: "Save" } .late::after { content: "Styled words" }</style><b class=late></b>`,
			`<button>Submit order</button>`, `<button>Delete file permanently</button>`, `<button>Save and quit</button>`,
			`<button>Reset</button>`, `<button>Send now</button>`, strings.Repeat("<p>Filler</p>", filler),
			`<input type=submit id=Submit>`, `<button id="Delete file"><svg role=img aria-label=Delete></svg> file</button>`,
			`<button id=Save class=save></button>`, `<input type=reset>`, `<button>Send <i hidden>it</i> now</button>`,
		} {
			fmt.Fprintf(&body, "<section><form>%s</form></section>%s", part, strings.Repeat("<hr>", 8))
		}
		a.open(a.page(body.String()))
		for _, name := range []string{"Submit", "Delete file", "Save"} {
			a.equal(a.do("evaluate_script", args{"function": "e => e.id", "args": []any{args{"role": "button", "name": name}}}), `"`+name+`"`)
		}
		for _, name := range []string{"Reset", "Send now"} {
			a.contains(a.fails("AMBIGUOUS_TARGET", "click", target("button", name)), "2 elements match")
		}
		a.contains(a.do("take_snapshot", args{"find": "Submit"}), `button "Submit"`, `button "Submit order"`)
		a.contains(a.do("wait_for", args{"text": "Styled words"}), "Styled words")
	}
}

func TestAWaitThatFailsInALargePageSaysWhatChanged(t *testing.T) {
	a := newShared(t).agent()
	arrived := make(chan struct{})
	url := a.handle(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-arrived:
		case <-r.Context().Done():
		}
	})
	a.open(a.page(`<button>Pay</button><script>fetch(%q).then(() => document.querySelector('button').textContent = 'Card declined')</script>`+
		strings.Repeat("<p>Filler</p>", 600), url))
	a.contains(a.do("take_snapshot", nil), `button "Pay"`)
	close(arrived)
	a.do("wait_for", args{"text": "declined"})
	a.contains(a.fails("TIMEOUT", "wait_for", args{"text": "Paid", "timeout": 100}), "Card declined")
}

// Chromium mishandles a listener whose element no script holds, if it is listed from another world.
func TestReadingLeavesAPageAndItsExtensionsUnharmed(t *testing.T) {
	w := newWorld(t)
	const listen = `for (const span of document.querySelectorAll("span")) span.addEventListener("click", Object);`
	extension := w.lay(w.mkdir("extension"), map[string]string{
		"manifest.json": `{"manifest_version": 3, "name": "x", "version": "1", "content_scripts": [{"matches": ["http://127.0.0.1/*"], "js": ["x.js"]}]}`,
		"x.js":          listen + `setTimeout(() => { gc({ type: "minor" }); document.title = "extended" })`,
	})
	w.flags("--js-flags=--expose-gc --load-extension=" + extension)
	a := w.agent()
	for _, filler := range []int{0, 600, 600, 600} {
		a.do("navigate_page", args{"url": w.page(strings.Repeat("<p>Filler", filler) + `<div>The <span>needle</span></div><script>` + listen + `</script>`)})
		a.do("wait_for", args{"function": `document.title == "extended"`})
		w.contains(a.do("take_snapshot", args{"find": "needle"}), "clickable")
		w.equal(a.eval(`[document.querySelector("span") instanceof Element, gc({ type: "minor" })][0]`), "true")
	}
}

func TestAWaitDoesNotOutlastItsDeadlineForALargePage(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	// Once it is asked, it keeps every look waiting for as long as the test likes.
	release := make(chan struct{})
	defer close(release)
	stall := w.handle(func(http.ResponseWriter, *http.Request) { <-release })
	a.open(w.page(strings.Repeat("<p>Row", 5000)))
	a.do("wait_for", args{"text": "Row"})
	spin := fmt.Sprintf(`void setTimeout(() => { const x = new XMLHttpRequest; x.open("GET", %q, false); x.send() })`, stall)
	w.contains(a.fails("TIMEOUT", "wait_for", args{"function": "(" + spin + ", true)", "text": "Never", "timeout": 100}), "within 100ms")
}
