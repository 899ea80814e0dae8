package handler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

// bodyTimeout is how long a response that has begun gets to finish.
const bodyTimeout = 5 * time.Second

func init() {
	Register(action.ListNetworkRequests, listNetworkRequests)
	Register(action.GetNetworkRequest, inTab(getNetworkRequest))
}

func listNetworkRequests(_ context.Context, env *Env, args action.ListNetworkRequestsArgs) (reply.Result, error) {
	t, err := env.permittedTab()
	if err != nil {
		return nil, err
	}
	kept := t.Capture.Requests(args.IncludePreservedRequests)
	result := reply.Requests{Dropped: kept.Dropped, MissedLoad: !kept.SawLoad && strings.HasPrefix(t.State().URL, "http")}
	pattern := text.URLPattern(args.URL)
	result.List, result.Page = paginate(slices.DeleteFunc(kept.List, func(r capture.Request) bool {
		return !wanted(args.ResourceTypes, r.Type) || !pattern.MatchString(r.URL) || args.Failed && !r.Failed()
	}), args.Paging)
	return result, nil
}

func getNetworkRequest(ctx context.Context, env *Env, t *tab.Tab, args action.GetNetworkRequestArgs) (_ reply.Result, err error) {
	r, ok := t.Capture.Request(args.ReqID)
	for deadline := time.Now().Add(bodyTimeout); ok && r.Status != 0 && !r.Finished && !r.Streams() && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(page.RetryPause)
		r, ok = t.Capture.Request(args.ReqID)
	}
	if !ok {
		return nil, notKept("request", args.ReqID, action.ListNetworkRequests.Action)
	}
	result, mask := withBodies(ctx, r, t.Capture.Packets(r.ID)), env.Output.Mask.At(r.URL)
	result.Initiator = env.finder(t).Callers(ctx, r.Process(), r.Initiator)
	sentErr := saveBody(env.Output, &result.Sent, "request", args.RequestFilePath, "", mask.Sent)
	err = saveBody(env.Output, &result.Received, "response", args.ResponseFilePath, contentTypeOf(r), func(body string) string {
		return mask.Received(r.MIMEType, body)
	})
	// Most requests have only one body, and a caller who asks for both cannot know.
	if result.Sent.Unsaved && result.Received.Saved != "" || result.Received.Unsaved && result.Sent.Saved != "" {
		return result, nil
	}
	return result, cmp.Or(sentErr, err)
}

// withBodies fetches those of a request. One that is missing has its reason.
func withBodies(ctx context.Context, r capture.Request, frames []capture.Packet) reply.Request {
	whole := reply.Request{Request: r, Frames: frames}
	whole.Sent.Content, whole.Sent.Err = r.Body(ctx)
	whole.SentSize = len(whole.Sent.Content)
	whole.Received.Content, whole.Received.Decoded, whole.Received.Err = r.ResponseBody(ctx)
	return whole
}

func contentTypeOf(r capture.Request) string {
	return cmp.Or(capture.Lookup(r.ResponseHeaders, "content-type"), r.MIMEType)
}

// saveBody saves one if there is a path. Then it is an error if it has gone.
func saveBody(files output.Writer, b *reply.Body, side, path, contentType string, mask func(string) string) (err error) {
	missing := errors.Is(b.Err, capture.ErrNoBody) || errors.Is(b.Err, capture.ErrUnfinished) || errors.Is(b.Err, capture.ErrGone)
	switch {
	case b.Err != nil && !missing:
		return b.Err
	case path == "":
		return nil
	case missing:
		b.Unsaved = true
		return fault.New(fault.ActionFailed, "the %s's body was not saved: %v", side, b.Err).Advise("Leave out %sFilePath to see the rest.", side)
	}
	body, masked := string(b.Content), mask(string(b.Content))
	if b.Decoded {
		body, masked = string(har.Encode(body, contentType)), string(har.Encode(masked, contentType))
	}
	b.Saved, err = files.SaveText(path, body, masked)
	b.Content = nil // the reply names the file, and need not mask it again
	return err
}
