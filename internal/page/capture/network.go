package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// maxEarly bounds the headers that wait for requests which may never be reported.
const maxEarly = 200

// Request is one exchange with a server. Each step of a redirect is one.
type Request struct {
	ID int
	// Type is one of list_network_requests' resourceTypes.
	Type, Method, URL string
	// Status is 0 until there is a response.
	Status   int
	Failure  string
	Finished bool
	// Headers and ResponseHeaders are sorted, with names in lower case.
	Headers, ResponseHeaders []Header
	HasBody                  bool
	// Mocked says that one of the session's rules answered it, or held it up.
	Mocked             bool
	Protocol, MIMEType string
	// Answered is how long after its start the response began, and Took when it ended.
	Started        time.Time
	Answered, Took time.Duration
	// Messages counts a WebSocket's frames or a stream's events, kept or not.
	Messages int
	// Initiator has the calls that sent it, or the place in a document or a style sheet that named it.
	Initiator Stack
	// Redirects are the steps that led here, latest first. Only [Log.Request] gives them.
	Redirects []Request

	// received counts the bytes of the response's body.
	received   int
	body       []byte
	id         network.RequestID
	source     cdp.Process
	redirected bool
	// write is nil if it only reads.
	write *Write
	// offWire says that it never reached the network, and so has no wire headers.
	offWire bool
}

// Broken reports whether it failed, other than by being called off, as is any response that
// the page does not read.
func (r Request) Broken() bool { return r.Failure != "" && r.Failure != cdp.Aborted }

// Failed reports whether it is broken, or got an error's status.
func (r Request) Failed() bool { return r.Broken() || r.Status >= 400 }

// Streams reports whether it is made to stay open.
func (r Request) Streams() bool { return r.Type == "websocket" || r.MIMEType == "text/event-stream" }

func (r *Request) end() { r.Finished, r.Took = true, time.Since(r.Started) }

// Header is an HTTP header. Repeated ones have their values on lines of their own.
type Header struct{ Name, Value string }

// Lookup returns the value of one of some headers, by its name in lower case, or "".
func Lookup(headers []Header, name string) string {
	for _, h := range headers {
		if h.Name == name {
			return h.Value
		}
	}
	return ""
}

// chain is a request and its redirects, which the browser gives one ID.
type chain struct {
	hops []*entry[Request]
	// sent and received are the headers as they were on the wire, with the cookies. They
	// come from another process, in order among themselves but not with the hops.
	sent, received [][]Header
	// mocked is the address of a hop that a rule has answered before we heard of it.
	mocked string
}

func (c *chain) last() *entry[Request] { return c.hops[len(c.hops)-1] }

// traffic has a tab's requests, and the messages of those that stay open.
type traffic struct {
	requests ring[Request]
	packets  ring[Packet]
	chains   map[network.RequestID]*chain
	// early holds the headers that have come ahead of their requests.
	early map[network.RequestID]*chain
	// sawLoad says that the request for the present document was seen.
	sawLoad bool
	// page is the tab's address, if its load was seen.
	page    string
	onWrite func(Write)
}

func (t *traffic) onNavigated(e *page.EventFrameNavigated) {
	t.page = bounded(e.Frame.URL)
	// The document was asked for while the last one was showing.
	document := t.chains[network.RequestID(e.Frame.LoaderID)]
	t.sawLoad = document != nil && e.Type != page.NavigationTypeBackForwardCacheRestore
	if t.sawLoad {
		for _, hop := range document.hops {
			hop.load = t.requests.load + 1
		}
	}
	t.requests.nextLoad()
	t.packets.nextLoad()
}

func (t *traffic) forgetChain(e *entry[Request]) {
	if c := t.chains[e.value.id]; c != nil && c.last() == e {
		delete(t.chains, e.value.id)
	}
}

