package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	cdptarget "github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/coder/websocket"
)

// view returns the address at which the session's worker finds its browser.
func (a *agent) view() string {
	a.Helper()
	var options struct{ WSEndpoint string }
	a.must(json.Unmarshal([]byte(a.read(fmt.Sprintf("/proc/%d/cwd/config.json", a.lease()))), &options))
	return options.WSEndpoint
}

func TestViewReachesOnlyItsOwnTabs(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	a := w.routed("a")
	b := a.as("b")
	ownURL, otherURL, personURL := w.page(`<title>Own</title>`), w.page(`<title>Neighbour</title>`), w.page(`<title>Personal</title>`)
	a.open(ownURL)
	b.do("new_page", args{"url": otherURL, "isolatedContext": "private"})
	person := w.person()
	victims := []browserTab{person.tab(otherURL), person.open(personURL)}

	// An unfiltered connection supplies the IDs that an attacker would have to guess.
	var version struct{ WebSocketDebuggerURL string }
	w.must(json.Unmarshal(person.request(http.MethodGet, "version"), &version))
	insider := w.devtools(version.WebSocketDebuggerURL)
	context := insider.call("", "Target.getTargetInfo", args{"targetId": victims[0].ID})["targetInfo"].(args)["browserContextId"]
	describe := func() (state string) {
		for _, victim := range victims {
			state += fmt.Sprint(insider.eval(insider.attach(victim.ID), "[location.href, innerWidth, innerHeight, document.visibilityState]"))
			state += fmt.Sprint(insider.call("", "Browser.getWindowForTarget", args{"targetId": victim.ID}))
		}
		return fmt.Sprint(state, len(person.tabs()), person.tabs()[0].ID)
	}
	neighbours := w.devtools(b.view()).attach(victims[0].ID)
	before := describe()

	intruder := w.devtools(a.view())
	own := person.tab(ownURL).ID
	page := intruder.attach(own)
	w.equal(intruder.eval(page, "document.title"), "Own")

	for _, from := range []string{"", page} {
		refused := func(session, method string, params args) {
			if result, failure := intruder.send(session, method, params); failure == "" {
				t.Errorf("%s %v from %q gave %v", method, params, from, result)
			}
		}
		everything := []args{{}}
		intruder.send(from, "Target.setDiscoverTargets", args{"discover": true, "filter": everything})
		intruder.call(from, "Target.setAutoAttach", args{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true, "filter": everything})
		w.equal(len(intruder.call(from, "Target.getTargets", args{"filter": everything})["targetInfos"].([]any)), 1)

		for _, victim := range victims {
			for _, method := range []string{
				"Target.attachToTarget", "Target.activateTarget", "Target.closeTarget", "Target.getTargetInfo",
				"Target.detachFromTarget", "Target.exposeDevToolsProtocol", "Target.openDevTools", "Browser.getWindowForTarget",
			} {
				refused(from, method, args{"targetId": victim.ID})
			}
			refused(from, "Target.autoAttachRelated", args{"targetId": victim.ID, "waitForDebuggerOnStart": false})
			refused(from, "Target.sendMessageToTarget", args{"targetId": victim.ID, "message": `{"id":1,"method":"Page.close"}`})
			window := insider.call("", "Browser.getWindowForTarget", args{"targetId": victim.ID})["windowId"]
			refused(from, "Browser.getWindowBounds", args{"windowId": window})
			refused(from, "Browser.setWindowBounds", args{"windowId": window, "bounds": args{"width": 300, "height": 300}})
			refused(from, "Browser.setContentsSize", args{"windowId": window, "width": 300, "height": 300})
		}
		refused(from, "Target.detachFromTarget", args{"sessionId": neighbours})
		refused(from, "Target.sendMessageToTarget", args{"sessionId": neighbours, "message": `{"id":1,"method":"Page.close"}`})
		refused(neighbours, "Page.close", nil)
		refused(from, "Target.disposeBrowserContext", args{"browserContextId": context})
		refused(from, "Target.createTarget", args{"url": "chrome://inspect"})
		refused(from, "Page.navigate", args{"url": "chrome://inspect"})
		refused(from, "Page.navigate", args{"url": "view-source:chrome://history"})
		for _, method := range []string{
			"Target.attachToBrowserTarget", "Target.createBrowserContext", "Browser.getWindowForTarget", "Browser.close", "Browser.crash",
			"Storage.getCookies", "Network.getAllCookies", "Network.clearBrowserCookies", "SystemInfo.getProcessInfo", "ServiceWorker.enable",
		} {
			refused(from, method, nil)
		}
	}
	intruder.call(page, "Page.bringToFront", nil)
	w.equal(describe(), before)

	// What happens in the other tabs from now on must not show either.
	later := w.page(`<title>Later</title>`)
	b.open(later)
	b.do("new_page", args{"url": later})
	person.close(personURL)
	intruder.call("", "Browser.getVersion", nil)
	w.contains(intruder.heard.String(), own, ownURL)
	w.lacks(intruder.heard.String(), victims[0].ID, victims[1].ID, otherURL, personURL, later, "Neighbour", "Personal", fmt.Sprint(context))

	// A message that could be read in two ways ends the connection.
	twice := fmt.Sprintf(`{"id":1,"method":"Target.closeTarget","params":{"targetId":%q,"targetId":%q}}`, own, victims[0].ID)
	w.must(intruder.ws.Write(t.Context(), websocket.MessageText, []byte(twice)))
	w.eventually("the view to hang up", func() bool { _, _, err := intruder.ws.Read(t.Context()); return err != nil })
	w.equal(b.evalIn("t1", "document.title"), "Later")
	w.equal(a.eval("document.title"), "Own")
}

