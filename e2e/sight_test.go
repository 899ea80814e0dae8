package e2e

import (
	"cmp"
	"strings"
	"testing"
)

// sees opens a page and checks all of its snapshot but the page's line and the uids.
func (a *agent) sees(body string, arguments args, want ...string) {
	a.Helper()
	a.open(a.page(body))
	_, seen, _ := strings.Cut(a.do("take_snapshot", arguments), "\n")
	seen = cmp.Or(seen, " ")
	a.equal("\n"+strings.ReplaceAll(uids.ReplaceAllString(seen, ""), "\n ", "\n")[1:], "\n"+strings.Join(want, "\n"))
}

func TestASnapshotShowsWhatAPersonSees(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"headers": func(a *agent) {
			a.sees(`<table><tr><th onclick=1 aria-sort=descending>Price<div onclick=1></div><th><button>Name</button><th>City<tr><td>1<td>Ada<td>Oslo</table>`, nil,
				"table", ` row "Price | Name | City"`, `  columnheader "Price" descending clickable`, `  button "Name"`, ` row "1 | Ada | Oslo"`)
		},
		"the items of a list that listens for them": func(a *agent) {
			a.sees(`<ul onclick="hit = event.target.textContent"><li>One<li>Two<li>Three</ul><div onclick=1><p class=tag>A<p class=tag>B</div>`, nil,
				`listitem "One" clickable`, `listitem "Two" clickable`, `listitem "Three" clickable`, `generic "A" clickable`, `generic "B" clickable`)
			a.click(`listitem "Three"`)
			a.equal(a.eval("hit"), "Three")
		},
		"nothing that is hidden": func(a *agent) {
			a.sees(`<div aria-hidden=true><button onclick=1>Behind</button><div onclick=1>Also behind</div></div><div style="position:fixed;inset:0"></div>
				<table style=display:none><tr><td onclick=1>Gone</table>
				<div style="height:0;overflow:hidden"><a href=/>Folded</a></div><div style="position:absolute;left:-9999px"><a href=/>Away</a></div>
				<p style=opacity:0>Faded</p><p inert onclick=1>Inert</p><button>Here</button>`, nil, `button "Here"`)
		},
		"nothing behind a modal that uses no ARIA": func(a *agent) {
			a.sees(`<button>Behind</button><div style="position:fixed;inset:0;background:#0008"></div><div style="position:fixed;top:40%;left:40%">Sure? <button>Yes</button></div>`, nil,
				`"Sure?"`, `button "Yes"`)
			a.contains(a.do("take_snapshot", nil), "modal-open")
			a.contains(a.fails("ACTION_FAILED", "click", target("button", "Behind")), "covered")
		},
		"the text beside a control": func(a *agent) {
			a.sees(`<div>First name <input></div><table><tr><td>Town<td><input></table><p><input type=checkbox> I agree
				<div><p>Kettle<p>£5</p><button>Buy</button></div><div><p>Toaster<p>£7</p><button>Buy</button></div>`, args{"filter": "interactive"},
				`textbox hint="First name"`, `textbox hint="Town"`, `checkbox hint="I agree"`, `"Kettle"`, `button "Buy"`, `"Toaster"`, `button "Buy"`)
			a.fill("textbox", "Town", "Oslo")
		},
		"a label that is tied to nothing": func(a *agent) {
			a.sees(`<style>.needed::after { content: "*"; display: inline-block }</style><div><label class=needed for=repo>Name</label><input id=repo></div>
				<div><label style="display:block;margin-bottom:200px">Owner</label><input></div>`, nil, `textbox "Name *"`, `textbox hint="Owner"`)
		},
		"no label from across a dividing line": func(a *agent) {
			a.sees(`<p>No project</p><hr><input name=assignee>`, args{"filter": "interactive"}, `textbox hint="assignee"`)
		},
		"fields in a table have their columns": func(a *agent) {
			a.sees(`<table><tr><th>Name<th>Mon<th>Tue<tr><td>Ada<td><input type=checkbox><td><input type=checkbox></table>
				<button style="transform:scale(0)">Shrunk</button><hr><p style="opacity:0">Saved</p><input name=note>`, args{"filter": "interactive"},
				`row "Ada |  |"`, ` checkbox hint="Ada, Mon"`, ` checkbox hint="Ada, Tue"`, `textbox hint="note"`)
			a.lacks(a.do("read_page", nil), "Saved", "Shrunk")
		},
		"what listens or points in a shadow root": func(a *agent) {
			a.sees(`<div><template shadowrootmode=open><p><template shadowrootmode=open><div onclick=go()>Listens</div></template></p><div style=cursor:pointer>Points</div></template></div>`,
				args{"filter": "interactive"}, `generic "Listens" clickable`, `generic "Points" clickable`)
		},
		"a label that stands for its input": func(a *agent) {
			a.sees(`<label><input type=radio name=p style=display:none checked>Free</label><label><input type=radio name=p style=display:none id=paid>Paid</label>`, nil,
				`radio "Free" checked`, `radio "Paid"`)
			a.fill("radio", "Paid", "true")
			a.equal(a.eval("paid.checked"), "true")
		},
		"hints": func(a *agent) {
			a.sees(`<style>span { display: inline-block; width: 20px; height: 20px } .glyph::before { content: "\f1f8" }</style>
				<button class=icon-trash><svg/></button><span style="background:url(/icons/gear.svg)"></span><span style="background:#f80;cursor:pointer"></span>
				<span style=cursor:col-resize></span><button class=glyph id=remove></button><button class=glyph> Save</button><i class="fa fa-star glyph" aria-hidden=true onclick=1></i>`, nil,
				`button hint="trash"`, `image hint="gear"`, `generic hint="#ff8800" clickable`, `generic hint="col-resize" clickable`, `button hint="remove"`, `button "Save"`, `generic hint="star" clickable`)
		},
		"ARIA's words": func(a *agent) {
			a.sees(`<div role=slider aria-label=Month aria-valuenow=11 aria-valuetext=December></div><input type=time aria-label=At><details><summary>More</summary></details>`, nil,
				`slider "Month" value="December"`, `textbox "At" type=time`, `button "More" collapsed`)
			a.fill("textbox", "At", "09:30")
			a.fill("InputTime", "At", "10:30")
		},
		"two cells are not one word": func(a *agent) {
			a.open(a.page(`<table><tr><td>Order 1</td><td>2</td></table><div>Item 3</div><div>4</div><p>Part <b>5</b>6`))
			a.fails("TIMEOUT", "wait_for", args{"text": []string{"Order 12", "Item 34"}, "timeout": 100})
			a.do("wait_for", args{"text": "Part 56"})
		},
	})
}

