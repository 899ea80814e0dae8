//go:build slow

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSlowAFloodedConsoleCostsOthersNothing(t *testing.T) {
	w := newHeadless(t)
	a := w.routed("a")
	b := a.as("b")
	b.open(w.page(`<title>Bystander</title>`))
	a.open(w.url + "/account")
	browser := w.status().Browser.PID

	a.eval("(() => { for (let i = 0; i < 100000; i++) console.log('line ' + i) })()")
	w.match(`(?s)^<page>\n\[(98000) older ones were dropped.*line 99999 \(1 args\)\n</page>$`, a.do("list_console_messages", nil))
	a.open(w.url + "/account")
	a.eval("(() => { for (let i = 0; i < 100; i++) console.log(i + 'x'.repeat(1e6)) })()")
	w.contains(a.do("list_console_messages", nil), "older ones do not fit", "[log] 98xxx", "[log] 99xxx")

	a.open(w.url + "/account")
	a.eval("console.log('x'.repeat(27e7), 'y'.repeat(27e7))")
	w.contains(a.do("list_console_messages", nil), "A message of 540 MB was dropped")
	w.equal(b.do("evaluate_script", args{"function": "() => document.title"}), `"Bystander"`)
	w.equal(w.status().Browser.PID, browser)
}

func TestSlowTheLastRowOfAHugeTable(t *testing.T) {
	w := newWorld(t)
	a := w.agent()
	var rows strings.Builder
	for i := range 10000 {
		fmt.Fprintf(&rows, "<tr><td>Order %d<td>open", i)
	}
	a.open(w.page(`<table><tr><th>Order<th>State` + rows.String() + `<td><button onclick="done = true">Ship</button></table>`))
	if whole := a.do("take_snapshot", nil); len(whole) > 20000 || !strings.Contains(whole, `{"cursor":`) {
		t.Errorf("got %d bytes, ending %q", len(whole), whole[len(whole)-100:])
	}
	a.do("click", args{"uid": w.match(`\[(e\d+)\] button "Ship"`, a.do("take_snapshot", args{"find": "order 9999"}))})
	w.equal(a.eval("done"), "true")
}

func TestSlowAScriptFulfilsMuchHasItsOwnClipboardAndIsPaused(t *testing.T) {
	w := newWorld(t)
	w.setSelection("clipboard", "the person's")
	click, clicks := w.signal()
	tick, ticks := w.signal()
	url := w.page(`<input><button onclick="return fetch('%s').then(() => 0)">Go</button><script>setInterval(fetch, 20, "%s")</script>`, click, tick)
	s := w.dashboard()
	script := w.command("node", filepath.Join(repo, "e2e", "fulfil.mjs"), w.scriptAddress("script"), url)
	script.Env = append(script.Env, "TMPDIR="+t.TempDir()) // it is killed, so it cannot tidy up
	script.Stderr = os.Stderr
	w.spawn(script)
	w.titled("script", "40 whole")
	w.equal(w.selection("clipboard"), "the person's")

	s.pause(true)
	awaitTicks := func() int64 {
		from := ticks.Load()
		w.eventually("the page to run on", func() bool { return ticks.Load() > from+20 })
		return clicks.Load()
	}
	held := awaitTicks()
	w.equal(awaitTicks(), held)
	s.pause(false)
	w.eventually("the script to go on", func() bool { return clicks.Load() > held })
}
