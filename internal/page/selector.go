package page

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// anyFrame is the selector for which query.js counts a scope itself.
const anyFrame = "iframe, frame"

// Document returns the number of the main frame's document.
func (p *Page) Document() int { return p.number(document{frame: p.mainFrame()}) }

// Select finds what matches a CSS selector, in every frame and open shadow root; or only inside
// some elements. Each node has its tag for a role.
func (p *Page) Select(ctx context.Context, selector string, within []Element) (snapshot.Matches, error) {
	if valid, err := help[bool](ctx, p, p.mainFrame(), "isSelector", selector); err == nil && !valid {
		return snapshot.Matches{}, fault.New(fault.InvalidArguments, "%s is not a CSS selector", text.Quote(selector, 200)).
			Advise("To go by text, give name beside or in place of selector.")
	}
	var documents []document
	for _, scope := range within {
		if !slices.Contains(documents, scope.doc) {
			documents = append(documents, scope.doc)
		}
	}
	if within == nil {
		documents = []document{{frame: p.mainFrame()}}
	}
	var matches snapshot.Matches
	for _, matches.Unseen = range []bool{false, true} {
		for _, d := range documents {
			if scopes := p.handlesIn(ctx, d.frame, within); within == nil || scopes != nil {
				matches.Nodes = append(matches.Nodes, p.selectIn(ctx, d, selector, matches.Unseen, scopes, 0)...)
			}
		}
		if matches.Nodes != nil {
			break
		}
	}
	return matches, context.Cause(ctx)
}

// selectIn finds nothing in a document that is on its way out.
func (p *Page) selectIn(ctx context.Context, d document, selector string, unseenToo bool, scopes []any, depth int) (nodes []*snapshot.Node) {
	number := p.number(d)
	found, _ := p.pick(ctx, d, "matching", append([]any{selector, unseenToo}, scopes...)...)
	for _, node := range found {
		nodes = append(nodes, snapshot.New(snapshot.Ref{Document: number, Node: node.Value.ID}, node.Value.Name, ""))
	}
	owners, _ := p.pick(ctx, d, "matching", append([]any{anyFrame, unseenToo}, scopes...)...)
	for _, owner := range owners {
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		if child, ok := p.childOf(ctx, p.elementIn(d, owner, ""), owner.Value.Name); ok && depth < maxFrameDepth {
			nodes = append(nodes, p.selectIn(ctx, child, selector, unseenToo, nil, depth+1)...)
		}
		cancel()
	}
	return nodes
}

// Name gives the nodes that Select has found the start of their text for a name.
func (p *Page) Name(ctx context.Context, nodes []*snapshot.Node) {
	for i, name := range onEach[string](ctx, p, p.Elements(nodes), "glance") {
		if name != nil {
			nodes[i].Name = *name
		}
	}
}

// Elements returns the elements of some nodes, which need no uids.
func (p *Page) Elements(nodes []*snapshot.Node) []Element {
	elements := make([]Element, len(nodes))
	for i, n := range nodes {
		elements[i] = Element{Ref: n.Ref, doc: p.documents[n.Ref.Document]}
	}
	return elements
}
