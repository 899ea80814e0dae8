package read

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

var clickEvents = []string{"click", "mousedown", "pointerdown"}

// anyEvent is one that only a framework's root listens for, along with every other.
const anyEvent = "lostpointercapture"

// fetchListeners finds what listens for clicks in the nodes that are read.
func (a *axNodes) fetchListeners(ctx context.Context) error {
	d, r := a.document, a.reading
	var lists []cdp.Pending[domdebugger.GetEventListenersResult]
	if r.Parts == nil {
		object, err := d.PageObject(ctx, r.Document.ID)
		if err != nil {
			return err
		}
		lists = append(lists, page.Listeners(d.Frame, object, true))
	}
	var objects []cdp.Pending[dom.ResolveNodeResult]
	for _, node := range slices.Concat(r.Around, r.Parts, r.ShadowRoots) {
		// In no group, so that the listeners come without their functions' sources.
		objects = append(objects, cdp.Send(d.Process, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: protocol.BackendNodeID(node.ID)}))
	}
	for i, object := range objects {
		resolved, err := object(ctx)
		if err != nil {
			return err
		}
		lists = append(lists, page.Listeners(d.Frame, resolved.Object.ObjectID, i >= len(r.Around)))
		cdp.Post(d.Process, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: resolved.Object.ObjectID})
	}
	for _, list := range lists {
		heard, err := list(ctx)
		if err != nil {
			return err
		}
		for _, l := range heard.Listeners {
			if node := int(l.BackendNodeID); node != 0 && (slices.Contains(clickEvents, l.Type) || l.Type == anyEvent) {
				a.listens[node] = append(a.listens[node], l.Type)
			}
		}
	}
	return nil
}
