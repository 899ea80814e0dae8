package snapshot

import (
	"regexp"
	"slices"
	"strings"
)

// Says reports whether a node of the tree has one of the texts, in this very case. A page's title does not count,
// nor a part of a number: "$22" is not in "$220" or "$22.50".
func (n *Node) Says(texts []string) bool {
	for node := range n.All() {
		said := tidy(node.Name + " " + node.Value)
		if node.Role != Page && slices.ContainsFunc(texts, func(t string) bool { return hasWhole(said, tidy(t)) }) {
			return true
		}
	}
	return false
}

// Uncut returns those of the texts that a tree does not show only as the parts of longer numbers, whose digits may
// be in several nodes.
func Uncut(root *Node, texts []string) []string {
	words := tidy(Words(root).Name)
	return slices.DeleteFunc(slices.Clone(texts), func(t string) bool {
		t = tidy(t)
		for n := range root.All() {
			if hasWhole(tidy(n.Value), t) {
				return false
			}
		}
		return strings.Contains(words, t) && !hasWhole(words, t)
	})
}

// inNumber matches a mark that stands in the middle of a number.
var inNumber = regexp.MustCompile(`\d\|[.,]?\d|\d[.,]\|\d`)

func hasWhole(text, part string) bool {
	cuts := func(at int) bool {
		around := func(s string) string { return strings.ReplaceAll(s, "|", " ") }
		return inNumber.MatchString(around(text[max(0, at-2):at]) + "|" + around(text[at:min(len(text), at+2)]))
	}
	for from := 0; from <= len(text); from++ {
		i := strings.Index(text[from:], part)
		if i < 0 {
			break
		}
		if from += i; !cuts(from) && !cuts(from+len(part)) {
			return true
		}
	}
	return false
}

// Words returns all the text that shows in a tree as one node. Two cells or two blocks are not one word.
func Words(root *Node) *Node {
	var words strings.Builder
	var write func(*Node)
	write = func(n *Node) {
		space := func(spaced bool) {
			if spaced || n.Role != "" && n.Role != "link" && !inline[n.Role] {
				words.WriteByte(' ')
			}
		}
		switch {
		case n.Unseen && n != root:
		case n.Role == Text:
			words.WriteString(n.Name)
		case n.Role == Gap:
			words.WriteString("\x00")
		default:
			space(n.SpaceBefore)
			for _, child := range n.Children {
				write(child)
			}
			space(n.SpaceAfter)
		}
	}
	write(root)
	return New(Ref{}, Text, words.String())
}
