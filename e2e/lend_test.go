package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// refuses runs opencode-browser, which must fail, and returns its output.
func (w *world) refuses(args ...string) string {
	w.Helper()
	out, err := w.command(binary("opencode-browser"), args...).CombinedOutput()
	if err == nil {
		w.Fatalf("opencode-browser %v succeeded:\n%s", args, out)
	}
	return string(out)
}

func TestALentTabGoesBackAsItCame(t *testing.T) {
	w := newHeadless(t, "BLOCKED_HOSTS=localhost", "MAX_PAGES=2")
	profile, _ := w.everyday("--remote-debugging-port=0 about:blank")
	p := w.personAt(profile)
	socket := crossSite(w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if c, err := websocket.Accept(rw, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
			_ = c.Close(websocket.StatusNormalClosure, "")
		}
	}))
	form := p.open(w.page(`<title>Tax return</title><input aria-label=Name><input aria-label=Town><script>
		facts = async () => [innerWidth, navigator.userAgent, new Date().getTimezoneOffset(), navigator.onLine,
			(await navigator.permissions.query({name: "geolocation"})).state,
			await new Promise((done) => Object.assign(new WebSocket(%q), {onopen: () => done("open"), onerror: () => done("refused")}))].join()</script>`, socket))
	mine := p.at(form.URL)
	w.eventually("the form", func() bool { return mine.eval("", "typeof facts") == "function" })
	mine.eval("", `document.querySelector("input").value = "Ada"`)
	before := mine.eval("", "facts()")
	other := p.open(w.page(`<title>Tax advice</title>`))
	p.open(crossSite(w.url + "/account"))

	var listed struct {
		Tabs []struct{ ID, URL, Title string }
	}
	w.must(json.Unmarshal([]byte(w.cli("tabs", "--json")), &listed))
	w.contains(fmt.Sprint(listed.Tabs), form.ID+" "+form.URL+" Tax return")
	a := w.routed("a")
	w.lacks(a.do("list_pages", nil), "Tax")
	w.contains(w.refuses("lend", "tax", "--session", "a"), "2 of your tabs match", form.ID)
	w.contains(w.refuses("lend", "nothing", "--session", "a"), "PAGE_NOT_FOUND")
	w.contains(w.refuses("lend", "localhost", "--session", "a"), "URL_DENIED")
	w.contains(w.refuses("reclaim", "return"), "PAGE_NOT_FOUND")

	for round, giveBack := range []func(page string){
		func(page string) { w.cli("reclaim", "return"); a.hears("", page+" went back to the person") },
		func(page string) { w.contains(a.do("close_page", args{"page": page}), "went back") },
		func(string) { w.cli("release", "a") },
		func(string) { a.strand(); a = w.routed("a"); a.do("list_pages", nil); w.cli("stop", "--force") },
		func(string) {
			a.strand()
			w.contains(w.cli("reclaim", "return"), "yours again")
			a = w.routed("a")
			a.do("list_pages", nil)
		},
	} {
		page := fmt.Sprint("t", round+1)
		w.contains(w.cli("lend", form.ID, "--session", "a"), "as "+page)
		w.contains(a.do("take_snapshot", nil), `"Ada"`, "The person lent you "+page)
		w.lacks(w.cli("tabs"), form.ID)
		w.contains(a.as("b").fails("PAGE_NOT_FOUND", "take_snapshot", args{"page": page}), "no tab")
		a.fill("textbox", "Town", fmt.Sprint("Town ", round))
		a.do("emulate", args{"viewport": "400x400", "userAgent": "Robot", "timezone": "Asia/Tokyo", "geolocation": "1,2"})
		w.equal(a.eval("facts()"), "400,Robot,-540,true,granted,refused")
		a.lease()
		giveBack(page)
		// A tab in the background hears of its size when it is next shown.
		p.request(http.MethodGet, "activate/"+form.ID)
		w.eventually("its size", func() bool { return mine.eval("", "innerWidth") != 400.0 })
		w.equal(mine.eval("", "facts()"), before)
		p.request(http.MethodGet, "activate/"+other.ID)
		w.equal(mine.eval("", `[...document.querySelectorAll("input")].map((i) => i.value).join()`), fmt.Sprint("Ada,Town ", round))
	}

	// A model that has not heard of the tab must not navigate it.
	w.contains(w.cli("lend", "return", "--session", "new"), "No agent is using that session")
	c := a.as("new")
	w.contains(c.open(w.url+"/account"), `t2 "Signed out"`, "lent you t1")
	w.contains(c.do("list_pages", nil), form.URL+" [lent by the person]")
	w.contains(w.refuses("lend", "advice", "--session", "new"), "PAGE_LIMIT")
	p.close(form.URL)
	c.hears("", "t1 closed.")
}

