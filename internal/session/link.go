package session

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// patience is how long the worker gets to finish after something has
	// interrupted it. It cannot be told to stop, only replaced.
	patience = time.Second
	// A tab reaches the worker by one channel and our question about it by
	// another, so the question may have to be repeated.
	lookupPause, lookupTimeout = 2 * time.Millisecond, 30 * time.Second
)

// link is the session's worker, and all that ends with it.
type link struct {
	worker Worker
	view   *cdp.View
	// tracing and filming say that it is recording between calls.
	tracing, filming atomic.Bool

	mu    sync.Mutex
	holds map[int]*hold // by tab number; nil once stopped
}

// hold is the session's grip on one tab. Only the call whose turn it is may use it.
type hold struct {
	*page.Page
	tab  *tab
	link *link
	id   any // the worker's number for the tab, as JSON decoded it
	// dialogs is how many the tab had shown when the worker last caught up.
	dialogs int
	sight
}

func (l *link) recording() bool { return l.tracing.Load() || l.filming.Load() }

func (l *link) dead() bool { return routine.Ended(l.worker.Done()) }

func (l *link) stop() {
	if l == nil {
		return
	}
	l.drop(func(int) bool { return true })
	l.mu.Lock()
	l.holds = nil
	l.mu.Unlock()
	l.worker.Stop()
}

// drop lets go of the tabs whose numbers match.
func (l *link) drop(match func(number int) bool) {
	for number, h := range l.all() {
		if match(number) {
			h.Close()
			l.mu.Lock()
			delete(l.holds, number)
			l.mu.Unlock()
		}
	}
}

func (l *link) all() map[int]*hold {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.holds)
}

func (l *link) add(number int, h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds == nil {
		h.Close()
	} else {
		l.holds[number] = h
	}
}

// connect returns the session's link, with a new worker if the last has died.
func (c *call) connect(ctx context.Context) (*link, error) {
	s := c.s
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	if l != nil && !l.dead() {
		return l, nil
	}
	l.stop()
	w, err := s.host.Worker(ctx, c.Client)
	if err != nil {
		return nil, err
	}
	next := &link{worker: w, view: c.browser.NewView(s.id), holds: map[int]*hold{}}
	w.Bind(next.view)

	s.mu.Lock()
	current := s.browser == c.browser
	if current {
		if s.link = next; l != nil {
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

// take makes the worker and the broker ready to act in a tab.
func (c *call) take(ctx context.Context, t *tab) (*hold, error) {
	l, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	var state cdp.Tab
	var emulated emulation
	open := map[int]bool{}
	c.inspect(func(ts *tabSet) {
		state, emulated = t.Tab, t.emulation
		for _, t := range ts.open {
			open[t.Number] = true
		}
	})
	l.drop(func(number int) bool { return !open[number] })
	if h := l.all()[state.Number]; h != nil {
		return h, nil
	}

	if err := c.checkAlive(ctx, t); err != nil { // the worker would wait for it for ever
		return nil, err
	}
	h := &hold{tab: t, link: l, dialogs: state.Dialogs}
	if h.id, err = c.lookUp(ctx, h, state.Target); err != nil {
		return nil, err
	}
	// It collects a tab's console and requests from the first call that names the tab.
	if emulated.none() {
		_, err = c.invoke(ctx, h, "list_network_requests", map[string]any{"pageId": h.id})
	} else {
		_, err = c.invoke(ctx, h, "emulate", emulated.args(h.id))
	}
	if err == nil {
		h.Page, err = page.Open(ctx, c.browser, c.s.id, state.Target)
	}
	if err != nil {
		return nil, err
	}
	l.add(state.Number, h)
	return h, nil
}

// lookUp shows a tab to the worker and returns the worker's number for it. The
// view gives each target's ID as its title, so the match is exact.
func (c *call) lookUp(ctx context.Context, h *hold, target ownership.Target) (any, error) {
	if err := h.link.view.Show(target); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lookupTimeout, errStalled)
	defer cancel()
	for {
		result, err := c.invoke(ctx, h, "list_pages", map[string]any{})
		if err != nil {
			return nil, err
		}
		if result.IsError {
			h.link.stop()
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

var (
	errWorkerLost = fault.New(fault.WorkerFailed, "the worker stopped during the call").
			Advise("The action may have taken effect. Your tabs are still open, and the next call gets a new worker.")
	errStalled = fault.New(fault.WorkerFailed, "the worker does not answer").Advise("Your tabs are still open, and the next call gets a new worker.")
)

// invoke runs one of the worker's tools for a tab.
func (c *call) invoke(ctx context.Context, h *hold, tool string, args map[string]any) (result worker.Result, err error) {
	err = c.watch(ctx, h, func(ctx context.Context) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		lasting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		defer giveUp()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, giveUp) })()
		var err error
		if result, err = h.link.worker.Call(lasting, tool, args); err != nil {
			h.link.stop()
			return cmp.Or(context.Cause(ctx), error(errWorkerLost))
		}
		if result.IsError { // its own account of a tab that has gone is of no help
			return cmp.Or(context.Cause(ctx), c.aftermath(ctx, h.tab))
		}
		return nil
	})
	return result, err
}