func TestReadPage(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"white space that is kept": func(a *agent) {
			a.open(a.page("<div style=white-space:pre>def f():\n    return <b>1</b></div><p style=white-space:pre-wrap>One\nTwo</p>"))
			a.contains(a.do("read_page", nil), "```\ndef f():\n    return 1\n```", "One  \nTwo")
		},
		"a part of the page": func(a *agent) {
			a.open(a.page(`<h2>Install</h2><p>See <a href=/docs>the docs</a> or <a href="http://elsewhere.test/">this</a>.<a href=/empty></a>
				<h2>Use</h2><p id=use>Run it.</p><p id=none hidden>No</p><iframe src=%q></iframe>`, crossSite(a.page(`<p>Around<p class=inner>Framed`))))
			a.equal(a.do("read_page", args{"find": "DOCS"}), "<page>\n## Install\n\nSee [the docs](/docs) or [this](http://elsewhere.test/).\n</page>")
			a.contains(a.do("read_page", args{"links": false}), "See the docs or this.\n\n## Use")
			a.equal(a.do("read_page", args{"root": args{"selector": "#use"}}), "<page>\nRun it.\n</page>")
			a.equal(a.do("read_page", args{"root": args{"selector": ".inner"}}), "<page>\nFramed\n</page>")
			a.contains(a.fails("ACTION_FAILED", "read_page", args{"root": args{"selector": "#none"}}), "shows nothing")
			a.contains(a.do("read_page", args{"find": "absent"}), "Nothing on the page holds")
		},
		"a link's path can be followed": func(a *agent) {
			next := a.page(`<title>Next</title>`)
			path := strings.TrimPrefix(next, a.url)
			a.contains(a.steps("navigate_page", args{"url": crossSite(a.page(`<a href=%s>On</a>`, path))}, "read_page", "navigate_page", args{"url": path}).text,
				"[On]("+path+")", `t1 "Next"`)
			a.equal(a.eval("location.href"), crossSite(next))
			a.open("about:blank")
			a.contains(a.fails("INVALID_ARGUMENTS", "navigate_page", args{"url": path}), "is not a URL")
		},
	})
}
