package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

func (a *agent) mock(rules ...args) string {
	a.Helper()
	return a.do("mock_requests", args{"rules": append([]args{}, rules...)})
}

// fetches returns a status and a body, or "failed".
func (a *agent) fetches(url, options string) string {
	a.Helper()
	return a.eval(fmt.Sprintf(`await fetch(%q, {%s}).then(async (r) => r.status + " " + await r.text(), () => "failed")`, url, options))
}

func TestMocksAreOneSessionsAndReachAllItsRequests(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=blocked.test")
	var served atomic.Int64
	api := w.handle(func(rw http.ResponseWriter, _ *http.Request) {
		served.Add(1)
		rw.Header().Set("Cache-Control", "max-age=3600")
		_, _ = fmt.Fprint(rw, "real")
	})
	a := w.routed("a")
	b := a.as("b")
	b.open(w.url + "/account")
	w.equal(b.fetches(api+"cached", ""), "200 real")
	w.write(filepath.Join(w.project, "answer.json"), `{"from": "file"}`)
	a.mock(
		args{"url": api + "once", "times": 1, "status": 503}, args{"url": "/gone", "abort": true}, args{"url": "/slow", "delay": 300},
		args{"url": "/file", "filePath": "answer.json"}, args{"url": "/list", "method": "put", "json": []int{1}},
		args{"url": "/popup", "body": "<title>Mocked popup</title>"}, args{"url": "blocked.test", "body": "no"},
		args{"url": api + "**", "body": "mock", "headers": args{"Cache-Control": "max-age=3600"}},
	)
	asks := fmt.Sprintf(`fetch(%q).then((r) => r.text())`, api+"inner")
	a.open(w.page(`<script>heard = []; onmessage = (e) => heard.push(e.data); new Worker(URL.createObjectURL(new Blob([%q]))).onmessage = onmessage</script>
		<iframe src=%q></iframe><a href=/popup target=_blank>Popup</a>`, asks+".then(postMessage)", crossSite(w.page(`<script>%s.then((t) => parent.postMessage(t, "*"))</script>`, asks))))
	a.do("wait_for", args{"function": `heard.join() == "mock,mock"`, "timeout": patience.Milliseconds()})
	a.hears(a.click(`link "Popup"`), "opened popup t2")
	w.titled("a", "Mocked popup")
	for _, c := range [][3]string{
		{api + "once", "", "503 "}, {api + "once", "", "200 mock"}, {api + "cached", "", "200 mock"}, {api + "fresh", "", "200 mock"}, {"/gone", "", "failed"},
		{"/file", "", `200 {"from": "file"}`}, {"http://blocked.test/", "", "failed"},
		{crossSite(api) + "list", `method: "PUT", credentials: "include", headers: {"X-Token": "1"}`, "200 [1]"},
	} {
		w.equal(c[0]+" "+a.fetches(c[0], c[1]), c[0]+" "+c[2])
	}
	w.equal(served.Load(), int64(1))
	w.equal(a.eval(fmt.Sprintf(`await (async (t) => (await fetch(%q), performance.now() - t >= 300))(performance.now())`, api+"slow")), "true")
	w.equal(b.fetches(api+"fresh", ""), "200 real")
	w.equal(b.fetches(crossSite(api)+"list", `method: "PUT"`), "failed") // no preflight was remembered
	failed := a.do("list_network_requests", args{"failed": true, "url": "/once"})
	w.equal(strings.Count(failed, "reqid="), 1)
	w.contains(failed, "[503, mocked]")
	w.contains(w.cli("status"), "8 mock rule(s)")

	a.fails("PATH_DENIED", "mock_requests", args{"rules": []args{{"url": "x", "filePath": ".env"}}})
	w.contains(a.mock(), "No request is mocked", "once: 1 hit(s)", "blocked.test: 0 hit(s)")
	w.equal(a.fetches(api+"once", ""), "200 real")

	// A shared worker's script would run for every session.
	shared := w.handle(func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Type", "text/javascript")
		_, _ = fmt.Fprint(rw, `onconnect = (e) => e.ports[0].postMessage("real")`)
	})
	a.mock(args{"url": shared, "body": `onconnect = (e) => e.ports[0].postMessage("mock")`, "headers": args{"Content-Type": "text/javascript"}})
	connect := args{"function": fmt.Sprintf(`() => new Promise((done) => (window.kept = new SharedWorker(%q)).port.onmessage = (e) => done(e.data))`, shared)}
	w.contains(a.do("evaluate_script", connect), `"real"`, "neither its script nor its requests are mocked")
	w.contains(b.do("evaluate_script", connect), `"real"`)
	a.mock()

	// A service worker would keep the answer for every tab.
	worker := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".js") {
			rw.Header().Set("Content-Type", "text/javascript")
			_, _ = fmt.Fprint(rw, `onactivate = () => clients.claim(); onfetch = (e) => { if (e.request.url.endsWith("data")) e.respondWith(new Response("worker")) }`)
			return
		}
		_, _ = fmt.Fprint(rw, `<script>navigator.serviceWorker.register("sw.js")</script>`)
	})
	a.open(worker)
	a.do("wait_for", args{"function": "navigator.serviceWorker.controller", "timeout": patience.Milliseconds()})
	w.equal(a.fetches("data", ""), "200 worker")
	a.mock(args{"url": "/data", "body": "mock"})
	w.equal(a.fetches("data", ""), "200 mock")

	a.strand()
	a = w.routed("a")
	w.contains(a.fails("ACTION_FAILED", "navigate_page", args{"url": worker}), "your mocks ended")
	a.open(worker)
}

