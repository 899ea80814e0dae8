package snapshot

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// grow makes a tree whose nodes are numbered in order.
func grow(t *rapid.T, count *int, depth int) *Node {
	*count++
	n := New(Ref{1, *count}, "group", strconv.Itoa(*count))
	for range rapid.IntRange(0, depth).Draw(t, "children") {
		n.Children = append(n.Children, grow(t, count, depth-1))
	}
	return n
}

// partOf returns a tree as a reading of some parts gives it.
func partOf(t *rapid.T, n *Node) *Node {
	var children []*Node
	for _, child := range n.Children {
		if rapid.Bool().Draw(t, "read") {
			children = append(children, partOf(t, child))
			continue
		}
		gap := NewGap()
		gap.Missing, children = []Ref{child.Ref}, append(children, gap)
	}
	return n.with(children)
}

func TestPartsFilledFromTheWholeAreTheWhole(t *testing.T) {
	style := Style{UID: func(n *Node) string { return strconv.Itoa(n.Ref.Node) }}
	rapid.Check(t, func(t *rapid.T) {
		whole := grow(t, new(int), 4)
		first, second := partOf(t, whole), partOf(t, whole)
		was := style.Tree(first)
		if got := first.FilledFrom(second).FilledFrom(whole); style.Tree(got) != style.Tree(whole) || got.HasGap() {
			t.Errorf("got\n%s", style.Tree(got))
		}
		if style.Tree(first) != was {
			t.Error("filling changed the tree")
		}
	})
}

func TestUntouchedLeavesOutWhatHasCome(t *testing.T) {
	old, come := New(Ref{1, 2}, "button", "Old"), New(Ref{1, 3}, "button", "New")
	come.Touched = true
	root := New(Ref{1, 1}, Page, "").with([]*Node{old, come})
	if changes := Diff(root.Untouched(), root); len(changes) != 1 || changes[0].Node != come || changes[0].Mark != '+' {
		t.Errorf("got %+v", changes)
	}
}
