package cdp

import (
	"cmp"
	"net/http"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Mocked is the method of an event that this package adds: a [Gate] is answering a request. Its parameters are a [Hop].
const Mocked = "Broker.mocked"

// Hop names one step of a request and its redirects.
type Hop struct {
	ID  network.RequestID `json:"requestId"`
	URL string            `json:"url"`
}

// Request is one that a tab is about to make.
type Request struct {
	Method, URL string
	Header      http.Header
	// Body leaves out any file.
	Body []byte
}

// Response is what a tab gets in place of a server's.
type Response struct {
	Delay time.Duration
	// Status is 0 if the request goes on to its server after the delay, or if it is to Abort.
	Status int
	Abort  bool
	Header http.Header
	Body   []byte
}

func (k *tracker) bypassCaches(session target.SessionID, bypass bool) {
	post(k.conn, session, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: bypass}, nil)
	post(k.conn, session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: bypass}, nil)
}

// mockFor returns nil for a shared worker's script, which the tabs of other sessions would run too.
// The request for that has the worker's own ID.
func (k *tracker) mockFor(s ownership.Session, e paused) func(Request) *Response {
	mock := k.gateOf(s).Mock
	if mock == nil || k.workers[target.ID(e.NetworkID)].Type != "shared_worker" {
		return mock
	}
	losses := k.losses[s]
	losses.Unmocked = e.Request.URL
	k.losses[s] = losses
	return nil
}

// answerMocked reports whether it has dealt with the request. It runs without conn.mu.
func (k *tracker) answerMocked(t *tab, event *message, e paused, mock func(Request) *Response) bool {
	var full fetch.EventRequestPaused
	if decode(event.Params, &full) != nil {
		return false
	}
	request := Request{Method: full.Request.Method, URL: full.Request.URL, Header: http.Header{}}
	for name, value := range full.Request.Headers {
		text, _ := value.(string)
		request.Header.Set(name, text)
	}
	for _, part := range full.Request.PostDataEntries {
		request.Body = append(request.Body, part.Bytes...)
	}
	r := mock(request)
	if r == nil {
		return false
	}
	// The follower is called by the connection's reader alone.
	k.conn.locked(func() {
		k.afterAllSent(func() {
			if t.attachment != nil {
				t.attachment.deliver(&message{Method: Mocked, Params: raw(Hop{network.RequestID(e.NetworkID), e.Request.URL})})
			}
		})
	})
	select {
	case <-time.After(r.Delay):
	case <-k.conn.done:
	}
	answer := r.command(e).to(event.Session)
	k.conn.locked(func() {
		if !k.conn.push(answer) { // it is too large, and must not wait for ever
			k.conn.push(Response{Abort: true}.command(e).to(event.Session))
		}
	})
	return true
}

func (r Response) command(e paused) Command {
	switch {
	case r.Abort:
		return Bind(fetch.FailRequest, fetch.FailRequestParams{RequestID: e.ID, ErrorReason: "Failed"})
	case r.Status == 0:
		return e.answer(true)
	}
	headers := []*fetch.HeaderEntry{}
	for name, values := range r.Header {
		for _, value := range values {
			headers = append(headers, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	// cdproto would leave out an empty body, and the browser would then ask the server for one.
	return Command{fetch.FulfillRequest.Method, map[string]any{
		"requestId": e.ID, "responseCode": r.Status, "responsePhrase": cmp.Or(http.StatusText(r.Status), "Mocked"), "responseHeaders": headers, "body": append([]byte{}, r.Body...),
	}}
}
