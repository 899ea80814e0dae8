package page

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
)

const (
	// ClickTimeout is how long an action waits for the page that it led to.
	ClickTimeout = 10 * time.Second
	// requestTimeout is how long it waits for the requests that it set off.
	requestTimeout = 2 * time.Second
	// TimerPause is how long a page that has set a timer must not change, to count as still.
	TimerPause = 40 * time.Millisecond
	// SettleLimit is how long it is given for that.
	SettleLimit = 500 * time.Millisecond
	// ArrivalPause is TimerPause for a page that has just loaded, whose timers are seldom an answer to anything.
	ArrivalPause = TimerPause / 4
)

// Aftermath is what the tab's events have said since an action began.
type Aftermath struct {
	page   *Page
	began  time.Time
	before state
}

// Mark starts one.
func (p *Page) Mark() Aftermath {
	return Aftermath{p, time.Now(), read(p, func(s *state) state {
		return state{
			popups: s.popups, choosers: s.choosers, loader: s.loader, loading: s.loading,
			sent: s.sent, messages: s.messages, steps: s.steps, dragged: s.dragged,
		}
	})}
}

// Effects are what an action set off.
type Effects struct {
	Popups        int
	AskedForFiles bool
	// Navigated says that the tab tried to load something, be it a page or a file.
	Navigated bool
	// Loading says that this has not ended.
	Loading bool
	// Failure is why it failed, if it did.
	Failure string
	// Moved says that the tab has another address, perhaps in the same document.
	Moved bool
	// Requested says that it made a request, and Pending that one has had no answer.
	Requested, Pending bool
}

// Effects returns them as they stand.
func (a Aftermath) Effects() Effects { return read(a.page, a.effects) }

func (a Aftermath) effects(s *state) Effects {
	e := Effects{
		Popups: s.popups - a.before.popups, AskedForFiles: s.choosers > a.before.choosers, Navigated: s.loader != a.before.loader,
		Moved: s.steps > a.before.steps, Requested: s.sent > a.before.sent, Pending: s.awaits(a.began),
	}
	if e.Navigated {
		e.Loading, e.Failure = s.loading, s.failure
	}
	return e
}

// Messaged reports whether the page has sent something by a WebSocket. Nothing tells whether an answer is due.
func (a Aftermath) Messaged() bool {
	return read(a.page, func(s *state) bool { return s.messages > a.before.messages })
}

// leaving reports whether the action has set off a navigation that has not ended.
func (a Aftermath) leaving(s *state) bool {
	return s.requested || s.loading && (!a.before.loading || s.loader != a.before.loader)
}

// Left reports whether the action has set off a navigation.
func (a Aftermath) Left() bool {
	return read(a.page, func(s *state) bool { return a.leaving(s) || s.loader != a.before.loader })
}

// WhileStaying returns a context that ends at a navigation, during which a page's answers are held back.
func (a Aftermath) WhileStaying(ctx context.Context) (_ context.Context, stop func()) {
	return a.page.contextUntil(ctx, a.leaving)
}

// WhileIdle returns a context that ends at any effect.
func (a Aftermath) WhileIdle(ctx context.Context) (_ context.Context, stop func()) {
	return a.page.contextUntil(ctx, func(s *state) bool { return a.leaving(s) || a.effects(s) != Effects{} })
}

func (p *Page) contextUntil(ctx context.Context, condition func(*state) bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	return ctx, routine.Beside(ctx, func(ctx context.Context) {
		defer cancel()
		p.until(ctx, math.MaxInt64, condition)
	})
}

// Settle waits for the page to be still, and for the requests that were made. still does the first, in the page.
func (a Aftermath) Settle(ctx context.Context, pause time.Duration, still func(ctx context.Context, pause time.Duration)) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+SettleLimit)
	defer cancel()
	answered := func(s *state) bool { return !s.awaits(a.began) }
	sent := func(s *state) int { return s.sent }
	for ; ; pause = cmp.Or(pause, TimerPause) { // one answer may lead to the next request
		before, waiting := read(a.page, sent), !read(a.page, answered)
		still(ctx, pause)
		if !waiting && read(a.page, sent) == before || !a.AwaitAnswers(ctx, requestTimeout) {
			return
		}
	}
}

// AwaitAnswers waits for the requests that were made, and reports whether they were answered in time.
func (a Aftermath) AwaitAnswers(ctx context.Context, limit time.Duration) bool {
	return a.page.until(ctx, limit, func(s *state) bool { return !s.awaits(a.began) })
}

// AwaitArrival waits for the page that the action has led to, and reports whether there is one to look at.
func (a Aftermath) AwaitArrival(ctx context.Context) bool {
	p := a.page
	if !read(p, a.leaving) {
		return false
	}
	p.until(ctx, SettleLimit, func(s *state) bool { return !s.requested })
	p.write(func(s *state) { s.requested = false }) // the page may have called it off
	commits := p.Main().commits()
	arriving, cancel := context.WithTimeout(ctx, ClickTimeout)
	defer cancel()
	p.prepareOnce(arriving, func(s *state) bool { return !s.loading || s.commits[s.main] > commits })
	if !p.until(arriving, ClickTimeout, func(s *state) bool { return !s.loading || s.commits[s.main] > commits && s.parsed }) {
		return false
	}
	p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
	return true
}

// prepareOnce installs the helpers once a document has come, while that is still loading.
func (p *Page) prepareOnce(ctx context.Context, come func(*state) bool) {
	if p.until(ctx, math.MaxInt64, come) {
		_, _ = p.Main().world(ctx)
	}
}

// AwaitChooser returns the page's request for files, if it makes one within a time.
func (a Aftermath) AwaitChooser(ctx context.Context, limit time.Duration) (c Chooser, asked bool) {
	asked = a.page.until(ctx, limit, func(s *state) bool { c = s.chooser; return s.choosers > a.before.choosers })
	return c, asked
}

// AwaitDrag returns what the browser's own kind of drag carries, or nil if none begins.
func (a Aftermath) AwaitDrag(ctx context.Context) (data *input.DragData) {
	if !a.page.until(ctx, Patience, func(s *state) bool { data = s.dragged; return data != a.before.dragged }) {
		return nil
	}
	return data
}
