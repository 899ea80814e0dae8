package cdp

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/chromedp/cdproto/runtime"
)

// follow attaches to the tab MINE, and returns the events that it then gets.
func (s *stage) follow(t *testing.T) (*Attachment, <-chan Event) {
	events := make(chan Event, 10)
	a, err := s.Attach(t.Context(), "a", "MINE", nil, func(e Event) { events <- e })
	if err != nil {
		t.Fatal(err)
	}
	return a, events
}

func TestAnEventPastItsLimitCostsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		a, events := s.follow(t)
		for _, size := range []int{maxLogEvent, maxLogEvent / 2} {
			s.far.say(`{"method":"Runtime.consoleAPICalled","params":{"text":"%s"},"sessionId":%q}`, strings.Repeat("x", size), a.session)
		}
		var loss Loss
		if e := <-events; e.Method != Dropped || e.Into(&loss) != nil || loss.Bytes < maxLogEvent || loss.Method != "Runtime.consoleAPICalled" {
			t.Errorf("the first is %s, %+v", e.Method, loss)
		}
		if e := <-events; len(e.Params) < maxLogEvent/2 {
			t.Errorf("the second is %s, of %d bytes", e.Method, len(e.Params))
		}
	})
}

func TestAReplyPastTheLimitFailsUnlessItIsStreamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		a, _ := s.follow(t)
		s.conn.limit = 2 * smallMessage // the reader is idle, and hears of this through the next command
		long := Bind(runtime.Evaluate, runtime.EvaluateParams{Expression: strings.Repeat("x", 1<<20)})
		if err := a.Top().Send(long)(t.Context(), nil); !errors.Is(err, ErrCommand) {
			t.Errorf("got %v", err)
		}
		var result struct {
			Echo runtime.EvaluateParams `json:"echo"`
		}
		if err := Stream(t.Context(), a.Top(), long, &result); err != nil || len(result.Echo.Expression) != 1<<20 {
			t.Errorf("got %d bytes, %v", len(result.Echo.Expression), err)
		}
	})
}
