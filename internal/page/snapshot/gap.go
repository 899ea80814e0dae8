package snapshot

import "cmp"

// Gap is the role of a node that stands for the parts of a page that were not read.
const Gap = "…"

// NewGap returns one, whose details are its own.
func NewGap() *Node { return &Node{Role: Gap, Details: new(Details)} }

// HasGap reports whether any part of the tree was not read.
func (n *Node) HasGap() bool { return n.holds(func(c *Node) bool { return c.Role == Gap }) }

// FilledFrom returns the tree with its gaps filled, as far as another tree has their nodes. That may be nil.
// Neither is changed, and the result shares their nodes.
func (n *Node) FilledFrom(other *Node) *Node {
	if other == nil || !n.HasGap() {
		return n
	}
	known := map[Ref]*Node{}
	for node := range other.All() {
		if node.Ref != (Ref{}) {
			known[node.Ref] = node
		}
	}
	return n.rebuilt(func(parent, child *Node) ([]*Node, bool) {
		if child.Role != Gap {
			return nil, false
		}
		if same := known[parent.Ref]; child.Missing == nil {
			return cmp.Or(same, parent).Children, true
		}
		var nodes []*Node
		var gap *Node
		for _, ref := range child.Missing {
			if node := known[ref]; node != nil {
				nodes, gap = append(nodes, node), nil
				continue
			} else if gap == nil {
				gap = NewGap()
				nodes = append(nodes, gap)
			}
			gap.Missing = append(gap.Missing, ref)
		}
		return nodes, true
	})
}

// Untouched returns the tree without what has come or changed. That is the best guess at how it was before.
func (n *Node) Untouched() *Node {
	return n.rebuilt(func(_, child *Node) ([]*Node, bool) { return nil, child.Touched })
}

// rebuilt returns the tree with some nodes replaced by others. What holds none of them is shared.
func (n *Node) rebuilt(replace func(parent, child *Node) (with []*Node, replaced bool)) *Node {
	var children []*Node // nil until one differs
	for i, child := range n.Children {
		with, replaced := replace(n, child)
		if !replaced {
			inner := child.rebuilt(replace)
			if inner == child && children == nil {
				continue
			}
			with = []*Node{inner}
		}
		if children == nil {
			children = append([]*Node{}, n.Children[:i]...)
		}
		children = append(children, with...)
	}
	if children == nil {
		return n
	}
	return n.with(children)
}
