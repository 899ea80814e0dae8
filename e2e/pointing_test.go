package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// pointable tells its address when a picker has been drawn, with where its viewport is on the screen and how large.
const pointable = `<title>Shop</title><body style="margin:0">
<button id=pay style="display:block;width:200px;height:100px"><b>Pay</b></button><p style="margin:0;height:100px">Total</p><script>
pay.__svelte_meta = {loc: {file: "src/Cart.svelte", line: 12}}
heard = []
for (const type of ["pointerdown", "mousedown", "click", "keydown"]) addEventListener(type, () => heard.push(type), true)
const tell = () => fetch(%q + "?" + [screenX + (outerWidth - innerWidth) / 2, screenY + outerHeight - innerHeight, innerWidth, innerHeight])
new MutationObserver(([first]) => first.addedNodes.length && requestAnimationFrame(() => setTimeout(tell, 300))).observe(document.documentElement, {childList: true})
</script>`

func TestThePersonPointsAtElements(t *testing.T) {
	w := newWorld(t)
	a, drawn := w.agent(), make(chan string, 4)
	a.open(w.page(pointable, w.handle(func(_ http.ResponseWriter, r *http.Request) { drawn <- r.URL.RawQuery })))
	var left, top, width, height float64
	awaitPicker := func() {
		w.eventually("the picker", func() bool { return len(drawn) > 0 })
		_, err := fmt.Sscan(strings.ReplaceAll(<-drawn, ",", " "), &left, &top, &width, &height)
		w.must(err)
	}
	inWindow := func(x, y float64) {
		w.xdotool("mousemove", fmt.Sprint(int(left+x)), fmt.Sprint(int(top+y)), "click", "1")
	}

	asked := a.start("request_user", args{"message": "Which one?", "pick": true})
	awaitPicker()
	inWindow(100, 150)
	inWindow(100, 50)
	inWindow(100, 150) // which drops it again
	inWindow(width-200, height-95)
	w.xdotool("type", "Make it blue")
	w.xdotool("key", "Tab", "Return")
	uid := w.match(`^The person pointed at 1 element\(s\) in t1. They wrote: "Make it blue"\n\[(e\d+)\] <button#pay> "Pay" Source: src/Cart.svelte:12 in Cart$`, (<-asked).text)
	w.equal(a.eval("heard.join() + document.documentElement.children.length"), "2")
	w.equal(a.uid(`button "Pay"`), uid)

	s := w.dashboard()
	asked = a.start("request_user", args{"message": "Which other?", "pick": true})
	awaitPicker()
	s.press("#requests [data-do=decline]")
	w.coded("CANCELLED", <-asked)

	s.takeOver("Shop")
	s.hasSoundLayout()
	s.click(s.middleOf("[data-do=point]"))
	awaitPicker()
	s.click(s.inTab(100, 150))
	s.click(s.inTab(width-200, height-95))
	s.types("Too small")
	s.save("pointing", "light")
	s.click(s.inTab(width-320, height-45))
	s.shows("The agent gets that")
	s.handBack()
	w.match(`The person pointed at 1 element\(s\) in t1. They wrote: "Too small"\n\[(e\d+)\] <p> "Total"`, a.do("list_pages", nil))
	w.equal(a.eval("heard.join()"), "")
	w.contains(w.journal(), `"action":"point"`)
}
