package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Target describes an element. Either field may be empty.
type Target struct{ Role, Name string }

var roleAliases = map[string]string{"img": "image", "statictext": Text, "input": "textbox", "select": "combobox"}

// ChromiumRole returns the role that is meant, in lower case.
func (t Target) ChromiumRole() string {
	role := strings.ToLower(strings.TrimSpace(t.Role))
	return cmp.Or(roleAliases[role], role)
}

func (t Target) hasRole(n *Node) bool {
	role := t.ChromiumRole()
	return role == "" || strings.EqualFold(n.Role, role)
}

// FitsOnlyInPart reports whether its matches have more to their names, or another case.
func (t Target) FitsOnlyInPart(matches []*Node) bool {
	name := tidy(t.Name)
	return name != "" && matches != nil && tidy(matches[0].Name) != name
}

// Matches returns the nodes of a whole tree that fit, in the page's order. An exact
// name wins over a part of one in any case. With no role, a control wins over the
// heading or label that shares its name, and any element over its own text.
func (t Target) Matches(root *Node) []*Node {
	name := tidy(t.Name)
	var best []*Node
	bestRank := 0
	consider := func(n *Node) {
		rank := 1
		switch own := tidy(n.Name); {
		case n.Ref == Ref{} || n.Role == "" || n.Role == Page || !t.hasRole(n):
			return
		case name != "" && own == name:
			rank += 3
		case !strings.Contains(strings.ToLower(own), strings.ToLower(name)):
			return
		}
		if t.Role == "" && (fields[n.Role] || controls[n.Role]) {
			rank += 2
		} else if t.Role == "" && n.Role != Text {
			rank++
		}
		if rank > bestRank {
			best, bestRank = nil, rank
		}
		if rank == bestRank {
			best = append(best, n)
		}
	}
	for n := range root.All() {
		consider(n)
	}
	if best == nil { // the model may have the name from a snapshot, which joins texts
		for n := range Outline(root).All() {
			consider(n)
		}
	}
	return best
}

// Nearest returns up to limit nodes of an outline that the target may have meant.
func (t Target) Nearest(outline *Node, limit int) []*Node {
	scores := map[*Node]float64{}
	var nodes []*Node
	for n := range outline.All() {
		sameRole := t.Role != "" && t.hasRole(n)
		score := text.Likeness(t.Name, n.Name)
		if n.Ref == (Ref{}) || n.Role == Page || !sameRole && !n.control() && score < 0.5 {
			continue
		}
		if sameRole {
			score += 0.5
		}
		nodes, scores[n] = append(nodes, n), score
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(scores[b], scores[a]) })
	return nodes[:min(len(nodes), limit)]
}

// Context returns the text of the row or list item that holds a DOM node, or "".
func Context(outline *Node, ref Ref) (context string) {
	for n := range outline.All() {
		if items[n.Role] && n.holds(func(c *Node) bool { return c.Ref == ref }) {
			context = text.Cut(cmp.Or(n.Name, textOf(n)), maxContext)
		}
	}
	return context
}
