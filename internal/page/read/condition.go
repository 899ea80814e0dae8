package read

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Condition is what can be waited for in an element.
type Condition struct {
	Visible  bool `json:"visible"`
	Disabled bool `json:"disabled"`
	// Kind is "toggle" for what can be checked, whose value is then "true", "false" or "mixed".
	Kind string `json:"kind"`
	// Value is a control's, or else the element's text.
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
}

// Conditions reads some elements. One that has gone gives nil.
func Conditions(ctx context.Context, elements []page.Element) []*Condition {
	return page.Each(ctx, elements, conditionOf)
}

// Transparent reports whether there are some nodes, and nothing of them can be seen for their opacity. A snapshot
// keeps such controls, which may show when the mouse comes.
func Transparent(ctx context.Context, p *page.Page, nodes []*snapshot.Node) bool {
	const enough = 50 // to have one that shows
	all := page.Each(ctx, p.Elements(nodes[:min(len(nodes), enough)]), isTransparent)
	return len(all) > 0 && !slices.ContainsFunc(all, func(transparent *bool) bool { return transparent == nil || !*transparent })
}

// HoldsText reports whether one of the texts is in the main document: where it can be seen, or anywhere.
func HoldsText(ctx context.Context, p *page.Page, texts []string, seen bool) bool {
	holds, _ := holdsText(p.Main(), texts, seen).Run(ctx)
	return holds
}

// Large reports whether the main document has too many elements for its whole tree to be read unasked.
func Large(ctx context.Context, p *page.Page) bool {
	large, _ := isLarge(p.Main()).Run(ctx)
	return large
}
