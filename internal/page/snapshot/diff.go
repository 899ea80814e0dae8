package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Change is a node that came, changed or went.
type Change struct {
	Mark byte // +, ~ or -
	Node *Node
	// Before is what a changed node was.
	Before *Node
	// Order is set, in place of Before, if Node and these have changed places.
	Order []*Node
}

// Diff compares two outlines. What went comes last. A text that was replaced by
// the same text, or a move of the focus, is no change.
func Diff(before, after *Node) (changes []Change) {
	var plain Style
	former, kept := counterparts(before, after), map[Ref]bool{}
	for n := range after.All() {
		switch was := former[n]; {
		case n.Ref == (Ref{}):
		case was == nil:
			changes = append(changes, Change{Mark: '+', Node: n})
		default:
			kept[was.Ref] = true
			if was.Ref == n.Ref && !was.plainlySame(n) && plain.describe(was) != plain.describe(n) {
				changes = append(changes, Change{Mark: '~', Node: n, Before: was})
			}
		}
	}
	for n := range before.All() {
		if !kept[n.Ref] && n.Ref != (Ref{}) {
			changes = append(changes, Change{Mark: '-', Node: n})
		}
	}
	// A list may write its items anew. Equal texts show an order only if no other words have come or gone.
	sameWords := !slices.ContainsFunc(changes, func(c Change) bool {
		return c.Node.Role == Text && strings.ContainsFunc(c.Node.Name, text.IsWordy)
	})
	if order := reordered(before, after, former, func(n *Node) bool { return sameWords || former[n].Ref == n.Ref }); order != nil {
		changes = slices.Insert(changes, 0, Change{Mark: '~', Node: order[0], Order: order})
	}
	return changes
}

// counterparts maps the nodes of an outline to what they were in an earlier one: the same node, or an equal text that has gone.
func counterparts(before, after *Node) map[*Node]*Node {
	old, former := map[Ref]*Node{}, map[*Node]*Node{}
	for n := range before.All() {
		old[n.Ref] = n
	}
	delete(old, Ref{})
	for n := range after.All() {
		former[n] = old[n.Ref]
		delete(old, n.Ref)
	}
	gone := map[string][]*Node{}
	for n := range before.All() {
		if old[n.Ref] == n && n.Role == Text {
			gone[n.Name] = append(gone[n.Name], n)
		}
	}
	for n := range after.All() {
		if equal := gone[n.Name]; former[n] == nil && n.Ref != (Ref{}) && n.Role == Text && len(equal) > 0 {
			former[n], gone[n.Name] = equal[0], equal[1:]
		}
	}
	return former
}

// reordered returns the outermost nodes of the stretch in which two outlines have the nodes that count in another order.
func reordered(before, after *Node, former map[*Node]*Node, counts func(*Node) bool) (stretch []*Node) {
	now := slices.DeleteFunc(slices.Collect(after.All()), func(n *Node) bool { return former[n] == nil || !counts(n) })
	shared := map[Ref]bool{}
	for _, n := range now {
		shared[former[n].Ref] = true
	}
	was := slices.DeleteFunc(slices.Collect(before.All()), func(n *Node) bool { return !shared[n.Ref] })
	if len(was) != len(now) {
		return nil // a node stands twice in one of them
	}
	for len(now) > 0 && was[0] == former[now[0]] {
		was, now = was[1:], now[1:]
	}
	for last := len(now) - 1; last >= 0 && was[last] == former[now[last]]; last-- {
		now = now[:last]
	}
	inner := map[*Node]bool{}
	for _, n := range now {
		if !inner[n] {
			stretch = append(stretch, n)
		}
		for _, child := range n.Children {
			inner[child] = true
		}
	}
	return stretch
}

// plainlySame spares most nodes of a large page from being written twice.
func (n *Node) plainlySame(other *Node) bool {
	return n.Details == other.Details && n.Role == other.Role && n.Name == other.Name && n.Clickable == other.Clickable
}

// OnlyValue reports whether nothing changed but what a control holds.
func (c Change) OnlyValue() bool {
	return c.Before != nil && c.Node.control() && c.Node.Name == c.Before.Name &&
		c.Node.Description == c.Before.Description && (!c.Node.has("invalid") || c.Before.has("invalid"))
}

// Change writes one change. What has gone has no uid.
func (s Style) Change(c Change) string {
	if c.Order != nil {
		names := make([]string, len(c.Order))
		for i, n := range c.Order {
			names[i] = text.Cut(cmp.Or(n.label(), textOf(n), n.ARIARole()), maxContext/2)
		}
		return "~ now in this order: " + listOf(names, maxOptions)
	}
	if c.Mark == '-' {
		return "- " + s.describe(c.Node)
	}
	return string(c.Mark) + " " + s.Line(c.Node)
}
