package page

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Listeners lists the listeners that an object's own world has on it, and perhaps inside it. It must not pierce
// shadow roots: Chromium 156 then mixes up the worlds, and either hands the page an extension's objects or crashes it.
func Listeners(f Frame, node runtime.RemoteObjectID, inside bool) cdp.Pending[domdebugger.GetEventListenersResult] {
	depth := int64(1)
	if inside {
		depth = -1
	}
	return cdp.Send(f.Process, domdebugger.GetEventListeners, domdebugger.GetEventListenersParams{ObjectID: node, Depth: &depth})
}

// KeyListeners counts what listens to the keyboard in the element's document and window.
func (e Element) KeyListeners(ctx context.Context) (count int, err error) {
	body, err := e.resolve(0)(ctx)
	if err != nil {
		return 0, err
	}
	for _, outer := range []string{"ownerDocument", "ownerDocument.defaultView"} {
		r, err := callWith(ctx, e.Doc.Process, "e => e."+outer, body)
		if err != nil {
			return 0, err
		} else if r.ExceptionDetails != nil {
			return 0, scriptFailed(r.ExceptionDetails)
		}
		heard, err := Listeners(e.Doc.Frame, r.Result.ObjectID, true)(ctx)
		if err != nil {
			return 0, err
		}
		for _, l := range heard.Listeners {
			if strings.HasPrefix(l.Type, "key") {
				count++
			}
		}
	}
	return count, nil
}
