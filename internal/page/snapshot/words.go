package snapshot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Says reports whether a node of the tree has one of the texts, in this very case, and not as a part of a number:
// "$22" is not in "$220" or "$22.50".
func (n *Node) Says(texts []string) bool {
	for node := range n.All() {
		if hasAny(node.Name+" "+node.Value, texts) {
			return true
		}
	}
	return false
}

// Shows is [Node.Says] for what is drawn: text, what a field holds, and the placeholder of an empty one. A name that
// only a screen reader is told does not count, nor a page's title.
func Shows(root *Node, texts []string) bool {
	var fieldShows func(*Node) bool
	fieldShows = func(n *Node) bool {
		return !n.Unseen && (hasAny(cmp.Or(n.Value, n.Placeholder), texts) || slices.ContainsFunc(n.Children, fieldShows))
	}
	return hasAny(Words(root).Name, texts) || fieldShows(root)
}

// Pieces returns the pieces of text that hold one of the texts.
func Pieces(root *Node, texts []string) (pieces []*Node) {
	for n := range root.All() {
		if n.Role == Text && hasAny(n.Name, texts) {
			pieces = append(pieces, n)
		}
	}
	return pieces
}

func hasAny(text string, parts []string) bool {
	text = tidy(groupSpace.ReplaceAllString(text, "$1"+groupMark+"$2"))
	return slices.ContainsFunc(parts, func(part string) bool { return hasWhole(text, tidy(part)) })
}

// groupMark stands for a space that groups a number's digits, as in French.
const groupMark = "\x01"

var (
	groupSpace = regexp.MustCompile(`(\d)[\x{a0}\x{202f}](\d{2})`)
	// inNumber matches a mark that stands in the middle of a number.
	inNumber = regexp.MustCompile(`\d\|[.,'’\x01]?\d|\d[.,'’\x01]\|\d|(^|[ (])-\|\d|−\|\d`)
)

func hasWhole(text, part string) bool {
	cuts := func(at int) bool {
		around := func(s string) string { return strings.ReplaceAll(s, "|", " ") }
		const reach = len("0’")
		return inNumber.MatchString(around(text[max(0, at-reach):at]) + "|" + around(text[at:min(len(text), at+reach)]))
	}
	spaced := strings.ReplaceAll(text, groupMark, " ")
	for from := 0; from <= len(text); from++ {
		i := strings.Index(spaced[from:], part)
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
