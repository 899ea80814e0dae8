package cdp

import (
	"encoding/base64"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

const (
	// maxTrace bounds what the broker holds of one trace; the rest is reported lost.
	maxTrace = 256 << 20
	// traceHandle names the stream from which a client reads its trace.
	traceHandle = "trace"
	traceChunk  = 1 << 20
)

var errTracing = &protocolError{-32000, "Tracing has already been started (possibly in another tab)."}

// tracing is who has the browser's one recorder.
type tracing struct {
	part
	reserved *View
	current  *recording
}

// recording is a trace on its way from the browser, which records every tab.
type recording struct {
	client   *client
	session  target.SessionID // the trace ends with it
	asStream bool
	batches  []jsonv2.Value
	size     int
}

// ReserveTracing keeps other views from starting a trace until release is called.
// It fails if another has done so, or is recording.
func (v *View) ReserveTracing() (release func(), ok bool) {
	k := v.tracker
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	if k.tracing.traceTakenFrom(v) {
		return nil, false
	}
	k.tracing.reserved = v
	return func() { k.conn.locked(func() { k.tracing.reserved = nil }) }, true
}

// recording returns the trace that is under way, or nil.
func (g *tracing) recording() *recording {
	if r := g.current; r != nil && g.conn.routes[r.session] != nil {
		return r
	}
	return nil
}

func (g *tracing) traceTakenFrom(v *View) bool {
	r := g.recording()
	return g.reserved != nil && g.reserved != v || r != nil && r.client.view != v
}

// startTrace has the trace sent as events, whatever the client asked, so that it
// passes through the filter.
func startTrace(cmd *command) {
	c := cmd.client
	t, params := &c.tracker.tracing, map[string]jsonv2.Value{}
	switch {
	case decode(cmd.Params, &params) != nil || params == nil || params["perfettoConfig"] != nil:
		cmd.fail(errInvalidParams)
		return
	case t.traceTakenFrom(c.view) || t.recording() != nil:
		cmd.fail(errTracing)
		return
	}
	r := &recording{client: c, session: cmd.Session, asStream: string(params["transferMode"]) == `"ReturnAsStream"`}
	t.current, params["transferMode"] = r, raw("ReportEvents")
	delete(params, "streamFormat")
	delete(params, "streamCompression")
	cmd.send(raw(params), func(reply *message) {
		if reply.Error != nil && t.current == r {
			t.current = nil
		}
		cmd.reply(reply)
	})
}

func (g *tracing) onEvent(c *client, event *message) {
	r := g.current
	if r == nil || r.client != c {
		return
	}
	switch event.Method {
	case "Tracing.dataCollected":
		if r.size += len(event.Params); r.size <= maxTrace {
			r.batches = append(r.batches, event.Params)
		}
	case "Tracing.tracingComplete":
		g.current = nil
		c.work.Go(func() { r.deliver(event.Session) })
	}
}

// deliver filters the trace without holding the lock, since that takes seconds.
func (r *recording) deliver(session target.SessionID) {
	c, events := r.client, ownEvents(r.batches)
	complete := map[string]any{"dataLossOccurred": r.size > maxTrace}
	var stream []byte
	if r.asStream {
		complete["stream"], stream = traceHandle, raw(map[string]any{"traceEvents": events})
	} else {
		c.write(&message{Session: session, Method: "Tracing.dataCollected", Params: raw(map[string]any{"value": events})})
	}
	c.conn.locked(func() { c.trace = stream })
	c.write(&message{Session: session, Method: "Tracing.tracingComplete", Params: raw(complete)})
}

// useStream answers IO.read and IO.close for the trace, and passes on the others.
func useStream(cmd *command) {
	c := cmd.client
	var params struct {
		Handle string `json:"handle"`
	}
	switch {
	case decode(cmd.Params, &params) != nil || params.Handle != traceHandle:
		forward(cmd)
	case cmd.Method == "IO.close":
		c.trace = nil
		acknowledge(cmd)
	default:
		chunk := c.trace[:min(len(c.trace), traceChunk)]
		c.trace = c.trace[len(chunk):]
		cmd.succeed(map[string]any{"data": base64.StdEncoding.EncodeToString(chunk), "base64Encoded": true, "eof": len(c.trace) == 0})
	}
}
