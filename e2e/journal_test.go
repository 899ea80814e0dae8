package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

// shop is a server that remembers the requests by which it was written to.
type shop struct {
	mu     sync.Mutex
	writes []string
}

// shop answers under /api/, and at /graphql. A path that ends in a status gets that.
func (w *world) shop() *shop {
	s := new(shop)
	serve := func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Access-Control-Allow-Origin", "*")
		out.Header().Set("Access-Control-Allow-Methods", "*")
		out.Header().Set("Access-Control-Allow-Headers", "*")
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet && r.Method != http.MethodOptions {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.writes = append(s.writes, strings.Join([]string{r.Method, r.URL.Path, string(body), r.Header.Get("Cookie"), r.Header.Get("Origin")}, " "))
		}
		status := http.StatusOK
		_, _ = fmt.Sscanf(filepath.Base(r.URL.Path), "status%d", &status)
		out.Header().Set("Location", r.URL.Query().Get("to"))
		out.WriteHeader(status)
		_, _ = io.WriteString(out, "<!doctype html><title>Thanks</title>Thanks")
	}
	w.mux.HandleFunc("/api/", serve)
	w.mux.HandleFunc("/graphql", serve)
	return s
}

func (s *shop) got() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.Sorted(slices.Values(s.writes)), "\n")
}

const orders = `<title>Orders</title><body style="font:36px system-ui;padding:0 50px;background:#f0fdf4"><style>* { font-size: 100% }</style>
	<h1>Orders</h1><table cellpadding=10>
	<tr><td>Order 11<td><button onclick="fetch('/api/orders/11/status500', {method: 'DELETE'})">Delete</button>
	<tr><td>Order 12<td><button onclick="fetch('/api/orders/12', {method: 'DELETE'}).then(() => this.replaceWith('Deleted'), () => {})">Delete</button>
	</table><label>Note <input></label>`

func deleting(order string) args {
	return args{"target": args{"role": "button", "name": "Delete", "within": args{"role": "row", "name": "Order " + order}}}
}

func (w *world) steps(session string) []journal.Record {
	w.Helper()
	var history struct{ Steps []journal.Record }
	w.must(json.Unmarshal([]byte(w.cli("history", session, "--json")), &history))
	return history.Steps
}

func TestAReplySaysWhatWasSent(t *testing.T) {
	w := newShared(t)
	w.shop()
	a := w.agent()
	a.open(w.page(orders))
	w.contains(a.do("click", deleting("12")), "\nSent: DELETE /api/orders/12 [200]")
	run := func(script string) string {
		return a.do("evaluate_script", args{"function": "async () => { const post = (url, body) => fetch(url, {method: 'POST', body, headers: {'content-type': 'application/json'}});" + script + "}"})
	}
	w.lacks(run(`await fetch('/api/x'); await post('/graphql', '{"query": "{ orders { id } }"}')`), "Sent")
	w.contains(run(`await post('/graphql', '{"query": "mutation Cancel { cancel }"}')`), "Sent: POST /graphql (Cancel) [200]")
	w.contains(run(`await post('/api/keys?access_token=Qzx7Qzx7')`), "Sent: POST /api/keys?access_token=[masked:")
	w.contains(run(`await post('/api/status307?to=/api/moved')`), "Sent: POST /api/status307?to=/api/moved [307]\nSent: POST /api/moved [200]")

	other := crossSite(w.url)
	said := run(fmt.Sprintf(`navigator.sendBeacon('/api/seen'); await post('%s/api/collect'); await post('%[1]s/api/charges')`, other))
	w.contains(said, "Sent: POST "+other+"/api/charges [200]\nSent: 2 beacon(s)")
	said = run(`for (const n of [1, 2, 3, 4, 'status500']) await post('/api/' + n)`)
	w.contains(said, "Sent: POST /api/status500 [500]\nSent: POST /api/1 [200]\nSent: POST /api/2 [200]\nand 2 more")

	a.do("mock_requests", args{"rules": []args{{"url": "/api/mocked", "status": 201}}})
	w.contains(run(`await post('/api/mocked')`), "Sent: POST /api/mocked [201, mocked]")
	w.contains(run(fmt.Sprintf(`await fetch('%s/account', {method: 'DELETE'}).catch(() => {})`, other)), "Not sent: DELETE "+other+"/account [")
	a.do("mock_requests", args{"rules": []args{}})
	for _, leave := range [][]any{{"navigate_page", args{"url": w.url + "/account"}}, {"navigate_page", args{"url": other + "/account"}}, {"close_page"}} {
		a.open(w.page(`<script>onpagehide = () => fetch("/api/draft", {method: "PUT", keepalive: true})</script>`))
		a.hears(a.steps(leave...).text, "PUT /api/draft [")
	}
	a.open(w.page(`<form method=post action="/api/status303?to=/account"><button>Send</button></form>`))
	w.contains(a.do("click", target("button", "Send")), "Sent: POST /api/status303?to=/account [303]")
}

