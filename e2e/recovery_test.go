package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// strand kills the broker and its only client, and returns the browser's pid.
func (a *agent) strand() int {
	a.Helper()
	status := a.status()
	a.suspend(status.Broker.PID)
	a.kill(a.adapter.Process.Pid)
	a.kill(status.Broker.PID)
	return status.Browser.PID
}

// bystander starts a browser that is none of ours, and returns a check that it is unharmed.
func (w *world) bystander(profile string) (pid int, unharmed func()) {
	w.Helper()
	cmd := w.command("sh", "-c", `exec chromium --headless --no-sandbox --no-first-run --remote-debugging-port=0 --user-data-dir="$0" `+testenv.Offline+` about:blank`, profile)
	cmd.Env = append(cmd.Env, "TMPDIR="+w.mkdir("bystander-tmp"))
	w.service(cmd)
	port := filepath.Join(profile, "DevToolsActivePort")
	w.eventually("the other browser", func() bool { data, _ := os.ReadFile(port); return strings.Contains(string(data), "\n") })
	p := w.personAt(profile)
	p.tab("about:blank")
	return cmd.Process.Pid, func() { w.Helper(); w.equal(len(p.tabs()), 1) }
}

func TestEachProcessKilledMidCall(t *testing.T) {
	w := newHeadless(t)
	_, unharmed := w.bystander(w.mkdir("unrelated"))
	a := w.routed("a")
	b := w.agent()
	url := w.page(`<title>Work</title>`)
	b.open(url)

	a.open(url)
	hung := a.hang()
	w.kill(a.adapter.Process.Pid)
	w.equal((<-hung).failed, true)
	a = w.routed("a")
	w.equal(a.evalIn("t1", "document.title"), "Work")

	hung = a.hang()
	w.kill(w.status().Broker.PID)
	w.coded("BROKER_LOST", <-hung)
	w.equal(a.evalIn("t1", "document.title"), "Work")
	w.equal(b.evalIn("t1", "document.title"), "Work")

	hung = a.hang()
	w.kill(w.status().Browser.PID)
	w.coded("BROWSER_LOST", <-hung)
	w.contains(a.open(url), `t2 "Work"`)
	w.contains(b.fails("BROWSER_LOST", "take_snapshot", nil), "your tabs are gone: t1")
	w.contains(b.open(url), `t2 "Work"`)
	unharmed()
}

func TestAKilledClientTakesItsAdapterAndTabs(t *testing.T) {
	w := newHeadless(t)
	c := w.wire()
	url, hits := w.signal()
	c.call(1, "navigate_page", `{"url":"`+w.url+`/account"}`)
	c.call(2, "evaluate_script", `{"function":"async () => { `+announce(url)+` await new Promise(() => {}) }"}`)
	w.eventually("the script to start", func() bool { return hits.Load() > 0 })
	w.must(c.in.Close()) // all that an adapter sees of its client's death
	w.gone()
}

func TestAKilledRendererIsToldAndTheTabGoesOn(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	url, loads := w.signal()
	page := w.page(`<title>Work</title><script>` + announce(url) + `</script>`)
	killRenderers := func() {
		for _, pid := range w.pids(isRenderer) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	a.open(page)
	hung := a.hang()
	killRenderers()
	w.contains(w.coded("ACTION_FAILED", <-hung), "crashed", page)
	w.equal(a.eval("location.href"), "about:blank")
	w.equal(loads.Load(), int64(1))

	a.open(page)
	killRenderers()
	a.hears("", "[crashed]")
	w.contains(a.do("navigate_page", args{"type": "reload"}), `t1 "Work"`)
}

func TestANewBrokerGivesEverySessionItsTabs(t *testing.T) {
	for _, transport := range []string{"pipe", "port"} {
		t.Run(transport, func(t *testing.T) {
			w := newHeadless(t, "MAX_PAGES=3")
			if transport == "port" {
				w.set("CDP_PORT=" + freePort(w))
			}
			a, plain, absent := w.routed("a"), w.agent(), w.agent()
			url := w.page(`<button>Go</button>`)
			a.open(w.url + "/login?user=ada")
			a.do("new_page", args{"url": url, "isolatedContext": "guest"})
			a.eval("document.cookie = 'jar=guest'")
			uid := a.uid("button")
			plain.open(url)
			plain.eval("window.kept = 'plain'")
			absent.open(url)
			browser, worker := w.status().Browser.PID, a.lease()
			w.equal(strings.Contains(w.browserCommand(), "--remote-debugging-port"), transport == "port")

			w.suspend(w.status().Broker.PID)
			w.kill(absent.adapter.Process.Pid)
			w.kill(w.pids(isBroker)[0])
			w.eventually("a new broker", func() bool { return w.status().Broker.Clients == 2 })
			w.equal(w.status().Browser.PID, browser)
			w.equal(w.processes()[worker], "")

			w.contains(a.fails("STALE_ELEMENT", "click", args{"uid": uid}), "The broker was replaced")
			w.equal(a.eval("document.cookie"), "jar=guest")
			w.equal(a.evalIn("t1", "document.title"), "Signed in as ada")
			w.lacks(a.do("take_snapshot", nil), "["+uid+"]")
			w.contains(a.do("new_page", args{"url": url, "isolatedContext": "guest"}), "t3 ")
			w.equal(a.eval("document.cookie"), "jar=guest")
			a.fails("PAGE_LIMIT", "new_page", args{"url": url})
			w.equal(plain.eval("kept"), "plain")
			w.eventually("the absent client's session to end", func() bool { return len(w.status().Sessions) == 2 })
		})
	}
}

func TestAStrandedBrowserIsAdoptedOrClosed(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	w.flags("--disable-popup-blocking")
	a := w.routed("a")
	home, popup := w.url+"/account", w.page(`<title>Popup</title>`)
	a.open(w.url + "/login?user=ada")
	browser := a.strand()
	w.person().at(home).eval("", "void open('"+popup+"')")
	w.person().tab(popup)

	delete(w.env, "XDG_RUNTIME_DIR") // the next broker need not have the last one's environment
	a = w.routed("a")
	w.contains(a.do("list_pages", nil), `t1 "Signed in as ada"`, popup+" [popup of t1]")
	w.equal(w.status().Browser.PID, browser)

	runtime := w.config().Paths.Runtime
	a.strand()
	w.equal(w.cli("stop"), "Stopped.\n")
	w.gone()
	w.equal(len(files(runtime)), 0)
	w.contains(w.agent().open(home), "Signed in as ada")
}

func TestStateThatDoesNotFitClaimsAndClosesNothing(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut short":          func(s string) string { return s[:len(s)/2] },
		"another generation": func(s string) string { return strings.Replace(s, `"id":"`, `"id":"x`, 1) },
		"newer":              func(s string) string { return strings.Replace(s, `"version":1`, `"version":99`, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			w.personal()
			a, url, state := w.routed("a"), w.page(`<title>Old</title>`), w.config().Paths.State()
			a.open(url)
			browser := a.strand()
			damaged := damage(w.read(state))
			w.write(state, damaged)

			a = w.routed("a")
			w.contains(a.do("list_pages", nil), "You have no tabs")
			a.open(w.url + "/account")
			w.cli("release", "a")
			w.equal(w.status().Browser.PID, browser)
			w.equal(w.person().has(url), true)
			w.equal(w.read(state) == damaged, name == "newer")
		})
	}
}

