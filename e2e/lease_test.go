package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

func TestAWorkersDeathCostsOnlyWhatItWasDoing(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	script := w.serve("text/javascript", "var sum = () => 1") + "sum.js"
	var loads atomic.Int64
	held := make(chan bool, 1)
	a.open(w.handle(func(w http.ResponseWriter, r *http.Request) {
		if loads.Add(1) > 1 {
			held <- true
			<-r.Context().Done()
		}
		_, _ = w.Write([]byte(`<html><button onclick="this.textContent = 'Gone'">Go</button><script>console.log('early'); var heard = []</script><script src=` + script + `></script>`))
	}))
	a.do("emulate", args{"viewport": "400x500,touch", "colorScheme": "dark", "userAgent": "Probe", "timezone": "Asia/Tokyo", "networkConditions": "Offline"})
	state := func() string {
		return a.eval(`[innerWidth, navigator.maxTouchPoints, matchMedia('(prefers-color-scheme: dark)').matches, navigator.userAgent, new Date(0).getHours(),
			navigator.onLine, await fetch('/account').then(() => 'reached', () => 'offline'), document.hasFocus()].join()`)
	}
	const emulated = "400,1,true,Probe,9,false,offline,true"
	w.equal(state(), emulated)
	uid := a.uid("button")
	w.equal(w.count(isWorker), 0)

	a.eval("onblur = onresize = e => heard.push(e.type)")
	a.do("set_logpoints", args{"logpoints": []string{"sum.js:1 'x'"}})
	w.equal(state(), emulated)
	w.kill(w.workerOf("a"))
	a.hears("", "worker has ended, and with it your logpoints")
	w.contains(a.do("click", args{"uid": uid}), `~ [`+uid+`] button "Gone"`)
	w.contains(a.do("list_console_messages", nil), "early")
	poll(func() bool { return state() == emulated })
	w.equal(state()+a.eval("heard"), emulated+"[]")

	a.do("emulate", nil)
	worker, traced := a.lease(), a.start("performance_start_trace", nil)
	<-held
	w.kill(worker)
	w.coded("WORKER_FAILED", <-traced)
	w.contains(a.open(w.url+"/account"), "t1 ")
}

func TestSlowATraceEndsWithItsTab(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	b := a.as("b")
	manual := args{"autoStop": false, "reload": false}
	b.open(w.url + "/account")
	for _, next := range []*agent{a, b} {
		a.do("new_page", args{"url": w.url + "/account"})
		a.do("performance_start_trace", manual)
		a.do("close_page", nil)
		next.do("new_page", args{"url": w.url + "/account"})
		next.do("emulate", args{"cpuThrottlingRate": 2})
		next.do("performance_start_trace", manual)
		w.contains(next.do("performance_stop_trace", nil), "CPU throttling: 2x")
	}
}

func TestTheWorkerIsLentTheRightElement(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	styled := func(colour, more string) string {
		return `<style>.` + colour + ` { color: ` + colour + ` }</style><button class=` + colour + `>` + colour + `</button>` + more
	}
	frame := func(url string) string { return `<iframe src=` + url + `></iframe>` }
	url := w.page(styled("teal", frame(w.page(styled("navy", "")))+frame(crossSite(w.page(styled("olive", frame(crossSite(w.page(styled("plum", ""))))))))))
	a.open(url)
	colours := []string{"olive", "teal", "navy", "plum", "olive"}
	for _, colour := range colours {
		uid := a.uid(`button "` + colour)
		rules := a.do("get_css_styles", args{"uid": uid})
		w.contains(rules, "."+colour, "color: "+colour, `uid: "`+uid+`"`)
		for _, other := range colours {
			if other != colour {
				w.lacks(rules, "color: "+other)
			}
		}
	}
	w.equal(a.do("list_pages", nil), "t1 "+url+" [selected]")
}

func TestWithNoRuntimeOnlyLeasedActionsFail(t *testing.T) {
	w := newWorld(t)
	w.standIn("chromium", "")
	w.env["PATH"] = filepath.Join(w.dir, "bin")
	a := w.agent()
	a.open(w.page(`<h1>Here</h1><script>console.log('heard')</script>`))
	w.equal(a.steps("emulate", args{"device": "Pixel 5"}, "take_screenshot", "list_console_messages", "list_network_requests", "click", target("heading", "")).failed, false)
	w.contains(a.fails("WORKER_FAILED", "get_css_styles", target("heading", "")), "Node")

	diagnosis := w.cli("doctor")
	for _, act := range action.All() {
		if listed := strings.Contains(diagnosis, " "+act.Name+",") || strings.Contains(diagnosis, " "+act.Name+"."); listed != act.NeedsWorker {
			t.Errorf("%s is listed: %v, in:\n%s", act.Name, listed, diagnosis)
		}
	}
}
