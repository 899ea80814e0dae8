package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"
)

func TestSlowATabThatKeepsReloadingIsClosed(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	w.personal()
	blocked, hits := w.signal()
	loaded, loads := w.signal()
	restless := w.page(`<title>Restless</title><iframe src=%q></iframe><script src=%q></script><script>
		const reach = () => (navigator.sendBeacon(%[1]q), new WebSocket(%[1]q));
		onpagehide = reach; setInterval(reach, 4); fetch(%[1]q, {mode: 'no-cors'}); setTimeout(() => location.reload(), Math.random() * 20)</script>`, crossSite(blocked), loaded)
	a := w.routed("a")
	a.open(w.url + "/account")
	for round := range 12 {
		b := a.as(fmt.Sprint("b", round))
		b.open(w.url + "/account")
		before := loads.Load()
		b.eval("void setTimeout(() => location = '" + restless + "', 200)")
		w.eventually("it to reload", func() bool { return loads.Load() > before+2 })
		if round%2 == 0 {
			b.do("close_page", nil)
		} else {
			w.cli("release", b.id)
		}
		w.equal(w.person().has(restless), false)
	}
	w.equal(hits.Load(), int64(0))
}

// A socket escapes such a document too seldom to count on, so the page tells whether it has the browser's own WebSocket.
func TestSlowAClosingTabLoadsNoDocumentOutsideTheRules(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	restless := w.page(`<script>localStorage[String(WebSocket).includes('WebSocket') ? 'bare' : 'ruled'] = 1;
		location.search && setTimeout(() => location.reload(), Math.random() * 20)</script>`)
	a := w.routed("a")
	a.open(restless)
	for round := range 40 {
		b := a.as(fmt.Sprint("b", round))
		b.open(w.url + "/account")
		a.eval("localStorage.removeItem('ruled')")
		b.eval("void setTimeout(() => location = '" + restless + "?go', 100)")
		w.eventually("it to load", func() bool { return strings.Contains(a.eval("localStorage.ruled"), "1") })
		w.cli("release", b.id)
	}
	w.lacks(a.eval("Object.keys(localStorage)"), "bare")
}

func TestAPageUnderHostRulesSendsItsLastRequestsAsItCloses(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	saved, saves := w.signal()
	a := w.routed("a")
	a.open(w.page(`<script>onpagehide = () => { navigator.sendBeacon(%[1]q); fetch(%[1]q, {method: 'POST', keepalive: true}) }</script>`, saved))
	a.do("close_page", nil)
	w.eventually("both", func() bool { return saves.Load() == 2 })
}

