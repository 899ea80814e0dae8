package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// everyday starts the browser as its person would, with a window and none of our flags.
func (w *world) everyday(arguments string) (profile string, pid int) {
	w.Helper()
	if w.env["DISPLAY"] == "" {
		w.display()
		w.service(w.command("openbox"))
		w.eventually("the window manager", func() bool { return w.xdotool("get_num_desktops") != "" })
	}
	w.set("ATTACH=true", "HEADLESS=", "ARGS=")
	cmd := w.command("sh", "-c", `exec chromium --no-sandbox --no-first-run `+testenv.Offline+" "+arguments)
	cmd.Env = append(cmd.Env, "TMPDIR="+w.mkdir("everyday-tmp"))
	w.service(cmd)
	w.Cleanup(func() { _ = w.command(binary("opencode-browser"), "stop").Run() })
	profile = filepath.Join(w.env["HOME"], ".config", "chromium")
	w.eventually("the person's browser", func() bool {
		data, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		return strings.Count(string(data), "-") == 4
	})
	return profile, cmd.Process.Pid
}

func TestOnePromptServesEverySession(t *testing.T) {
	w := newHeadless(t, "STARTUP_SECONDS=8")
	profile := w.mkdir("home/.config/chromium")
	w.write(filepath.Join(profile, "Local State"), `{"devtools": {"remote_debugging": {"user-enabled": true}}}`)
	w.write(filepath.Join(profile, "DevToolsActivePort"), freePort(w)+"\n/devtools/browser/old") // whose port it takes again
	// The person's page loses the focus to each prompt.
	prompted, prompts := w.signal()
	focused, focuses := w.signal()
	_, pid := w.everyday(w.page(`<title>Mine</title><script>document.cookie = "user=ada; path=/"; onblur = () => fetch(%q);
		setInterval(() => document.hasFocus() && fetch(%q), 100)</script>`, prompted, focused))
	answer := func(nth int64, keys string) {
		w.eventually("the prompt", func() bool { return prompts.Load() == nth })
		w.xdotool(strings.Fields("key " + keys)...)
		w.eventually("it to be answered", func() bool { return !w.status().Prompting || w.xdotool("key", "space") != "" })
	}
	w.eventually("the person's page", func() bool { return focuses.Load() > 0 })
	w.contains(w.cli("doctor"), "your own at "+profile)

	a := w.routed("a")
	w.contains(a.fails("ATTACH_FAILED", "list_pages", nil), "press Allow")
	w.contains(w.cli("status"), "waiting for you to press Allow")
	answer(1, "Escape")
	w.contains(a.fails("ATTACH_FAILED", "list_pages", nil), "did not allow")
	seen := focuses.Load()
	w.eventually("the focus to come back", func() bool { return focuses.Load() > seen })

	w.contains(a.fails("ATTACH_FAILED", "list_pages", nil), "press Allow")
	answer(2, "Tab")
	w.contains(a.open(w.url+"/account"), "Signed in as ada")
	b := w.agent()
	b.open(w.page(`<body style="background: rgb(1, 2, 3)">`))
	w.equal(colourOf(b.screenshot(nil)), [3]uint8{1, 2, 3})
	w.lacks(a.do("list_pages", nil), "Mine")
	w.equal(w.xdotool("getactivewindow", "getwindowname"), "Mine - Chromium")
	w.equal(w.status().Browser.PID, pid)

	broker := w.status().Broker.PID
	a.leave()
	b.leave()
	w.eventually("the sessions to end", func() bool { return len(w.status().Sessions) == 0 })
	w.contains(w.agent().open(w.url+"/account"), "Signed in as ada")
	w.equal(w.status().Broker.PID, broker)
	w.equal(prompts.Load(), int64(2))

	w.contains(w.cli("stop", "--force"), "Your browser stays open")
	seen = focuses.Load()
	w.eventually("the person's page to run on", func() bool { return focuses.Load() > seen })
	w.equal(present(filepath.Join(profile, "opencode-browser-mcp")), false)
}

// tunnel leads to the person's browser, as ssh would, and keeps what the broker sends through it.
func (p *person) tunnel() (address string, sent func() string) {
	var mu sync.Mutex
	var log strings.Builder
	var version struct{ WebSocketDebuggerURL string }
	p.must(json.Unmarshal(p.request(http.MethodGet, "version"), &version))
	p.mux.HandleFunc("/devtools/browser", func(w http.ResponseWriter, r *http.Request) {
		near, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = near.CloseNow() }()
		far, _, err := websocket.Dial(r.Context(), version.WebSocketDebuggerURL, nil) //nolint:bodyclose // Dial closes it
		if err != nil {
			return
		}
		pass := func(from, to *websocket.Conn) {
			defer func() { _ = to.CloseNow() }()
			for from.SetReadLimit(-1); ; {
				kind, data, err := from.Read(context.Background())
				if mu.Lock(); from == near || strings.Contains(string(data), "Fetch.requestPaused") || strings.Contains(string(data), "attachedToTarget") {
					log.Write(data)
				}
				if mu.Unlock(); err != nil || to.Write(context.Background(), kind, data) != nil {
					return
				}
			}
		}
		go pass(far, near)
		pass(near, far)
	})
	return p.url, func() string { mu.Lock(); defer mu.Unlock(); return log.String() }
}