func TestTheJournalOutlastsItsSessionAndItsBroker(t *testing.T) {
	w := newWorld(t)
	s := w.shop()
	paths := w.config().Paths
	const old = `{"version":1,"time":"2026-01-02T03:04:05Z","session":"old","action":"click","host":"a.example","outcome":"ok","request":"r"}`
	w.write(paths.OldAudit(), old+"\n")
	a := w.routed("ses_orders")
	a.open(w.page(orders))
	w.name(a.id, "Tidy the orders")
	a.fill("textbox", "Note", hostile)
	a.do("click", deleting("11"))
	a.fails("STALE_ELEMENT", "click", args{"uid": "e70"})
	a.fails("INVALID_ARGUMENTS", "click", args{})
	a.do("take_screenshot", nil)
	// The page writes when no call is under way, and none follows.
	wait, release := w.gate()
	a.eval(fmt.Sprintf(`void import(%q).finally(() => fetch('/api/late', {method: 'PUT'}))`, wait))
	release()
	w.eventually("the late write", func() bool { return strings.Contains(w.journal(), `/api/late","status":200`) })
	w.contains(s.got(), "PUT /api/late")

	w.kill(w.status().Broker.PID)
	w.eventually("another broker", func() bool { return w.status().Running })
	a.do("click", deleting("12"))
	w.cli("release", a.id)
	a.leave()
	w.cli("stop", "--force")

	w.contains(strings.Join(strings.Fields(w.cli("history")), " "), " 8 3 3 Tidy the orders")
	w.contains(w.cli("history", a.id), "Go to Orders · 127.0.0.1", "Click button “Delete” in “Order 11”", "Sent: DELETE /api/orders/11/status500 [500]",
		"Fill textbox “Note”: “", "Click “e70”", "STALE_ELEMENT", "INVALID_ARGUMENTS", "PUT /api/late [200]", "The broker ended suddenly", "The session ended")
	w.lacks(w.cli("history", a.id)+w.cli("history", a.id, "--json"), "\x1b")
	w.contains(w.refuses("history", "nobody"), "nothing of a session")
	audit := w.cli("logs", "--audit")
	w.equal(strings.Split(audit, "\n")[0], old)
	w.equal(strings.Count(audit, "\n"), 9)
	w.lacks(audit, "Delete", "img", "/api/")
	for _, path := range files(paths.Journal()) {
		info, err := os.Stat(path)
		w.must(err)
		w.equal(info.Mode().Perm()&0o077, os.FileMode(0))
	}

	file := filepath.Join(w.project, "report.html")
	w.contains(w.refuses("report", a.id, "main.go"), "must end in .html")
	w.cli("report", a.id, file)
	w.lacks(w.read(file), w.project, "<script", "<img src=x")
	screen := w.screen("file://" + file)
	screen.shows("8 steps")
	screen.await(`document.readyState == "complete"`)
	w.equal(screen.eval("", `[document.title, document.images.length, document.images[0].naturalWidth > 0, performance.getEntriesByType("resource").length].join()`),
		"Tidy the orders,1,true,0")
	screen.shows("<img src=x")
	screen.saveAll("report")
}

// gate returns an address whose answer waits until it is released.
func (w *world) gate() (address string, release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	w.Cleanup(release)
	return w.handle(func(http.ResponseWriter, *http.Request) { <-released }), release
}