func TestAnotherLibraryCanDriveAView(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	a.open(w.page(`<title>Own</title><button onclick="document.title = 'Driven'">Go</button>`))
	a.as("b").open(w.url + "/account")
	ctx, cancel := remote.NewAllocator(t.Context(), a.view(), remote.NoModifyURL)
	defer cancel()
	own := cdptarget.ID(w.sessionStatus("a").Pages[0].Target)
	ctx, detach := chromedp.NewContext(ctx, chromedp.WithTargetID(own), chromedp.WithDetachOnCancel())
	defer detach()
	w.must(chromedp.Do(ctx, chromedp.Click("button")))
	targets, err := chromedp.Targets(ctx)
	w.must(err)
	w.equal(len(targets), 1)
	w.equal(a.eval("document.title"), "Driven")
}

func TestViewAdmitsOnlyItsWorker(t *testing.T) {
	w := newHeadless(t)
	w.env["PROVIDER_API_KEY"] = "sk-private"
	a := w.routed("a")
	a.open(w.url + "/account")
	view := a.view()
	address, token := view[:strings.LastIndex(view, "/")], view[strings.LastIndex(view, "/"):]

	for name, try := range map[string]struct{ url, origin string }{
		"no token":    {url: address},
		"wrong token": {url: address + strings.ToLower(token)},
		"from a page": {url: view, origin: "http" + strings.TrimPrefix(address, "ws")},
	} {
		header := http.Header{}
		if try.origin != "" {
			header.Set("Origin", try.origin)
		}
		_, response, _ := websocket.Dial(t.Context(), try.url, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial closes it
		if response == nil || response.StatusCode != http.StatusForbidden {
			t.Errorf("%s: got %v, want 403", name, response)
		}
	}
	for pid, command := range w.processes() {
		w.lacks(command, token, "--remote-debugging-port")
		if isWorker(command) || isBroker(command) {
			environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
			w.lacks(string(environment), "sk-private", token)
		}
	}
}

func TestPersonsTabsAreNobodys(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	a := w.routed("a")
	a.open(w.url + "/account")
	popup := w.page(`<title>Popup</title>`)
	person := w.person()
	tab := w.devtools(person.open(w.page(`<title>Personal</title>`)).WebSocketDebuggerURL)
	tab.call("", "Runtime.evaluate", args{"expression": "void open('" + popup + "')", "userGesture": true})
	person.tab(popup)

	w.equal(a.do("list_pages", nil), `t1 "Signed out" `+w.url+"/account [selected]")
	w.cli("release", "a")
	w.equal(len(person.tabs()), 2)
}
