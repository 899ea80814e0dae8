package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// waysToWrite returns a script for each, by the last part of the path that it writes to.
func waysToWrite(w *world) map[string]string {
	post := func(name string) string {
		return fmt.Sprintf(`fetch("%s/api/%s", {method: "POST", body: "a=1"})`, w.url, name)
	}
	form := func(name, attributes string) string {
		return fmt.Sprintf(`<form method=post action="%s/api/%s" %s><input name=a value=1></form>`, w.url, name, attributes)
	}
	add := func(html string) string { return "document.body.insertAdjacentHTML('beforeend', `" + html + "`);" }
	worker := func(name string) string { return w.serve("text/javascript", post(name)) }
	return map[string]string{
		"script":    post("script"),
		"xhr":       `const x = new XMLHttpRequest; x.open("PUT", "/api/xhr"); x.send("a=1")`,
		"beacon":    `navigator.sendBeacon("/api/beacon", "a=1")`,
		"keepalive": `fetch("/api/keepalive", {method: "POST", body: "a=1", keepalive: true})`,
		"redirect":  fmt.Sprintf(`fetch("%s/api/status307?to=%s/api/redirect", {method: "POST", body: "a=1", mode: "no-cors"})`, crossSite(w.url), w.url),
		"frame":     add(fmt.Sprintf(`<iframe src="%s"></iframe>`, crossSite(w.page("<script>"+post("frame")+"</script>")))),
		"sandbox":   add(fmt.Sprintf(`<iframe sandbox="allow-scripts allow-forms" srcdoc='%s<script>document.forms[0].submit()</script>'></iframe>`, form("sandbox", ""))),
		"popup":     add(form("popup", "id=popup target=_blank")) + "popup.submit()",
		"worker":    fmt.Sprintf("window.a = new Worker(%q)", worker("worker")),
		"shared":    fmt.Sprintf("window.b = new SharedWorker(%q)", worker("shared")),
		"service":   fmt.Sprintf("navigator.serviceWorker.register(%q)", worker("service")),
	}
}

func (a *agent) runs(statements string) <-chan reply {
	return a.start("evaluate_script", args{"function": "() => {" + statements + "}"})
}

// held waits until a write of the session "a" is.
func (w *world) held() ipc.HeldWrite {
	w.Helper()
	var held []ipc.HeldWrite
	w.eventually("a write to be held", func() bool { held = w.sessionStatus("a").Held; return held != nil })
	return held[0]
}

// approve answers at a terminal.
func (w *world) approve(answer string) string {
	w.Helper()
	cmd := w.command("script", "-qec", binary("opencode-browser")+" approve", "/dev/null")
	cmd.Stdin = strings.NewReader(answer + "\n")
	said, err := cmd.CombinedOutput()
	w.must(err)
	return string(said)
}

func (w *world) socket() (address string, opened *atomic.Int64) {
	opened = new(atomic.Int64)
	return "ws" + strings.TrimPrefix(w.handle(func(out http.ResponseWriter, r *http.Request) {
		opened.Add(1)
		if ws, err := websocket.Accept(out, r, nil); err == nil {
			_ = ws.CloseNow()
		}
	}), "http"), opened
}

