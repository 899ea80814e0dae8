package page

import (
	"context"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
)

var clickEvents = []string{"click", "mousedown", "pointerdown"}

// anyEvent is one that only a framework's root listens for, along with every other.
const anyEvent = "lostpointercapture"

// askListeners lists the listeners in a node, which must be an object of the page's own
// world. Asked through another, Chromium 156 can crash at the next garbage collection.
func askListeners(f frame, node runtime.RemoteObjectID) cdp.Pending[domdebugger.GetEventListenersResult] {
	return cdp.Send(f.process, domdebugger.GetEventListeners, domdebugger.GetEventListenersParams{ObjectID: node, Depth: new(int64(-1)), Pierce: new(true)})
}

// fetchListeners finds what listens for clicks in some nodes, and the flags of tree.js.
func (a *axNodes) fetchListeners(ctx context.Context, f frame, tops ...*snapshot.Node) error {
	objects := make([]cdp.Pending[dom.ResolveNodeResult], len(tops))
	for i, top := range tops { // in no group, so that the listeners come without their functions' sources
		objects[i] = cdp.Send(f.process, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: protocol.BackendNodeID(top.Ref.Node)})
	}
	lists := make([]cdp.Pending[domdebugger.GetEventListenersResult], len(tops))
	for i, object := range objects {
		r, err := object(ctx)
		if err != nil {
			return err
		}
		lists[i] = askListeners(f, r.Object.ObjectID)
		cdp.Post(f.process, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: r.Object.ObjectID})
	}
	for _, list := range lists {
		r, err := list(ctx)
		if err != nil {
			return err
		}
		for _, l := range r.Listeners {
			a.hear(int(l.BackendNodeID), l.Type)
		}
	}
	return nil
}

func (a *axNodes) hear(node int, event string) {
	a.covered = a.covered || event == "flag:covered"
	if node != 0 && (strings.HasPrefix(event, "flag:") || slices.Contains(clickEvents, event) || event == anyEvent) {
		a.listens[node] = append(a.listens[node], event)
	}
}
