package page

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

const (
	// maxShown is more than the pages that can redirect one to the next before a reply is read.
	maxShown = 16
	// bodyPatience is how long a body other than JSON is waited for after its headers. It may stream, or never be read.
	bodyPatience = 300 * time.Millisecond
)

// state is what the tab's events have said.
type state struct {
	main protocol.FrameID
	// commits counts the documents that each frame has shown.
	commits map[protocol.FrameID]int

	// A navigation of the main frame has been asked for by the page; has begun; has
	// a document that is parsed.
	requested, loading, parsed bool
	// steps counts the ends of navigations, within a document too.
	steps int
	// shown has the loaders of the main frame's latest documents, and finished is how many of
	// its commits there had been when it last stopped loading.
	shown    []protocol.LoaderID
	finished int
	status   int    // of the main document's response
	failure  string // why that did not come
	loader   network.RequestID

	// requests are those under way that an action may have to wait for.
	requests map[network.RequestID]time.Time
	sent     int // how many there have been
	messages int // how many it has sent by WebSockets
	popups   int
	chooser  Chooser // the last
	choosers int
	dragged  *input.DragData // what the last drag carries
	// posted says of each frame that is loading whether it has sent a form, and pdfs has the files that frames show.
	posted map[protocol.FrameID]bool
	pdfs   map[protocol.FrameID]PDF
	// accessible has the processes in which the Accessibility domain is on.
	accessible map[cdp.Process]bool
}

// Chooser is a page's request for files.
type Chooser struct {
	Input    int // its node, if there is one
	Multiple bool
}

func newState(main string) state {
	return state{
		main: protocol.FrameID(main), commits: map[protocol.FrameID]int{}, requests: map[network.RequestID]time.Time{},
		accessible: map[cdp.Process]bool{}, posted: map[protocol.FrameID]bool{}, pdfs: map[protocol.FrameID]PDF{},
	}
}

// Observe takes in one of the tab's events.
func (p *Page) Observe(e cdp.Event) {
	if hear := p.listener.Load(); hear != nil {
		(*hear)(e)
	}
	domain, _, _ := strings.Cut(e.Method, ".")
	if domain != "Page" && domain != "Network" && domain != "Input" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state.accessible[e.Process] { // or every load would make its tree
		cdp.On(e, cdppage.FrameNavigated, func(navigated *cdppage.EventFrameNavigated) {
			if string(navigated.Frame.ID) == e.Process.Frame {
				delete(p.state.accessible, e.Process)
				cdp.Post(e.Process, accessibility.Disable, protocol.Empty{})
			}
		})
	}
	p.state.onPage(e)
	if !e.Process.Worker {
		p.state.onNetwork(e)
		p.state.onLoad(e)
		cdp.On(e, network.ResponseReceived, p.awaitBody)
	}
	p.wake()
}

// awaitBody limits the wait for a request whose headers have come.
func (p *Page) awaitBody(e *network.EventResponseReceived) {
	id := e.RequestID
	switch _, awaited := p.state.requests[id]; {
	case !awaited || e.Response.MimeType == "application/json":
	case e.Response.MimeType == "text/event-stream" || e.Response.Status == http.StatusNoContent:
		delete(p.state.requests, id)
	default:
		time.AfterFunc(bodyPatience, func() { p.write(func(s *state) { delete(s.requests, id) }) })
	}
}

