package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxContext is how much of a row's text places its controls.
const maxContext = 80

var (
	// signposts say where the controls are, or what became of using one.
	signposts = roles("heading alert status")
	// containers are kept if they hold a control.
	containers = roles("dialog alertdialog menu radiogroup group tablist row listitem " + Frame)
	// scaffolding tells nothing about where a match is, unless it has a name.
	scaffolding = roles("main form")
	grids       = roles("grid treegrid")
)

// Interactive returns the controls of a tree, and the least that places them.
func Interactive(root *Node) *Node {
	root = withoutRepeatedLinks(root, map[link]bool{}, root.URL)
	namesakes := map[Target]int{}
	for n := range root.All() {
		if n.control() {
			namesakes[Target{Role: n.Role, Name: n.label()}]++
		}
	}
	return root.with(slices.DeleteFunc(interactive(root, namesakes), func(n *Node) bool {
		return n.Role == "heading" && n.Level == 1 && n.Name == root.Name && !n.Clickable && n.Children == nil // the title again
	}))
}

type link struct{ name, address string }

// withoutRepeatedLinks keeps the first of the links that say and do the same, as in a header and
// a footer. It keeps all that are in a row, or that a script may tell apart.
func withoutRepeatedLinks(parent *Node, seen map[link]bool, here string) *Node {
	var kept []*Node
	for _, n := range parent.Children {
		scripted := !strings.HasPrefix(n.URL, "http") || n.URL == here || strings.HasSuffix(n.URL, "#")
		if l := (link{n.Name, n.URL}); n.Role == "link" && !scripted && !items[parent.Role] && len(n.Children) == 0 && n.States == nil && !n.Focused {
			if seen[l] {
				continue
			}
			seen[l] = true
		}
		kept = append(kept, withoutRepeatedLinks(n, seen, here))
	}
	return parent.with(kept)
}

func interactive(parent *Node, namesakes map[Target]int) (nodes []*Node) {
	// caption is the first text since the last control. It tells the next from others of its name.
	var caption *Node
	placed := items[parent.Role] && parent.Name != ""
	for _, n := range parent.Children {
		inner := interactive(n, namesakes)
		switch {
		case n.Role == Text:
			caption = cmp.Or(caption, n)
		case n.Role == "alert" || n.Role == "status":
			if n.Name != "" || len(n.Children) > 0 {
				nodes = append(nodes, n)
			}
		case n.control() || signposts[n.Role] || n.Pane:
			headed := nodes != nil && nodes[len(nodes)-1].Role == "heading"
			if caption != nil && !placed && !headed && namesakes[Target{Role: n.Role, Name: n.label()}] > 1 {
				nodes = append(nodes, New(caption.Ref, Text, text.Cut(caption.Name, maxContext)))
			}
			nodes, caption = append(nodes, n.with(inner)), nil
		case grids[n.Role]: // whose cells are operated, and have no lines of their own
			nodes = append(nodes, n)
		case containers[n.Role] && slices.ContainsFunc(inner, func(c *Node) bool { return c.Role != "link" || n.Role != "listitem" }):
			container := n.with(inner)
			container.Name = text.Cut(n.Name, maxContext)
			nodes, caption = append(nodes, container), nil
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
		said := strings.ToLower(tidy(strings.Join(append([]string{n.Name, n.Hint, n.Value, n.Placeholder, n.Description}, n.Options...), " ")))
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
			nodes, followers = append(nodes, withMatchesFirst(n, matches)), maxFollowers
		case followers > 0 && n.control() && n.Role != "link" && n.Role != "row":
			nodes, followers = append(nodes, n), followers-1
		default:
			if inner := find(n, matches); scaffolding[n.Role] && n.Name == "" && n.States == nil {
				nodes = append(nodes, inner...)
			} else if inner != nil {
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

// withMatchesFirst orders the options of a long drop-down, of which only the first are shown.
func withMatchesFirst(n *Node, matches func(*Node) bool) *Node {
	if len(n.Options) <= maxOptions {
		return n
	}
	fits := func(option string) bool { return matches(New(Ref{}, Text, option)) }
	n = n.with(n.Children)
	n.Edit().Options = append(slices.DeleteFunc(slices.Clone(n.Options), func(o string) bool { return !fits(o) }), slices.DeleteFunc(slices.Clone(n.Options), fits)...)
	return n
}
