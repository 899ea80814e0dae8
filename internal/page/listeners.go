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
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

var clickEvents = []string{"click", "mousedown", "pointerdown"}

// anyEvent is one that only a framework's root listens for, along with every other.
const anyEvent = "lostpointercapture"

// askListeners lists the listeners that an object's own world has on it and in it, shadow roots aside. It must not pierce
// them: Chromium 156 then mixes up the worlds, and either hands the page an extension's objects or crashes it.
func askListeners(f frame, node runtime.RemoteObjectID) cdp.Pending[domdebugger.GetEventListenersResult] {
	return cdp.Send(f.process, domdebugger.GetEventListeners, domdebugger.GetEventListenersParams{ObjectID: node, Depth: new(int64(-1))})
}

// fetchListeners finds what listens for clicks in some nodes, and the flags of tree.js.
func (p *Page) fetchListeners(ctx context.Context, f frame, nodes *axNodes, tops ...*snapshot.Node) error {
	ours, err := p.world(ctx, f)
	if err != nil {
		return err
	}
	var objects []cdp.Pending[dom.ResolveNodeResult]
	resolve := func(node int, world runtime.ExecutionContextID) { // in no group, so that the listeners come without their functions' sources
		objects = append(objects, cdp.Send(f.process, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: protocol.BackendNodeID(node), ExecutionContextID: world}))
	}
	for _, top := range tops {
		resolve(top.Ref.Node, 0)
		resolve(top.Ref.Node, ours.context)
	}
	for _, world := range []runtime.ExecutionContextID{0, ours.context} {
		roots, err := p.pick(ctx, document{frame: f}, "shadowRootsRead", world != 0)
		if err != nil {
			return err
		}
		for _, root := range roots {
			resolve(root.Value.ID, world)
		}
	}

	lists := make([]cdp.Pending[domdebugger.GetEventListenersResult], len(objects))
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
			nodes.hear(int(l.BackendNodeID), l.Type)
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