func TestNothingWritesToAReadOnlyHost(t *testing.T) {
	w := newWorld(t, "READ_ONLY_HOSTS=other.example")
	w.write(w.config().File, `{"readOnlyHosts": ["127.0.0.1"]}`) // which the variable cannot lift
	s := w.shop()
	a := w.routed("a")
	a.open(w.page(orders + `<form method=post action=/api/form><button>Send</button></form>`))
	w.contains(a.fails("WRITE_DENIED", "click", deleting("12")), "Clicked.", "Not sent (WRITE_DENIED): DELETE /api/orders/12, since the user has made its host read-only")
	a.fill("textbox", "Note", "kept")
	w.lacks(a.fails("WRITE_DENIED", "click", target("button", "Send")), "\nSent", "is now at")
	w.equal(a.eval(`document.querySelector("input").value`), "kept")
	for name, script := range waysToWrite(w) {
		a.hears((<-a.runs(script)).text, "Not sent (WRITE_DENIED): ", "/api/"+name+",")
	}
	address, opened := w.socket()
	a.hears((<-a.runs(fmt.Sprintf("new WebSocket(%q)", address))).text, "Not sent (WRITE_DENIED): WebSocket "+address)
	w.equal(opened.Load(), int64(0))

	graphql := `await fetch("/graphql", {method: "POST", headers: {"content-type": "application/json"}, body: '{"query": "%s"}'}).then((r) => r.status)`
	w.equal(a.eval(fmt.Sprintf(graphql, "{ orders }")), "200")
	w.contains(a.fails("WRITE_DENIED", "evaluate_script", args{"function": "async () => " + fmt.Sprintf(graphql, "mutation { drop }")}), "POST /graphql (drop)")
	a.do("mock_requests", args{"rules": []args{{"url": "/api/orders/12", "status": 204}}})
	w.contains(a.do("click", deleting("12")), "[204, mocked]")
	a.do("mock_requests", args{"rules": []args{}})

	// What a page sends as it goes, and what it sends while no broker runs.
	wait, release := w.gate()
	a.eval(fmt.Sprintf(`void (onpagehide = () => navigator.sendBeacon("/api/parting"),
		import(%q).finally(() => fetch("/api/orphan", {method: "POST"}).finally(() => document.title = "Tried")))`, wait))
	broker := w.status().Broker.PID
	w.suspend(broker)
	release()
	w.kill(broker)
	w.eventually("another broker", func() bool { return w.status().Running })
	a.do("wait_for", args{"function": `document.title == "Tried"`})
	a.do("close_page", args{"page": "t1"})
	w.contains(w.cli("history", "a"), "Not sent (WRITE_DENIED): DELETE /api/orders/12")

	w.cli("open", w.page(`<script>fetch("/api/own", {method: "POST"})</script>`))
	w.eventually("the person's own write", func() bool { return strings.Contains(s.got(), "/api/own") })
	a.do("new_page", args{"url": w.page(orders)}) // at the origin where the person now has a tab
	a.hears((<-a.runs(waysToWrite(w)["shared"])).text, "Not sent (WRITE_DENIED): ", "/api/shared,")
	w.cli("stop", "--force")
	w.equal(strings.Count(s.got(), "\n"), 2)
	w.contains(s.got(), "POST /api/status307", `POST /graphql {"query": "{ orders }"}`)
}

func TestEachWriteToAHostThatAsksWaitsForThePerson(t *testing.T) {
	w := newWorld(t, "ASK_HOSTS=127.0.0.1")
	s := w.shop()
	a := w.routed("a")
	a.open(w.url + "/login?user=ada")
	w.write(filepath.Join(w.project, "notes.txt"), "the file's text")
	a.open(w.page(orders + `<form method=post enctype=multipart/form-data action="/api/status303?to=/account"><input type=file name=f aria-label=File>
		<input type=password name=password value=Qzx7-horse><button>Send</button></form>`))

	clicked := a.start("click", deleting("12"))
	w.equal(w.held().URL, w.url+"/api/orders/12")
	w.contains(w.cli("status"), "Needs you to allow DELETE")
	w.contains(w.refuses("approve"), "only the person")
	w.contains(w.refuses("answer", "a"), "not waiting")
	w.contains(w.approve("y\ndecline"), "Declined: DELETE")
	w.contains(w.coded("WRITE_DENIED", <-clicked), "since the person declined it")
	w.equal(s.got(), "")

	clicked = a.start("click", deleting("12"))
	w.held()
	w.approve("once")
	w.contains((<-clicked).text, "Deleted", "Sent: DELETE /api/orders/12 [200]")
	w.equal(s.got(), "DELETE /api/orders/12  user=ada "+w.url)

	for name, script := range waysToWrite(w) {
		ran := a.runs(script)
		w.contains(w.held().URL, "/api/"+name)
		w.lacks(s.got(), "/api/"+name+" ")
		w.approve("once")
		w.eventually("the write by "+name, func() bool { return strings.Contains(s.got(), "/api/"+name+" a=1") })
		w.lacks((<-ran).text, "DENIED")
	}

	address, opened := w.socket()
	ran := a.runs(fmt.Sprintf("(function connect() { new WebSocket(%q).onerror = () => setTimeout(connect, 100) })()", address))
	w.equal(w.held().Method, "WebSocket")
	w.equal(opened.Load(), int64(0))
	w.approve("once")
	w.eventually("the socket", func() bool { return opened.Load() > 0 })
	<-ran

	a.do("upload_file", args{"target": args{"name": "File"}, "filePaths": []string{"notes.txt"}, "page": "t1"})
	clicked = a.start("click", target("button", "Send"))
	body := w.held().Body
	w.contains(body, `filename="notes.txt"`, "also has a file")
	w.lacks(body, "Qzx7")
	w.approve("host")
	w.contains((<-clicked).text, "[303]", `t1 is now at "Signed in as ada"`)
	w.contains(s.got(), "the file's text", "Qzx7-horse")
	w.contains((<-a.runs(`return fetch("/api/free", {method: "POST"})`)).text, "Sent: POST /api/free [200]")
	w.contains(w.cli("history", "a"), "The person declined DELETE", "The person allowed DELETE", "all writes to 127.0.0.1:")

	b := a.as("b") // for which nothing has been allowed
	b.open(w.page(orders))
	w.contains(b.fails("TIMEOUT", "click", deleting("11")), "Do not repeat it", "Not sent yet: DELETE /api/orders/11/status500 waits for the person")
	b.hears(b.do("navigate_page", args{"type": "reload"}), "its page gave it up")
	w.equal(len(w.sessionStatus("b").Held), 0)
	w.lacks(s.got(), "/11/")
}

