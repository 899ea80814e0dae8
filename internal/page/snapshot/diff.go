package snapshot

import "slices"

// Change is a node that came, changed or went.
type Change struct {
	Mark byte // +, ~ or -
	Node *Node
	// Before is what a changed node was.
	Before *Node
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
	return slices.DeleteFunc(changes, func(c Change) bool {
		replaced := c.Mark == '+' && c.Node.Role == Text && same[c.Node.Name] > 0
		if replaced {
			same[c.Node.Name]--
		}
		return replaced
	})
}

// plainlySame spares most nodes of a large page from being written twice.
func (n *Node) plainlySame(other *Node) bool {
	return n.Details == other.Details && n.Role == other.Role && n.Name == other.Name && n.Clickable == other.Clickable
}

// OnlyValue reports whether nothing changed but what a control holds.
func (c Change) OnlyValue() bool {
	return c.Mark == '~' && c.Node.control() && c.Node.Name == c.Before.Name &&
		c.Node.Description == c.Before.Description && (!c.Node.has("invalid") || c.Before.has("invalid"))
}

// Change writes one change. What has gone has no uid.
func (s Style) Change(c Change) string {
	if c.Mark == '-' {
		return "- " + s.describe(c.Node)
	}
	return string(c.Mark) + " " + s.Line(c.Node)
}
