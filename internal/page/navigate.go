package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

const (
	// ArrivalTimeout allows for a development server's first build.
	ArrivalTimeout = 30 * time.Second
	// loadTimeout gives up on the images and trackers of a page that is usable.
	loadTimeout = 3 * time.Second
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

var errDropped = fault.New(fault.NavigationFailed, "the browser gave up the load (%s), and the tab is where it was", cdp.Aborted).Advise("Try it again.")

func navigationFailed(reason string) error {
	return fault.New(fault.NavigationFailed, "%s", text.Line(reason, maxReason)).Advise("%s", Advice(reason))
}

// NeedsLogin reports whether a navigation has met HTTP authentication, which the person can give in that tab.
func NeedsLogin(err error) bool {
	return fault.Has(err, fault.NavigationFailed) && strings.Contains(err.Error(), "AUTH_CREDENTIALS")
}

// advice is for the failures whose names hold one of some words. The first that fits counts.
var advice = []struct{ words, advice string }{
	{"AUTH_CREDENTIALS AUTH_SCHEME", "The site asks for a user name and a password (HTTP authentication). Put name:password@ before the host, or use request_user."},
	{"CLIENT_AUTH", "The site asks for a client certificate, which only the person can install."},
	{"ERR_CERT", "The server answered, but its certificate is not trusted. Tell the person, who can trust it or give another address."},
	{"ERR_SSL", "No secure connection could be made. If the server speaks plain HTTP, use http://."},
	{"PROXY TUNNEL", "The browser's proxy did not let it through."},
	{"NAME_NOT_RESOLVED NAME_RESOLUTION", "No host has that name. Check its spelling, and the network."},
	{"INTERNET_DISCONNECTED", "The tab is offline. If emulate made it so, change that."},
	{"TOO_MANY_REDIRECTS", "The site redirects in a circle, often over a sign-in. Try it in an isolatedContext."},
	{"UNSAFE_PORT", "Browsers refuse that port. Run the server on another."},
	{"FILE_NOT_FOUND", "Check the file's path."},
	{"RESPONSE_CODE_FAILURE", "The server answered with an error and no page. list_network_requests has its status."},
	{"EMPTY_RESPONSE INVALID_HTTP INVALID_RESPONSE", "Something answered, but with no page. Check the port, and whether it needs https://."},
}

// Advice says what to do about the browser's reason for a page not loading.
func Advice(reason string) string {
	for _, a := range advice {
		if slices.ContainsFunc(strings.Fields(a.words), func(word string) bool { return strings.Contains(reason, word) }) {
			return a.advice
		}
	}
	return "Check the address, and that its server is running."
}

// Arrival is where a navigation led.
type Arrival struct {
	// Status is the HTTP status, if there was one.
	Status   int
	Download bool
}

// Navigator loads pages in a tab.
type Navigator struct {
	Page *Page
	// revived says that no page has been asked for since a crash.
	revived atomic.Bool
}

// Go loads a page.
func (v *Navigator) Go(ctx context.Context, n Navigation) (a Arrival, err error) {
	p := v.Page
	if n.InitScript != "" {
		added, err := cdp.Call(ctx, p.Top(), cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: n.InitScript})
		if err != nil {
			return a, err
		}
		defer cdp.Post(p.Top(), cdppage.RemoveScriptToEvaluateOnNewDocument, cdppage.RemoveScriptToEvaluateOnNewDocumentParams(added))
	}
	// Chromium drops a page without a word if the renderer that was to take it dies, as
	// the first one after a crash may. None of the page has run by then. A reload is not
	// repeated, since it may send a form.
	if a, err = v.load(ctx, n); errors.Is(err, errDropped) && cmp.Or(n.Kind, "url") == "url" {
		return v.load(ctx, n)
	}
	return a, err
}

