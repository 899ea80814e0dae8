package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

func (s screen) hover(at point) {
	s.call("", "Input.dispatchMouseEvent", args{"type": "mouseMoved", "x": at.x, "y": at.y})
}

// pointAt clicks as a person does who has come from elsewhere, and returns the place.
func (s screen) pointAt(selector string) point {
	s.Helper()
	s.hover(point{1, 1})
	s.await(`!document.querySelector("[data-still]")`)
	at := s.middleOf(selector)
	s.hover(at)
	s.click(at)
	return at
}

// clickAgain is the second click of a pair, however slow the machine has been since the first.
func (s screen) clickAgain(at point) {
	first := s.eval("", "(performance.timeOrigin + lastClick) / 1000").(float64)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		s.call("", "Input.dispatchMouseEvent", args{"type": kind, "x": at.x, "y": at.y, "button": "left", "clickCount": 2, "timestamp": first + 0.3})
	}
}

func (s screen) countClicks() {
	s.eval("", `clicks = 0; document.addEventListener("click", (e) => { clicks++; lastClick = e.timeStamp }, true)`)
}

func (s screen) timeline() string {
	return s.eval("", `document.querySelector("#timeline ol").innerText`).(string)
}

func TestTheTimelineShowsWhatEachSessionDid(t *testing.T) {
	w := newWorld(t, "ASK_HOSTS=localhost")
	server := w.shop()
	long := journal.Open(w.config().Paths.Journal()).Log("ses_long")
	long.Keep(time.Hour)
	long.Describe(journal.About{Title: "Check every product's page"})
	for i := range 10_000 {
		long.Add(journal.Entry{Record: journal.Record{By: journal.Agent, Action: "click", Elements: []journal.Element{{Role: "link", Name: fmt.Sprint("Product ", i)}}}})
	}
	a := w.routed("ses_orders")
	a.open(w.page(orders))
	w.name(a.id, "Cancel the duplicate orders")
	a.do("take_snapshot", nil)
	a.fill("textbox", "Note", "Ordered twice")
	a.do("click", deleting("11"))
	a.do("click", deleting("12"))
	a.do("take_screenshot", nil)
	b := a.as("ses_prices")
	b.open(crossSite(w.page(looks+`<title>Pricing</title><h1>Pricing</h1><p>Team: 29 a month<p>
		<button onclick="fetch('/api/plan', {method: 'PUT', body: JSON.stringify({plan: 'team', seats: 12})})">Choose</button>`, "#eef2ff")))
	w.name(b.id, "Compare the plans")

	s := w.dashboard()
	s.pointAt(`[aria-label^="Cancel the"] [data-do=pause]`)
	s.shows("Paused “Cancel")
	s.await(`document.querySelector('[aria-label^="Cancel the"] [data-do=pause]').innerText == "Resume"`) // the card follows the message
	s.press(`[aria-label^="Cancel the"] [data-do=pause]`)
	s.await(`document.querySelector('[aria-label^="Cancel the"]').innerText.includes("The person resumed")`)
	s.pointAt(`[aria-label^="Cancel the"] [data-do=timeline]`)
	s.await(`document.querySelector(".step img")?.naturalWidth && document.querySelector(".step").innerText.includes("resumed")`)
	w.contains(s.timeline(), "The person paused", "Click button “Delete” in “Order 12”", "Orders · 127.0.0.1", "Sent: DELETE /api/orders/12 [200]", "“Ordered twice”")
	chosen := b.start("click", target("button", "Choose"))
	s.shows(`{"plan":"team","seats":12}`)
	s.await(`document.title.startsWith("(1) Needs you")`)
	s.hasSoundLayout()
	s.saveAll("timeline")
	s.pointAt("#held [data-do=once]")
	w.contains((<-chosen).text, "Sent: PUT /api/plan [200]")
	w.contains(server.got(), "PUT /api/plan")

	s.pointAt("[value=writes]")
	s.shows("2 of 8 steps")
	s.strike(0, "ArrowRight", "ArrowRight", 39, "")
	s.shows("1 of 8 steps")
	w.contains(s.timeline(), "Order 11", "[500]")
	a.fails("TIMEOUT", "wait_for", args{"target": args{"name": hostile, "within": args{"uid": "e1"}}, "timeout": 1})
	s.shows("<img src=x")
	s.strike(0, "Escape", "Escape", 27, "")
	s.await(`document.querySelector("#timeline").hidden && document.activeElement.dataset.do == "timeline"`)

	w.cli("release", a.id)
	s.resize(390, 844)
	s.await(`document.querySelector("#ended b").innerText.startsWith("Cancel the")`)
	s.eval("", `document.querySelector("#ended").scrollIntoView()`)
	s.touch(s.middleOf("#ended li:last-child button"))
	s.shows("Product 9999")
	w.equal(s.eval("", `document.querySelectorAll(".step").length < 500 && document.documentElement.scrollWidth == 390`), true)
	s.eval("", `document.querySelector(".scroller").scrollTop = 1e6`)
	s.await(`document.querySelectorAll(".step").length > 100`)
	s.touch(s.middleOf("#timeline [type=search]"))
	s.types("PRODUCT “17”")
	s.shows("0 of 10000 steps")
	s.eval("", `document.activeElement.select()`)
	s.types("link 17”")
	s.shows("100 of 10000 steps")
	s.eval("", "history.back()")
	s.await(`document.querySelector("#timeline").hidden`)

	// A request is seen however far the page is scrolled.
	asked := b.start("request_user", args{"message": "Which plan?"})
	s.eval("", "scrollTo(0, 1e6)")
	s.await(`(b => b.top > 0 && b.bottom <= innerHeight)(document.querySelector("#requests [data-do=done]")?.getBoundingClientRect() ?? {})`)
	s.touch(s.middleOf("#requests [data-do=done]"))
	w.contains((<-asked).text, "it is done")
}

