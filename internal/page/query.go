package page

import (
	"context"
	"errors"
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// smallDocument is how many elements are read whole sooner than they are searched.
const smallDocument = 500

// Query says what is looked for: one of some texts, in any case, or else a role.
type Query struct {
	Texts []string
	Role  string
	// Thorough looks at the text that style sheets add, before it finds nothing, even in a
	// document so large that this is slow.
	Thorough bool
	// Within are the elements to look inside, if any. The tree marks them.
	Within []Element
}

// Query returns as much of the tab's tree as is needed to find something in it, and
// reports whether that is all of it. It searches the DOM, and asks for the accessibility
// of the candidates and what is around them.
func (p *Page) Query(ctx context.Context, q Query) (tree *snapshot.Node, whole bool, err error) {
	return p.query(ctx, q, smallDocument)
}

// QueryWhole is Query for all of the tree.
func (p *Page) QueryWhole(ctx context.Context, q Query) (*snapshot.Node, error) {
	tree, _, err := p.query(ctx, q, 0)
	return tree, err
}

func (p *Page) query(ctx context.Context, q Query, small int) (tree *snapshot.Node, whole bool, err error) {
	whole = true
	tree, err = p.readTree(ctx, func(ctx context.Context, f frame, nodes *axNodes) error {
		scopes := p.handlesIn(ctx, f, q.Within)
		if err := p.fetchWhole(ctx, f, nodes, small, scopes...); !errors.Is(err, ErrTooLarge) {
			return err
		}
		parts, narrowed, err := p.findParts(ctx, f, q, scopes)
		if err != nil {
			return err
		}
		if !narrowed {
			return p.fetchWhole(ctx, f, nodes, 0, scopes...)
		}
		whole = false
		return p.fetchParts(ctx, f, nodes, parts)
	})
	return tree, whole, err
}

// findParts returns the nodes that query.js picks, unless the whole document must be read.
func (p *Page) findParts(ctx context.Context, f frame, q Query, scopes []any) (parts []runtime.RemoteObjectID, narrowed bool, err error) {
	w, err := p.world(ctx, f)
	if err != nil {
		return nil, false, err
	}
	p.used[f.process] = true
	params := w.callParams("findParts", append([]any{append([]string{}, q.Texts...), q.Role, q.Thorough}, scopes...)...)
	params.ReturnByValue, params.ObjectGroup = nil, group
	found, err := cdp.Call(ctx, f.process, runtime.CallFunctionOn, params)
	if err != nil || found.ExceptionDetails != nil || found.Result.ObjectID == "" {
		return nil, false, err
	}
	listed := cdp.Send(f.process, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: found.Result.ObjectID, OwnProperties: new(true)})
	root, err := cdp.Call(ctx, f.process, runtime.Evaluate, runtime.EvaluateParams{Expression: "document", ContextID: w.context, ObjectGroup: group})
	if err != nil {
		return nil, false, err
	}
	markup, err := cdp.Call(ctx, f.process, dom.GetOuterHTML, dom.GetOuterHTMLParams{ObjectID: root.Result.ObjectID, IncludeShadowDOM: new(true)})
	if err != nil || q.mayBeInClosedRoot(markup.OuterHTML) {
		return nil, false, err
	}
	list, err := listed(ctx)
	for _, item := range list.Result {
		if item.Value != nil && item.Value.Subtype == runtime.RemoteObjectSubtypeNode {
			parts = append(parts, item.Value.ObjectID)
		}
	}
	return parts, true, err
}

// mayBeInClosedRoot looks in a document's markup at the shadow roots that no script can.
func (q Query) mayBeInClosedRoot(markup string) bool {
	const closedRoot, start, end = `<template shadowrootmode="closed"`, "<template", "</template>"
	for {
		var found bool
		if _, markup, found = strings.Cut(markup, closedRoot); !found {
			return false
		}
		var root strings.Builder
		for open := 1; open > 0 && markup != ""; {
			var part string
			part, markup, _ = strings.Cut(markup, end)
			root.WriteString(part)
			open += strings.Count(part, start) - 1
		}
		content := strings.ToLower(html.UnescapeString(root.String()))
		lacks := func(word string) bool { return !strings.Contains(content, word) }
		holds := func(text string) bool { return !slices.ContainsFunc(strings.Fields(strings.ToLower(text)), lacks) }
		if q.Texts == nil || holds("<iframe") || slices.ContainsFunc(q.Texts, holds) {
			return true
		}
	}
}

// fetchParts gets the accessibility of some nodes, of all that is in them, and of their ancestors.
func (p *Page) fetchParts(ctx context.Context, f frame, nodes *axNodes, parts []runtime.RemoteObjectID) error {
	if nodes.partial = true; len(parts) == 0 {
		return nil // the browser need not even make its tree
	}
	ask := f.process.Send
	p.write(func(s *state) { s.accessible[f.process] = true })
	ask(cdp.Bind(accessibility.Enable, protocol.Empty{})) // without which it lists no node's children
	if err := ask(cdp.Bind(accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: f.id, Depth: new(int64(0))}))(ctx, &axReply{nodes}); err != nil {
		return err
	}
	partial := func(part runtime.RemoteObjectID, relatives bool) cdp.Command {
		return cdp.Bind(accessibility.GetPartialAXTree, accessibility.GetPartialAXTreeParams{ObjectID: part, FetchRelatives: &relatives})
	}
	replies := make([]func(context.Context, any) error, len(parts))
	for i, part := range parts {
		replies[i] = ask(partial(part, false))
	}
	var level []axID
	var tops []*snapshot.Node
	for i, part := range parts {
		if err := replies[i](ctx, &axReply{nodes}); err != nil {
			return err
		}
		id := nodes.latest
		level, tops = append(level, id), append(tops, nodes.byID[id].node)
		if !nodes.rooted(id) { // an ancestor lists all its children, so each is fetched only once
			if err := ask(partial(part, true))(ctx, &axReply{nodes}); err != nil {
				return err
			}
		}
	}
	for seen := map[axID]bool{}; len(level) > 0; {
		var next []axID
		replies = replies[:0]
		for _, id := range level {
			if children := nodes.byID[id].children; !seen[id] && len(children) > 0 {
				seen[id], next = true, append(next, children...)
				params := accessibility.GetChildAXNodesParams{ID: accessibility.NodeID(strconv.Itoa(int(id))), FrameID: f.id}
				replies = append(replies, ask(cdp.Bind(accessibility.GetChildAXNodes, params)))
			}
		}
		for _, reply := range replies {
			if err := reply(ctx, &axReply{nodes}); err != nil && !refused(err) { // the node may have gone since
				return err
			}
		}
		level = next
	}
	return p.fetchListeners(ctx, f, nodes, tops...)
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

// HoldsText reports whether one of the texts is in the main document: where it can be seen, or anywhere.
func (p *Page) HoldsText(ctx context.Context, texts []string, seen bool) bool {
	holds, _ := help[bool](ctx, p, p.mainFrame(), "holdsText", texts, seen)
	return holds
}

// Exceeds reports whether the main document has more elements than a limit.
func (p *Page) Exceeds(ctx context.Context, limit int) bool {
	exceeds, _ := help[bool](ctx, p, p.mainFrame(), "exceeds", limit)
	return exceeds
}
