package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxClickableText is more than a button or a card says.
const maxClickableText = 200

var (
	// inline roles only style the text in them.
	inline = roles("code emphasis strong mark subscript superscript time insertion deletion Abbr Ruby")
	// wrappers say nothing unless they have a name.
	wrappers = roles(`generic paragraph LabelText Legend caption rowgroup group list DescriptionList term definition Figcaption
		Section sectionheader sectionfooter Pre separator image figure LayoutTable LayoutTableRow LayoutTableCell MenuListPopup`)
	// live regions wait empty for something to say.
	live = roles("alert status log")
	// marks keep the meaning that a style gives.
	marks = map[string][2]string{"superscript": {"^"}, "deletion": {"~~", "~~"}}
)

// Outline returns the tree without what only gives it structure: runs of text are
// joined, a row of text is one node, and nothing repeats a name.
func Outline(root *Node) *Node {
	outline := root.with(outlineChildren(root))
	if root.Role == "row" { // it is shown by its cells
		outline.Name = ""
	}
	return outline
}

func outlineChildren(parent *Node) []*Node {
	var nodes []*Node
	var run *Node // the text that the next text would go on from
	space := func(wanted bool) {
		if wanted && run != nil && !strings.HasSuffix(run.Name, " ") {
			run.Name += " "
		}
	}
	var visit func(*Node)
	visit = func(n *Node) {
		switch {
		case n.Role == "ListMarker" || n.Unseen:
		case n.Role == Text || n.Role == "LineBreak":
			if run == nil {
				run = New(n.Ref, Text, "")
				nodes = append(nodes, run)
			}
			// Two numbers may have only a margin between them.
			end, _ := utf8.DecodeLastRuneInString(run.Name)
			space(unicode.IsDigit(end) && strings.IndexFunc(n.Name, unicode.IsDigit) == 0)
			run.Name += n.Name
		case (n.Role == "" || inline[n.Role]) && !n.Clickable:
			space(n.SpaceBefore)
			mark := marks[n.Role]
			for i, child := range n.Children {
				if i == 0 && mark[0] != "" {
					visit(New(child.Ref, Text, mark[0]))
				}
				visit(child)
			}
			if run != nil {
				run.Name += mark[1]
			}
			space(n.SpaceAfter)
		default:
			nodes, run = append(nodes, outline(n)...), nil
		}
	}
	for _, child := range parent.Children {
		visit(child)
	}
	return dropLabels(joinStars(nodes))
}

// joinStars gives a label the star that a style sheet has put after it.
func joinStars(nodes []*Node) (joined []*Node) {
	for i, n := range nodes {
		if i > 0 && n.Role == Text && tidy(n.Name) == "*" && nodes[i-1].Role == Text {
			label := joined[len(joined)-1]
			label.Name = strings.TrimSpace(label.Name) + " *"
		} else {
			joined = append(joined, n)
		}
	}
	return joined
}

// dropLabels removes text that is blank, or is the name of the node beside it.
func dropLabels(nodes []*Node) (kept []*Node) {
	for i, n := range nodes {
		names := func(j int) bool {
			return j >= 0 && j < len(nodes) && nodes[j].Role != Text && (n.Role == Text || nodes[j].Operable()) && nodes[j].label() == tidy(n.Name)
		}
		if n.Role == Text || n.Role == "generic" && n.Children == nil && n.Name != "" && !n.Pointer { // a label listens for clicks
			if n.Name = strings.TrimSpace(n.Name); n.Name == "" || names(i-1) || names(i+1) {
				continue
			}
		}
		kept = append(kept, n)
	}
	return kept
}