func TestNoPasswordCodeOrCardReachesTheDisk(t *testing.T) {
	w := newWorld(t, "SHOW_SECRET_HEADERS=true")
	w.shop()
	a := w.routed("a")
	a.open(w.page(`<title>Pay</title><form action=/api/pay oninput="document.title = 'Got ' + event.target.value">
		<label>User <input name=u></label><label>Word <input name=a type=password></label>
		<label>From your phone <input name=b autocomplete=one-time-code></label><label>Number <input name=c></label>
		<label>On the back <input name=d autocomplete=cc-csc></label><label>Amount <input name=e></label><button>Pay</button></form>`))
	a.fill("textbox", "User", "ada")
	a.fill("textbox", "Word", "Qzx7 horse")
	a.do("take_screenshot", nil)
	a.fails("STALE_ELEMENT", "fill", args{"uid": "e99", "value": "Wkv9-never-entered"})
	a.do("click", target("textbox", "From your phone"))
	a.do("type_text", args{"text": "K7J2M"})
	a.do("press_key", args{"key": "§"})
	a.do("fill_form", args{"elements": [][]any{
		{args{"name": "Number"}, "4242 4242 4242 4242"}, {args{"name": "On the back"}, "7391"}, {args{"name": "Amount"}, "250000"},
	}})
	a.do("take_screenshot", nil)
	a.eval(`window.password = "Jfy3-by-script"`)
	a.do("click", target("button", "Pay"))
	a.do("take_snapshot", args{"find": "Qzx7 horse"})
	// Fields that say what they are in other ways, and values that no action has entered.
	a.open(w.page(`<fieldset><legend>Card number</legend><input aria-label="Part 1" maxlength=4><input aria-label="Part 2" maxlength=4></fieldset>
		<div>%s</div><div><p>Enter the code we emailed you</p><input id=mailed></div><div role=group aria-label="Enter PIN"><button>¶</button><button>7</button></div>`,
		strings.Repeat(`<input style="width:30px" aria-label=Box>`, 4)))
	a.fill("textbox", "Part 2", "Vx5q")
	a.do("fill", args{"target": args{"name": "Box", "nth": 3}, "value": "Ω"})
	a.do("fill", args{"target": args{"selector": "#mailed"}, "value": "K7QX2M"})
	a.do("click", target("button", "7"))
	a.open(w.page(`<iframe src=%q></iframe>`, crossSite(w.page(`<label>Number <input value="4242 4242 4242 4242"></label>`))))
	a.do("take_screenshot", nil)
	a.do("navigate_page", args{"url": strings.Replace(w.url, "//", "//ada:Hbn5pass@", 1) + "/account?code=493018"})

	var kept []bool
	for _, step := range w.steps(a.id) {
		if step.Action == "take_screenshot" {
			kept = append(kept, step.Picture != "")
		}
	}
	w.equal(fmt.Sprint(kept), "[true false false]")
	history := w.cli("history", a.id)
	w.contains(history, "“ada”", "“250000”", "textbox “Word”: •••", "Type in textbox “From your phone”: •••", "The picture is not kept")
	w.lacks(history+w.log(), "Qzx7", "Wkv9", "K7J2M", "§", "4242 4242", "4242+4242", "=7391", "Jfy3", "Hbn5", "=493018", "Vx5q", "Ω", "K7QX2M", "“7”")
	w.lacks(w.journal(), "Qzx7", "Wkv9", "K7J2M", "4242 4242", "Jfy3", "Hbn5")
}

func TestWithNoHistoryNothingIsOnDiskAndReportsStillWork(t *testing.T) {
	w := newWorld(t, "HISTORY_DAYS=0")
	w.shop()
	a := w.routed("a")
	a.open(w.page(orders))
	a.do("click", deleting("12"))
	a.fails("INVALID_ARGUMENTS", "click", args{})
	a.do("export_flow", args{"filePath": "good.json"})
	w.contains(w.cli("history", "a"), "Sent: DELETE /api/orders/12 [200]")

	w.write(filepath.Join(w.project, "bad.json"), strings.Replace(w.read(filepath.Join(w.project, "good.json")), `"Delete"`, `"<b>Gone"`, 1))
	w.contains(w.refuses("run", "good.json", "--report", "bad.json"), "must end in .html")
	w.refuses("run", "good.json", "bad.json", "missing.json", "--report", "flows.html")
	report := w.read(filepath.Join(w.project, "flows.html"))
	picture := base64.StdEncoding.EncodeToString([]byte(w.read(filepath.Join(w.project, "bad.failure.png"))))
	w.contains(strings.ReplaceAll(report, "&#43;", "+"), "1 of 3 flows passed", "Click button “Delete”", "DELETE /api/orders/12 [200]",
		"Step 2 of 2 failed", "&lt;b&gt;Gone", "TARGET_NOT_FOUND", picture)
	w.equal(w.journal()+w.cli("logs", "--audit"), "")
}

func TestAFullDiskStopsNoActionAndLeavesAMarkedGap(t *testing.T) {
	w := newWorld(t)
	dir := w.config().Paths.Journal()
	w.must(os.MkdirAll(dir, 0o700))
	a := w.contained(fmt.Sprintf("mount -t tmpfs -o size=4k none %s && echo full > %[1]s/filler", dir))
	w.contains(a.open(w.url+"/account"), "Signed out")
	session, inside := w.status().Sessions[0].ID, fmt.Sprintf("/proc/%d/root%s", a.adapter.Process.Pid, dir)
	w.must(os.Remove(filepath.Join(inside, "filler")))
	a.do("take_snapshot", nil)
	kept := fmt.Sprint(slices.Collect(journal.Open(inside).Reader(session).Next()))
	w.contains(kept, "the journal could not be written", "take_snapshot")
	w.contains(w.cli("history", session), "Go to Signed out") // which the broker still has
}