func TestAnAdapterThatNobodyReadsStillExits(t *testing.T) {
	w := newHeadless(t)
	for _, end := range []func(*wire){
		func(c *wire) { _ = c.in.Close() },
		func(c *wire) { _ = c.adapter.Process.Signal(syscall.SIGTERM) },
	} {
		c := w.wire()
		for id := 1; id < 200; id++ { // more than a pipe holds
			c.line(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\nnot JSON", id))
		}
		end(c)
		w.eventually("the adapter to exit", func() bool { return commandOf(c.adapter.Process.Pid) == "" })
	}
}

func TestACancelledCallGetsNoReplyAndARefusedOneIsAudited(t *testing.T) {
	w := newHeadless(t)
	url, hits := w.signal()
	c := w.wire()
	c.call(1, "navigate_page", fmt.Sprintf(`{"url":%q}`, w.url+"/account"))
	c.next()
	c.call(2, "evaluate_script", fmt.Sprintf(`{"function":"async () => { await fetch('%s'); await new Promise(() => {}) }"}`, url))
	w.eventually("the call to start", func() bool { return hits.Load() > 0 })
	c.line(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
	c.call(3, "take_snapshot", "{}")
	w.contains(c.next(), `"id":3`)

	c.call(4, "click", `{"typed":"my password"}`)
	w.contains(c.next(), `"id":4`)
	c.call(5, "my password", "{}")
	c.next()
	audit := w.cli("logs", "--audit")
	w.contains(audit, `"action":"click","host":"","outcome":"INVALID_ARGUMENTS"`, `"action":"","host":"","outcome":"UNKNOWN_ACTION"`)
	w.lacks(audit, "password")
}

func present(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { _, err := os.Stat(path); return err != nil })
}

func TestWhatACleanerDeletesComesBack(t *testing.T) {
	w := newHeadless(t)
	w.set("HOME=" + w.mkdir("instance"))
	a, paths := w.routed("a"), w.config().Paths
	a.open(w.url + "/login?user=ada")
	broker := w.status().Broker.PID
	for _, path := range []string{paths.Runtime, paths.Note(), paths.Home, paths.Data} {
		_ = os.RemoveAll(path) // it may be back before it has gone
		a.do("save_pdf", nil)
		w.eventually("the files", func() bool {
			return present(paths.Socket(), paths.Note(), paths.Browser(), paths.State())
		})
		w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
		w.equal(w.status().Broker.PID, broker)
	}

	w.must(os.Rename(filepath.Join(w.dir, "instance"), filepath.Join(w.dir, "trash")))
	newcomer := w.agent()
	w.contains(newcomer.open(w.url+"/account"), "Signed out")
	w.eventually("the first broker to step down", func() bool { return w.processes()[broker] == "" && w.count(isBrowser) == 1 })
	newcomer.do("save_pdf", nil)
	a.open(w.url + "/account")
	w.equal(len(w.status().Sessions), 2)
}

func TestALoginOutlastsACleanerAndThenTheBroker(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	a.open(w.url + "/login?user=ada")
	w.must(os.RemoveAll(w.config().Paths.Runtime))
	w.eventually("the socket", func() bool { return present(w.config().Paths.Socket()) })
	browser := a.strand()
	w.contains(w.routed("a").do("list_pages", nil), "Signed in as ada")
	w.equal(w.status().Browser.PID, browser)
}

// runWithNoBroker opens a page for session a, kills the broker, and then has the page run a script. It returns the browser's pid.
func (w *world) runWithNoBroker(script string) int {
	w.Helper()
	// A socket needs no broker, so it can say when to run, and that this has been done.
	run, ran := make(chan struct{}), make(chan struct{})
	socket := w.handle(func(rw http.ResponseWriter, r *http.Request) {
		if c, err := websocket.Accept(rw, r, nil); err == nil {
			<-run
			_ = c.Write(r.Context(), websocket.MessageText, nil)
			_, _, _ = c.Read(r.Context())
			close(ran)
			_ = c.CloseNow()
		}
	})
	a := w.routed("a")
	a.open(w.page(`<title>Opener</title><script>socket = new WebSocket(%q); socket.onmessage = () => { %s; socket.send('') }</script>`, socket, script))
	a.do("wait_for", args{"function": "socket.readyState == 1"})
	browser := a.strand()
	close(run)
	<-ran
	return browser
}

func TestWhatWaitedForADeadBrokerIsJudgedByTheNext(t *testing.T) {
	w := newWorld(t, "BLOCKED_HOSTS=localhost")
	blocked, hits := w.signal()
	allowed, passed := w.signal()
	w.runWithNoBroker(fmt.Sprintf(`const reach = () => fetch(%q, {mode: 'no-cors'}).catch(() => refused = true);
		reach(); setInterval(reach, 20); fetch(%q)`, crossSite(blocked), allowed+"?not-localhost"))

	a := w.routed("a")
	a.do("wait_for", args{"function": "window.refused"})
	w.eventually("the allowed request", func() bool { return passed.Load() > 0 })
	w.equal(a.eval("document.hasFocus()"), "true")
	a.do("close_page", nil)
	w.equal(hits.Load(), int64(0))
}

func TestAWriteThatABrokerReadAsItDiedGoesNowhere(t *testing.T) {
	w := newWorld(t, "ASK_HOSTS=localhost")
	orders, hits := w.signal()
	browser := w.runWithNoBroker(fmt.Sprintf(`fetch(%q, {method: 'POST', mode: 'no-cors'}).then(() => outcome = 'sent', () => outcome = 'refused')`, crossSite(orders)))

	// The test reads the browser's word of it, as the broker's last act might have been.
	pipe, err := os.Open(fmt.Sprintf("/proc/%d/fd/4", browser))
	w.must(err)
	for events, event := bufio.NewReader(pipe), ""; !strings.Contains(event, "Fetch.requestPaused"); {
		event, err = events.ReadString(0)
		w.must(err)
	}
	w.must(pipe.Close())

	a := w.routed("a")
	a.do("wait_for", args{"function": "window.outcome"})
	w.equal(a.eval("outcome"), "refused")
	w.equal(hits.Load(), int64(0))
}

func TestAPopupIsItsSessionsThoughItsOpenerClosedWithNoBroker(t *testing.T) {
	w := newWorld(t)
	w.flags("--disable-popup-blocking")
	w.personal()
	w.runWithNoBroker(fmt.Sprintf(`setTimeout(() => open(%q))`, w.url+"/account"))
	p := w.person()
	p.tab(w.url + "/account")
	tabs := p.tabs()
	opener := tabs[slices.IndexFunc(tabs, func(tab browserTab) bool { return tab.Title == "Opener" })].URL
	p.close(opener)
	w.eventually("its opener to close", func() bool { return !p.has(opener) })

	a := w.routed("a")
	w.contains(a.do("list_pages", nil), "t2 ")
	a.do("close_page", args{"page": "t2"})
}

func TestADamagedRecordOfTheBrowserHasARemedy(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	a.open(w.url + "/login?user=ada")
	browser := a.strand()
	w.write(w.config().Paths.Browser(), "{")
	remedy := fmt.Sprintf("`kill -INT %d`", browser)

	a = w.routed("a")
	w.contains(a.fails("PROFILE_IN_USE", "list_pages", nil), remedy)
	said, err := w.command(binary("opencode-browser"), "stop", "--force").CombinedOutput()
	w.contains(fmt.Sprint(string(said), err), "was not closed", remedy, "exit status 1")
	w.contains(w.cli("stop"), fmt.Sprintf("(pid %d) has", browser))

	w.must(syscall.Kill(browser, syscall.SIGINT))
	w.eventually("the browser to end", func() bool { return w.count(isBrowser) == 0 })
	w.contains(a.open(w.url+"/account"), "Signed in as ada")
}

func TestAFullDiskLeavesTheOldFileWhole(t *testing.T) {
	w := newHeadless(t)
	disk := w.mkdir("project/disk")
	a := w.contained(fmt.Sprintf("mount -t tmpfs -o size=64k none %s && cd %[1]s && echo old | tee a.json > b.heapsnapshot", disk))
	a.open(w.url + "/account")
	w.contains(a.fails("ACTION_FAILED", "evaluate_script", args{"function": "() => 'x'.repeat(1e6)", "filePath": "a.json", "overwrite": true}), "No space", "a.json")
	w.contains(a.fails("ACTION_FAILED", "take_heapsnapshot", args{"filePath": "b.heapsnapshot", "overwrite": true}), "No space")
	inside := fmt.Sprintf("/proc/%d/cwd/", a.adapter.Process.Pid)
	w.equal(w.read(inside+"a.json")+w.read(inside+"b.heapsnapshot"), "old\nold\n")
	w.equal(len(files(inside)), 2)
}

func TestAnAdapterOutlivesAnUpgrade(t *testing.T) {
	w := newHeadless(t)
	w.only()
	w.standIn("chromium", "")
	link := filepath.Join(w.mkdir("links"), "adapter")
	unpack := func(release string) string {
		dir := w.mkdir(release)
		w.must(os.CopyFS(dir, os.DirFS(filepath.Join(install, "bin"))))
		_ = os.Remove(link)
		w.must(os.Symlink(filepath.Join(dir, "opencode-browser-mcp"), link))
		return dir
	}
	old := unpack("old")
	linked, direct := w.connect(connection{command: []string{link}}), w.connect(connection{command: []string{filepath.Join(old, "opencode-browser-mcp")}})
	newer := unpack("new")
	w.must(os.RemoveAll(old))
	w.contains(direct.fails("BROKER_LOST", "list_pages", nil), "Restart the client")
	linked.open(w.url + "/account")
	w.contains(w.processes()[w.status().Broker.PID], newer)
}

func TestSlowEmptyContextsAreBounded(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	visit := func(context, path string) string {
		defer a.do("close_page", nil)
		return a.do("new_page", args{"url": w.url + path, "isolatedContext": context})
	}
	var said string
	for i := range 6 {
		said += visit(fmt.Sprint("jar", i), fmt.Sprint("/login?user=", i))
		w.contains(visit("jar0", "/account"), "Signed in as 0")
	}
	w.contains(said, `"jar1" had no tab, and was ended`)
	w.equal(strings.Count(said, "was ended"), 1)
	w.contains(visit("jar2", "/account"), "Signed in as 2")
	w.contains(visit("jar1", "/account"), "Signed out")
}

func TestHostRulesHoldForWebSockets(t *testing.T) {
	for _, rule := range []string{"BLOCKED_HOSTS=localhost,*.localhost", "ALLOWED_HOSTS=127.0.0.1"} {
		t.Run(rule, func(t *testing.T) {
			w := newWorld(t, rule)
			var forbidden atomic.Int64
			socket := "ws" + strings.TrimPrefix(w.handle(func(rw http.ResponseWriter, r *http.Request) {
				if !strings.HasPrefix(r.Host, "127.") {
					forbidden.Add(1)
				}
				if c, err := websocket.Accept(rw, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
					_ = c.Close(websocket.StatusNormalClosure, "")
				}
			}), "http")
			const dial = `const dial = (url) => new Promise((done) => Object.assign(new WebSocket(url), {onopen: () => done("open"), onerror: () => done("refused")}));`
			both := fmt.Sprintf("Promise.all([dial(%q), dial(%q)])", socket+"?a=b", crossSite(socket)+"?a=b")
			report := dial + both + ".then((fates) => (self.top ? (self.opener ?? top) : self).postMessage(fates, self.top && '*'))"
			inner, script := w.page("<script>"+report+"</script>"), w.serve("text/javascript", report)
			a := w.agent()
			a.open(w.page(`<script>` + dial + `heard = (from) => new Promise((done) => (from.onmessage = (e) => done(e.data)))</script>`))
			for _, where := range []string{
				both, fmt.Sprintf("heard(new Worker(%q))", script), fmt.Sprintf("(open(%q), heard(window))", inner),
				fmt.Sprintf(`(document.body.innerHTML = '<iframe sandbox=allow-scripts src=%s></iframe>', heard(window))`, inner),
			} {
				if fates := a.evalIn("t1", where); fates != `["open","refused"]` {
					t.Errorf("%s gave %s\n%s", where, fates, a.do("list_console_messages", args{"page": "t1"}))
				}
			}
			a.do("emulate", args{"page": "t1", "networkConditions": "Offline"})
			w.equal(a.evalIn("t1", both), `["refused","refused"]`)
			a.do("emulate", args{"page": "t1", "networkConditions": "Fast 4G"})
			a.hears(a.do("evaluate_script", args{"page": "t1", "function": "() => " + both}), `["open","refused"]`, "ruled out")
			w.equal(forbidden.Load(), int64(0))
		})
	}
}

// On macOS the end of a FIFO goes unnoticed. Here it does if something else keeps that open.
func TestABrowserThatQuitsIsMissedWithoutItsPipe(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	a.open(w.url + "/account")
	writer, err := os.OpenFile(filepath.Join(w.config().Paths.Runtime, "browser", "replies"), os.O_RDWR, 0)
	w.must(err)
	defer func() { _ = writer.Close() }()
	waiting := a.hang()
	w.kill(w.status().Browser.PID)
	w.coded("BROWSER_LOST", <-waiting)
	a.open(w.url + "/account")
}