func (s *state) onPage(e cdp.Event) {
	cdp.On(e, cdppage.FrameNavigated, func(e *cdppage.EventFrameNavigated) {
		if s.commits[e.Frame.ID]++; e.Frame.ID == s.main {
			s.requested, s.parsed = false, e.Type == cdppage.NavigationTypeBackForwardCacheRestore
			s.shown = append(s.shown[max(0, len(s.shown)-maxShown+1):], e.Frame.LoaderID)
			clear(s.requests)
		}
	})
	cdp.On(e, cdppage.FrameDetached, func(e *cdppage.EventFrameDetached) {
		if e.Reason == cdppage.FrameDetachedReasonRemove {
			delete(s.commits, e.FrameID)
		}
	})
	cdp.On(e, cdppage.FrameRequestedNavigation, func(e *cdppage.EventFrameRequestedNavigation) {
		switch e.Disposition {
		case cdppage.ClientNavigationDispositionCurrentTab:
			s.requested = s.requested || e.FrameID == s.main
		case cdppage.ClientNavigationDispositionNewTab, cdppage.ClientNavigationDispositionNewWindow: // as by a middle click
			s.popups++
		}
	})
	cdp.On(e, cdppage.FrameStartedLoading, func(e *cdppage.EventFrameStartedLoading) {
		if e.FrameID == s.main {
			s.requested, s.loading = false, true
		}
	})
	cdp.On(e, cdppage.FrameStoppedLoading, func(e *cdppage.EventFrameStoppedLoading) {
		if e.FrameID == s.main {
			s.loading, s.finished = false, s.commits[s.main]
			s.steps++
		}
	})
	cdp.On(e, cdppage.NavigatedWithinDocument, func(e *cdppage.EventNavigatedWithinDocument) {
		if e.FrameID == s.main {
			s.requested = false
			s.steps++
		}
	})
	cdp.On(e, cdppage.FileChooserOpened, func(e *cdppage.EventFileChooserOpened) {
		s.chooser = Chooser{int(e.BackendNodeID), e.Mode == cdppage.FileChooserOpenedModeSelectMultiple}
		s.choosers++
	})
	cdp.On(e, input.DragIntercepted, func(e *input.EventDragIntercepted) { s.dragged = e.Data })
	switch e.Method {
	case cdppage.DomContentEventFired.Method: // it names no frame, and a cross-site one sends it too
		s.parsed = s.parsed || e.Process.Main()
	case cdppage.WindowOpen.Method:
		s.popups++
	}
}

func (s *state) onNetwork(e cdp.Event) {
	cdp.On(e, network.RequestWillBeSent, func(e *network.EventRequestWillBeSent) {
		switch e.Type {
		case network.ResourceTypeDocument, network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeScript:
			if e.Type == network.ResourceTypeDocument && e.FrameID == s.main {
				s.loader, s.status, s.failure = e.RequestID, 0, ""
			} else if e.LoaderID != "" { // a worker's own script ends in the worker
				s.requests[e.RequestID] = time.Now()
				s.sent++
			}
		}
	})
	cdp.On(e, network.ResponseReceived, func(e *network.EventResponseReceived) {
		if e.RequestID == s.loader {
			s.status = int(e.Response.Status)
		}
	})
	cdp.On(e, network.LoadingFailed, func(e *network.EventLoadingFailed) {
		if e.RequestID == s.loader {
			s.failure = e.ErrorText
		}
		delete(s.requests, e.RequestID)
	})
	cdp.On(e, network.LoadingFinished, func(e *network.EventLoadingFinished) { delete(s.requests, e.RequestID) })
	if e.Method == network.WebSocketFrameSent.Method {
		s.messages++
	}
}

// commitBy returns the number of the commit that a loader made, or 0 if it has made none.
func (s *state) commitBy(loader protocol.LoaderID) int {
	if i := slices.Index(s.shown, loader); i >= 0 {
		return s.commits[s.main] - (len(s.shown) - 1 - i)
	}
	return 0
}

// awaits reports whether a request that was sent since a time is still under way.
func (s *state) awaits(since time.Time) bool {
	for _, sent := range s.requests {
		if sent.After(since) {
			return true
		}
	}
	return false
}

// read returns what f makes of the state now.
func read[T any](p *Page, f func(*state) T) T {
	p.mu.Lock()
	defer p.mu.Unlock()
	return f(&p.state)
}

func (p *Page) write(f func(*state)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f(&p.state)
	p.wake()
}

// wake has those who wait look at the state again. The lock must be held.
func (p *Page) wake() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// until waits for a condition on the state, and reports whether it came in time.
func (p *Page) until(ctx context.Context, limit time.Duration, condition func(*state) bool) bool {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		p.mu.Lock()
		met, changed := condition(&p.state), p.changed
		p.mu.Unlock()
		if met {
			return true
		}
		select {
		case <-changed:
		case <-timeout.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}