func TestTheDashboardLendsATabAndReclaimsIt(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	a.open(w.url + "/account")
	w.cli("open", w.page(`<title>Basket</title>`))
	w.cli("open", w.page(`<title>Diary</title>`))
	s := w.dashboard()
	s.press("[data-do=lend]")
	s.shows("Diary")
	s.shows("Basket")
	s.call("", "Input.insertText", args{"text": "bask"})
	s.save("lend", "light")
	s.press("#lend [data-do=pick]")
	a.hears("", `The person lent you t2 "Basket"`)
	s.press(`[aria-label="Reclaim Basket"]`)
	a.hears("", "t2 went back")
	w.contains(w.cli("tabs"), "Basket", "Diary")
	w.cli("stop", "--force")
}

func TestALoanReachesNoFurtherThanItsTab(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	bank, loads := w.signal()
	own := func(title, address string) {
		w.cli("open", address)
		w.eventually(title, func() bool { return strings.Contains(w.cli("tabs"), title) })
	}
	a := w.routed("a")
	a.do("list_pages", nil)
	own("Framed", w.page(`<iframe src=%q onload="document.title = 'Framed'"></iframe>`, crossSite(bank)))
	w.contains(w.refuses("lend", "Framed", "--session", "a"), "URL_DENIED")
	w.equal(loads.Load(), int64(1))
	w.contains(w.cli("tabs"), "Framed")

	own("Diary", w.page(`<title>Diary</title><button onclick="window.open('/account')">More</button>`))
	w.cli("lend", "Diary", "--session", "a")
	a.hears(a.click(`button "More"`), "opened popup")
	w.cli("reclaim", "Diary")
	w.eventually("its popup to go back too", func() bool { return strings.Contains(w.cli("tabs"), "/account") })
	w.cli("release", "a")
	w.contains(a.do("list_pages", nil), "t2 went back", "t3 went back")
	w.contains(w.cli("lend", "/account", "--session", "a"), "can reach into it")

	// What comes back from the cache asks for nothing.
	next := w.page(`<title>Next</title>`)
	own("Next", crossSite(w.page(`<body onload="setTimeout(() => sessionStorage.left || (sessionStorage.left = location = '%s'), 100)">Balance`, next)))
	w.cli("lend", next, "--session", "script")
	raw := w.devtools(w.scriptAddress("script"))
	tab := raw.attach(w.sessionStatus("script").Pages[0].Target)
	first := raw.call(tab, "Page.getNavigationHistory", nil)["entries"].([]any)[0].(args)
	w.contains(first["url"].(string), "localhost")
	raw.call(tab, "Page.navigateToHistoryEntry", args{"entryId": first["id"]})
	w.eventually("the refusal", func() bool {
		_, failure := raw.send(tab, "Runtime.evaluate", args{"expression": "document.body.innerText"})
		return strings.Contains(failure, "URL_DENIED")
	})
	w.cli("stop", "--force")
}

func TestReclaimGetsAMockedTabGoingWhenItsBrokerHasDied(t *testing.T) {
	for name, newOne := range map[string]func(*testing.T, ...string) *world{"window": newWorld, "headless": newHeadless} {
		t.Run(name, func(t *testing.T) {
			w := newOne(t)
			w.personal()
			api, requests := w.signal()
			url := w.page(`<title>Orders</title><script>ask = () => fetch(%q).then((r) => r.text())</script>`, api)
			w.equal(w.cli("reclaim"), "No tab is lent.\n")
			a := w.routed("a")
			w.cli("open", url)
			w.eventually("the tab", func() bool { return strings.Contains(w.cli("tabs"), "Orders") })
			w.cli("lend", "Orders", "--session", "a")
			a.mock(args{"url": api, "body": "mocked"})
			w.equal(a.eval("ask()"), "mocked")
			a.strand()

			mine := w.person().at(url)
			mine.eval("", "void (waiting = ask().catch(() => {}))")
			w.equal(w.cli("reclaim"), `"Orders" is yours again.`+"\n")
			mine.eval("", "waiting")
			before := requests.Load()
			w.equal(mine.eval("", "ask()"), "")
			w.equal(requests.Load(), before+1)
			w.contains(w.cli("tabs"), "Orders")
			w.lacks(w.routed("a").do("list_pages", nil), url)
			w.cli("stop", "--force")
		})
	}
}
