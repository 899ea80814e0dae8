package outbox

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

type stage struct {
	*testing.T
	Outbox
	lock sync.Mutex
	late []Write
}

func onStage(t *testing.T, test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{T: t}
		s.Record = func(writes []Write) {
			s.lock.Lock()
			defer s.lock.Unlock()
			s.late = append(s.late, writes...)
		}
		test(s)
	})
}

func (s *stage) post(id any, path string, status int) {
	s.Observe(1, capture.Write{NetworkID: network.RequestID(fmt.Sprint(id)), Request: capture.Request{Method: "POST", URL: path, Status: status}})
}

func (s *stage) after(d time.Duration) (late []Write) {
	time.Sleep(d)
	synctest.Wait()
	s.lock.Lock()
	defer s.lock.Unlock()
	late, s.late = s.late, nil
	return late
}

func (s *stage) expect(writes []Write, want string) {
	s.Helper()
	var lines []string
	for _, w := range writes {
		lines = append(lines, w.Line(""))
	}
	if got := strings.Join(lines, "; "); got != want {
		s.Errorf("got %q, want %q", got, want)
	}
}

func TestAStepHasItsWritesAndTheirLateAnswersFollow(t *testing.T) {
	onStage(t, func(s *stage) {
		s.post(1, "/before", 200)
		s.Begin()
		s.post(2, "/slow", 0)
		s.expect(s.after(time.Hour), "Sent: POST /before [200]")
		s.expect(s.Tell(), "Sent: POST /before [200]; Sent: POST /slow [pending]")
		s.expect(s.End(), "Sent: POST /slow [pending]")
		s.post(2, "/slow", 500)
		s.expect(s.after(soon), "Sent earlier: POST /slow [500]")
		s.post(2, "/slow", 500) // as its body ends
		s.expect(s.Tell(), "Sent earlier: POST /slow [500]")
		s.expect(append(s.Tell(), s.after(time.Hour)...), "")
	})
}

func TestAPollIsRecordedOnceAMinuteAndAnythingNewAtOnce(t *testing.T) {
	onStage(t, func(s *stage) {
		s.post(0, "/poll", 200)
		s.expect(s.after(time.Second), "Sent: POST /poll [200]")
		for i := range 30 {
			s.post(i+1, "/poll", 200)
			s.expect(s.after(time.Second), "")
		}
		s.post("new", "/delete", 204)
		s.expect(s.after(soon), "Sent: POST /poll ×30 [200]; Sent: POST /delete [204]")
	})
}

func TestARefusalIsNeverToldAsSentWhicheverIsHeardFirst(t *testing.T) {
	for _, ruleFirst := range []bool{true, false} {
		onStage(t, func(s *stage) {
			s.Begin()
			if !ruleFirst {
				s.post(1, "/x", 0)
			}
			s.Rule("1", Write{Write: journal.Write{Method: "POST", URL: "/x", Refusal: "no"}})
			s.post(1, "/x", 0)
			s.expect(s.Tell(), "Not sent (WRITE_DENIED): POST /x, since no")
			if !s.Refused() {
				t.Error("the step has no refusal")
			}
		})
	}
}

func TestAFloodIsAllRecordedAndLittleIsKept(t *testing.T) {
	onStage(t, func(s *stage) {
		s.Begin()
		var recorded int
		for i := range 5 * maxKept {
			s.post(i, fmt.Sprint("/", i), 200)
			recorded += len(s.after(time.Millisecond))
		}
		if recorded += len(s.End()); recorded != 5*maxKept || len(s.entries) > maxKept {
			t.Errorf("%d were recorded, and %d are kept", recorded, len(s.entries))
		}
	})
}
