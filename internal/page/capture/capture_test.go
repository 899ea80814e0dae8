package capture

import (
	"fmt"
	"strings"
	"testing"

	protocol "github.com/chromedp/cdproto/cdp"
	"pgregory.net/rapid"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/sourcemap"
)

func (l *Log) hear(method, params string, args ...any) {
	l.Observe(cdp.Event{Method: method, Params: fmt.Appendf(nil, params, args...)})
}

func (l *Log) log(arguments string) {
	l.hear("Runtime.consoleAPICalled", `{"type":"log","args":[%s]}`, arguments)
}

func (l *Log) navigate(loader string) {
	l.hear("Page.frameNavigated", `{"frame":{"id":"main","loaderId":%q}}`, loader)
}

func (l *Log) request(id, url, more string) {
	l.hear("Network.requestWillBeSent", `{"requestId":%q,"type":"Document","request":{"url":%q,"method":"GET"}%s}`, id, url, more)
}

func str(s string) string { return fmt.Sprintf(`{"type":"string","value":%q}`, s) }

func TestFormatSpecifiers(t *testing.T) {
	const half = `{"type":"number","value":2.5,"description":"2.5"}`
	for want, arguments := range map[string][]string{
		"a has 2":         {str("%s has %d"), str("a"), half},
		"2.5 NaN":         {str("%f %i"), half, str("many")},
		"bold plain 2.5":  {str("%cbold%c plain"), str("font-weight:bold"), str(""), half},
		"100% of %s":      {str("%d%% of %s"), str("100")},
		"alone %s %%":     {str("alone %s %%")},
		"2.5 %s 2.5":      {half, str("%s"), half},
		"%d stays text 1": {str("%s stays text"), str("%d"), str("1")},
	} {
		l := New("main", nil)
		l.log(strings.Join(arguments, ","))
		if messages, _ := l.Messages(false); messages[0].Text != want {
			t.Errorf("got %q, want %q", messages[0].Text, want)
		}
	}
}

func TestWhateverIsLoggedStaysWithinTheLimitsAndIsCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, sinceLoad := New("main", nil), 0
		l.console.maxCount, l.console.maxBytes = 8, 3*maxText
		for _, size := range rapid.SliceOf(rapid.SampledFrom([]int{-1, 1, 2000, 3 * maxText})).Draw(t, "sizes") {
			if sinceLoad++; size < 0 {
				sinceLoad = 0
				l.navigate("")
			} else {
				l.log(str(strings.Repeat("x", size)))
			}
			var bytes int
			all, _ := l.Messages(true)
			for _, m := range all {
				bytes += len(m.Text) + len(m.Arguments[0].Text)
			}
			kept, dropped := l.Messages(false)
			if len(all) > 8 || bytes > 3*maxText || len(kept)+dropped != sinceLoad || size > 0 && kept[len(kept)-1].ID != l.console.lastID {
				t.Fatalf("%d messages of %d bytes; %d and %d dropped of %d", len(all), bytes, len(kept), dropped, sinceLoad)
			}
		}
	})
}

func TestADocumentsRequestsBelongToItsOwnLoad(t *testing.T) {
	l := New("main", nil)
	for i := range 5 {
		id := fmt.Sprint("load", i)
		l.request(id, "/moved", "")
		l.request(id, "/"+id, `,"redirectResponse":{"status":302}`)
		l.navigate(id)
	}
	if now, all := l.Requests(false), l.Requests(true); len(now.List) != 2 || !now.SawLoad || len(all.List) != 2*maxLoads || len(l.traffic.chains) != maxLoads {
		t.Errorf("got %+v, of %d, with %d chains", now, len(all.List), len(l.traffic.chains))
	}
	if l.navigate("unseen"); l.Requests(false).SawLoad {
		t.Error("a load with no request was seen")
	}
}

func TestWireHeadersFindTheirHopInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := New("main", nil)
		wire := func(cookie string) func() {
			return func() {
				l.hear("Network.requestWillBeSentExtraInfo", `{"requestId":"r","headers":{"Cookie":%q}}`, cookie)
			}
		}
		queues := [][]func(){{
			func() { l.request("r", "/cached", "") },
			func() { l.request("r", "/one", `,"redirectResponse":{"status":301},"redirectHasExtraInfo":false`) },
			func() { l.request("r", "/two", `,"redirectResponse":{"status":302},"redirectHasExtraInfo":true`) },
		}, {wire("one"), wire("two")}}
		for _, from := range rapid.Permutation([]int{0, 0, 0, 1, 1}).Draw(t, "order") {
			queues[from][0]()
			queues[from] = queues[from][1:]
		}
		var got []string
		for id := 1; id <= 3; id++ {
			r, _ := l.Request(id)
			got = append(got, fmt.Sprint(r.Headers, len(r.Redirects)))
		}
		if want := "[[] 0 [{cookie one}] 1 [{cookie two}] 2]"; fmt.Sprint(got) != want {
			t.Errorf("got %v", got)
		}
	})
}

func TestAnIssueIsCountedOnceForEachCase(t *testing.T) {
	l := New("main", nil)
	for _, node := range []int{4, 5, 4} {
		l.hear("Audits.issueAdded", `{"issue":{"code":"GenericIssue","details":{"genericIssueDetails":{"errorType":"Odd","violatingNodeId":%d}}}}`, node)
	}
	messages, _ := l.Messages(false)
	if issue := messages[0].Issue; len(messages) != 1 || issue.Count != 2 || issue.Cases[1].Node != 5 || issue.Reasons[0] != "Odd" {
		t.Errorf("got %d messages, and %+v", len(messages), issue)
	}
}

func TestARejectionThatIsHandledLaterIsNoError(t *testing.T) {
	l := New("main", nil)
	l.hear("Runtime.exceptionThrown", `{"exceptionDetails":{"exceptionId":3,"text":"Uncaught (in promise)"}}`)
	l.log(str("kept"))
	l.hear("Runtime.exceptionRevoked", `{"exceptionId":3}`)
	if messages, dropped := l.Messages(false); len(messages) != 1 || dropped != 0 {
		t.Errorf("got %+v, and %d dropped", messages, dropped)
	}
}

func TestABadSourceMapLeavesAStackAsItWas(t *testing.T) {
	stack := Stack{{Function: "f", URL: "http://a/a.js", Line: 1, Column: 1, Script: "1"}}
	for sourceMap, want := range map[string]string{
		`{"version":3,"sources":["src/a.ts"],"mappings":"AAAA"}`: "src/a.ts",
		`{"version":3,"sources":[],"mappings":"AKAA"}`:           "http://a/a.js",
		`{"version":3,"sections":[{}]}`:                          "http://a/a.js",
		`<html>`:                                                 "http://a/a.js",
	} {
		scripts := map[protocol.ScriptID]*script{"1": {url: "http://a/a.js", sourceMap: sourcemap.Parse("http://a/a.js.map", []byte(sourceMap))}}
		if got := stack.mapped(scripts)[0].URL; got != want {
			t.Errorf("%s gave %s", sourceMap, got)
		}
	}
}