func (t *traffic) observe(e cdp.Event) {
	// The process that ends a request has its body, and may not be the one that began it.
	update := func(id network.RequestID, change func(*entry[Request])) {
		if c := t.chains[id]; c != nil {
			c.last().value.source = e.Process
			change(c.last())
			t.tellWrite(c.last().value)
		}
	}
	cdp.On(e, network.RequestWillBeSent, func(sent *network.EventRequestWillBeSent) { t.onRequest(e.Process, sent) })
	cdp.On(e, network.ResponseReceived, func(received *network.EventResponseReceived) {
		update(received.RequestID, func(r *entry[Request]) { t.respond(r, received.Response, received.HasExtraInfo) })
	})
	cdp.On(e, network.DataReceived, func(data *network.EventDataReceived) {
		if c := t.chains[data.RequestID]; c != nil {
			c.last().value.received += int(data.DataLength)
		}
	})
	cdp.On(e, network.LoadingFinished, func(finished *network.EventLoadingFinished) {
		update(finished.RequestID, func(r *entry[Request]) { r.value.end() })
	})
	cdp.On(e, network.LoadingFailed, func(failed *network.EventLoadingFailed) {
		update(failed.RequestID, func(r *entry[Request]) { r.value.end(); r.value.Failure = failure(failed) })
	})
	if hop := (cdp.Hop{}); e.Method == cdp.Mocked && e.Into(&hop) == nil {
		t.onMocked(hop)
	}
	if e.Method == network.RequestWillBeSentExtraInfo.Method || e.Method == network.ResponseReceivedExtraInfo.Method {
		t.onWireHeaders(e)
	}
	if loss := (cdp.Loss{}); e.Method == cdp.Dropped && e.Into(&loss) == nil && loss.Method == network.RequestWillBeSent.Method {
		t.requests.countDropped(t.requests.load)
	}
}

func failure(e *network.EventLoadingFailed) string {
	switch {
	case e.CorsErrorStatus != nil:
		return fmt.Sprintf("%s (CORS: %s)", e.ErrorText, e.CorsErrorStatus.CorsError)
	case e.ErrorText == "":
		return "blocked: " + string(e.BlockedReason)
	}
	return e.ErrorText
}

func (t *traffic) onRequest(source cdp.Process, e *network.EventRequestWillBeSent) {
	c := t.chains[e.RequestID]
	if c != nil && e.RedirectResponse == nil {
		return // two processes report a worker's script
	}
	if c != nil {
		c.last().value.end()
		c.last().value.redirected = true
		t.respond(c.last(), e.RedirectResponse, e.RedirectHasExtraInfo)
		t.tellWrite(c.last().value)
	} else if c = t.early[e.RequestID]; c == nil {
		c = new(chain)
	}
	delete(t.early, e.RequestID)

	r := Request{
		Type: strings.ToLower(string(e.Type)), Method: bounded(e.Request.Method), URL: bounded(e.Request.URL + e.Request.URLFragment),
		Headers: headersOf(e.Request.Headers), HasBody: e.Request.HasPostData, id: e.RequestID, source: source,
		Started: time.Now(), Mocked: c.mocked == e.Request.URL, Initiator: initiatorOf(e.Initiator),
	}
	c.mocked = ""
	for _, part := range e.Request.PostDataEntries {
		if r.body = append(r.body, part.Bytes...); part.Bytes == nil || len(r.body) > maxKeptBody { // a file, or too much
			r.body = nil
			break
		}
	}
	r.write = t.asWrite(r, e.DocumentURL)
	t.tellWrite(r)
	size := len(r.URL) + len(r.body) + sizeOf(r.Headers) + r.Initiator.size()
	if c.hops == nil {
		size += sizeOf(slices.Concat(c.sent...)) + sizeOf(slices.Concat(c.received...))
	}
	hop := t.requests.add(r, size)
	if c.hops = append(c.hops, hop); !hop.gone {
		t.chains[e.RequestID] = c
	}
}