// outline returns what stands for the node: itself, or its children, or nothing.
func outline(source *Node) []*Node {
	n := source.with(nil)
	if n.Role == "combobox" && source.holds(func(c *Node) bool { return c.Role == "MenuListPopup" }) {
		details := n.Edit()
		for option := range source.All() {
			if option.Role == "option" {
				details.Options = append(details.Options, option.Name)
			}
		}
		return []*Node{n}
	}
	if fields[n.Role] || n.takesText() {
		return []*Node{n}
	}
	if strings.HasPrefix(n.Role, "Layout") {
		n.Name = "" // it is the text inside
	}
	if n.Children = outlineChildren(source); n.control() {
		// An icon beside a control's words may do something else, such as deleting it.
		worded := slices.ContainsFunc(n.Children, func(c *Node) bool { return c.Role == Text })
		n.Children = slices.DeleteFunc(n.Children, func(part *Node) bool {
			return isOrnament(part) && (!worded || !source.Lookup(part.Ref).holds(func(c *Node) bool { return c.Role == "image" }))
		})
	}
	n.Clickable = n.Clickable && !controls[n.Role] && n.Role != "LabelText" && meantForClicks(n)
	if n.Role == "row" {
		foldCells(n)
	}
	plain := wrappers[n.Role] || n.Role == "" || inline[n.Role]
	switch {
	case n.Pane:
	case plain && n.label() == "" && !n.Clickable, n.Role == "listitem" && len(n.Children) < 2 && !n.Clickable:
		return n.Children
	case live[n.Role] && n.Name == "" && n.Children == nil && !n.Clickable:
		return nil
	case plain && n.Clickable && n.Role != "image":
		n.Role = "generic"
	}
	if onlyText(n) && n.label() == "" && !n.Pane && n.Role != Page && n.Role != Frame {
		n.Name, n.Children = textOf(n), nil
	} else if n.Role == "listitem" && n.Name == "" && len(n.Children) > 0 && n.Children[0].Role == Text {
		n.Name, n.Children = n.Children[0].Name, n.Children[1:]
	}
	if !cells[n.Role] || onlyText(n) { // else its row needs the words
		n.Children = withoutName(n)
	}
	return []*Node{n}
}

// isOrnament reports whether a part of a control listens to the mouse, and has nothing to be known by.
func isOrnament(n *Node) bool {
	return (n.Role == "generic" && n.label() == "" || n.Role == "graphics-symbol" && n.Name == "") && n.Clickable && n.Children == nil && n.States == nil
}

// meantForClicks tells a thing to click from a container that listens for its contents.
func meantForClicks(n *Node) bool {
	if n.Pointer {
		return n.Role == "row" || n.Children == nil || slices.ContainsFunc(n.Children, func(c *Node) bool { return !c.control() })
	}
	return n.Role != "gridcell" && len(textOf(n)) <= maxClickableText && (n.Role == "row" || n.Role == "columnheader" || !n.holds((*Node).control))
}

func onlyText(n *Node) bool { return !n.holds(func(c *Node) bool { return c.Role != Text }) }

// textOf returns the words of the node's children, in an outline.
func textOf(n *Node) string {
	var words []string
	for _, child := range n.Children {
		if said := cmp.Or(child.Name, textOf(child)); said != "" {
			words = append(words, said)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// withoutName returns the node's children, less the text and images that its name repeats.
func withoutName(n *Node) []*Node {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if n.Role == "combobox" && onlyText(n) && squeeze(textOf(n)) == squeeze(n.Value) {
		return nil
	}
	name := squeeze(n.Name)
	if name == "" || n.Role == Page || items[n.Role] {
		return n.Children
	}
	whole := squeeze(textOf(n)) == name
	return slices.DeleteFunc(n.Children, func(c *Node) bool {
		return (c.Role == Text || c.Role == "image") && !c.Clickable && (whole || squeeze(c.Name) == name)
	})
}

// Verbose returns the tree with every node that has a role.
func Verbose(root *Node) *Node {
	var children func(*Node) []*Node
	children = func(n *Node) (nodes []*Node) {
		for _, child := range n.Children {
			switch {
			case child.Unseen:
			case child.Role == "":
				nodes = append(nodes, children(child)...)
			case fields[child.Role]:
				nodes = append(nodes, child.with(nil))
			case child.Role != "LineBreak" && (child.Role != Text || tidy(child.Name) != ""):
				nodes = append(nodes, child.with(children(child)))
			}
		}
		return nodes
	}
	return root.with(children(root))
}