func TestTrafficIsShownSavedAndPlayedBack(t *testing.T) {
	w := newWorld(t)
	var count atomic.Int64
	app := http.NewServeMux()
	app.HandleFunc("/socket", func(rw http.ResponseWriter, r *http.Request) {
		if c, err := websocket.Accept(rw, r, nil); err == nil {
			for kind, data, err := c.Read(r.Context()); err == nil; kind, data, err = c.Read(r.Context()) {
				_ = c.Write(r.Context(), kind, data)
			}
		}
	})
	app.HandleFunc("/events", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprint(rw, "event: price\ndata: 42\n\n")
		_ = http.NewResponseController(rw).Flush()
		<-r.Context().Done()
	})
	app.HandleFunc("/count", func(rw http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(rw, 2-count.Add(1)%2) })
	app.HandleFunc("/bytes", func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write([]byte{0xff, 0, 0xfe}) })
	app.Handle("/old", http.RedirectHandler("/bytes?ids[]={1}", http.StatusFound))
	app.HandleFunc("/", func(rw http.ResponseWriter, _ *http.Request) {
		http.SetCookie(rw, &http.Cookie{Name: "session", Value: "Qzx7"})
		rw.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = fmt.Fprint(rw, `<script type=module>const get = (u) => fetch(u).then((r) => r.text())
			document.title = ["é", await get("/count"), await get("/count"), await (await fetch("/old")).bytes()].join()</script>`)
	})
	server := httptest.NewServer(app)
	defer server.Close()
	a := w.routed("a")
	a.open(server.URL)
	w.titled("a", "é,1,2,255,0,254")
	// The socket goes first, since its messages would push the streams' out of the tab's log.
	a.eval(`await new Promise((done) => Object.assign(new WebSocket("/socket"), {onmessage: (e) => typeof e.data == "string" || done(),
			onopen() { for (let i = 0; i < 1500; i++) this.send("hello " + i); this.send(new Uint8Array([1, 2, 3])) }})) && 1`)
	a.eval(`await Promise.all([
		new Promise((done) => new EventSource("/events").addEventListener("price", done)),
		fetch("/events?fetched").then((r) => (window.reader = r.body.getReader()).read())]) && 1`)
	w.contains(a.do("list_network_requests", args{"resourceTypes": "websocket"}), "/socket [101, 3002 message(s)]")
	show := func(pattern string) string { return a.do("get_network_request", args{"reqid": a.requestTo(pattern)}) }
	w.contains(show(`GET ws:`), "earlier one(s) are not shown", "received: hello 1499", "received 3 bytes, in base64: AQID")
	w.contains(show(`GET \S+/events `), `event "price": 42`)
	w.contains(show(`GET \S+fetched`), "data: 42")

	a.do("save_har", args{"filePath": "ours.har"})
	w.lacks(w.read(filepath.Join(w.project, "ours.har")), "Qzx7")
	flags, _ := shellquote.Split(testenv.Offline)
	if out, err := w.command("node", filepath.Join(repo, "e2e", "har.mjs"), "ours.har", w.chromium(), text.Marshal(flags), server.URL).CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	a.open("about:blank")
	server.CloseClientConnections()
	server.Close()
	for _, file := range []string{"ours.har", "embed.har", "attach.har"} {
		a.mock(args{"har": file})
		a.open(server.URL)
		w.titled("a", "é,1,2,255,0,254")
		w.equal(a.fetches("/unknown", ""), "failed")
		a.open("about:blank")
	}
	w.contains(a.mock(), "that its file lacked")

	w.write(filepath.Join(w.project, "offline.json"), fmt.Sprintf(`{"steps": [{"action": "mock_requests", "args": {"rules": [{"har": "ours.har"}]}},
		{"action": "navigate_page", "args": {"url": %q}}, {"action": "wait_for", "args": {"function": "document.title == 'é,1,2,255,0,254'"}}]}`, server.URL))
	w.contains(w.cli("run", "offline.json", "--base-url", w.url), "1 passed")
}

