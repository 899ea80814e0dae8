package page

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	// ArrivalTimeout allows for a development server's first build.
	ArrivalTimeout = 30 * time.Second
	// loadTimeout gives up on the images and trackers of a page that is usable.
	loadTimeout = 3 * time.Second
	// clickTimeout is how long an action waits for the page that it led to.
	clickTimeout = 10 * time.Second
	// requestTimeout is how long it waits for the requests that it set off.
	requestTimeout = 2 * time.Second
	// The page has settled when it has not changed for the first, or after the second.
	quietPause, quietLimit = 40 * time.Millisecond, 500 * time.Millisecond
)

// Navigation says where to go.
type Navigation struct {
	// Kind is url, back, forward or reload.
	Kind, URL   string
	IgnoreCache bool
	InitScript  string
	Timeout     time.Duration
	// Allows judges an address in the tab's history.
	Allows func(url string) error
}

// ErrStillLoading is the failure of a navigation that left a document to look at.
var ErrStillLoading = fault.New(fault.NavigationFailed, "the page appeared but did not finish loading in time").
	Advise("It may be usable: take a snapshot. A larger timeout waits longer.")

func navigationFailed(reason string) error {
	return fault.New(fault.NavigationFailed, "%s", text.Line(reason, maxReason)).Advise("Check the address, and that its server is running.")
}

// Arrival is where a navigation led.
type Arrival struct {
	// Status is the HTTP status, if there was one.
	Status   int
	Download bool
}

// Navigate loads a page.
func (p *Page) Navigate(ctx context.Context, n Navigation) (a Arrival, err error) {
	if n.InitScript != "" {
		var added object
		if err := p.call(ctx, "Page.addScriptToEvaluateOnNewDocument", object{"source": n.InitScript}, &added); err != nil {
			return a, err
		}
		defer p.tell("Page.removeScriptToEvaluateOnNewDocument", added)
	}
	if p.Loading() { // its end must not be taken for ours
		p.tell("Page.stopLoading", nil)
		p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
	}
	var steps, commits int
	p.write(func(s *state) { steps, commits, s.status, s.failure = s.steps, s.commits[s.main], 0, "" })
	committed := func(s *state) bool { return s.commits[s.main] > commits }

	started := time.Now()
	limited, cancel := context.WithTimeout(ctx, n.Timeout)
	defer cancel()
	if a.Download, err = p.begin(limited, n); a.Download || err != nil && limited.Err() == nil {
		return a, err
	}
	done := func(s *state) bool { return s.steps > steps && !s.loading }
	arrived := p.until(limited, n.Timeout, func(s *state) bool { return done(s) || committed(s) && s.parsed })
	switch failure := read(p, func(s *state) string { return s.failure }); {
	case ctx.Err() != nil:
		return a, context.Cause(ctx)
	case !arrived && read(p, committed):
		return a, ErrStillLoading
	case !arrived:
		p.tell("Page.stopLoading", nil)
		return a, fault.New(fault.NavigationFailed, "the server did not answer in time").Advise("Check that it is running. A larger timeout waits longer.")
	case failure != "" && failure != Aborted:
		return a, navigationFailed(failure)
	}
	p.until(limited, loadTimeout, done)
	p.calm(ctx, started, quietPause/4)
	return Arrival{Status: read(p, func(s *state) int { return s.status })}, context.Cause(ctx)
}

func (p *Page) begin(ctx context.Context, n Navigation) (download bool, err error) {
	switch n.Kind {
	case "reload":
		return false, p.call(ctx, "Page.reload", object{"ignoreCache": n.IgnoreCache}, nil)
	case "back":
		return false, p.travel(ctx, -1, n.Allows)
	case "forward":
		return false, p.travel(ctx, +1, n.Allows)
	}
	var r struct {
		Error    string `json:"errorText"`
		Download bool   `json:"isDownload"`
	}
	if err = p.call(ctx, "Page.navigate", object{"url": n.URL}, &r); refused(err) {
		r.Error = err.Error()
	}
	if r.Error != "" && !r.Download {
		p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading }) // the error page
		err = navigationFailed(r.Error)
	}
	return r.Download, err
}

func (p *Page) travel(ctx context.Context, step int, allows func(string) error) error {
	var history struct {
		Index   int `json:"currentIndex"`
		Entries []struct {
			ID  int    `json:"id"`
			URL string `json:"url"`
		} `json:"entries"`
	}
	if err := p.call(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	if i := history.Index + step; i >= 0 && i < len(history.Entries) {
		if err := allows(history.Entries[i].URL); err != nil {
			return err
		}
		return p.call(ctx, "Page.navigateToHistoryEntry", object{"entryId": history.Entries[i].ID}, nil)
	}
	return fault.New(fault.NavigationFailed, "the tab's history ends here").Advise("Give a url instead.")
}

// Aborted is the failure of a navigation that was called off, or became a download.
const Aborted = "net::ERR_ABORTED"

// Loading reports whether the tab is on its way to a page.
func (p *Page) Loading() bool { return read(p, func(s *state) bool { return s.loading }) }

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
		p.calm(watching, started, quietPause)
	} else {
		_ = p.help(watching, p.mainFrame(), "", "quiet", nil, 0, 0)
	}
	stop()

	if read(p, busy) {
		p.until(ctx, quietLimit, func(s *state) bool { return !s.requested })
		p.write(func(s *state) { s.requested = false }) // the page may have called it off
		commits := read(p, func(s *state) int { return s.commits[s.main] })
		if p.until(ctx, clickTimeout, func(s *state) bool { return !s.loading || s.commits[s.main] > commits && s.parsed }) {
			p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
			p.calm(ctx, started, quietPause/4)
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

// calm waits for the requests made since a time, and for the page to stop changing.
func (p *Page) calm(ctx context.Context, since time.Time, pause time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+quietLimit)
	defer cancel()
	answered := func(s *state) bool { return !s.awaits(since) }
	quiet := func() {
		_ = p.help(ctx, p.mainFrame(), "", "quiet", nil, pause.Milliseconds(), quietLimit.Milliseconds())
	}
	for quiet(); !read(p, answered) && p.until(ctx, requestTimeout, answered); { // one answer may lead to the next request
		quiet()
	}
}