func TestADoubleClickIsOnePressAndCardsStayUnderThePointer(t *testing.T) {
	w := newWorld(t)
	first := w.connect(connection{flags: []string{"--routed"}})
	agents := map[string]*agent{}
	open := func(id string) {
		agents[id] = first.as(id)
		agents[id].open(w.page(`<title>Page %s</title><body style="height:100vh" onclick="document.title = 'Clicked'">`, id))
	}
	for _, id := range []string{"b", "c", "d", "e"} {
		open(id)
	}
	s := w.dashboard()
	s.resize(760, 1000)
	s.shows("e2e in project (d)")
	s.countClicks()
	const card = `[data-key="session d"] `
	pause := s.pointAt(card + "[data-do=pause]")
	s.shows("Resume")
	s.clickAgain(pause)

	w.cli("release", "b")
	open("a")
	agents["c"].do("new_page", args{"url": w.page("<title>Second</title>")})
	asked := agents["e"].start("request_user", args{"message": "Pay"})
	s.await(`document.querySelector("#requests li") && document.querySelector('[data-key="session a"]') && document.querySelector('[data-key="session b"]').inert`)
	w.equal(fmt.Sprintf("%.0f", s.middleOf(card+"[data-do=pause]")), fmt.Sprintf("%.0f", pause))
	w.equal(w.sessionStatus("d").Paused, true)
	s.pointAt(`[data-key="session e"] [data-do=pause]`)
	s.shows("Paused · Needs you · request_user · ")

	s.clickAgain(s.pointAt("#requests [data-do=help]"))
	s.await(`document.querySelector("#control img").naturalWidth`)
	leave := s.pointAt("#control [data-do=leave]")
	s.await(`!document.querySelector("#control").open`)
	s.clickAgain(leave)
	w.equal(s.eval("", "clicks"), 4.0)
	w.equal(len(asked), 0)
	w.equal(w.sessionStatus("e").Pages[0].Title, "Page e")
}

func TestALentTabHasAPictureAndItsScriptsAreTold(t *testing.T) {
	w := newHeadless(t)
	s := w.screen("about:blank")
	w.display()
	w.personal()
	ticks, ticked := w.signal()
	loads, loaded := w.signal()
	w.cli("open", w.page(`<title>Mine</title><body style="background:#f00"><img src=%q>`, loads))
	a := w.routed("a")
	a.open(w.page("<title>Theirs</title>"))
	s.call("", "Page.navigate", args{"url": strings.TrimSpace(w.cli("dashboard"))})
	s.pointAt("[data-do=lend]:enabled")
	s.shows("Mine")
	w.cli("open", w.page("<title>Newer</title>")) // which is in front
	s.shows("Newer")
	s.types("Mine")
	s.pointAt("#lend li button")
	s.await(`(img => img?.naturalWidth && (c => (c.drawImage(img, 0, 0), c.getImageData(99, 99, 1, 1).data))(new OffscreenCanvas(100, 100).getContext("2d"))
		.every((value, i) => i % 3 ? value < 50 : value > 200))(document.querySelector('[aria-label="Take over Mine"] img'))`)

	a.evalIn("t2", fmt.Sprintf(`void setInterval(() => fetch(%q), 50)`, ticks))
	s.countClicks()
	reclaim := s.pointAt(`[aria-label="Reclaim Mine"]`)
	s.shows("An agent ran a script in your tab")
	s.clickAgain(reclaim)
	w.eventually("the timer", func() bool { return ticked.Load() > 0 })
	s.pointAt("#notices [data-do=reload]")
	w.eventually("the reload", func() bool { return loaded.Load() == 2 })
	s.await(`!document.querySelector("#notices li:not([inert])")`)
	w.equal(len(w.sessionStatus("a").Pages), 1)
	w.contains(w.cli("history", "a"), "The person lent a tab", "The person took back their tab")
	w.cli("stop", "--force")
}

