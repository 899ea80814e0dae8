package devtools

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/cdptest"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// idler is a worker whose tools do nothing, but for take_heapsnapshot, which never ends.
type idler struct {
	page string
	done chan struct{}
	stop sync.Once
}

func (*idler) Bind(http.Handler)       {}
func (*idler) PID() int                { return 1 }
func (w *idler) Done() <-chan struct{} { return w.done }
func (w *idler) Stop()                 { w.stop.Do(func() { close(w.done) }) }

func (w *idler) Call(ctx context.Context, tool string, _ map[string]any) (worker.Result, error) {
	if tool == action.TakeHeapSnapshot.Name {
		<-ctx.Done()
	}
	return worker.Result{Data: map[string]any{"pages": []any{map[string]any{"id": 1.0, "title": w.page}}}}, ctx.Err()
}

// lessee is a session with one tab.
type lessee struct {
	Lease
	t      *testing.T
	tabs   *tab.Set
	tab    *tab.Tab
	worker *idler
}

func newLessee(t *testing.T, b *cdptest.Browser, id ownership.Session) *lessee {
	l := &lessee{t: t, tabs: tab.NewSet(id, tab.Stored{})}
	l.tabs.Attach(b.Browser)
	var err error
	if l.tab, err = l.tabs.Open(t.Context(), b.Browser, cdp.Placement{}); err != nil {
		t.Fatal(err)
	}
	l.Start = func(context.Context, *config.Config) (Worker, error) {
		l.worker = &idler{page: string(l.tab.Target), done: make(chan struct{})}
		return l.worker, nil
	}
	return l
}

func (l *lessee) do(a *action.Action, args any) {
	l.t.Helper()
	if _, err := l.Call(l.t.Context(), Call{Action: a, Args: args, Tab: l.tab}); err != nil {
		l.t.Fatal(err)
	}
}

func (l *lessee) survives(wait time.Duration, maxWorkers int) bool {
	time.Sleep(wait)
	Expire([]*Lease{&l.Lease}, maxWorkers)
	return !routine.Ended(l.worker.done)
}

var (
	onePoint = action.SetLogpointsArgs{Logpoints: []string{"a.js:1 x"}}
	manual   = action.StartTraceArgs{AutoStop: new(false)}
)

func TestALeaseEndsAfterAMinuteUnlessItHoldsSomething(t *testing.T) {
	for name, c := range map[string]struct {
		use func(*lessee)
		// These say whether it lasts with room for it, and with none.
		kept, keptAnyway bool
	}{
		"nothing":      {use: func(l *lessee) { l.do(action.LighthouseAudit.Action, action.None{}) }},
		"a trace":      {func(l *lessee) { l.do(action.StartTrace.Action, manual) }, true, true},
		"a screencast": {func(l *lessee) { l.do(action.ScreencastStart.Action, action.None{}) }, true, true},
		"insights":     {func(l *lessee) { l.do(action.StartTrace.Action, manual); l.do(action.StopTrace.Action, action.None{}) }, true, false},
		"logpoints":    {func(l *lessee) { l.do(action.SetLogpoints.Action, onePoint) }, true, false},
		"none any more": {use: func(l *lessee) {
			l.do(action.SetLogpoints.Action, onePoint)
			l.do(action.SetLogpoints.Action, action.None{})
		}},
		"a closed tab's trace": {use: func(l *lessee) {
			l.do(action.StartTrace.Action, manual)
			_ = l.tabs.Close(l.t.Context(), l.tab)
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLessee(t, cdptest.New(t, follow), "a")
			c.use(l)
			if got := [3]bool{l.survives(term-time.Second, 0), l.survives(time.Second, 1), l.survives(time.Hour, 0)}; got != [3]bool{true, c.kept, c.keptAnyway} {
				t.Errorf("%s: it lasted %v", name, got)
			}
			if told := l.TellNews().String() != ""; told != (c.kept && !c.keptAnyway) {
				t.Errorf("%s: a loss was told: %v", name, told)
			}
		})
	}
}

func TestBeyondTheLimitTheLongestIdleGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := cdptest.New(t, follow)
		var leases []*Lease
		for _, id := range []ownership.Session{"a", "b", "c"} {
			l := newLessee(t, b, id)
			l.do(action.SetLogpoints.Action, onePoint)
			leases = append(leases, &l.Lease)
			time.Sleep(term)
		}
		Expire(leases, 2)
		if got := [3]bool{leases[0].running(), leases[1].running(), leases[2].running()}; got != [3]bool{false, true, true} {
			t.Errorf("running: %v", got)
		}
	})
}

func TestABusyWorkerIsKeptUntilItsCallIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLessee(t, cdptest.New(t, follow), "a")
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := l.Call(ctx, Call{Action: action.TakeHeapSnapshot.Action, Args: action.None{}, Tab: l.tab, Slow: true})
			ended <- err
		}()
		synctest.Wait()
		if !l.survives(time.Hour, 0) {
			t.Error("it was stopped in a call")
		}
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) || l.running() {
			t.Errorf("got %v, and it runs: %v", err, l.running())
		}
	})
}

func TestOnlyOurUIDReachesAReport(t *testing.T) {
	o := outcome{Result: worker.Result{Text: `Styles for uid: "1_1", inherited from uid=1_7`}, theirUID: "1_1", ourUID: "e9"}
	if got := o.report().String(); !strings.HasSuffix(got, `uid: "e9", inherited from uid=?`) {
		t.Errorf("got %s", got)
	}
}

var follow = tab.Follow(func(ownership.Session) *tab.Common { return new(tab.Common) })
