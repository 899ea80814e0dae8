package e2e

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

var pictures = flag.String("pictures", "", "a directory in which to save pictures of the dashboard")

// screen is the dashboard, open in a second browser that stands for the person's own.
type screen struct{ *devtools }

func (w *world) screen(address string) screen {
	profile := w.mkdir("own-browser")
	w.bystander(profile)
	s := screen{w.personAt(profile).at("about:blank")}
	s.call("", "Emulation.setDeviceMetricsOverride", args{"width": 1180, "height": 720, "deviceScaleFactor": 1, "mobile": false})
	s.call("", "Page.navigate", args{"url": address})
	return s
}

func (s screen) await(condition string) {
	s.Helper()
	s.eventually(condition, func() bool {
		result, _ := s.send("", "Runtime.evaluate", args{"expression": "Boolean(" + condition + ")"})
		return result != nil && result["result"].(args)["value"] == true
	})
}

func (s screen) shows(text string) {
	s.Helper()
	s.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// press works a button by keyboard.
func (s screen) press(selector string) {
	s.Helper()
	s.await(fmt.Sprintf("(document.querySelector(%q)?.focus(), document.activeElement.matches(%[1]q))", selector))
	s.key("Enter", "\r", 13)
}

func (s screen) key(key, text string, code int) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		s.call("", "Input.dispatchKeyEvent", args{"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code})
	}
}

func (s screen) save(name, scheme string) {
	if *pictures != "" {
		time.Sleep(2 * time.Second) // for every tab's picture to be fresh
		s.eval("", `document.querySelectorAll(".project").forEach(p => p.textContent = p.textContent.replace("`+s.dir+`", "~"))`)
		s.call("", "Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": scheme}}})
		data, _ := base64.StdEncoding.DecodeString(s.call("", "Page.captureScreenshot", nil)["data"].(string))
		s.must(os.WriteFile(filepath.Join(*pictures, name+".png"), data, 0o644))
	}
}

const looks = `<body style="font:28px system-ui;margin:0;padding:60px;background:%s"><style>input,button{font:inherit;margin:12px}</style>`

func TestAPersonSignsInThroughTheDashboard(t *testing.T) {
	w := newWorld(t)
	s := w.screen(strings.TrimSpace(w.cli("dashboard")))
	s.shows("No agent is browsing")
	s.save("empty", "light")

	a := w.routed("ses_signup")
	b := a.as("ses_prices")
	a.open(w.page(looks+`<title>Sign in</title><h1>Sign in</h1><form action=/login><input name=user style="position:fixed;top:45%%;left:30%%;width:40%%;height:10%%"></form>`, "#eef2ff"))
	b.open(w.page(looks+`<title>Pricing</title><h1>Pricing</h1><p>Starter: 9 a month<p>Team: 29 a month<p><button>Choose</button>`, "#ecfdf5"))
	b.do("new_page", args{"url": w.page(looks+`<title>Invoices</title><h1>Invoices</h1><p>March: paid<p>April: due`, "#fff7ed")})
	b.fails("STALE_ELEMENT", "click", args{"uid": "e7"})
	for id, title := range map[string]string{a.id: "Check the sign-up flow", b.id: "Compare prices with the invoices"} {
		name := w.command(binary("opencode-browser"), "title", id)
		name.Stdin = strings.NewReader(title)
		w.must(name.Run())
	}
	asked := a.start("request_user", args{"message": "Please sign in, then press Done."})
	for _, text := range []string{"Check the sign-up flow", w.project, "Please sign in", "STALE_ELEMENT"} {
		s.shows(text)
	}
	s.await(`document.querySelectorAll(".picture img[src]").length == 3`)
	s.save("dashboard", "light")
	s.save("dark", "dark")

	s.press(`[data-key="session ses_signup"] [data-do=help]`)
	s.await(`document.querySelector("#control img").naturalWidth`)
	w.equal(w.sessionStatus(a.id).Paused, true)
	middle := s.eval("", `(b => ({x: b.x + b.width / 2, y: b.y + b.height / 2}))(document.querySelector("#control img").getBoundingClientRect())`).(args)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		s.call("", "Input.dispatchMouseEvent", args{"type": kind, "x": middle["x"], "y": middle["y"], "button": "left", "clickCount": 1})
	}
	for _, letter := range []string{"a", "d", "a"} {
		s.key(letter, letter, 0)
	}
	s.save("control", "dark")
	s.key("Enter", "\r", 13)
	s.shows("Signed in as ada")
	s.press("#control [data-do=done]")
	w.contains((<-asked).text, "it is done", `t1 is now at "Signed in as ada"`)
	w.contains(b.open(w.url+"/account"), "Signed in as ada")

	s.await(`document.querySelector(".session").dataset.key == "session ses_prices"`) // the rows have stopped moving
	const prices = `[data-key="session ses_prices"] `
	s.press(prices + "[data-do=pause]")
	s.await(`document.querySelector('` + prices + `[data-do=pause]').textContent == "Resume"`)
	quoted, _ := json.Marshal(hostile)
	held := b.start("evaluate_script", args{"function": "() => { document.title = " + string(quoted) + " }"})
	s.press(prices + "[data-do=close]")
	w.eventually("the tab to close", func() bool { return len(w.sessionStatus(b.id).Pages) == 1 })
	w.equal(len(held), 0)
	s.press(prices + "[data-do=pause]")
	w.contains((<-held).text, "undefined")
	s.shows("<img src=x")
	s.eval("", `window.confirm = () => true`)
	s.press(prices + "[data-do=release]")
	w.eventually("the release", func() bool { return w.sessionStatus(b.id).ID == "" })

	w.cli("stop")
	s.shows("Not connected")
}

func TestAPersonRaisesATabAndDeclines(t *testing.T) {
	w := newWorld(t)
	s := w.screen("about:blank")
	w.display()
	w.personal()
	s.call("", "Page.navigate", args{"url": strings.TrimSpace(w.cli("dashboard"))})
	a, first, second := w.agent(), w.page("First"), w.page("Second")
	a.open(first)
	a.do("new_page", args{"url": second})
	asked := a.start("request_user", args{"message": "Pay"})
	s.shows("Pay")
	s.press("[data-do=decline]")
	w.coded("CANCELLED", <-asked)

	w.equal(w.person().tabs()[0].URL, second)
	s.press("[data-do=raise]")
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
	w := newWorld(t)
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
