package snapshot

import (
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxContext is how much of a row's text places its controls.
const maxContext = 80

var (
	// signposts say where the controls are, or what became of using one.
	signposts = roles("heading alert status")
	// containers are kept if they hold a control.
	containers = roles("dialog alertdialog menu radiogroup group tablist row listitem " + Frame)
)

// Interactive returns the controls of a tree, and the least that places them.
func Interactive(root *Node) *Node { return root.with(interactive(root)) }

func interactive(parent *Node) (nodes []*Node) {
	for _, n := range parent.Children {
		inner := interactive(n)
		switch {
		case n.Role == "alert" || n.Role == "status":
			if n.Name != "" || len(n.Children) > 0 {
				nodes = append(nodes, n)
			}
		case n.control() || signposts[n.Role]:
			nodes = append(nodes, n.with(inner))
		case containers[n.Role] && slices.ContainsFunc(inner, func(c *Node) bool { return c.Role != "link" || n.Role != "listitem" }):
			container := n.with(inner)
			container.Name = text.Cut(n.Name, maxContext)
			nodes = append(nodes, container)
		default:
			nodes = append(nodes, inner...)
		}
	}
	return nodes
}

// Find returns the parts of a tree that hold one of the texts, in any case, under
// their ancestors; or nil. A match brings its whole row and the controls after it.
func Find(root *Node, texts ...string) *Node {
	wanted := make([]string, len(texts))
	for i, t := range texts {
		wanted[i] = strings.ToLower(tidy(t))
	}
	matches := func(n *Node) bool {
		said := strings.ToLower(tidy(strings.Join(append([]string{n.Name, n.Value, n.Placeholder, n.Description}, n.Options...), " ")))
		return slices.ContainsFunc(wanted, func(w string) bool { return strings.Contains(said, w) })
	}
	if found := find(root, matches); found != nil || matches(root) {
		return root.with(found)
	}
	return nil
}

// maxFollowers is enough for the buttons of a card.
const maxFollowers = 3

func find(parent *Node, matches func(*Node) bool) (nodes []*Node) {
	followers := 0
	for _, n := range parent.Children {
		switch {
		case n.Role == Gap:
			followers = 0
		case matches(n) && n.Role != Page, items[n.Role] && n.holds(matches) && !n.holds(func(c *Node) bool { return items[c.Role] }):
			nodes, followers = append(nodes, n), maxFollowers
		case followers > 0 && n.control() && n.Role != "link" && n.Role != "row":
			nodes, followers = append(nodes, n), followers-1
		default:
			if inner := find(n, matches); inner != nil {
				nodes = append(nodes, n.with(inner))
			}
			followers = max(0, followers-1)
		}
	}
	if first := parent.Children; nodes != nil && first[0].Role == "row" && nodes[0].Ref != first[0].Ref {
		nodes = slices.Insert(nodes, 0, first[0].with(nil)) // it names the columns
	}
	return nodes
}

// Says reports whether a node of the tree has one of the texts, in this very case.
func (n *Node) Says(texts []string) bool {
	for node := range n.All() {
		said := tidy(node.Name + " " + node.Value)
		if slices.ContainsFunc(texts, func(t string) bool { return strings.Contains(said, tidy(t)) }) {
			return true
		}
	}
	return false
}

// Words returns all the text of a tree as one node.
func Words(root *Node) *Node {
	var words strings.Builder
	for n := range root.All() {
		switch n.Role {
		case Text:
			words.WriteString(n.Name)
		case Gap:
			words.WriteString("\x00")
		}
	}
	return New(Ref{}, Text, words.String())
}