func TestSlowThePersonsHundredTabsAreLeftAlone(t *testing.T) {
	w := newHeadless(t, "BLOCKED_HOSTS=localhost")
	profile, _ := w.everyday("--remote-debugging-port=0 --renderer-process-limit=4 about:blank")
	p := w.personAt(profile)
	var loads atomic.Int64
	mine := w.handle(func(http.ResponseWriter, *http.Request) { loads.Add(1) })
	browser := p.browser()
	for i := range 98 {
		browser.call("", "Target.createTarget", args{"url": fmt.Sprint(mine, i), "background": true})
	}
	w.eventually("the tabs", func() bool { return loads.Load() == 98 })
	asleep := p.open(w.url + "/account")
	p.request(http.MethodGet, "activate/"+p.tab("about:blank").ID)
	p.at(asleep.URL).call("", "Page.setWebLifecycleState", args{"state": "frozen"})
	theirs := p.tabs()
	address, sent := p.tunnel()
	w.set("ATTACH=" + address)

	blocked, hits := w.signal()
	a := w.routed("a")
	a.open(w.page(`<a href=%q target=_blank>Forbidden</a><a href=/account target=_blank>Popup</a>`, crossSite(blocked)))
	a.hears(a.click(`link "Popup"`), "opened popup t2")
	a.hears(a.click(`link "Forbidden"`), "ruled out")
	a.screenshot(nil)
	w.screen(strings.TrimSpace(w.cli("dashboard"))).await(`document.querySelector(".picture img[src]")`)
	w.equal(hits.Load(), int64(0))
	fetches := fmt.Sprintf("fetch(%q).then((r) => r.status)", w.url+"/account?mine")
	w.equal(p.at(mine+"7").eval("", fetches), 200.0)
	w.equal(strings.Count(w.cli("tabs"), "\n"), 100)
	for _, tab := range theirs {
		w.lacks(sent(), tab.ID)
	}
	w.lacks(sent(), "?mine", "Browser.close")
	w.equal(loads.Load(), int64(98))

	a.strand()
	w.equal(p.at(mine+"7").eval("", fmt.Sprintf("fetch(%q, {mode: 'no-cors'}).then(() => 1)", crossSite(blocked))), 1.0)
	w.contains(w.routed("a").do("list_pages", nil), "t1", "t2", "broker was replaced")
	w.cli("stop", "--force")
	w.equal(len(p.tabs()), 100)
}

func TestEachFailureToAttachSaysWhatToDo(t *testing.T) {
	w := newHeadless(t)
	fails := func(attach string, wanted ...string) {
		w.Helper()
		w.set("ATTACH=" + attach)
		a := w.agent()
		w.contains(a.fails("ATTACH_FAILED", "list_pages", nil), wanted...)
		a.leave()
	}
	fails("true", "is running on its everyday profile", "chrome://inspect/#remote-debugging")
	fails("http://127.0.0.1:"+freePort(w), "nothing answers", "tunnel")
	fails(w.url, "not the browser named")
	w.set("ATTACH=http://example.com:9222")
	w.contains(w.agent().fails("CONFIG_INVALID", "list_pages", nil), "loopback")

	named, other := w.mkdir("named"), w.mkdir("other")
	portFile := func(dir string) string { return filepath.Join(dir, "DevToolsActivePort") }
	// The test's own process stands in for the browser that holds the named directory.
	_, unharmed := w.bystander(other)
	w.write(portFile(named), w.read(portFile(other)))
	fails(named, "no browser is running", "stale")
	w.must(os.Symlink(fmt.Sprint("host-", os.Getpid()), filepath.Join(named, "SingletonLock")))
	fails(named, "takes no connections")
	w.write(portFile(named), w.read(portFile(other)))
	fails(named, "another browser")
	fails("ws://127.0.0.1:"+strings.Fields(w.read(portFile(other)))[0]+"/devtools/browser/of-an-earlier-run", "not the browser named")
	unharmed()

	profile, pid := w.everyday("--remote-debugging-port=0 about:blank")
	w.set("ATTACH=", "PROFILE=everyday")
	w.contains(w.agent().fails("PROFILE_IN_USE", "list_pages", nil), "ATTACH=true")
	said, _ := w.command(binary("opencode-browser"), "doctor").Output()
	w.contains(string(said), "your own browser at "+profile)

	w.set("ATTACH=true", "HEADLESS=true")
	a := w.agent()
	w.contains(a.open(w.url+"/account"), "no effect: OPENCODE_BROWSER_HEADLESS")
	p := w.personAt(profile)
	p.close("about:blank")
	w.eventually("the person's tab to close", func() bool { return strings.Contains(w.cli("tabs"), "You have no tabs") })
	a.do("close_page", nil) // the browser's last
	a.open(w.url + "/account")
	waiting := a.hang()
	w.must(syscall.Kill(pid, syscall.SIGINT))
	w.equal((<-waiting).failed, true)
	w.eventually("the browser to quit", func() bool { return commandOf(pid) == "" })
	w.contains(a.fails("ATTACH_FAILED", "navigate_page", args{"url": w.url}), "no browser is running on "+profile)
}

func TestABrowserElsewhereIsGivenNoFileThatItLacks(t *testing.T) {
	w := newHeadless(t)
	here, both := filepath.Join(w.mkdir("project/here"), "report.txt"), filepath.Join(w.project, "both.txt")
	w.write(here, "figures")
	w.write(both, "shared")
	program, err := exec.LookPath("chromium")
	w.must(err)
	w.program("chromium", fmt.Sprintf(`exec unshare --map-root-user --mount sh -c 'mount -t tmpfs none %s && exec %s "$@"' sh "$@"`, filepath.Dir(here), program))
	w.everyday("--remote-debugging-port=0 about:blank")
	a := w.agent()
	a.open(w.page(`<input type=file aria-label=Report onchange="document.title += files[0].size">`))
	upload := func(path string) args { return args{"target": args{"selector": "input"}, "filePaths": []string{path}} }
	w.contains(a.fails("ACTION_FAILED", "upload_file", upload(here)), "does not see the file")
	a.do("upload_file", upload(both))
	w.equal(a.eval("document.title"), "6")
}
