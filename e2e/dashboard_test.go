package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

const looks = `<body style="font:28px system-ui;margin:0;padding:60px;background:%s"><style>input,button{font:inherit;margin:12px}</style>`

func (w *world) name(session, title string) {
	cmd := w.command(binary("opencode-browser"), "title", session)
	cmd.Stdin = strings.NewReader(title)
	w.must(cmd.Run())
}

func TestAPersonSignsInThroughTheDashboard(t *testing.T) {
	w := newWorld(t)
	s := w.dashboard()
	s.shows("No agent is browsing")

	a := w.routed("ses_signup")
	a.open(w.page(looks+`<title>Sign in</title><h1>Sign in</h1><form action=/login><input name=user style="position:fixed;top:150px;left:50px"></form>`, "#eef2ff"))
	w.name(a.id, "Check the sign-up flow")
	asked := a.start("request_user", args{"message": "Please sign in, then press Done."})
	s.shows("The agent of “Check the sign-up flow” asks: Please sign in")
	s.await(`document.querySelector(".picture img[src]")`)
	s.saveAll("one")

	s.press("[data-do=help]")
	s.click(s.inTab(100, 180))
	w.equal(w.sessionStatus(a.id).Paused, true)
	w.equal(s.eval("", `document.querySelector(".origin").innerText`), w.url)
	s.types("ada")
	s.save("control", "dark")
	s.enter()
	w.titled(a.id, "Signed in as ada")
	s.strike(0, "F6", "F6", 117, "")
	s.enter() // on Done
	w.contains((<-asked).text, "it is done", `t1 is now at "Signed in as ada"`)
	b := w.agent()
	w.contains(b.open(w.url+"/account"), "Signed in as ada")
	s.shows(" in project") // its client's name stands for a title
	w.cli("stop")
	s.shows("Not connected")
}

func TestACardShowsWhatItsSessionIsDoing(t *testing.T) {
	w := newWorld(t)
	s, a := w.dashboard(), w.routed("a")
	a.open(w.url + "/account")
	a.do("new_page", args{"url": w.page("<title>Second</title>")})
	w.name(a.id, "Compare prices")
	a.fails("STALE_ELEMENT", "click", args{"uid": "e7"})
	s.shows("STALE_ELEMENT")

	s.press("[data-do=pause]")
	s.shows("Paused “Compare prices”")
	quoted, _ := json.Marshal(hostile)
	held := a.start("evaluate_script", args{"function": "() => { document.title = " + string(quoted) + " }"})
	s.shows("Paused, holding evaluate_script")
	s.press(`[aria-label="Close Signed out"]`)
	w.eventually("the tab to close", func() bool { return len(w.sessionStatus(a.id).Pages) == 1 })
	w.equal(len(held), 0)
	s.press("[data-do=pause]")
	s.shows("Resumed “Compare prices”. Its evaluate_script goes ahead.")
	w.contains((<-held).text, "undefined")
	s.shows("<img src=x")

	running := a.hang()
	s.shows("evaluate_script · ")
	s.eval("", `window.confirm = (text) => window.asked = text`)
	s.press("[data-do=release]")
	w.coded("CANCELLED", <-running)
	w.contains(s.eval("", "asked").(string), "“Compare prices”", "1 tab")
	s.shows("Released “Compare prices”")
	w.cli("stop")
}

