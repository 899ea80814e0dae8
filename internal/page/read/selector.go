package read

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// anyFrame is the selector for which selector.js counts a scope itself.
const anyFrame = "iframe, frame"

// Select finds what matches a CSS selector, in every frame and open shadow root; or only inside
// some elements. Each node has its tag for a role.
func Select(ctx context.Context, p *page.Page, selector string, within []page.Element) (snapshot.Matches, error) {
	if valid, err := isSelector(p.Main(), selector).Run(ctx); err == nil && !valid {
		return snapshot.Matches{}, fault.New(fault.InvalidArguments, "%s is not a CSS selector", text.Quote(selector, 200)).
			Advise("To go by text, give name beside or in place of selector.")
	}
	var documents []page.Document
	for _, scope := range within {
		if !slices.Contains(documents, scope.Doc) {
			documents = append(documents, scope.Doc)
		}
	}
	if within == nil {
		documents = []page.Document{p.Document()}
	}
	var matches snapshot.Matches
	for _, matches.Unseen = range []bool{false, true} {
		for _, d := range documents {
			page.Prefetch(ctx, within...)
			if within == nil || slices.ContainsFunc(within, func(e page.Element) bool { return e.Doc == d && e.Held() }) {
				matches.Nodes = append(matches.Nodes, selectIn(ctx, d, selector, matches.Unseen, within, 0)...)
			}
		}
		if matches.Nodes != nil {
			break
		}
	}
	return matches, context.Cause(ctx)
}

// selectIn finds nothing in a document that is on its way out.
func selectIn(ctx context.Context, d page.Document, selector string, unseenToo bool, scopes []page.Element, depth int) (nodes []*snapshot.Node) {
	matches := matching(d.Frame, selector, unseenToo, scopes).Start(ctx)
	owners, _ := matching(d.Frame, anyFrame, unseenToo, scopes).Run(ctx)
	found, _ := matches(ctx)
	for _, node := range found {
		nodes = append(nodes, snapshot.New(d.Element(node.ID, "").Ref, node.Tag, ""))
	}
	for _, owner := range owners {
		ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
		if child, ok := d.Element(owner.ID, "").Content(ctx); ok && depth < page.MaxFrameDepth {
			nodes = append(nodes, selectIn(ctx, child, selector, unseenToo, nil, depth+1)...)
		}
		cancel()
	}
	return nodes
}

// Name gives the nodes that Select has found the start of their text for a name.
func Name(ctx context.Context, p *page.Page, nodes []*snapshot.Node) {
	for i, name := range page.Each(ctx, p.Elements(nodes), glance) {
		if name != nil {
			nodes[i].Name = *name
		}
	}
}
