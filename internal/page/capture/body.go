package capture

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Why a body cannot be had.
var (
	ErrNoBody     = errors.New("there is none")
	ErrUnfinished = errors.New("it has not finished loading")
	ErrGone       = errors.New("the browser no longer has it; it keeps those of the present page, up to 50 MB each")
)

// Body returns what was sent.
func (r Request) Body(ctx context.Context) ([]byte, error) {
	if !r.HasBody {
		return nil, ErrNoBody
	} else if r.body != nil {
		return r.body, nil
	}
	sent, err := cdp.Call(ctx, r.source, network.GetRequestPostData, network.GetRequestPostDataParams{RequestID: r.id})
	return sent.PostData, unlessRefused(err)
}

// ResponseBody returns what came back, or of a stream what has so far.
func (r Request) ResponseBody(ctx context.Context) ([]byte, error) {
	switch {
	case r.Type == "websocket" || r.Type == "eventsource": // which have frames instead
		return nil, ErrNoBody
	case r.Streams() && !r.Finished: // as fetch reads one
		so, err := cdp.Call(ctx, r.source, network.StreamResourceContent, network.StreamResourceContentParams{RequestID: r.id})
		return so.BufferedData, unlessRefused(err)
	case !r.Finished:
		return nil, ErrUnfinished
	case r.Status == 0 || r.redirected:
		return nil, ErrNoBody
	}
	received, err := cdp.Call(ctx, r.source, network.GetResponseBody, network.GetResponseBodyParams{RequestID: r.id})
	return received.Body, unlessRefused(err)
}

func unlessRefused(err error) error {
	if errors.Is(err, cdp.ErrCommand) {
		return ErrGone
	}
	return err
}
