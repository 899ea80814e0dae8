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

// ResponseBody returns what came back, or of a stream what has so far. decoded says that it is a text, which the
// browser has put into UTF-8.
func (r Request) ResponseBody(ctx context.Context) (body []byte, decoded bool, err error) {
	switch {
	case r.Type == "websocket" || r.Type == "eventsource": // which have frames instead
		return nil, false, ErrNoBody
	case r.Streams() && !r.Finished: // as fetch reads one
		so, err := cdp.Call(ctx, r.source, network.StreamResourceContent, network.StreamResourceContentParams{RequestID: r.id})
		return so.BufferedData, false, unlessRefused(err)
	case !r.Finished:
		return nil, false, ErrUnfinished
	case r.Status == 0 || r.redirected:
		return nil, false, ErrNoBody
	}
	received, err := cdp.Call(ctx, r.source, network.GetResponseBody, network.GetResponseBodyParams{RequestID: r.id})
	if mark := []byte("\ufeff"); !received.Base64encoded && len(received.Body)+len(mark) == r.received { // which it has dropped
		received.Body = append(mark, received.Body...)
	}
	return received.Body, !received.Base64encoded, unlessRefused(err)
}

func unlessRefused(err error) error {
	if errors.Is(err, cdp.ErrCommand) {
		return ErrGone
	}
	return err
}
