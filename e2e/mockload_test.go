package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// sendDelete has the page send a request that a rule holds, and returns once it is held.
func (a *agent) sendDelete(url string) {
	a.Helper()
	a.eval(`void fetch("` + url + `", {method: "DELETE", keepalive: true}).then((r) => outcome = r.status, () => outcome = "failed")`)
	a.eventually("the request to be held", func() bool { return strings.Contains(a.do("list_network_requests", nil), "pending, mocked") })
}

func TestAMockedRequestNeverReachesItsServer(t *testing.T) {
	w := newWorld(t, "LINGER_SECONDS=2")
	api, hits := w.signal()
	url := w.page(`<script>if (location.search) onpagehide = () => fetch("%s", {method: "DELETE", keepalive: true})</script>`, api)
	b := w.routed("b")
	for i, end := range []func(a *agent){
		func(a *agent) { a.do("close_page", nil) },
		func(a *agent) { a.open(url + "?parting"); a.do("close_page", nil) },
		func(a *agent) { w.cli("release", a.id) },
		func(a *agent) { a.leave() },
		func(a *agent) {
			a.do("mock_requests", args{"rules": []args{}})
			a.do("wait_for", args{"function": `outcome === "failed"`})
		},
		func(a *agent) {
			w.kill(w.status().Broker.PID)
			w.eventually("another broker", func() bool { return w.status().Running })
			a.do("wait_for", args{"function": `outcome === "failed"`, "timeout": patience.Milliseconds()})
			a.do("wait_for", args{"function": `fetch("` + api + `", {method: "DELETE"}).then(() => false, () => true)`})
			w.contains(a.fails("ACTION_FAILED", "press_key", args{"key": "a"}), "mocks ended")
		},
		func(*agent) { w.cli("stop") },
	} {
		b.open(url)
		a := w.routed(fmt.Sprint("a", i))
		if i == 3 {
			a = w.agent()
		}
		a.do("mock_requests", args{"rules": []args{{"url": api, "method": "DELETE", "status": 204, "delay": 600_000}}})
		a.open(url)
		a.sendDelete(api)
		end(a)
		b.open(url) // by which time one that had got out would have arrived
		if hits.Swap(0) != 0 {
			t.Errorf("ending %d let it through", i)
		}
	}
}

func TestADelayedAnswerIsAsGoodAsAPromptOne(t *testing.T) {
	w := newWorld(t, "ALLOWED_HOSTS=127.0.0.1")
	a := w.agent()
	a.do("mock_requests", args{"rules": []args{
		{"url": "/in", "delay": 50, "status": 302, "headers": args{"Location": "/account", "Set-Cookie": "user=mock"}},
		{"url": "/down", "delay": 50, "abort": true},
		{"url": "/page", "delay": 50, "body": "<title>Mocked</title>"},
	}})
	w.contains(a.open(w.url+"/in"), `"Signed in as mock" `+w.url+"/account")
	said := a.open(w.url + "/page")
	w.equal(said, `t1 "Mocked"`)
	w.equal(a.eval(`fetch("/down").catch(() => "failed")`), "failed")
	w.lacks(a.do("list_network_requests", nil), ":1/", "UNSAFE")
}

func TestSlowEveryLargeAnswerArrivesAndHoldsUpNobody(t *testing.T) {
	w := newWorld(t, "ALLOWED_HOSTS=127.0.0.1")
	const size, count = 2 << 20, 100
	w.write(filepath.Join(w.project, "large.bin"), strings.Repeat("x", size))
	a, b := w.agent(), w.agent()
	a.do("mock_requests", args{"rules": []args{{"url": "/large", "filePath": "large.bin"}}})
	a.open(w.url + "/account")
	a.eval(fmt.Sprintf(`void (received = 0, Array.from(Array(%d), async (_, i) => {
		const { byteLength } = await (await fetch("/large" + i)).arrayBuffer()
		received += byteLength
	}))`, count))
	w.contains(b.open(w.url+"/account"), "Signed out")
	a.do("wait_for", args{"function": fmt.Sprint("received === ", size*count), "timeout": 2 * patience.Milliseconds()})
}

func TestHeldRequestsEndWithTheirRule(t *testing.T) {
	w := newWorld(t)
	slow, hits := w.signal()
	a := w.agent()
	a.do("mock_requests", args{"rules": []args{{"url": "/held", "status": 200, "delay": 600_000}, {"url": slow, "delay": 600_000}}})
	a.open(w.url + "/account")
	a.eval(`void (ends = [], ["` + slow + `", ...Array(50).fill("/held")].forEach((url) =>
		fetch(url, {method: "POST", body: "x".repeat(1e5)}).then(() => ends.push("served"), () => ends.push("failed"))))`)
	w.eventually("all to be held", func() bool { return strings.Count(a.do("list_network_requests", nil), "pending, mocked") == 51 })
	a.do("mock_requests", args{"rules": []args{}})
	a.do("wait_for", args{"function": `ends.length === 51`})
	w.equal(a.eval(`ends.filter((end) => end === "served").length`), "1")
	w.equal(hits.Load(), int64(1))
}