func TestAHeldWriteGoesNowhereWhenItsTabOrItsBrokerEnds(t *testing.T) {
	for _, way := range []string{"pipe", "port"} { // Chromium lets go of what is paused as soon as a socket closes
		t.Run(way, func(t *testing.T) {
			w := newWorld(t, "ASK_HOSTS=127.0.0.1")
			if way == "port" {
				w.set("CDP_PORT=" + freePort(w))
			}
			s := w.shop()
			a := w.routed("a")
			const lasting = `fetch("/api/%s", {method: "POST", keepalive: true}).catch(() => document.title = "Failed")`
			a.open(w.page(orders))
			ran := a.runs(fmt.Sprintf(lasting, "released"))
			w.held()
			w.cli("release", "a")
			w.coded("CANCELLED", <-ran)

			a.open(w.page(orders))
			a.eval(fmt.Sprintf(`void (window.worker = new Worker(%q))`, w.serve("text/javascript", `onmessage = () => fetch("/api/worker", {method: "POST"}).finally(() => postMessage(0))`)))
			ran = a.runs(fmt.Sprintf(lasting, "orphaned"))
			w.held()
			w.kill(w.status().Broker.PID)
			w.coded("BROKER_LOST", <-ran)
			a.do("wait_for", args{"function": `document.title == "Failed"`})
			w.equal(s.got(), "")

			for _, script := range []string{fmt.Sprintf(lasting, "later"), `worker.postMessage(0); return new Promise((r) => worker.onmessage = r)`} {
				ran = a.runs(script) // the next broker asks as the last did
				w.eventually("the write to be held", func() bool { return w.sessionStatus("a").Held != nil || len(ran) > 0 })
				w.equal(s.got(), "")
				w.approve("decline")
				w.coded("WRITE_DENIED", <-ran)
			}
			w.equal(s.got(), "")
		})
	}
}

func TestAClientThatElicitsAsksThePerson(t *testing.T) {
	w := newWorld(t, "ASK_HOSTS=127.0.0.1")
	s := w.shop()
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		questions, answers := make(chan string, 1), make(chan *mcp.ElicitResult, 1)
		a := w.connect(connection{flags: []string{"--routed"}, protocol: protocol, options: mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				questions <- r.Params.Message
				return <-answers, nil
			},
		}}).as(protocol)
		a.open(w.page(orders))
		answers <- &mcp.ElicitResult{Action: "decline"}
		a.fails("WRITE_DENIED", "click", deleting("11"))
		w.eventually("the question", func() bool { return len(questions) > 0 })
		w.contains(<-questions, "DELETE "+w.url+"/api/orders/11")

		answers <- &mcp.ElicitResult{Action: "cancel"} // which leaves it for the dashboard
		clicked := a.start("click", deleting("11"))
		w.eventually("the question", func() bool { return len(questions) > 0 })
		<-questions
		w.approve("decline")
		w.coded("WRITE_DENIED", <-clicked)

		answers <- &mcp.ElicitResult{Action: "accept", Content: args{"answer": "Allow once"}}
		w.contains(a.do("click", deleting("12")), "Sent: DELETE /api/orders/12 [200]")
	}
	w.equal(strings.Count(s.got(), "DELETE"), 2)
}