func TestSlowNoRequestAmongTwelveIsMissedOrMistaken(t *testing.T) {
	w := newWorld(t)
	first := w.routed("ses_0")
	var agents []*agent
	for i, title := range []string{
		"Check the sign-up flow", "Compare prices with the invoices", "Fix the basket's total", "Audit the settings page", "Reproduce the upload bug", "Update the changelog",
		"Test the search filters", "Find why checkout is slow on a first visit from abroad", "Review the pricing copy", "Export March's orders", "Try the dark theme", "Renew the certificate",
	} {
		a, page := first.as(fmt.Sprint("ses_", i)), []string{"Sign in", "Pricing", "Basket", "Settings", "Orders"}[i%5]
		a.open(w.page(looks+`<title>%[2]s</title><h1>%[2]s</h1><p>Starter: 9 a month<p>Team: 29 a month<p><button>Choose</button>`, fmt.Sprintf("hsl(%d 80%% 95%%)", i*30), page))
		a.do("click", target("button", "Choose"))
		w.name(a.id, title)
		agents = append(agents, a)
	}
	agents[2].fails("STALE_ELEMENT", "click", args{"uid": "e70"})
	agents[1].do("new_page", args{"url": w.page(looks+`<title>Invoices</title><h1>Invoices</h1><p>March: paid`, "#fff7ed")})
	s := w.dashboard()
	s.shows("12 sessions")
	s.await(`document.querySelector(".picture img[src]")`)
	w.equal(s.eval("", `[...document.querySelectorAll(".picture img")].at(-1).src`), "") // which is not on the screen

	// Another tab of the person's is in front.
	s.call("", "Browser.grantPermissions", args{"permissions": []string{"notifications"}})
	s.eval("", `window.Notification = class extends Notification { constructor(...all) { super(...all); window.told = all[0] + ": " + all[1].body } }`)
	front := s.call("", "Target.createTarget", args{"url": "about:blank"})["targetId"]
	s.await("document.hidden")
	pay := agents[11].start("request_user", args{"message": "Please approve the payment."})
	s.await(`document.title.startsWith("(1) Needs you") && document.querySelector("[rel=icon]").href.endsWith("asking.svg")`)
	w.contains(s.eval("", "told").(string), "Renew the certificate", "approve the payment")
	code := agents[6].start("request_user", args{"message": "Enter the code from your phone."})
	s.await(`document.title.startsWith("(2)")`)
	s.call("", "Target.closeTarget", args{"targetId": front})
	s.await("!document.hidden")
	s.saveAll("twelve")

	// The second click of each pair would land on the other request's button.
	stale, done := w.sessionStatus("ses_11").Request.ID, s.pointAt("#requests [data-do=done]")
	w.contains((<-pay).text, "it is done")
	s.await(`document.querySelector("#requests li").inert`)
	s.click(done)
	pay = agents[11].start("request_user", args{"message": "And the tip?"})
	s.shows("And the tip?")
	w.contains(w.refuses("answer", "ses_11", "--request", stale), "nothing was answered")
	w.contains(w.cli("answer", "ses_11", "--decline"), `Declined: "And the tip?"`)
	w.coded("CANCELLED", <-pay)
	w.equal(len(code), 0)

	s.press("#requests li:not([inert]) [data-do=help]")
	agents[3].start("request_user", args{"message": "Me too"})
	s.shows("1 other request waiting")
	s.countClicks()
	s.clickAgain(s.pointAt("#control [data-do=done]"))
	w.contains((<-code).text, "it is done")
	w.equal(s.eval("", "clicks"), 1.0)
	w.cli("stop")
}

func TestAPersonRaisesATabAndDeclines(t *testing.T) {
	w := newHeadless(t)
	s := w.screen("about:blank")
	w.display()
	w.personal()
	s.call("", "Page.navigate", args{"url": strings.TrimSpace(w.cli("dashboard"))})
	a, first, second := w.agent(), w.page("First"), w.page("Second")
	a.open(first)
	a.do("new_page", args{"url": second})
	asked := a.start("request_user", args{"message": "Pay"})
	s.shows("Pay")
	s.press("#requests [data-do=decline]")
	w.coded("CANCELLED", <-asked)

	w.equal(w.person().tabs()[0].URL, second)
	s.press(".tab:last-child [data-do=raise]")
	w.eventually("the first tab to come forward", func() bool { return w.person().tabs()[0].URL == first })
	w.cli("stop")
}

func TestTheDashboardIsThePersonsAlone(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	a.open(w.url + "/account")
	address, token, _ := strings.Cut(strings.TrimSpace(w.cli("dashboard")), "/#")
	for _, c := range []struct {
		host, origin, token string
		admitted            bool
	}{{"", address, token, true}, {"", address, "wrong", false}, {"", w.url, token, false}, {"", "", token, false}, {"rebound.test", "http://rebound.test", token, false}} {
		ws, response, err := websocket.Dial(t.Context(), address+"/live", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
			Host: c.host, Subprotocols: []string{c.token}, HTTPHeader: http.Header{"Origin": {c.origin}},
			HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		})
		w.equal(err == nil, c.admitted)
		w.contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'")
		if ws != nil {
			_ = ws.CloseNow()
		}
	}
	a.fails("URL_DENIED", "new_page", args{"url": crossSite(address)})
	w.equal(a.eval("fetch('"+address+"', {mode: 'no-cors'}).then(() => 'sent', () => 'blocked')"), "blocked")
	w.lacks(a.fails("TIMEOUT", "request_user", args{"message": "Help", "timeout": 1})+w.log()+w.cli("status", "--json"), token)
	w.cli("stop")
}

func TestInAWindowTheRequestIsShownOnThePage(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.personal()
	a := w.agent()
	a.open(w.page(`<title>First</title>`))
	asked := a.start("request_user", args{"message": "Solve it"})
	w.eventually("the request", func() bool { return w.status().Sessions[0].Request != nil })
	tab := screen{w.person().at(w.status().Sessions[0].Pages[0].URL)}
	tab.await(`document.querySelector(":popover-open")`)
	tab.call("", "Page.navigate", args{"url": w.url + "/login?user=ada"})
	tab.await(`document.title == "Signed in as ada" && document.querySelector(":popover-open")`)
	done := tab.eval("", `(b => ({x: b.left + 45, y: b.bottom - 28}))(document.querySelector(":popover-open").getBoundingClientRect())`).(args)
	w.eventually("the answer", func() bool {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			tab.call("", "Input.dispatchMouseEvent", args{"type": kind, "x": done["x"], "y": done["y"], "button": "left", "clickCount": 1})
		}
		return len(asked) > 0
	})
	w.contains((<-asked).text, "it is done")
	w.lacks(a.do("take_snapshot", nil), "Solve it")
}
