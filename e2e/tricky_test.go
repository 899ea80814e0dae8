package e2e

import (
	"net/http"
	"testing"
)

func TestClicksLandOnlyWhereTheyAreMeantTo(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	frame := w.page(`<button onclick="top.hit = 'framed'">Framed</button>`)
	a.open(w.page(`<meta name=viewport content="width=device-width"><div role=button aria-label=Card onclick="hit = event.target.role" style="text-align:center;padding:30px">
		Card <button>Delete this one</button> text</div><div style="width:600px;height:2000px"></div>
		<iframe style="transform:scale(.5)" src=%q></iframe><button onclick="hit = 'far'">Far</button><div style="height:900px"></div>
		<div id=bar style="position:fixed;inset:auto 0 0;height:150px">Cookies</div>
		<select disabled><option>A<option>B</select><input aria-label=Code maxlength=3>`, frame))
	a.do("click", target("button", "Card"))
	w.equal(a.eval("hit"), "button")
	a.do("click", target("button", "Framed"))
	w.equal(a.eval("hit"), "framed")
	w.contains(a.fails("ACTION_FAILED", "fill", args{"target": "Code", "value": "abcd"}), "at most 3")

	a.eval("bar.style.height = '100vh'")
	w.contains(a.fails("ACTION_FAILED", "click", target("button", "Framed")), "covered by <div#bar>")
	a.eval("bar.remove()")
	a.do("emulate", args{"viewport": "390x844x3,mobile,touch"})
	a.do("click", target("button", "Far"))
	w.equal(a.eval("hit"), "far")
}

func TestReadingKeepsThePagesMeaning(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<p>2<sup>10</sup> <del>$20</del><ins>$10</ins><p><span style="display:inline-block">7</span><span style="display:inline-block">8</span>
		<table><tr><th>Plan<th>Seats<tr><td><h3>Pro</h3><td><ul><li>10<li>5</ul></table>
		<input id=pin type=password aria-label=Key value=hunter2><div style="height:9000px"></div><section style="content-visibility:auto">Far below</section>`))
	w.contains(a.do("read_page", nil), "2^10", "~~$20~~", "7 8", "| Pro | 10 5 |", "Far below")
	w.contains(a.do("take_snapshot", nil), "2^10 ~~$20~~$10", "Far below")
	a.eval("pin.type = 'text'")
	w.lacks(a.do("take_snapshot", args{"verbose": true}), "hunter2")
}

func TestSnapshotsHaveSpacesWhereAReaderSeesThem(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<style>div {display: flex} .gap {gap: 1em} code {display: inline-block; padding: 4px}</style>
		<div class=gap><span>Due</span><span>to<b>day</b></span>or<strong>never</strong></div>
		<div class=gap><span>Formats</span><span>.pdf</span></div>
		<div style="flex-direction:column;line-height:1"><span>Above</span><span>below</span></div>
		<div><span>$</span> <span>19</span> <span>.99</span></div>
		<div>Sea<mark>rch</mark>ing</div>
		<p><strong>Edit</strong> <code>.env</code> <!-- and --> <code>Map</code>s, or "<code>go</code>"
		<p><span style="float:left;font-size:3em;margin:4px">O</span>nce`))
	w.contains(a.do("take_snapshot", nil), "Due today or never Formats .pdf Above below $19.99", "Searching", `Edit .env Maps, or \"go\"`, "Once")
}

func TestSnapshotsShowWhatTheAccessibilityTreeLeavesOut(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<style>.hand {cursor: pointer}</style><body onclick="hit = event.target.className">
		<p>Sort by <span class="hand price">price</span></p><div class=hand><h3>Kettle</h3><button>Buy</button></div><div class=hand><button>Alone</button></div>
		<a href=/a aria-current=page>Home</a><label>Born <input placeholder=DD/MM/YYYY></label><input placeholder=Search>
		<div role=table><div role=row><span role=cell>Tea</span><span role=cell>3</span></div></div>`))
	w.contains(uids.ReplaceAllString(a.do("take_snapshot", nil), ""), `generic "price" clickable`, "generic clickable\n  heading \"Kettle\"", "\n button \"Alone\"",
		`link "Home" current`, `textbox "Born" placeholder="DD/MM/YYYY"`, "textbox \"Search\"\n")
	w.contains(a.do("read_page", nil), "Tea | 3")
	a.click(`generic "price"`)
	w.equal(a.eval("hit"), "hand price")
	a.eval("document.querySelector('.price').className = ''")
	w.contains(a.do("take_snapshot", nil), "Sort by price")
}

func TestScrollingEntersAFrameThatFillsThePage(t *testing.T) {
	w := newShared(t)
	a, tall := w.agent(), w.page(`<div style="height:5000px"></div>`)
	for _, src := range []string{tall, crossSite(tall)} {
		a.open(w.page(`<iframe src=%q style="position:fixed;inset:0;width:100%%;height:100%%"></iframe>`, src))
		w.contains(a.do("scroll", args{"amount": 300}), "y=300 of")
	}
}

func TestAReplySaysThatARequestIsStillUnderWay(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	never := w.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	a.open(w.page(`<button onclick="fetch('%s')">Save</button><button>Other</button>`, never))
	w.contains(a.do("click", target("button", "Save")), "still under way")
	w.lacks(a.do("click", target("button", "Other")), "still under way")
}
