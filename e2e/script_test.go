package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/coder/websocket"
)

func (w *world) scriptAddress(session string) string {
	w.Helper()
	return w.match(`^(ws://127\.0\.0\.1:\S+)\n$`, w.cli("endpoint", "--session", session))
}

func TestScriptsJoinBesideAWorkingAgent(t *testing.T) {
	for _, kind := range []string{"ours", "the person's"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			if kind != "ours" {
				w.everyday("--remote-debugging-port=0 about:blank")
			}
			w.write(filepath.Join(w.project, ".env"), "KEY=1")
			a := w.routed("agent")
			a.open(crossSite(w.url) + "/login?user=bank")
			a.open(w.url + "/login?user=ada")
			a.open(w.page(`<button onclick="this.dataset.n++" data-n=0>Count</button>`))
			w.set("BLOCKED_HOSTS=localhost", "MAX_PAGES=2")
			blocked, hits := w.signal()

			var scripts sync.WaitGroup
			for library, own := range map[string][]string{
				"playwright": {"download: a,b", "route: mock", "width: 500", "asked to stay: beforeunload", "stayed: true"}, "puppeteer": {"may hold secrets"},
			} {
				cmd := w.command("node", filepath.Join(repo, "e2e", "script.mjs"), library, w.scriptAddress(library), w.url, crossSite(blocked), w.attachment("a,b"))
				scripts.Go(func() {
					out, err := cmd.CombinedOutput()
					w.contains(string(out), append(own, "tabs at first: 0", "title: Signed in as ada", "typed: "+library, "popup: Signed in as ada", "picture: true",
						"URL_DENIED", "PAGE_LIMIT", "targets: 1", "cookies: 127.0.0.1=ada\n", "own context: Signed in as "+library)...)
					w.equal(strings.Count(string(out), "Not allowed in the shared profile"), 2)
					w.equal(err, nil)
				})
			}
			done := make(chan struct{})
			go func() { scripts.Wait(); close(done) }()
			for clicks, over := 1, false; !over; clicks++ {
				select {
				case <-done:
					over = true
				default:
				}
				a.do("click", target("button", "Count"))
				w.equal(a.eval(`document.querySelector("button").dataset.n`), fmt.Sprint(clicks))
			}
			w.equal(hits.Load(), int64(0))
			w.equal(strings.Count(a.do("list_pages", nil), "\n"), 0)
			w.contains(a.open(w.url+"/account"), "Signed in as ada")
			w.equal(len(w.sessionStatus("puppeteer").Pages), 0)
			w.cli("stop")
		})
	}
}

func TestAnEndpointIsItsSessionsAlone(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	a.open(w.url + "/login?user=ada")
	address := w.scriptAddress("go")
	w.equal(w.scriptAddress("go"), address)

	allocator, cancel := remote.NewAllocator(w.Context(), address)
	defer cancel()
	ctx, closeTab := chromedp.NewContext(allocator)
	w.must(chromedp.Do(ctx, chromedp.Navigate(w.url+"/account")))
	w.equal(w.sessionStatus("go").Pages[0].Title, "Signed in as ada")
	_, err := chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	w.contains(fmt.Sprint(err), "Not allowed in the shared profile")
	closeTab()
	w.eventually("its tab to close", func() bool { return len(w.sessionStatus("go").Pages) == 0 })

	raw, theirs := w.devtools(address), w.sessionStatus("a").Pages[0].Target
	second := raw.call("", "Target.attachToBrowserTarget", nil)["sessionId"].(string)
	page := raw.attach(raw.call("", "Target.createTarget", args{"url": w.url + "/account"})["targetId"].(string))
	jar := raw.call("", "Target.createBrowserContext", nil)["browserContextId"]
	other := w.devtools(w.scriptAddress("other"))
	apart := raw.attach(raw.call("", "Target.createTarget", args{"url": "about:blank", "browserContextId": jar})["targetId"].(string))
	for _, session := range []string{"", second, page, apart} {
		for method, params := range map[string]args{
			"Target.attachToTarget": {"targetId": theirs, "flatten": true}, "Target.closeTarget": {"targetId": theirs}, "Target.getTargetInfo": {"targetId": theirs},
			"Browser.getWindowForTarget": {"targetId": theirs}, "Target.createTarget": {"url": "chrome://inspect"}, "Storage.clearCookies": nil,
			"Storage.setCookies": {"cookies": []args{{"name": "user", "value": "", "url": w.url, "expires": 1}}}, "Browser.crash": nil,
			"Browser.grantPermissions": {"permissions": []string{"geolocation"}}, "Network.loadNetworkResource": {"url": "file://" + w.config().File, "options": args{"disableCache": true, "includeCredentials": false}},
		} {
			if _, failure := raw.send(session, method, params); !regexp.MustCompile(`Not allowed|_DENIED|No target`).MatchString(failure) {
				w.Errorf("%s gave %q", method, failure)
			}
		}
	}
	for _, method := range []string{"Storage.getCookies", "Target.disposeBrowserContext", "Target.createTarget"} {
		_, failure := other.send("", method, args{"browserContextId": jar, "url": "about:blank"})
		w.contains(failure, "Not allowed")
	}
	w.lacks(raw.heard.String(), theirs)
	w.contains(a.open(w.url+"/account"), "Signed in as ada")

	dial := func(address string, header http.Header) bool {
		ws, _, err := websocket.Dial(context.Background(), address, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial closes it
		return err == nil && ws.CloseNow() == nil
	}
	w.equal(fmt.Sprint(dial(address, nil), dial(address+"x", nil), dial(address, http.Header{"Origin": {w.url}})), "true false false")
	w.lacks(w.log()+w.cli("status", "--json")+w.cli("logs", "--audit"), filepath.Base(address))
	w.cli("release", "go")
	w.equal(dial(address, nil), false)
	for err = nil; err == nil; {
		_, _, err = raw.ws.Read(w.Context())
	}
	w.cli("release", "other")
}
