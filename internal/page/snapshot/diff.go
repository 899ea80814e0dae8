package snapshot

import (
	"cmp"
	"slices"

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
	old := map[Ref]*Node{}
	for n := range before.All() {
		old[n.Ref] = n
	}
	for n := range after.All() {
		switch was := old[n.Ref]; {
		case n.Ref == (Ref{}):
		case was == nil:
			changes = append(changes, Change{Mark: '+', Node: n})
		case !was.plainlySame(n) && plain.describe(was) != plain.describe(n):
			changes = append(changes, Change{Mark: '~', Node: n, Before: was})
		}
		delete(old, n.Ref)
	}
	added := map[string]int{}
	for _, c := range changes {
		if c.Mark == '+' && c.Node.Role == Text {
			added[c.Node.Name]++
		}
	}
	same := map[string]int{}
	for n := range before.All() {
		switch {
		case old[n.Ref] == nil || n.Ref == (Ref{}):
		case n.Role == Text && added[n.Name] > same[n.Name]:
			same[n.Name]++
		default:
			changes = append(changes, Change{Mark: '-', Node: n})
		}
	}
	if order := reordered(before, after); order != nil {
		changes = slices.Insert(changes, 0, Change{Mark: '~', Node: order[0], Order: order})
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		replaced := c.Mark == '+' && c.Node.Role == Text && same[c.Node.Name] > 0
		if replaced {
			same[c.Node.Name]--
		}
		return replaced
	})
}

// reordered returns the outermost nodes of the stretch in which two outlines have the same nodes in another order.
func reordered(before, after *Node) (stretch []*Node) {
	shared := func(tree, other *Node) []*Node {
		known := map[Ref]bool{}
		for n := range other.All() {
			known[n.Ref] = n.Ref != Ref{}
		}
		return slices.DeleteFunc(slices.Collect(tree.All()), func(n *Node) bool { return !known[n.Ref] })
	}
	was, now := shared(before, after), shared(after, before)
	if len(was) != len(now) {
		return nil // a node stands twice in one of them
	}
	for len(now) > 0 && was[0].Ref == now[0].Ref {
		was, now = was[1:], now[1:]
	}
	for last := len(now) - 1; last >= 0 && was[last].Ref == now[last].Ref; last-- {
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
