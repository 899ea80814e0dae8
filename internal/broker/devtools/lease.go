// Package devtools leases chrome-devtools-mcp for what only DevTools' own code does well:
// traces, Lighthouse, heap snapshots, CSS rules, logpoints and screencasts.
//
// A worker sees only the tabs that it is needed in, through a view. Its page and element
// numbers never reach a reply, and its end costs only what it was itself doing.
package devtools

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// term is how long a worker is kept unused. It spares one whose model is only thinking.
const term = time.Minute

// Worker performs actions in the tabs of the view that it is bound to. Calls may
// overlap with Stop, which makes them fail.
type Worker interface {
	Bind(view http.Handler)
	Call(ctx context.Context, tool string, args map[string]any) (worker.Result, error)
	PID() int
	Done() <-chan struct{}
	Stop()
}

// Lease is one session's use of a worker, which starts when it is first needed. One call
// may use it at a time; its other methods are safe for concurrent use.
type Lease struct {
	// Start returns a new worker, run as a client asks.
	Start func(context.Context, *config.Config) (Worker, error)

	mu      sync.Mutex
	current *loan
	// lost is what went with a worker that the model has not heard of.
	lost reply.WorkerEnded
}

// loan is one worker. The fields below view are guarded by the lease's lock.
type loan struct {
	worker Worker
	view   *cdp.View

	// idleSince is zero during a call.
	idleSince time.Time
	// jobs are what it goes on doing between calls.
	jobs map[job]bool
	// insights says that it holds a trace which can be asked about.
	insights bool
}

// job is something that a worker does in a tab, and that ends with the tab.
type job struct {
	kind jobKind
	tab  *tab.Tab
}

type jobKind int

const (
	tracing jobKind = iota
	filming
	logging
)

// holds returns what would be lost with the worker.
func (l *loan) holds() reply.WorkerEnded {
	maps.DeleteFunc(l.jobs, func(j job, _ bool) bool { return !j.tab.Open() })
	has := map[jobKind]bool{}
	for job := range l.jobs {
		has[job.kind] = true
	}
	return reply.WorkerEnded{Trace: has[tracing], Screencast: has[filming], Logpoints: has[logging], Insights: l.insights}
}

// borrow returns the session's worker, which it starts if there is none. The caller must
// call giveBack.
func (l *Lease) borrow(ctx context.Context, client *config.Config, t *tab.Tab) (*loan, error) {
	l.endIf((*loan).dead)
	l.mu.Lock()
	current := l.current
	if current != nil {
		current.idleSince = time.Time{}
	}
	l.mu.Unlock()
	if current != nil {
		return current, nil
	}

	w, err := l.Start(ctx, client)
	if err != nil {
		return nil, err
	}
	current = &loan{worker: w, view: t.Owner.NewView(), jobs: map[job]bool{}}
	w.Bind(current.view)
	l.mu.Lock()
	l.current = current
	l.mu.Unlock()
	if routine.Ended(t.Browser().Done()) { // whoever saw that may have ended the lease already
		l.End()
		return nil, cdp.ErrClosed
	}
	return current, nil
}

func (l *Lease) giveBack(w *loan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w.idleSince = time.Now()
}

func (l *loan) dead() bool { return routine.Ended(l.worker.Done()) }

// endIf stops the worker if it meets a condition, which is checked with the lock held.
func (l *Lease) endIf(condition func(*loan) bool) {
	l.mu.Lock()
	ending := l.current
	if ending == nil || !condition(ending) {
		l.mu.Unlock()
		return
	}
	l.current, l.lost = nil, ending.holds()
	l.mu.Unlock()
	ending.worker.Stop()
}

// End stops the worker, whatever it is doing.
func (l *Lease) End() { l.endIf(func(*loan) bool { return true }) }

// Expire stops the workers that have been unused for their term, unless they hold something.
// A recording always keeps one. Logpoints and a trace's insights keep the most recently
// used, up to maxWorkers.
func Expire(leases []*Lease, maxWorkers int) {
	idle := map[*Lease]time.Duration{}
	for _, l := range leases {
		l.expire(false)
		if status, ok := l.Status(); ok {
			idle[l] = status.Idle
		}
	}
	running := slices.SortedFunc(maps.Keys(idle), func(a, b *Lease) int { return cmp.Compare(idle[b], idle[a]) })
	excess := len(running) - maxWorkers
	for _, l := range running {
		if l.expire(excess > 0); !l.running() {
			excess--
		}
	}
}

func (l *Lease) running() bool {
	_, ok := l.Status()
	return ok
}

func (l *Lease) expire(tooMany bool) {
	l.endIf(func(w *loan) bool {
		holds := w.holds()
		kept := holds.Trace || holds.Screencast || (holds.Logpoints || holds.Insights) && !tooMany
		return w.dead() || !kept && !w.idleSince.IsZero() && time.Since(w.idleSince) >= term
	})
}

// Status describes a running worker.
type Status struct {
	PID  int
	Idle time.Duration
}

// Status reports whether the session has a worker.
func (l *Lease) Status() (status Status, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.current
	if w == nil || w.dead() {
		return status, false
	}
	if status.PID = w.worker.PID(); !w.idleSince.IsZero() {
		status.Idle = time.Since(w.idleSince)
	}
	return status, true
}

// TellNews returns what has gone with a worker since it was last called.
func (l *Lease) TellNews() reply.Event {
	l.endIf((*loan).dead)
	l.mu.Lock()
	defer l.mu.Unlock()
	lost := l.lost
	l.lost = reply.WorkerEnded{}
	return lost
}
