package read

import (
	"context"
	"slices"
	"strconv"

	"github.com/chromedp/cdproto/accessibility"
	protocol "github.com/chromedp/cdproto/cdp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// fetch gets the nodes that the reading has prepared, and what listens to them.
func (a *axNodes) fetch(ctx context.Context) (err error) {
	switch {
	case a.reading.Parts == nil:
		err = cdp.Stream(ctx, a.document.Process, cdp.Bind(accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: a.document.ID}), &axReply{a})
	case len(a.reading.Parts)+len(a.reading.Around) == 0:
		return nil // the browser need not even make its tree
	default:
		err = a.fetchParts(ctx)
	}
	if err != nil {
		return err
	}
	return a.fetchListeners(ctx)
}

// ask sends a command that lists nodes, and returns the function that adds them.
func (a *axNodes) ask(command cdp.Command) func(context.Context) error {
	wait := a.document.Process.Send(command)
	return func(ctx context.Context) error { return wait(ctx, &axReply{a}) }
}

// fetchParts gets the parts, all that is in them, and what is around them.
func (a *axNodes) fetchParts(ctx context.Context) error {
	a.document.KeepAccessible() // without which it lists no node's children
	if err := a.ask(cdp.Bind(accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: a.document.ID, Depth: new(int64(0))}))(ctx); err != nil {
		return err
	}
	// Each is asked for alone. A node lists all its children, and would be long to repeat as the ancestor of many.
	nodes := slices.Concat(a.reading.Parts, a.reading.Around)
	replies := make([]func(context.Context) error, len(nodes))
	for i, node := range nodes {
		params := accessibility.GetPartialAXTreeParams{BackendNodeID: protocol.BackendNodeID(node.ID), FetchRelatives: new(false)}
		replies[i] = a.ask(cdp.Bind(accessibility.GetPartialAXTree, params))
	}
	ids := make([]axID, len(nodes))
	for i, reply := range replies {
		if err := reply(ctx); err != nil {
			return err
		}
		ids[i] = a.latest
	}
	for i, id := range ids {
		if a.byID[id].parent != 0 && !a.rooted(id) { // as under aria-owns
			params := accessibility.GetAXNodeAndAncestorsParams{BackendNodeID: protocol.BackendNodeID(nodes[i].ID)}
			if err := a.ask(cdp.Bind(accessibility.GetAXNodeAndAncestors, params))(ctx); err != nil {
				return err
			}
		}
	}
	return a.fetchBelow(ctx, ids[:len(a.reading.Parts)])
}

// fetchBelow gets all that is in some nodes, a level at a time.
func (a *axNodes) fetchBelow(ctx context.Context, level []axID) error {
	for seen := map[axID]bool{}; len(level) > 0; {
		var next []axID
		var replies []func(context.Context) error
		for _, id := range level {
			if children := a.byID[id].children; !seen[id] && len(children) > 0 {
				seen[id], next = true, append(next, children...)
				params := accessibility.GetChildAXNodesParams{ID: accessibility.NodeID(strconv.Itoa(int(id))), FrameID: a.document.ID}
				replies = append(replies, a.ask(cdp.Bind(accessibility.GetChildAXNodes, params)))
			}
		}
		for _, reply := range replies {
			if err := reply(ctx); err != nil && !page.Refused(err) { // the node may have gone since
				return err
			}
		}
		level = next
	}
	return nil
}

// rooted reports whether all of a node's ancestors have been fetched.
func (a *axNodes) rooted(id axID) bool {
	for range len(a.byID) {
		entry, fetched := a.byID[id]
		if !fetched || id == a.rootID {
			return fetched
		}
		id = entry.parent
	}
	return false
}
