package e2e

import (
	"strings"
	"testing"
)

func TestTargetsBySelectorAndWithin(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	const listen = `<script>onclick = e => top.postMessage(e.composedPath()[0].id, '*')</script>`
	a.open(w.page(`<table><tr><th>Order<th><tr><td>Order 1<td><button id=one>Ship</button><tr><td>Order 12<td><button id=twelve>Ship</button></table>
		<ul><li>Fruit<ul><li>Fig <button id=fig>Eat</button><li>Kiwi <button id=kiwi>Eat</button></ul></ul>
		<article><p>A post on <b>tides</b></p><button id=tides>Like</button></article><article>Another <button>Like</button></article>
		<div class=card><button id=card>Like</button></div><button class=twin hidden>Twin</button><button class=twin id=shown>Twin</button>
		<p><template shadowrootmode=open><button id=shadow data-testid='a"b'>Shadow</button></template></p><iframe title=Pay src=%q></iframe>
		<script>onmessage = e => hit = e.data</script>`+listen, crossSite(w.page(`<button id=framed class=pay>Like</button>`+listen))))
	for id, described := range map[string]args{
		"one":    {"name": "Ship", "within": args{"role": "row", "name": "Order 1"}},
		"twelve": {"selector": "button", "within": args{"name": "order 12"}},
		"kiwi":   {"name": "Eat", "within": args{"role": "listitem", "name": "Kiwi"}},
		"tides":  {"role": "button", "within": args{"role": "article", "name": "on tides"}},
		"card":   {"name": "Like", "within": args{"selector": ".card"}},
		"shown":  {"selector": ".twin"},
		"shadow": {"testId": `a"b`},
		"framed": {"selector": ".pay", "name": "Like"},
		"fig":    {"role": "button", "within": a.uid(`listitem "Fig"`)},
	} {
		a.do("click", args{"target": described})
		a.do("wait_for", args{"function": "window.hit === '" + id + "'"})
	}
	a.do("click", args{"target": args{"name": "Like", "within": args{"role": "iframe", "name": "Pay"}}})
	a.do("wait_for", args{"function": "hit === 'framed'"})
	w.contains(a.fails("AMBIGUOUS_TARGET", "click", args{"target": args{"selector": "td button"}}), "2 elements", `button "Ship"`)
	w.contains(a.fails("INVALID_ARGUMENTS", "click", args{"target": args{"selector": "button:has-text(Go)"}}), "not a CSS selector")
	w.contains(a.fails("TARGET_NOT_FOUND", "click", args{"target": args{"name": "Ship", "within": args{"role": "row", "name": "Order 7"}}}), `no row "Order 7"`)

	a.open(w.page("<table>" + strings.Repeat("<tr><td>Other<td><button>Ship</button>", 3000) + "<tr><td>Last<td><button onclick='hit = 1'>Ship</button></table>"))
	a.do("click", args{"target": args{"name": "Ship", "within": args{"role": "row", "name": "Last"}}})
	w.equal(a.eval("hit"), "1")
}

func TestButtonsModifiersAndCounts(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<body style=margin:0><button style="width:100px;height:50px" oncontextmenu="return false">Menu</button><button>Plain</button><a href=%q>Away</a>
		<script>onmouseup = e => last = [e.button, e.detail, e.shiftKey, e.altKey, e.ctrlKey].join()</script>`, w.page("<title>Away</title>")))
	w.equal(a.do("click", args{"target": "Menu", "button": "right"}), clickedInVain)
	w.equal(a.eval("last"), "2,1,false,false,false")
	w.contains(a.do("click", args{"target": "Plain", "button": "right"}), "no menu of its own")
	a.do("click_at", args{"x": 10, "y": 10, "modifiers": []string{"Shift", "Alt"}, "clickCount": 3})
	w.equal(a.eval("last"), "0,3,true,true,false")
	a.do("click", args{"target": "Menu"})
	w.equal(a.eval("last"), "0,1,false,false,false")
	a.hears(a.do("click", args{"target": "Away", "button": "middle"}), "t2")

	a.open(w.page(`<body style=margin:0><canvas onmousedown="from = [event.x, event.y]" onmouseup="line = [...from, event.x, event.y].join()"></canvas>`))
	a.do("drag", args{"from_point": args{"x": 10, "y": 20}, "to_point": args{"x": 100, "y": 50}})
	w.equal(a.eval("line"), "10,20,100,50")
	a.do("drag", args{"from_point": args{"x": 50, "y": 50}, "by": args{"x": -30, "y": 5}})
	w.equal(a.eval("line"), "50,50,20,55")
}

func TestAWaitIsAlsoAnAssertion(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<p id=busy>Saving</p><button id=go disabled>Go</button><input type=checkbox id=box aria-label=Box><input id=sum aria-label=Sum value=1>
		<input type=password aria-label=Key value=hunter2><ul id=list><li>A</ul>`))
	conditions := map[string]args{
		`"Saving"`:       {"textGone": []string{"Saving", "Loading"}},
		"it is http://":  {"url": "**/done?id=*"},
		"/page":          {"url": "done"},
		"it gave false":  {"function": "() => list.children.length > 2"},
		"it threw":       {"function": "ready.now"},
		"it is disabled": {"target": "Go", "state": "enabled"},
		"it is enabled":  {"target": "Sum", "state": "disabled"},
		"is unchecked":   {"uid": a.uid("checkbox"), "state": "checked"},
		`it holds "1"`:   {"target": "Sum", "value": "3"},
		"there are 1":    {"target": args{"role": "listitem"}, "count": 3},
		"was not hidden": {"target": args{"selector": "#busy"}, "state": "hidden"},
		"It shows":       {"uid": a.uid(`"Saving"`), "state": "hidden"},
		"The nearest":    {"target": args{"role": "button", "name": "Again"}},
	}
	for instead, condition := range conditions {
		condition["timeout"] = 1
		w.contains(a.fails("TIMEOUT", "wait_for", condition), instead)
		delete(condition, "timeout")
	}
	w.lacks(a.fails("TIMEOUT", "wait_for", args{"target": "Key", "value": "x", "timeout": 1}), "hunter2")
	w.contains(a.fails("TIMEOUT", "wait_for", args{"text": "Saving", "url": "done", "timeout": 1}), "address")
	a.fails("INVALID_ARGUMENTS", "wait_for", args{"function": "() => {"})
	a.do("wait_for", args{"target": "Box", "state": "unchecked"})

	a.eval(`setTimeout(() => {
		busy.remove(); go.disabled = false; box.checked = sum.disabled = true; sum.value = 3; ready = {now: 1}
		list.innerHTML += '<li>B<li><button>Again</button>'; history.pushState(0, '', '/done?id=7')
	}, 200)`)
	for _, condition := range conditions {
		w.contains(a.do("wait_for", condition), "It holds.")
	}
}
