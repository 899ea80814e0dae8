package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// patience is how long the worker gets to finish after something has
	// interrupted it. It cannot be told to stop, only replaced.
	patience = time.Second
	// resumeTimeout is how long an action may go on once its dialog is answered.
	resumeTimeout = 15 * time.Second
	// A tab reaches the worker by one channel and our question about it by
	// another, so the question may have to be repeated.
	lookupPause, lookupTimeout = 5 * time.Millisecond, 15 * time.Second
)

// errHeldUp means that an action has started and is waiting on a dialog.
var errHeldUp = errors.New("held up by a dialog")

// link is the session's worker and what that worker knows.
type link struct {
	worker Worker
	view   *cdp.View
	// pages is by tab number. Only the call whose turn it is may use it.
	pages map[int]*page
	// heldUp is the job, if any, that was left waiting on a dialog.
	heldUp atomic.Pointer[job]
	// behind says that the worker may not have heard yet that a dialog closed.
	behind atomic.Bool
	// tracing and filming say that it is recording between calls.
	tracing, filming atomic.Bool
}

func (l *link) recording() bool { return l.tracing.Load() || l.filming.Load() }

// page is a tab as the worker knows it.
type page struct {
	id   any // the worker's number for it, as JSON decoded it
	uids snapshot.UIDs
}

// job is one call to the worker, which runs on when its caller stops waiting.
type job struct {
	tab    *tab
	done   chan struct{}
	result worker.Result
	err    error
}

func (l *link) start(t *tab, tool string, args map[string]any) *job {
	j := &job{tab: t, done: make(chan struct{})}
	go func() {
		defer close(j.done)
		j.result, j.err = l.worker.Call(context.Background(), tool, args) // ends with the worker at the latest
	}()
	return j
}

func (l *link) dead() bool { return ended(l.worker.Done()) }

func (l *link) stop() {
	if l != nil {
		l.worker.Stop()
	}
}

// dialogAnswered lets the action that opened the dialog finish, so that the
// reply can tell where it led.
func (l *link) dialogAnswered(ctx context.Context) {
	if l == nil {
		return
	}
	l.behind.Store(true)
	if j := l.heldUp.Load(); j != nil {
		select {
		case <-j.done:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
}

// connect returns the session's link, with a new worker if the last is of no use.
func (c *call) connect(ctx context.Context) (*link, error) {
	s := c.s
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	if l != nil {
		if err := c.resume(ctx, l); err != nil {
			return nil, err
		}
		if !l.dead() {
			return l, nil
		}
	}
	w, err := s.host.Worker(ctx, c.Client)
	if err != nil {
		return nil, err
	}
	next := &link{worker: w, view: c.browser.NewView(s.id), pages: map[int]*page{}}
	w.Bind(next.view)

	s.mu.Lock()
	current := s.browser == c.browser
	if current {
		s.link = next
		if l != nil {
			s.tabs.forget("The worker was replaced")
		}
	}
	s.mu.Unlock()
	if !current {
		w.Stop()
		return nil, cdp.ErrClosed
	}
	return next, nil
}

// resume waits for the action that a dialog held up, behind which the worker
// would queue any other. It stops a worker that does not get through it.
func (c *call) resume(ctx context.Context, l *link) error {
	j := l.heldUp.Swap(nil)
	if j == nil {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, resumeTimeout)
	defer cancel()
	if err := c.wait(limited, l, j); errors.Is(err, errHeldUp) {
		return c.blocked(j.tab)
	}
	return context.Cause(ctx)
}

// invoke runs one of the worker's tools for a tab.
func (c *call) invoke(ctx context.Context, l *link, t *tab, tool string, args map[string]any) (worker.Result, error) {
	if err := context.Cause(ctx); err != nil {
		return worker.Result{}, err
	}
	j := l.start(t, tool, args)
	if err := c.wait(ctx, l, j); err != nil {
		return worker.Result{}, err
	}
	if j.err == nil && !j.result.IsError {
		return j.result, nil
	}
	// The worker's own account of a tab that has gone is of no help.
	if err := c.interruption(t); err != nil && !errors.Is(err, errHeldUp) {
		return worker.Result{}, err
	}
	if j.err != nil {
		l.stop()
		return worker.Result{}, fault.New(fault.WorkerFailed, "the worker stopped during %s", c.Action.Name).
			Advise("The action may have taken effect. Your tabs are still open, and the next call gets a new worker.")
	}
	return j.result, nil
}

// wait returns nil once the job is done. If it returns early the job is either
// held up by a dialog, or has been ended along with its worker.
func (c *call) wait(ctx context.Context, l *link, j *job) error {
	defer c.runsIn(j.tab)()
	var giveUp <-chan time.Time
	for {
		changed := c.browser.Changed()
		cause := c.interruption(j.tab)
		if cause == nil {
			giveUp = nil
		} else if giveUp == nil {
			giveUp = time.After(patience)
		}
		select {
		case <-j.done:
			return nil
		case <-changed:
		case <-c.browser.Done():
			return cdp.ErrClosed
		case <-giveUp:
			if errors.Is(cause, errHeldUp) {
				l.heldUp.Store(j)
			} else {
				l.stop()
			}
			return cause
		case <-ctx.Done():
			select {
			case <-j.done:
			case <-time.After(patience):
				l.stop()
			}
			return context.Cause(ctx)
		}
	}
}

// prepare makes the worker ready to act in a tab.
func (c *call) prepare(ctx context.Context, t *tab) (*link, *page, error) {
	if err := c.checkAlive(ctx, t); err != nil {
		return nil, nil, err
	}
	l, err := c.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	var state cdp.Tab
	var emulated emulation
	c.inspect(func(ts *tabSet) {
		state, emulated = t.Tab, t.emulation
		maps.DeleteFunc(l.pages, func(number int, _ *page) bool { return ts.find(number) == nil })
	})
	p := l.pages[state.Number]
	// Listing pages makes the worker ask the view, and so catch up with its events.
	if behind := l.behind.Swap(false); p != nil && !behind {
		return l, p, nil
	}
	id, err := c.lookUp(ctx, l, t, state.Target)
	if err == nil && p == nil {
		p = &page{id: id}
		if !emulated.none() {
			_, err = c.invoke(ctx, l, t, "emulate", emulated.args(id))
		}
	}
	if errors.Is(err, errHeldUp) {
		err = cmp.Or(c.blocked(t), err)
	}
	if err != nil {
		return nil, nil, err
	}
	l.pages[state.Number] = p
	return l, p, nil
}

// lookUp shows a tab to the worker and returns the worker's number for it. The
// view gives each target's ID as its title, so the match is exact.
func (c *call) lookUp(ctx context.Context, l *link, t *tab, target ownership.Target) (any, error) {
	if err := l.view.Show(target); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lookupTimeout,
		fault.New(fault.Timeout, "the page does not respond").Advise("Close it with close_page and open it again."))
	defer cancel()
	for {
		result, err := c.invoke(ctx, l, t, "list_pages", map[string]any{})
		if err != nil {
			return nil, err
		}
		if result.IsError {
			l.stop()
			return nil, fault.New(fault.WorkerFailed, "the worker could not reach the browser").Advise("Try again.")
		}
		pages, _ := result.Data["pages"].([]any)
		for _, entry := range pages {
			if fields, _ := entry.(map[string]any); fields["title"] == string(target) {
				return fields["id"], nil
			}
		}
		time.Sleep(lookupPause)
	}
}
