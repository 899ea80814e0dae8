package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

func init() { Register(action.SaveHAR, inTab(saveHAR)) }

func saveHAR(ctx context.Context, env *Env, t *tab.Tab, args action.SaveHARArgs) (_ reply.Result, err error) {
	var f har.File
	f.Log.Version, f.Log.Creator.Name, f.Log.Creator.Version, f.Log.Entries = "1.2", "opencode-browser-mcp", version.Number, []har.Entry{}
	kept, passwords := t.Capture.Requests(false), env.Past.Passwords().Masks()
	result := reply.Archived{Dropped: kept.Dropped}
	for _, listed := range kept.List {
		if r, ok := t.Capture.Request(listed.ID); ok && (strings.HasPrefix(r.URL, "http") || r.Type == "websocket") {
			entry, whole := entryOf(withoutPasswords(withBodies(ctx, r, t.Capture.Packets(r.ID)).Masked(env.Output.Mask), passwords))
			if f.Log.Entries = append(f.Log.Entries, entry); !whole {
				result.Bodiless++
			}
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	data, _ := json.MarshalIndent(f, "", " ") // plain data
	result.Entries = len(f.Log.Entries)
	result.Saved, err = env.Output.SaveMasked(cmp.Or(args.FilePath, env.Output.Path("requests", ".har")), data)
	return result, err
}

// entryOf reports whether the entry has all the bodies that there were.
func entryOf(r reply.Request) (e har.Entry, whole bool) {
	millis := func(d time.Duration) float64 { return float64(max(0, d).Microseconds()) / 1000 }
	e = har.Entry{Started: r.Started.UTC().Format("2006-01-02T15:04:05.000Z"), Type: r.Type, Mocked: r.Mocked}
	e.Timings.Wait, e.Timings.Receive = millis(r.Answered), millis(r.Took-r.Answered)
	e.Time = e.Timings.Wait + e.Timings.Receive

	address, _, _ := strings.Cut(r.URL, "#")
	e.Request = har.Request{Method: r.Method, URL: har.Strict(address), Message: messageOf(r.Protocol, r.Headers), Query: queryOf(address)}
	if length, err := strconv.Atoi(capture.Lookup(r.Headers, "content-length")); err == nil {
		e.Request.BodySize = har.Number(length)
	}
	if r.Sent.Err == nil {
		e.Request.BodySize = har.Number(r.SentSize + r.Unread())
		e.Request.PostData = &har.PostData{MIMEType: capture.Lookup(r.Headers, "content-type")}
		e.Request.PostData.SetBody(r.Sent.Content)
	}

	e.Response = har.Response{
		Status: har.Number(r.Status), StatusText: http.StatusText(r.Status), Message: messageOf(r.Protocol, r.ResponseHeaders),
		Content: har.Content{MIMEType: cmp.Or(r.MIMEType, "x-unknown")}, RedirectURL: capture.Lookup(r.ResponseHeaders, "location"), Failure: r.Failure,
	}
	missing := func(err error) bool { return err != nil && !errors.Is(err, capture.ErrNoBody) }
	switch {
	case r.Received.Err == nil && r.Received.Decoded:
		e.Response.Content.SetText(string(r.Received.Content), contentTypeOf(r.Request))
	case r.Received.Err == nil:
		e.Response.Content.SetBody(r.Received.Content)
	case r.Type == "eventsource":
		e.Response.Content.SetBody([]byte(eventStream(r.Frames)))
	case missing(r.Received.Err):
		e.Response.Content.Size = -1
	}
	for _, f := range r.Frames {
		if r.Type == "websocket" {
			e.Frames = append(e.Frames, har.Frame{
				Type: map[bool]string{true: "send", false: "receive"}[f.Sent], Time: float64(f.Time.UnixMilli()) / 1000,
				Opcode: map[bool]har.Number{true: 2, false: 1}[f.Binary], Data: f.Data,
			})
		}
	}
	return e, !missing(r.Sent.Err) && !missing(r.Received.Err) && r.Unread() == 0 && len(r.Frames) == r.Messages
}

// withoutPasswords changes a masked copy. It leaves a short one in an answer, where it is more likely a word that the app needs.
func withoutPasswords(r reply.Request, masks flow.Masks) reply.Request {
	r.URL = masks.HideInURL(r.URL)
	r.Sent.Content = []byte(masks.All.Hide(string(r.Sent.Content)))
	r.Received.Content = []byte(masks.Distinct.Hide(string(r.Received.Content)))
	for _, headers := range [][]capture.Header{r.Headers, r.ResponseHeaders} {
		for i := range headers {
			headers[i].Value = masks.HideInURL(headers[i].Value)
		}
	}
	for i, f := range r.Frames {
		if r.Frames[i].Data = masks.Distinct.Hide(f.Data); f.Sent {
			r.Frames[i].Data = masks.All.Hide(f.Data)
		}
	}
	return r
}
func messageOf(protocol string, headers []capture.Header) har.Message {
	m := har.Message{HTTPVersion: strings.ToUpper(protocol), Cookies: []har.Pair{}, Headers: []har.Pair{}, HeadersSize: -1, BodySize: -1}
	for _, h := range headers {
		for value := range strings.SplitSeq(h.Value, "\n") {
			m.Headers = append(m.Headers, har.Pair{Name: h.Name, Value: value})
		}
	}
	return m
}

func queryOf(address string) []har.Pair {
	pairs := []har.Pair{}
	_, query, _ := strings.Cut(address, "?")
	for part := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(part, "=")
		plainName, _ := url.QueryUnescape(name)
		plainValue, _ := url.QueryUnescape(value)
		pairs = append(pairs, har.Pair{Name: cmp.Or(plainName, name), Value: cmp.Or(plainValue, value)})
	}
	return pairs
}

// eventStream writes events as a server would.
func eventStream(events []capture.Packet) string {
	var b strings.Builder
	for _, e := range events {
		if e.EventID != "" {
			b.WriteString("id: " + e.EventID + "\n")
		}
		b.WriteString("event: " + e.Event + "\ndata: " + strings.ReplaceAll(e.Data, "\n", "\ndata: ") + "\n\n")
	}
	return b.String()
}