func TestATakeOverSignsInDownloadsAndKeepsAPasswordHidden(t *testing.T) {
	w := newWorld(t, "READ_ONLY_HOSTS=127.0.0.1")
	server := w.shop()
	file := w.attachment("a,b")
	locked := w.handle(func(out http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right" {
			out.Header().Set("WWW-Authenticate", `Basic realm="Staff"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(out, `<!doctype html><title>Staff</title><style>a, input { position: fixed; left: 0; width: 200px; height: 90px }</style>
			<a href=%q style="top:0">File</a><form method=post action=/api/in><input type=password name=p style="top:100px"></form>`, file)
	})
	a := w.routed("a")
	w.contains(a.fails("NAVIGATION_FAILED", "new_page", args{"url": locked}), "request_user")
	asked := a.start("request_user", args{"message": "Sign in", "timeout": 600_000})
	s := w.dashboard()
	s.pointAt("#requests [data-do=help]")
	for _, password := range []string{"wrong", "right"} {
		s.await(fmt.Sprintf(`document.activeElement.name == "value" && document.querySelector("#question .failure").hidden == %v`, password == "wrong"))
		s.types("ada")
		s.strike(0, "Tab", "Tab", 9, "")
		s.types(password)
		s.enter()
	}
	w.titled(a.id, "Staff")

	saved := w.mkdir("saved")
	s.call("", "Browser.setDownloadBehavior", args{"behavior": "allow", "downloadPath": saved})
	s.click(s.inTab(50, 50))
	s.shows("Downloaded “report.csv”")
	s.pointAt(".downloads a")
	w.eventually("the download", func() bool {
		data, _ := os.ReadFile(filepath.Join(saved, "report.csv"))
		return string(data) == "a,b"
	})

	s.click(s.inTab(50, 150))
	s.await(`document.querySelector(".caret.secret")`)
	s.compose("h", "hi")
	s.await(`(e => e.checkVisibility() && getComputedStyle(e).webkitTextSecurity == "disc")(document.querySelector(".caret span"))`)
	s.commit("hidden")
	s.enter()
	// The person may write to a host that their agents may not, once they have said so.
	s.await(`document.querySelector("#control #held [data-do=host]")?.hidden`)
	s.saveAll("held")
	w.equal(server.got(), "")
	s.pointAt("#held [data-do=once]")
	w.titled(a.id, "Thanks")

	s.eval("", `document.querySelector(".url").select()`)
	s.types(strings.TrimPrefix(w.url, "http://") + "/account")
	s.enter()
	w.titled(a.id, "Signed out")
	s.pointAt("#control [data-do=done]")
	w.contains((<-asked).text, "it is done")
	w.contains(w.cli("history", "a"), "The person took over", "The person allowed POST", "The person did what was asked: “Sign in”")
}

func TestARequestWhoseTabHasClosedSaysSo(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	a.open(w.page("<title>Other</title>"))
	a.do("new_page", args{"url": w.page("<title>Pay</title>")})
	s := w.dashboard()
	s.takeOver("Other")
	w.contains(a.fails("TIMEOUT", "request_user", args{"message": "Pay", "timeout": 1}), "still at work") // so that it outlasts its call
	s.handBack()
	s.press(`[aria-label="Close Pay"]`)
	s.shows("Its tab has closed.")
	w.equal(s.eval("", `document.querySelector("#requests [data-do=help]").disabled`), true)

	s.eval("", `import("/takeover.js").then((m) => m.takeOver("gone"))`) // as when it closes between the drawing and the press
	s.shows("That tab has closed.")
	s.await(`!document.querySelector("#control").open`)
}