func (v *Navigator) load(ctx context.Context, n Navigation) (a Arrival, err error) {
	p := v.Page
	if p.Loading() { // its end must not be taken for ours
		cdp.Post(p.Top(), cdppage.StopLoading, protocol.Empty{})
		p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading })
	}
	var steps, commits int
	p.write(func(s *state) { steps, commits, s.status, s.failure = s.steps, s.commits[s.main], 0, "" })

	since := p.Mark()
	limited, cancel := context.WithTimeout(ctx, n.Timeout)
	defer cancel()
	begun, err := v.begin(limited, n)
	if a.Download = begun.IsDownload; a.Download || err != nil && limited.Err() == nil {
		return a, err
	}
	// The end of the last page's load may still be on its way, so where the new document has
	// a name, only that one counts.
	committed := func(s *state) bool {
		return begun.LoaderID == "" && s.commits[s.main] > commits || s.commitBy(begun.LoaderID) > 0
	}
	done := func(s *state) bool {
		ours := begun.LoaderID == "" || s.failure != "" || committed(s) && s.finished >= s.commitBy(begun.LoaderID)
		return ours && s.steps > steps && !s.loading
	}
	p.prepareOnce(limited, func(s *state) bool { return committed(s) || done(s) })
	arrived := p.until(limited, n.Timeout, func(s *state) bool { return done(s) || committed(s) && s.parsed })
	switch failure := read(p, func(s *state) string { return s.failure }); {
	case ctx.Err() != nil:
		return a, context.Cause(ctx)
	case !arrived && read(p, committed):
		return a, ErrStillLoading
	case !arrived:
		cdp.Post(p.Top(), cdppage.StopLoading, protocol.Empty{})
		return a, fault.New(fault.NavigationFailed, "the server did not answer in time").Advise("Check that it is running. A larger timeout waits longer.")
	case failure == cdp.Aborted && !read(p, committed):
		return a, errDropped
	case failure != "" && failure != cdp.Aborted:
		return a, navigationFailed(failure)
	}
	p.until(limited, loadTimeout, done)
	since.Settle(ctx, ArrivalPause, func(ctx context.Context, pause time.Duration) {
		_ = settle(p.Main(), pause.Milliseconds(), SettleLimit.Milliseconds()).Do(ctx)
	})
	return Arrival{Status: read(p, func(s *state) int { return s.status })}, context.Cause(ctx)
}

func (v *Navigator) begin(ctx context.Context, n Navigation) (r cdppage.NavigateResult, err error) {
	p := v.Page
	switch n.Kind {
	case "reload":
		return r, cdp.Send(p.Top(), cdppage.Reload, cdppage.ReloadParams{IgnoreCache: &n.IgnoreCache}).Wait(ctx)
	case "back":
		return r, v.travel(ctx, -1, n.Allows)
	case "forward":
		return r, v.travel(ctx, +1, n.Allows)
	}
	r, err = cdp.Call(ctx, p.Top(), cdppage.Navigate, cdppage.NavigateParams{URL: n.URL})
	if Refused(err) {
		r.ErrorText = err.Error()
	}
	revived := v.revived.Swap(false)
	if r.ErrorText == "" || r.IsDownload {
		return r, err
	}
	p.until(ctx, loadTimeout, func(s *state) bool { return !s.loading }) // the error page
	if revived && r.ErrorText == cdp.Aborted {
		return r, errDropped
	}
	return r, navigationFailed(r.ErrorText)
}

// NoteRevived says that the tab has crashed, and has been given a blank page.
func (v *Navigator) NoteRevived() { v.revived.Store(true) }

func (v *Navigator) travel(ctx context.Context, step int, allows func(string) error) error {
	p := v.Page
	history, err := cdp.Call(ctx, p.Top(), cdppage.GetNavigationHistory, protocol.Empty{})
	if err != nil {
		return err
	}
	if i := int(history.CurrentIndex) + step; i >= 0 && i < len(history.Entries) {
		if err := allows(history.Entries[i].URL); err != nil {
			return err
		}
		return cdp.Send(p.Top(), cdppage.NavigateToHistoryEntry, cdppage.NavigateToHistoryEntryParams{EntryID: history.Entries[i].ID}).Wait(ctx)
	}
	return fault.New(fault.NavigationFailed, "the tab's history ends here").Advise("Give a url instead.")
}