func (t *traffic) respond(r *entry[Request], response *network.Response, onWire bool) {
	r.value.Status, r.value.ResponseHeaders, r.value.offWire = int(response.Status), headersOf(response.Headers), !onWire
	r.value.Protocol, r.value.MIMEType, r.value.Answered = response.Protocol, bounded(response.MimeType), time.Since(r.value.Started)
	t.requests.grow(r, sizeOf(r.value.ResponseHeaders))
}

func (t *traffic) onWireHeaders(e cdp.Event) {
	var info struct { // without the cookies' details, which are most of it
		ID      network.RequestID `json:"requestId"`
		Headers network.Headers   `json:"headers"`
	}
	if e.Into(&info) != nil {
		return
	}
	headers, c := headersOf(info.Headers), t.chainOf(info.ID)
	if c.hops != nil {
		t.requests.grow(c.last(), sizeOf(headers))
	}
	if e.Method == network.RequestWillBeSentExtraInfo.Method {
		c.sent = append(c.sent, headers)
	} else {
		c.received = append(c.received, headers)
	}
}

// chainOf returns one with no hops for a request that has not been reported yet.
func (t *traffic) chainOf(id network.RequestID) *chain {
	c := cmp.Or(t.chains[id], t.early[id])
	if c == nil {
		if len(t.early) >= maxEarly {
			clear(t.early)
		}
		c = new(chain)
		t.early[id] = c
	}
	return c
}

func (t *traffic) onMocked(hop cdp.Hop) {
	c := t.chainOf(hop.ID)
	for _, known := range slices.Backward(c.hops) {
		if address, _, _ := strings.Cut(known.value.URL, "#"); address == bounded(hop.URL) {
			known.value.Mocked = true
			t.tellWrite(known.value)
			return
		}
	}
	c.mocked = hop.URL
}

func headersOf(given network.Headers) (headers []Header) {
	for name := range maps.Keys(given) {
		if value, _ := given[name].(string); !strings.HasPrefix(name, ":") { // HTTP/2's own
			headers = append(headers, Header{bounded(strings.ToLower(name)), bounded(value)})
		}
	}
	slices.SortFunc(headers, func(a, b Header) int { return strings.Compare(a.Name, b.Name) })
	return headers
}

func sizeOf(headers []Header) (bytes int) {
	for _, h := range headers {
		bytes += 32 + len(h.Name) + len(h.Value)
	}
	return bytes
}

// Requests are some of a tab's, oldest first.
type Requests struct {
	List []Request
	// Dropped counts the older ones.
	Dropped int
	// SawLoad says that the present document's own request was seen, and so all of its load.
	SawLoad bool
}

// Requests returns those since the last navigation, or the last few.
func (l *Log) Requests(preserved bool) Requests {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries, dropped := l.traffic.requests.list(preserved)
	requests := Requests{Dropped: dropped, SawLoad: l.traffic.sawLoad}
	for _, e := range entries {
		requests.List = append(requests.List, requestOf(e))
	}
	return requests
}

// Request returns one with all its headers, if it is still kept.
func (l *Log) Request(id int) (Request, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.traffic.requests.find(id)
	if e == nil {
		return Request{}, false
	}
	r, c := requestOf(e), l.traffic.chains[e.value.id]
	if c == nil {
		return r, true
	}
	var onWire int
	for _, hop := range c.hops[:max(0, slices.Index(c.hops, e))] {
		if r.Redirects = slices.Insert(r.Redirects, 0, requestOf(hop)); !hop.value.offWire {
			onWire++
		}
	}
	if !r.offWire && onWire < len(c.sent) {
		r.Headers = c.sent[onWire]
	}
	if !r.offWire && onWire < len(c.received) {
		r.ResponseHeaders = c.received[onWire]
	}
	return r, true
}

func requestOf(e *entry[Request]) Request {
	r := e.value
	r.ID = e.id
	return r
}

// Process returns the one that sent it, or that has its body.
func (r Request) Process() cdp.Process { return r.source }
