package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// awaitRunning waits for the session "a".
func (w *world) awaitRunning(action string, held bool) {
	w.Helper()
	w.eventually(fmt.Sprintf("%s to run, held: %t", action, held), func() bool {
		running := w.sessionStatus("a").Running
		return running != nil && running.Action == action && running.Held == held
	})
}

func (s screen) pause(on bool) {
	s.Helper()
	s.press("[data-do=pause]")
	s.await(fmt.Sprintf(`document.querySelector("[data-do=pause]").textContent === %q`, map[bool]string{true: "Resume", false: "Pause"}[on]))
}

func TestPauseHoldsACallThatIsUnderWay(t *testing.T) {
	w := newWorld(t)
	pay, paid := w.signal()
	var ready atomic.Bool
	check := w.handle(func(rw http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(rw, ready.Load()) })
	a := w.routed("a")
	url := w.page(`<title>Shop</title><button id=buy disabled onclick="fetch('%s')">Pay</button><script>
		isReady = async () => await (await fetch("%s")).json()
		setInterval(async () => { if (await isReady()) { buy.disabled = false; document.title = ++ticks > 20 ? "Long ready" : "Ready" } }, 20)
		ticks = 0</script>`, pay, check)
	a.open(url)
	s := w.dashboard()
	pauseAndGetReady := func(action string) {
		w.awaitRunning(action, false)
		s.pause(true)
		ready.Store(true)
		w.titled("a", "Long ready")
	}

	done := make(chan reply, 1)
	go func() {
		done <- a.steps("wait_for", args{"function": "!buy.disabled", "timeout": patience.Milliseconds()}, "click", target("button", "Pay"))
	}()
	pauseAndGetReady("wait_for")
	w.awaitRunning("wait_for", true)
	w.equal(paid.Load(), int64(0))
	s.pause(false)
	w.contains((<-done).text, "2. Clicked.")
	w.equal(paid.Load(), int64(1))

	ready.Store(false)
	a.open(url)
	clicked := a.start("click", target("button", "Pay"))
	pauseAndGetReady("click")
	w.equal(paid.Load(), int64(1))
	s.pause(false)
	w.contains((<-clicked).text, "Clicked.")

	ready.Store(false)
	a.open(url)
	started, starts := w.signal()
	script := a.start("evaluate_script", args{"function": `async () => { fetch("` + started + `"); while (!await isReady()); buy.onclick() }`})
	w.eventually("the script to start", func() bool { return starts.Load() > 0 })
	pauseAndGetReady("evaluate_script")
	w.contains(w.coded("BUSY", <-script), "paused", "stopped evaluate_script after it had begun")
	w.equal(paid.Load(), int64(2))

	s.pause(false)
	a.eval("void (later = new Promise((resolve) => { goOn = resolve }))")
	script = a.start("evaluate_script", args{"function": `async () => { fetch("` + started + `"); await later; buy.onclick() }`})
	w.eventually("the script to start", func() bool { return starts.Load() > 1 })
	s.pause(true)
	w.coded("BUSY", <-script)
	s.pause(false)
	a.do("take_snapshot", nil)
	a.eval("void setTimeout(goOn)")
	a.do("wait_for", args{"function": "(globalThis.from ??= ticks) + 20 < ticks", "timeout": patience.Milliseconds()})
	w.equal(paid.Load(), int64(2))

	s.pause(true)
	w.kill(w.status().Broker.PID)
	w.eventually("another broker", func() bool { return w.status().Running && w.sessionStatus("a").ID != "" })
	next := a.start("click", target("button", "Pay"))
	w.awaitRunning("click", true)
	w.equal(paid.Load(), int64(2))
	s.call("", "Page.navigate", args{"url": strings.TrimSpace(w.cli("dashboard"))})
	s.shows("Resume")
	s.pause(false)
	w.contains((<-next).text, "Clicked.")
}

func TestATakeOverHoldsACallAndOutlastsItsConnectionAndItsBroker(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	a.open(w.page(`<title>Bank</title><input id=p type=password autofocus oninput="document.title = value.length">`))
	s := w.dashboard()
	s.eval("", `(send => WebSocket.prototype.send = function (data) { globalThis.link = this; send.call(this, data) })(WebSocket.prototype.send), 0`)
	spy := a.start("evaluate_script", args{"function": `async () => { while (p.value.length < 6) await new Promise((r) => setTimeout(r, 20))
		document.title = "Read " + p.value; return p.value }`})
	w.awaitRunning("evaluate_script", false)
	s.takeOver("Bank")
	w.contains(w.coded("BUSY", <-spy), "taken over")
	s.types("Qzx7-h")
	w.titled("a", "6")

	next := a.start("take_snapshot", nil)
	w.awaitRunning("take_snapshot", true)
	s.eval("", "(dropped = link).close(), 0")
	s.await("link !== dropped && link.readyState === 1")
	s.await(`document.querySelector("#control").open && document.querySelector("#control").innerText.includes("waits for you")`)
	w.eventually("typing to arrive again", func() bool {
		s.types("x")
		return w.sessionStatus("a").Pages[0].Title != "6"
	})
	w.lacks(w.sessionStatus("a").Pages[0].Title, "Read")
	w.lacks(s.eval("", "document.body.innerText").(string), "has closed")
	w.equal(len(next), 0)

	w.kill(w.status().Broker.PID)
	w.coded("BROKER_LOST", <-next)
	w.eventually("another broker", func() bool { return w.status().Running && w.sessionStatus("a").ID != "" })
	w.equal(w.sessionStatus("a").Paused, true)
}

func TestAPasswordThatIsTypedAgainOrInBoxesIsMasked(t *testing.T) {
	w := newWorld(t)
	sink, posts := w.signal()
	a := w.routed("a")
	a.open(w.page(`<title>Bank</title><form onsubmit="fetch('%s', {method: 'POST', body: new URLSearchParams(new FormData(this))}); return false">
		<input name=who value=ada><input name=p type=password autofocus><p>%s</p><button></button></form>`, sink,
		strings.Repeat(`<input name=d maxlength=1 oninput="nextElementSibling?.focus()">`, 6)))
	s := w.dashboard()
	s.takeOver("Bank")
	submit := func(count int64) {
		s.enter()
		w.eventually("the form", func() bool { return posts.Load() == count })
	}
	s.types("wrongone")
	submit(1)
	s.strike(control, "a", "KeyA", 65, "")
	s.types("rightonf")
	s.strike(0, "Backspace", "Backspace", 8, "")
	s.types("e")
	submit(2)
	s.strike(0, "Tab", "Tab", 9, "")
	s.types("481516")
	submit(3)
	s.handBack()
	for i := range 3 {
		sent := a.do("get_network_request", args{"reqid": a.requestTo("POST") + i})
		w.contains(sent, "who=ada&p=[secret:typed]&")
		w.lacks(sent, "d=4", "d=8", "d=1", "d=5", "d=6")
	}
}
