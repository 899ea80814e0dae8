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
	result, mask := reply.Request{Request: r, Frames: t.Capture.Packets(r.ID)}, env.Output.Mask.At(r.URL)
	var sentErr error
	result.Sent, sentErr = fetchBody(ctx, env.Output, r.Body, "request", args.RequestFilePath, mask.Sent)
	result.Received, err = fetchBody(ctx, env.Output, r.ResponseBody, "response", args.ResponseFilePath, func(body string) string {
		return mask.Received(r.MIMEType, body)
	})
	// Most requests have only one body, and a caller who asks for both cannot know.
	if result.Sent.Unsaved && result.Received.Saved != "" || result.Received.Unsaved && result.Sent.Saved != "" {
		return result, nil
	}
	return result, cmp.Or(sentErr, err)
}

// fetchBody fetches one, and saves it if there is a path. Then it is an error if it has gone.
func fetchBody(
	ctx context.Context, files output.Writer, fetch func(context.Context) ([]byte, error), side, path string, mask func(string) string,
) (b reply.Body, err error) {
	b.Content, b.Err = fetch(ctx)
	missing := errors.Is(b.Err, capture.ErrNoBody) || errors.Is(b.Err, capture.ErrUnfinished) || errors.Is(b.Err, capture.ErrGone)
	switch {
	case b.Err != nil && !missing:
		return b, b.Err
	case path == "":
		return b, nil
	case missing:
		b.Unsaved = true
		return b, fault.New(fault.ActionFailed, "the %s's body was not saved: %v", side, b.Err).Advise("Leave out %sFilePath to see the rest.", side)
	}
	b.Saved, err = files.SaveText(path, string(b.Content), mask(string(b.Content)))
	b.Content = nil // the reply names the file, and need not mask it again
	return b, err
}
