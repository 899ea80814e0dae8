package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestFocusStaysWithThePerson(t *testing.T) {
	w := newHeadless(t)
	w.display()
	w.service(w.command("openbox"))
	w.eventually("the window manager", func() bool { return w.xdotool("get_num_desktops") != "" })
	typed := filepath.Join(w.dir, "typed")
	w.service(w.command("xterm", "-T", "Editor", "-e", "sh", "-c", "cat > "+typed))
	w.awaitFile(typed)
	w.eventually("the editor", func() bool {
		w.xdotool("search", "--name", "Editor", "windowmap", "windowactivate")
		return w.xdotool("getactivewindow", "getwindowname") == "Editor"
	})

	a, url, want := w.routed("a"), w.page(`<button onclick="document.title = 'Clicked'">Go</button>`), ""
	for i, session := range []*agent{a, a.as("b"), a} {
		for j, act := range []func(){
			func() { session.do("new_page", args{"url": url, "isolatedContext": []string{"", "", "guest"}[i]}) },
			func() { session.click("button"); w.equal(session.eval("document.title"), "Clicked") },
			func() { session.screenshot(nil) },
		} {
			act()
			line := fmt.Sprintf("%d.%d\n", i, j)
			w.xdotool("type", line)
			want += line
		}
	}
	poll(func() bool { return w.read(typed) == want })
	w.equal(w.read(typed), want)

	a.do("select_page", args{"page": "t1", "bringToFront": true})
	w.eventually("the browser to come forward", func() bool { return w.xdotool("getactivewindow", "getwindowname") != "Editor" })
}

func TestWindowLayouts(t *testing.T) {
	for layout, shared := range map[string]bool{"shared-window": true, "window-per-session": false} {
		t.Run(layout, func(t *testing.T) {
			w := newHeadless(t, "SESSION_LAYOUT="+layout)
			w.display()
			w.personal()
			a, urls := w.routed("a"), []string{w.page("a1"), w.page("b1"), w.page("a2")}
			a.open(urls[0])
			a.as("b").open(urls[1])
			w.equal(a.do("new_page", args{"url": urls[2]}), "t2 "+urls[2])
			p := w.person()
			w.equal(p.window(urls[0]) == p.window(urls[1]), shared)
			w.equal(p.window(urls[0]), p.window(urls[2]))
			w.cli("release", "a")
			w.cli("release", "b")
			w.eventually("the windows to close", func() bool { return len(p.tabs()) == 0 })
		})
	}
}

func TestSlowATraceHoldsOnlyItsOwnTab(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	b := a.as("b")
	frame := crossSite(w.page(`<script>performance.mark('frame-of-a')</script>`))
	a.open(w.page(`<h1>A</h1><iframe src=%q></iframe>`, frame))
	theirs := w.page(`<title>theirs</title><script>performance.mark('theirs')</script><iframe src="%s?theirs"></iframe>`, frame+"b")
	b.open(theirs + "?theirs=1")

	a.do("performance_start_trace", args{"autoStop": false})
	b.open(theirs + "?theirs=2")
	b.do("new_page", args{"url": theirs + "?theirs=3"})
	b.fails("BUSY", "performance_start_trace", nil)
	b.fails("BUSY", "lighthouse_audit", nil)
	w.equal(b.eval("location.search"), "?theirs=3")
	w.contains(a.do("performance_stop_trace", args{"filePath": "a.json"}), "LCP")
	trace := w.read(filepath.Join(w.project, "a.json"))
	w.contains(trace, "frame-of-a", `"Screenshot"`)
	w.lacks(trace, "theirs")

	a.do("performance_start_trace", args{"autoStop": false, "reload": false})
	w.kill(w.workerOf("a"))
	w.eventually("the recorder to be free", func() bool {
		return !b.try("performance_start_trace", args{"autoStop": false, "reload": false}).failed
	})
	b.do("performance_stop_trace", nil)
}

func TestSlowEmulationAndAuditsLeaveOthersAlone(t *testing.T) {
	w := newWorld(t)
	var fetched atomic.Int64
	cached := w.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		fetched.Add(1)
	})
	a := w.routed("a")
	b := a.as("b")
	b.open(w.url + "/login?user=ada")
	b.eval("localStorage.note = 'kept'")
	observe := func() string {
		return b.eval(`[innerWidth, outerWidth, devicePixelRatio, navigator.onLine, navigator.userAgent, localStorage.note,
			await (await fetch('/account')).text(), (await fetch('` + cached + `')).status].join()`)
	}
	before := observe()
	w.contains(before, "Signed in as ada", "kept")

	a.open(w.url + "/account")
	a.do("emulate", args{"viewport": "400x500", "colorScheme": "dark", "userAgent": "Probe"})
	a.do("lighthouse_audit", args{"device": "mobile"})
	w.equal(a.eval("[innerWidth, navigator.maxTouchPoints, matchMedia('(prefers-color-scheme: dark)').matches, navigator.userAgent].join()"), "400,0,true,Probe")
	a.do("resize_page", args{"width": 300, "height": 300})
	w.equal(observe(), before)
	a.do("emulate", args{"viewport": "390x844x3,mobile,touch", "userAgent": "Phone", "networkConditions": "Offline"})
	w.equal(a.eval("navigator.userAgent + navigator.onLine"), "Phonefalse")
	w.equal(observe(), before)
	w.equal(fetched.Load(), int64(1))
}

func TestAStuckCrossSiteFrameHoldsUpNobodyElse(t *testing.T) {
	w := newWorld(t)
	a := w.routed("a")
	b := a.as("b")
	b.open(crossSite(w.page(`<title>Same site</title>`)))
	for _, stuck := range []string{"for (;;) alert('frame')", "for (;;);"} {
		url, hits := w.signal()
		frame := crossSite(w.page(`<script>onmessage = () => { %s %s }</script>`, announce(crossSite(url)), stuck))
		a.do("new_page", args{"url": w.page(`<iframe src=%q></iframe>`, frame)})
		done := a.start("evaluate_script", args{"function": "() => void setTimeout(() => frames[0].postMessage('', '*'), 500)", "waitForStableDom": false})
		w.eventually("the frame to get stuck", func() bool { return hits.Load() > 0 })
		w.equal(b.eval("document.title"), "Same site")
		b.do("navigate_page", args{"type": "reload"})
		<-done
		a.do("close_page", nil)
		w.equal(b.eval("document.title"), "Same site")
	}
}
