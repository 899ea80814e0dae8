package read

import (
	"context"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxExplained bounds the time that a page of nameless controls can take.
const maxExplained = 5000

// explanation is what hints.js says of a node.
type explanation struct {
	Hidden bool   `json:"hidden"`
	Hint   string `json:"hint"`
	// Delegates says that it listens on behalf of its items.
	Delegates bool `json:"delegates"`
}

// explain asks the page about the nodes of a document's tree that do not speak for themselves.
func explain(ctx context.Context, p *page.Page, root *snapshot.Node, pictures map[*snapshot.Node]bool) {
	var nodes []*snapshot.Node
	var visit func(n *snapshot.Node, inControl bool)
	visit = func(n *snapshot.Node, inControl bool) {
		if n.Clickable && lists[n.Role] {
			delegate(n)
		}
		mayDelegate := n.Clickable && !n.Pointer && !n.Operable() && len(n.Children) > 1
		if len(nodes) < maxExplained && n.Ref.Node != 0 && (mayDelegate || nameless(n) || pictures[n] && !inControl) {
			nodes = append(nodes, n)
		}
		for _, child := range n.Children {
			if !child.Unseen && !holdsValue[n.Role] {
				visit(child, inControl || n.Operable() || n.Pointer)
			}
		}
	}
	visit(root, false)
	for i, said := range page.Each(ctx, p.Elements(nodes), explanationOf) {
		switch n := nodes[i]; {
		case said == nil:
		case said.Hidden && !n.Operable():
			n.Clickable = false
		case said.Delegates && n.Clickable && !n.Pointer && !n.Operable():
			delegate(n)
		case said.Hint != "" && pictures[n] && !n.Clickable:
			n.Role, n.Edit().Hint = "image", said.Hint
		case said.Hint != "" && nameless(n):
			n.Edit().Hint = said.Hint
		}
	}
}

var (
	lists = map[string]bool{"list": true, "table": true, "rowgroup": true}
	// holdsValue has the roles whose text is no name.
	holdsValue = map[string]bool{
		"textbox": true, "searchbox": true, "spinbutton": true, "slider": true, "combobox": true,
		"Date": true, "DateTime": true, "InputTime": true, "ColorWell": true,
	}
)

// nameless reports whether a node is a control that would be shown without a word.
func nameless(n *snapshot.Node) bool {
	if !n.Operable() && !n.Clickable {
		return false
	}
	for inner := range n.All() {
		if strings.TrimSpace(inner.Name) != "" || inner.Role == snapshot.Gap || inner != n && inner.Operable() {
			return inner != n && holdsValue[n.Role]
		}
	}
	return true
}

// delegate makes the items of a container clickable in its place. One that holds a control has its way in.
func delegate(container *snapshot.Node) {
	container.Clickable = false
	for _, item := range container.Children {
		switch {
		case lists[item.Role] || container.Role == "table" && item.Role == "":
			delegate(item)
		case item.Role != snapshot.Text && item.Ref.Node != 0 && len(item.Children) > 0:
			item.Clickable = item.Clickable || !slices.ContainsFunc(slices.Collect(item.All()), func(n *snapshot.Node) bool {
				return n.Operable() || n.Clickable || n.Role == "columnheader"
			})
		}
	}
}
