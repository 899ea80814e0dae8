package cdp

import (
	"net/http"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// paused is a request that waits for our answer.
type paused struct {
	ID      fetch.RequestID      `json:"requestId"`
	Frame   protocol.FrameID     `json:"frameId"`
	Type    network.ResourceType `json:"resourceType"`
	Request struct {
		URL      string            `json:"url"`
		Fragment string            `json:"urlFragment"`
		Method   string            `json:"method"`
		HasBody  bool              `json:"hasPostData"`
		Headers  map[string]string `json:"headers"`
		Parts    []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`
	// NetworkID is its ID in the Network domain.
	NetworkID string `json:"networkId"`
	// Failure is set if it has been parked.
	Failure string `json:"responseErrorReason"`
}

// pausedKey names one among all sessions'.
type pausedKey struct {
	session target.SessionID
	id      fetch.RequestID
}

func (e *paused) request() Request {
	r := Request{Method: e.Request.Method, URL: e.Request.URL, Type: e.Type, Header: e.header()}
	for _, part := range e.Request.Parts {
		r.Body = append(r.Body, part.Bytes...)
	}
	return r
}

func (e *paused) write() Write {
	w := Write{Request: e.request(), ID: network.RequestID(e.NetworkID), Partial: e.Request.HasBody && e.Request.Parts == nil}
	for _, part := range e.Request.Parts {
		w.Partial = w.Partial || part.Bytes == nil
	}
	return w
}

func (e *paused) header() http.Header {
	header := http.Header{}
	for name, value := range e.Request.Headers {
		header.Set(name, value)
	}
	return header
}

// pass lets a request go on. With no headers it keeps its own.
func (p pausedKey) pass(headers []*fetch.HeaderEntry) message {
	return Bind(fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: p.id, Headers: headers}).to(p.session)
}

// sendTo lets it go to another address, unknown to its page.
func (p pausedKey) sendTo(address string) message {
	return Bind(fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: p.id, URL: address}).to(p.session)
}

func (p pausedKey) fail(reason network.ErrorReason) message {
	return Bind(fetch.FailRequest, fetch.FailRequestParams{RequestID: p.id, ErrorReason: reason}).to(p.session)
}

// onRequestPaused refuses a request only if it is refused to everyone it may be for.
func (n *interceptor) onRequestPaused(event *message) {
	e := new(paused)
	if decode(event.Params, e) != nil {
		return
	}
	key, t := pausedKey{event.Session, e.ID}, n.tracker.tabOf(event.Session)
	rules := map[ownership.Session]Rules{}
	var mocks Mocks
	var headers func(string) map[string]string
	pass := func() message { return key.pass(withHeaders(e, headers)) }
	switch {
	case e.Failure != "":
		n.tracker.mocker.onParked(key)
		return
	case t == nil && isParking(e.Request.URL), t != nil && (t.cutOff || e.Type == network.ResourceTypeDocument && n.barsDocuments(t)):
		n.conn.answer(key.fail("Aborted"))
		return
	case t == nil:
		pass = n.tracker.writes.judge(key, e, n.tracker.writes.undivert(e))
		for _, s := range n.askers(e.Frame) {
			rules[s] = n.rulesOf(s)
		}
		mocks = n.tracker.mocker.mocksOfClosed(e.Frame)
	default:
		rules[t.owner] = n.rulesOf(t.owner)
		mocks, headers = n.tracker.mocker.mocksFor(t.owner, e), t.headers
	}
	n.checks.Go(func() {
		refusals := judge(rules, e.Request.URL)
		var mocked *Response
		if len(refusals) == 0 && mocks != nil {
			mocked = mocks.Answer(e.request())
		}
		var onward message
		if len(refusals) == 0 && (mocked == nil || t != nil) {
			onward = pass()
		}
		n.conn.mu.Lock()
		defer n.conn.mu.Unlock()
		for s, refusal := range refusals {
			n.deny(s, refusal)
		}
		switch {
		case len(refusals) > 0:
			n.conn.answer(key.fail("BlockedByClient"))
		case mocked == nil:
			n.conn.answer(onward)
		case t == nil || t.closing:
			n.conn.answer(key.fail("Aborted"))
		default:
			n.tracker.mocker.mock(&delayed{pausedKey: key, tab: t, response: *mocked, onward: onward}, Hop{network.RequestID(e.NetworkID), e.Request.URL})
		}
	})
}

// AddHeaders adds to each of an owned tab's requests the headers that a function gives for its origin, which is
// asked again at each redirect. nil adds none. The tab then uses no service worker, whose requests are not its own.
func (a *Attachment) AddHeaders(headers func(origin string) map[string]string) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	k, t := a.tracker, a.tracker.tabs[a.target]
	if t == nil || t.owner == "" || t.closing || t.headers == nil && headers == nil {
		return
	}
	t.headers = headers
	for _, session := range k.sessionsOf(t) {
		k.interceptor.bypassCaches(t, session)
		if !k.conn.routes[session].worker {
			k.interceptor.intercept(t, session)
		}
	}
}

// withHeaders returns all of a request's headers, or nil if none is added.
func withHeaders(e *paused, headers func(string) map[string]string) (all []*fetch.HeaderEntry) {
	if headers == nil {
		return nil
	}
	added, merged := headers(origin(e.Request.URL)), e.header()
	if len(added) == 0 || merged.Get("Access-Control-Request-Method") != "" { // a preflight carries no credentials
		return nil
	}
	for name, value := range added {
		merged.Set(name, value)
	}
	return entriesOf(merged)
}

func entriesOf(header http.Header) []*fetch.HeaderEntry {
	entries := []*fetch.HeaderEntry{}
	for name, values := range header {
		for _, value := range values {
			entries = append(entries, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	return entries
}

func (n *interceptor) bypassCaches(t *tab, session target.SessionID) {
	rules := n.rulesOf(t.owner)
	mocked := rules.Mocks != nil
	post(n.conn, session, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: mocked}, nil)
	post(n.conn, session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: rules.bypass() || t.headers != nil}, nil)
}
