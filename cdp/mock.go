package cdp

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Mocked is the method of an event that this package adds: a [Rules] is answering a request. Its parameters are a [Hop].
const Mocked = "Broker.mocked"

// Hop names one step of a request and its redirects.
type Hop struct {
	ID  network.RequestID `json:"requestId"`
	URL string            `json:"url"`
}

// Mocks answer requests in place of their servers. They must be comparable, and safe for concurrent use.
type Mocks interface {
	// Answer returns nil to let a request go on.
	Answer(Request) *Response
}

// Request is one that a tab is about to make.
type Request struct {
	Method, URL string
	Type        network.ResourceType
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
	// Refusal, if set, is why it is to Abort. The session is told, as of a [Rules]'s.
	Refusal error
	Header  http.Header
	Body    []byte
}

// mocker answers the requests that a session has mocked.
type mocker struct {
	part
	// mockedClosings counts the tabs with mocks that are closing, or have just closed.
	mockedClosings int
	delayed        map[pausedKey]*delayed
	bulk           map[ownership.Session]chan struct{} // holds a token while a large answer is on its way
}

func (r *Response) onlyDelays() bool { return r.Status == 0 && !r.Abort }

// mocksFor returns nil for a shared worker's script, which the tabs of other sessions would run too.
// The request for that has the worker's own ID.
func (o *mocker) mocksFor(s ownership.Session, e *paused) Mocks {
	mocks := o.tracker.interceptor.rulesOf(s).Mocks
	if mocks == nil || o.tracker.workers[target.ID(e.NetworkID)].Type != "shared_worker" {
		return mocks
	}
	o.tracker.lossesOf(s).Unmocked = e.Request.URL
	return nil
}

// Chromium sends on to its server whatever is still paused when a tab closes, or when our session with it ends.
// So a request whose answer must wait is first parked: it is sent to a port to which Chromium never connects, and
// is paused again at its failure. Whatever happens then, no server gets it.
const parkingPort = "1"

// parkingFor keeps the host, for which the answer may set cookies. It returns nil if the address is of no server.
func parkingFor(address string) *url.URL {
	u, err := url.Parse(origin(address))
	if err != nil || !strings.HasPrefix(u.Scheme, "http") {
		return nil
	}
	path, _, _ := strings.Cut(strings.TrimPrefix(address, origin(address)), "?")
	return &url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(u.Hostname(), parkingPort), Path: path, RawQuery: "parked"}
}

func isParking(address string) bool {
	return strings.HasSuffix(origin(address), ":"+parkingPort) && strings.HasSuffix(address, "?parked")
}

// delayed is a mocked request that waits for its time, or for room.
type delayed struct {
	pausedKey
	tab      *tab
	response Response
	// onward lets it go to its server.
	onward message
	// ready is closed once it can be answered, and ended once it has been.
	ready, ended chan struct{}
}

func (o *mocker) mock(d *delayed, hop Hop) {
	o.tracker.afterAllSent(func() { // the follower is called by the connection's reader alone
		if d.tab.attachment != nil {
			d.tab.attachment.deliver(&message{Method: Mocked, Params: raw(hop)})
		}
	})
	r := &d.response
	if r.Refusal != nil {
		o.tracker.interceptor.deny(d.tab.owner, r.Refusal)
	}
	if r.Delay == 0 && len(r.Body) <= smallMessage {
		o.conn.answer(d.answer())
		return
	}
	d.ready, d.ended = make(chan struct{}), make(chan struct{})
	o.delayed[d.pausedKey] = d
	if parking := parkingFor(hop.URL); parking != nil && !r.onlyDelays() {
		r.Header = withFullLocation(r.Header, hop.URL)
		params := fetch.ContinueRequestParams{RequestID: d.id, URL: parking.String(), InterceptResponse: new(true)}
		o.conn.answer(Bind(fetch.ContinueRequest, params).to(d.session))
	} else {
		close(d.ready)
	}
	if o.bulk[d.tab.owner] == nil {
		o.bulk[d.tab.owner] = make(chan struct{}, 1)
	}
	room := o.bulk[d.tab.owner]
	o.tracker.interceptor.checks.Go(func() { o.answerLater(d, room) })
}

