package page

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// state is what the tab's events have said.
type state struct {
	main string // the main frame's ID
	// commits counts the documents that each frame has shown.
	commits map[string]int

	// A navigation of the main frame has been asked for by the page; has begun; has
	// a document that is parsed.
	requested, loading, parsed bool
	// steps counts the ends of navigations, within a document too.
	steps   int
	status  int    // of the main document's response
	failure string // why that did not come
	loader  string

	// requests are those under way that an action may have to wait for.
	requests map[string]time.Time
	popups   int
	chooser  int // the input, if any, for which the page last asked for files
	choosers int
	dragged  json.RawMessage // what the last drag carries
}

func newState(main string) state {
	return state{main: main, commits: map[string]int{}, requests: map[string]time.Time{}}
}

type event struct {
	FrameID     string `json:"frameId"`
	Disposition string `json:"disposition"`
	Reason      string `json:"reason"`
	Frame       struct {
		ID string `json:"id"`
	} `json:"frame"`
	Request   string `json:"requestId"`
	Type      string `json:"type"`
	ErrorText string `json:"errorText"`
	Response  struct {
		Status int    `json:"status"`
		Type   string `json:"mimeType"`
	} `json:"response"`
	Node int             `json:"backendNodeId"`
	Data json.RawMessage `json:"data"`
}

func (p *Page) observe(raw cdp.Event) {
	var e event
	if strings.HasSuffix(raw.Method, "ExtraInfo") || raw.Method == "Network.dataReceived" || raw.Into(&e) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if strings.HasPrefix(raw.Method, "Network.") {
		p.state.onNetwork(raw.Method, e)
	} else {
		p.state.onPage(raw.Method, e)
	}
	close(p.changed)
	p.changed = make(chan struct{})
}

func (s *state) onPage(method string, e event) {
	switch main := e.FrameID == s.main; method {
	case "Page.frameNavigated":
		if s.commits[e.Frame.ID]++; e.Frame.ID == s.main {
			s.requested, s.parsed = false, e.Type == "BackForwardCacheRestore"
			clear(s.requests)
		}
	case "Page.frameDetached":
		if e.Reason == "remove" {
			delete(s.commits, e.FrameID)
		}
	case "Page.frameRequestedNavigation":
		s.requested = s.requested || main && e.Disposition == "currentTab"
	case "Page.frameStartedLoading":
		if main {
			s.requested, s.loading = false, true
		}
	case "Page.domContentEventFired":
		s.parsed = true
	case "Page.frameStoppedLoading":
		if main {
			s.loading = false
			s.steps++
		}
	case "Page.navigatedWithinDocument":
		if main {
			s.requested = false
			s.steps++
		}
	case "Input.dragIntercepted":
		s.dragged = e.Data
	case "Page.windowOpen":
		s.popups++
	case "Page.fileChooserOpened":
		s.chooser = e.Node
		s.choosers++
	}
}

func (s *state) onNetwork(method string, e event) {
	switch method {
	case "Network.requestWillBeSent":
		if e.Type == "Document" && e.FrameID == s.main {
			s.loader, s.status, s.failure = e.Request, 0, ""
		} else if e.Type == "Fetch" || e.Type == "XHR" || e.Type == "Script" || e.Type == "Document" {
			s.requests[e.Request] = time.Now()
		}
	case "Network.responseReceived":
		if e.Request == s.loader {
			s.status = e.Response.Status
		}
		if e.Response.Type != "application/json" { // any other body may stream, or never be read
			delete(s.requests, e.Request)
		}
	case "Network.loadingFailed", "Network.loadingFinished":
		if e.Request == s.loader {
			s.failure = e.ErrorText
		}
		delete(s.requests, e.Request)
	}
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
