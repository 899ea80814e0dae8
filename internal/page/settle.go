package page

import (
	"context"
	"math"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
)

const (
	// clickTimeout is how long an action waits for the page that it led to.
	clickTimeout = 10 * time.Second
	// requestTimeout is how long it waits for the requests that it set off.
	requestTimeout = 2 * time.Second
	// The page has settled when it has not changed for the first, or after the second.
	quietPause, quietLimit = 40 * time.Millisecond, 500 * time.Millisecond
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
	Failure string
}

// Act runs an action and waits for the navigation that it starts. If thorough, it
// also waits for its requests and for the page to stop changing.
func (p *Page) Act(ctx context.Context, thorough bool, action func() error) (Effects, error) {
	started := time.Now()
	before := read(p, func(s *state) state {
		return state{popups: s.popups, choosers: s.choosers, loader: s.loader, loading: s.loading}
	})
	if err := action(); err != nil {
		return Effects{}, err
	}
	busy := func(s *state) bool { return s.requested || s.loading && (!before.loading || s.loader != before.loader) }

	// The page's answer comes after its events; but it is held back during a navigation.
	watching, cancel := context.WithCancel(ctx)
	stop := routine.Beside(watching, func(ctx context.Context) {
		defer cancel()
		p.until(ctx, clickTimeout, busy)
	})
	if thorough {
		p.settle(watching, started, quietPause)
	} else {
		_ = p.run(watching, p.mainFrame(), "quiet", 0, 0)
	}
	stop()

	if read(p, busy) {
		p.until(ctx, quietLimit, func(s *state) bool { return !s.requested })
		p.write(func(s *state) { s.requested = false }) // the page may have called it off
		commits := read(p, func(s *state) int { return s.commits[s.main] })
		arriving, cancel := context.WithTimeout(ctx, clickTimeout)
		defer cancel()
		p.prepareOnce(arriving, func(s *state) bool { return !s.loading || s.commits[s.main] > commits })
		if p.until(arriving, clickTimeout, func(s *state) bool { return !s.loading || s.commits[s.main] > commits && s.parsed }) {
			p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
			p.settle(ctx, started, quietPause/4)
		}
	}
	return read(p, func(s *state) Effects {
		e := Effects{Popups: s.popups - before.popups, AskedForFiles: s.choosers > before.choosers, Navigated: s.loader != before.loader}
		if e.Navigated {
			e.Loading, e.Failure = s.loading, s.failure
		}
		e.Pending = thorough && s.awaits(started)
		return e
	}), context.Cause(ctx)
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
	quiet := func() {
		_ = p.run(ctx, p.mainFrame(), "quiet", pause.Milliseconds(), quietLimit.Milliseconds())
	}
	for quiet(); !read(p, answered) && p.until(ctx, requestTimeout, answered); { // one answer may lead to the next request
		quiet()
	}
}