// withFullLocation keeps a redirect from being relative to where its request is parked.
func withFullLocation(header http.Header, address string) http.Header {
	base, err := url.Parse(address)
	if err != nil || header.Get("Location") == "" {
		return header
	}
	if to, err := base.Parse(header.Get("Location")); err == nil {
		header = header.Clone()
		header.Set("Location", to.String())
	}
	return header
}

// onParked fails a request that nobody is to answer any more.
func (o *mocker) onParked(key pausedKey) {
	if d := o.delayed[key]; d != nil {
		close(d.ready)
	} else {
		o.conn.answer(key.fail("Failed"))
	}
}

// answerLater runs without conn.mu. A session's large answers go one at a time, each when the browser has taken the
// last, so that they take little memory and nobody's commands wait behind many.
func (o *mocker) answerLater(d *delayed, room chan struct{}) {
	due := make(chan struct{})
	defer time.AfterFunc(d.response.Delay, func() { close(due) }).Stop()
	for _, awaited := range []chan struct{}{d.ready, due} {
		select {
		case <-awaited:
		case <-d.ended:
			return
		case <-o.conn.done:
			return
		}
	}
	if len(d.response.Body) > smallMessage {
		select {
		case room <- struct{}{}:
			defer func() { <-room }()
		case <-d.ended:
			return
		}
	}
	answer := d.answer()
	_, _ = await(context.Background(), o.conn, func(finish func(struct{}, error)) {
		if o.delayed[d.pausedKey] == d {
			delete(o.delayed, d.pausedKey)
			o.conn.answer(answer)
		}
		o.tracker.afterAllSent(func() { finish(struct{}{}, nil) })
	})
}

func (d *delayed) answer() message {
	r := d.response
	switch {
	case r.Abort:
		return d.fail("Failed")
	case r.onlyDelays():
		return d.onward
	}
	// cdproto would leave out an empty body, and the browser would then ask the server for one.
	if r.Body == nil {
		r.Body = []byte{}
	}
	return Command{fetch.FulfillRequest.Method, map[string]any{
		"requestId": d.id, "responseCode": r.Status, "responsePhrase": cmp.Or(http.StatusText(r.Status), "Mocked"),
		"responseHeaders": entriesOf(r.Header), "body": r.Body,
	}}.to(d.session)
}

// endDelays fails some of the requests that wait. One that was only to be slow goes on, if its tab does.
func (o *mocker) endDelays(which func(*delayed) bool) {
	for key, d := range o.delayed {
		if !which(d) {
			continue
		}
		delete(o.delayed, key)
		close(d.ended)
		if d.response.onlyDelays() && (!d.tab.closing || d.tab.claim.Lent) {
			o.conn.answer(d.onward)
		} else {
			o.conn.answer(d.fail("Failed"))
		}
	}
}

// mockClosing has the whole browser watched for a moment, since what a page sends as it goes is past its own session.
func (o *mocker) mockClosing(t *tab) {
	o.endDelays(func(d *delayed) bool { return d.tab == t })
	if o.tracker.interceptor.rulesOf(t.owner).Mocks == nil || t.claim.Lent {
		return
	}
	o.mockedClosings++
	o.tracker.interceptor.interceptAll()
	o.conn.after(tabTimeout, func() {
		o.mockedClosings--
		o.tracker.interceptor.interceptAll()
	})
}

// mocksOfClosed returns those of a frame whose tab is closing or has closed, or nil.
func (o *mocker) mocksOfClosed(frame protocol.FrameID) Mocks {
	t, askers := o.tracker.tabWith(frame), o.tracker.interceptor.askers(frame)
	if _, shared := o.tracker.workers[target.ID(frame)]; shared || len(askers) != 1 || t != nil && !t.closing {
		return nil
	}
	return o.tracker.interceptor.rulesOf(askers[0]).Mocks
}