func TestBrowsingGoesOnWhenTheDiskIsFull(t *testing.T) {
	w := newHeadless(t)
	paths := w.config().Paths
	w.must(os.MkdirAll(paths.Home, 0o700))
	a := w.contained("mount -t tmpfs -o size=64k tmpfs " + paths.Home)
	inside := filepath.Join("/proc", strconv.Itoa(a.adapter.Process.Pid), "root")
	a.open(w.url + "/account")
	if err := os.WriteFile(inside+paths.Home+"/filler", make([]byte, 64<<10), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	before := w.read(inside + paths.State())
	w.contains(a.do("new_page", args{"url": w.url + "/account"}), "t2 ")
	w.contains(before, `"number":1`)
	w.equal(w.read(inside+paths.State()), before)
	w.contains(w.log(), "cannot save the state", "no space left on device")
}

func TestADialogThatOpensUnattended(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	a := w.routed("a")
	url := w.page(`<title>Asks</title>`)
	a.open(url)
	ask := func() {
		alerted, hits := w.signal()
		tab := w.person().at(url)
		tab.eval("", "void setTimeout(() => { "+announce(alerted)+" window.answer = confirm('Sure?') })")
		w.eventually("the dialog", func() bool { return hits.Load() > 0 })
	}

	ask()
	a.hears("", `confirm "Sure?"`)
	a.do("handle_dialog", args{"action": "accept"})
	w.equal(a.eval("answer"), "true")

	a.strand()
	ask()
	a = w.routed("a")
	w.contains(a.fails("TIMEOUT", "take_snapshot", nil), "close_page")
	w.contains(a.do("close_page", nil), "Closed t1")
	w.contains(a.open(url), `t2 "Asks"`)
}

func TestAStuckSessionCostsOnlyItself(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	b := a.as("b")
	url := w.page(`<title>Work</title>`)
	a.open(url)
	b.open(url)

	frozen := a.freeze()
	w.equal(b.eval("document.title"), "Work")
	w.contains(a.do("list_pages", nil), "t1 ")
	w.contains(a.do("close_page", nil), "Closed t1")
	w.coded("PAGE_NOT_FOUND", <-frozen)

	a.open(url)
	w.suspend(a.lease())
	w.set("OPERATION_SECONDS=4")
	stalled := w.routed("a").start("set_logpoints", args{"logpoints": []string{}})
	w.equal(b.eval("document.title"), "Work")
	w.coded("TIMEOUT", <-stalled)

	deaf := w.wire()
	deaf.call(1, "navigate_page", `{"url":"`+url+`"}`)
	for id := range 20 { // far more than a pipe holds
		deaf.call(2+id, "evaluate_script", `{"function":"() => 'x'.repeat(15000)","waitForStableDom":false}`)
	}
	w.eventually("the third session", func() bool { return len(w.status().Sessions) == 3 })
	w.suspend(deaf.adapter.Process.Pid)
	w.equal(b.eval("document.title"), "Work")
}

func TestErrorsQuoteARequestThatIsInTheLog(t *testing.T) {
	w := newHeadless(t, "LOG=info")
	r := w.agent().try("take_snapshot", nil)
	w.contains(w.log(), "request="+w.match(`\(request (\w+)\)`, r.text), "code=PAGE_NOT_FOUND")
}
