package page

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

const (
	// clickTimeout is how long an action waits for the page that it led to.
	clickTimeout = 10 * time.Second
	// requestTimeout is how long it waits for the requests that it set off.
	requestTimeout = 2 * time.Second
	// The page has settled when it has not changed for the first, or after the second.
	quietPause, quietLimit = 40 * time.Millisecond, 500 * time.Millisecond
)

// Wait is how long an action waits for what it sets off.
type Wait int

// Each waits for the one before too.
const (
	ForNavigation Wait = iota
	ForRequests
	// ForQuiet waits for the page to stop changing.
	ForQuiet
)

// Effects are what an action set off.
type Effects struct {
	Popups        int
	AskedForFiles bool
	// Navigated says that the tab tried to load something, be it a page or a file.
	Navigated bool
	// Loading says that this has not ended.
	Loading bool
	// Pending says that a request which it made has had no answer, though it was waited for.
	Pending bool
	// Failure is why it failed, if it did.
	Failure  string
	Findings []effect.Finding
}

// Act runs an action, waits for what that sets off, and checks its effect. The effects are
// given with an error too.
func (p *Page) Act(ctx context.Context, wait Wait, action func() error) (Effects, error) {
	p.acting = acting{began: time.Now(), before: read(p, func(s *state) state {
		return state{popups: s.popups, choosers: s.choosers, loader: s.loader, loading: s.loading}
	})}
	defer func() { p.acting = acting{} }()
	p.noteAlerts()
	confirmCommit := p.watchCommit()
	err := action()
	if err == nil {
		p.awaitEffects(ctx, wait)
	}
	if confirmCommit(ctx); err == nil {
		err = p.confirmEntries(ctx)
	}
	if wait != ForNavigation {
		p.findAlerts(ctx)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	before := &p.acting.before
	return read(p, func(s *state) Effects {
		e := Effects{Popups: s.popups - before.popups, AskedForFiles: s.choosers > before.choosers, Navigated: s.loader != before.loader}
		if e.Navigated {
			e.Loading, e.Failure = s.loading, s.failure
		}
		e.Pending, e.Findings = wait != ForNavigation && s.awaits(p.acting.began), p.acting.findings
		return e
	}), err
}

func (p *Page) awaitEffects(ctx context.Context, wait Wait) {
	staying, stop := p.whileStaying(ctx)
	switch wait {
	case ForNavigation:
		_ = p.run(staying, p.mainFrame(), "quiet", 0, 0)
	case ForRequests:
		p.settle(staying, p.acting.began, 0)
	case ForQuiet:
		p.settle(staying, p.acting.began, quietPause)
	}
	stop()
	if !read(p, p.acting.leaving) {
		return
	}
	p.until(ctx, quietLimit, func(s *state) bool { return !s.requested })
	p.write(func(s *state) { s.requested = false }) // the page may have called it off
	commits := read(p, func(s *state) int { return s.commits[s.main] })
	arriving, cancel := context.WithTimeout(ctx, clickTimeout)
	defer cancel()
	p.prepareOnce(arriving, func(s *state) bool { return !s.loading || s.commits[s.main] > commits })
	if p.until(arriving, clickTimeout, func(s *state) bool { return !s.loading || s.commits[s.main] > commits && s.parsed }) {
		p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
		p.settle(ctx, p.acting.began, quietPause/4)
	}
}

// prepareOnce installs the helpers once a document has come, while that is still loading.
func (p *Page) prepareOnce(ctx context.Context, come func(*state) bool) {
	if p.until(ctx, math.MaxInt64, come) {
		_, _ = p.world(ctx, p.mainFrame())
	}
}

// settle waits for the requests made since a time, and for the page to stop changing.
func (p *Page) settle(ctx context.Context, since time.Time, pause time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+quietLimit)
	defer cancel()
	answered := func(s *state) bool { return !s.awaits(since) }
	quiet := func(pause time.Duration) {
		_ = p.run(ctx, p.mainFrame(), "quiet", pause.Milliseconds(), quietLimit.Milliseconds())
	}
	for quiet(pause); !read(p, answered) && p.until(ctx, requestTimeout, answered); { // one answer may lead to the next request
		quiet(cmp.Or(pause, quietPause))
	}
}

// AwaitFirstPaint is for a browser that lacks our flags, where a page drops each key and press until then.
func (p *Page) AwaitFirstPaint(ctx context.Context) { _ = p.run(ctx, p.mainFrame(), "firstPaint") }
