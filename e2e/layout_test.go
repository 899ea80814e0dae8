package e2e

import (
	"path/filepath"
	"regexp"
	"testing"
)

const faultyLayout = `<body style="margin:0;font:16px sans-serif">
<div id=wide style="width:600px"><p>Too wide</p></div>
<p id=cut style="width:60px;white-space:nowrap;overflow:hidden">A name that is far too long</p>
<p><span id=one>First words</span><span id=two style="margin-left:-50px">Second words</span></p>
<p><button id=narrow style="width:40px;height:30px;white-space:nowrap">Continue to checkout</button></p>
<p class=faint style="color:oklch(0.85 0 0)">Small print</p><p class=faint style="color:#ddd">More of it</p>
<p><button id=x style="width:12px;height:12px;padding:0" aria-label=Close></button></p><div style="height:3000px"></div>`

// soundLayout has what looks like each fault, and is meant.
const soundLayout = `<body style="margin:0;font:16px sans-serif">
<header style="position:fixed;top:0;background:#fff;width:100%">Over the text</header><p style="margin:0">Under a bar</p>
<div style="overflow-x:auto"><table style="width:2000px"><td>Wide<td>but scrolls</table></div>
<p style="width:60px;white-space:nowrap;overflow:hidden;text-overflow:ellipsis">A name that is far too long</p>
<div style="overflow:hidden;width:100px"><div style="display:flex;white-space:nowrap;transform:translateX(-20px)">One slide after another</div></div>
<div style="height:0;overflow:hidden">Folded away</div><details><summary style="padding:8px">More</summary>Shut</details>
<span style="position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)">For a screen reader</span>
<nav style="position:fixed;right:0;width:200px;transform:translateX(100%)">A drawer</nav>
<h1 style="line-height:0.9;width:200px">Tight lines <b>of a heading</b></h1>
<div style="position:relative"><div style="position:absolute;inset:0;background:#000"></div><p style="position:relative;color:#fff">On a sibling</p></div>
<p style="color:#fff;background:linear-gradient(#000,#333)">On a gradient</p><button disabled style="color:#ccc">Off</button>
<div style="display:grid"><p style="grid-area:1/1;margin:0">Beneath</p><div style="grid-area:1/1;background:#fff">A panel</div></div>
<div style="max-height:25px;overflow:hidden;width:90px">A long story that unfolds at a click</div><button style="padding:8px">Show more</button>
<p>See <a href=/a>a</a> or <a href=/b>b</a> <label><input type=checkbox> Tick</label></p>`

func TestCheckLayout(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"each fault, the worst first": func(a *agent) {
			a.open(a.page("%s", faultyLayout))
			const view = "[innerWidth, innerHeight, document.documentElement.clientWidth, scrollY].join()"
			before := a.eval("scrollTo(0, 500), " + view)
			said := a.do("check_layout", nil)
			a.equal(regexp.MustCompile(`\[e\d+\] | by \d+ px`).ReplaceAllString(said, ""), `Layout faults at 375, 768, 1280, the worst first:
<div#wide> "Too wide" overflows the page, at 375
<p#cut> "A name that is far too long" is cut off
<span#two> "Second words" overlaps <span#one> "First words"
<button#narrow> "Continue to checkout" overflows its box
<p.faint> "More of it" has a contrast of only 1.3:1; and 1 like it
<button#x> "Close" is too small to tap, being 12x12, at 375, 768`)
			a.contains(said, "by 225 px")
			a.contains(a.do("inspect", args{"uid": a.match(`\[(e\d+)\] <div#wide>`, said)}), "{ width: 600px }")
			a.equal(a.eval(view), before)
		},
		"what is meant": func(a *agent) {
			a.open(a.page("%s", soundLayout))
			a.do("emulate", args{"viewport": "500x400"})
			a.equal(a.do("check_layout", args{"widths": []int{1000, 320}}), "No layout fault at 320, 1000.")
			a.equal(a.eval("innerWidth"), "500")
		},
		"what no scrolling reaches": func(a *agent) {
			const wide = `<div style="display:flex;justify-content:space-between;width:900px"><p>Shop<p>Lost</div>`
			for _, page := range []string{
				`<div style="position:fixed;left:50%;translate:-50%;width:600px">Lost at both of its sides, since it is far wider than any phone's screen</div>`,
				`<header style="position:fixed">` + wide + `</header>`,
				`<body style="overflow-x:hidden">` + wide,
				`<main style="overflow-x:hidden">` + wide + `</main>`,
				`<p style="margin-left:-30px">Lost at the start`,
				`<button class="disabled:opacity-50" style="color:#eee;background:#fff;padding:9px">Lost</button>`,
			} {
				a.open(a.page("%s", page))
				a.contains(page+a.do("check_layout", args{"widths": []int{375}}), `> "Lost`)
			}
			a.do("emulate", args{"device": "Pixel 5"})
			a.contains(a.do("check_layout", args{"widths": []int{375}}), "laid out 980 px wide")
		},
		"MUI's components": func(a *agent) {
			a.openWidgets("gallery")
			a.equal(a.do("check_layout", nil), "No layout fault at 375, 768, 1280.")
		},
		"in a flow": func(a *agent) {
			a.write(filepath.Join(a.project, "shop.html"), "<p style=width:600px>Wide")
			a.mux.Handle("/shop.html", filesIn(a.project))
			a.open(a.url + "/shop.html")
			a.do("check_layout", args{"widths": []int{375}})
			a.contains(a.do("export_flow", args{"filePath": "layout.json"}), "1 assertion(s)", "fails until")
			a.contains(a.refuses("run", "layout.json"), "the layout has faults", "overflows the page")
			a.write(filepath.Join(a.project, "shop.html"), "<p>Narrow")
			a.contains(a.cli("run", "layout.json"), "1 passed")
		},
	})
}