func TestScreenshotsAreAnnotatedAndCompared(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<body style="font:14px sans-serif"><p id=total>Total: 3</p><svg width=200 height=100><circle id=dot cx=50 cy=50 r=40 fill=navy /></svg>
		<button style="position:absolute;left:300px;top:200px;width:100px;height:40px">Pay</button><iframe srcdoc="<a href=#>Framed</a>"></iframe>
		<button style="position:absolute;left:600px;top:200px">Covered</button><div style="position:absolute;left:580px;top:180px;width:200px;height:80px;background:#eee"></div>
		<input style="position:absolute;top:2000px"><script>new MutationObserver(() => window.changed = true).observe(document, {subtree: true, childList: true, attributes: true})</script>`))
	a.do("take_screenshot", args{"filePath": "before.png"})
	a.eval("window.changed = false")
	w.contains(a.do("take_screenshot", args{"annotate": true, "filePath": "annotated.png"}), "2 control(s)")
	w.equal(a.eval("changed"), "false")
	compare := func(file string) string { return a.do("take_screenshot", args{"compareTo": file}) }
	w.contains(compare("annotated.png"), "at 299,187")
	w.contains(compare("before.png"), "No difference")
	if *pictures != "" {
		w.write(filepath.Join(*pictures, "annotated.png"), w.read(filepath.Join(w.project, "annotated.png")))
	}

	a.eval(`dot.setAttribute("cx", 50.3)`)
	w.contains(compare("before.png"), "No difference", "anti-aliasing")
	a.eval(`total.style.color = "#666"`)
	w.match(`differs: (\d{2,}) pixel`, compare("before.png"))
	a.eval(`(total.style.color = "", total.textContent = "Total: 8")`)
	w.contains(compare("before.png"), "% differs", "in 1 place(s)")
	a.do("resize_page", args{"width": 900, "height": 500})
	w.contains(compare("before.png"), "The sizes differ", "is 900x500")
	w.contains(a.do("take_screenshot", args{"annotate": true, "fullPage": true}), "3 control(s)")
}
