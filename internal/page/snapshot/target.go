package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Target describes an element. Its role or its name may be empty.
type Target struct {
	Role, Name string
	// Exact says that only the whole name fits, in its own case.
	Exact bool
}

var roleAliases = map[string]string{"img": "image", "statictext": Text, "input": "textbox", "select": "combobox"}

// ChromiumRole returns the role that is meant, in lower case.
func (t Target) ChromiumRole() string {
	role := strings.ToLower(strings.TrimSpace(t.Role))
	return cmp.Or(roleAliases[role], role)
}

func (t Target) hasRole(n *Node) bool {
	role := t.ChromiumRole()
	// To Chromium a table with no headers is only a layout.
	return role == "" || strings.EqualFold(strings.TrimPrefix(n.Role, "LayoutTable"), role) || role == "table" && n.Role == "LayoutTable" || n.Role != "" && n.ARIARole() == role
}

var records = []string{"row", "listitem", "article"}

// IsRecord reports whether what has this role is also named by its text.
func IsRecord(role string) bool { return slices.Contains(records, role) }

// fit is how well a node's name fits: 0 not at all, 1 in part or in another case, 2 exactly.
func (t Target) fit(n *Node) int {
	name, own := tidy(t.Name), n.label()
	byText := name != "" && IsRecord(t.ChromiumRole())
	switch {
	case name != "" && (own == name || !t.Exact && n.Operable() && strings.TrimRight(own, " *:") == name), byText && n.holds(func(c *Node) bool { return tidy(c.Name) == name }):
		return 2
	case t.Exact && name != "":
	case byText && (hasPart(own, name, inWord) || hasPart(tidy(Words(n).Name), name, inWord)), !byText && hasPart(own, name, unicode.IsDigit):
		return 1
	}
	return 0
}

// inWord leaves out the scripts that have no spaces, which have no case either.
func inWord(r rune) bool { return unicode.IsDigit(r) || unicode.IsLower(r) }

// hasPart looks for a part in any case, and never cuts between two runes that are joined: "Order 7" is no part of "Order 70".
func hasPart(whole, part string, joined func(rune) bool) bool {
	whole, part = strings.ToLower(whole), strings.ToLower(part)
	cuts := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(whole[:at])
		after, _ := utf8.DecodeRuneInString(whole[at:])
		return joined(before) && joined(after)
	}
	for from := 0; ; from++ {
		i := strings.Index(whole[from:], part)
		if i < 0 {
			return false
		}
		if from += i; !cuts(from) && !cuts(from+len(part)) {
			return true
		}
	}
}

// FitsOnlyInPart reports whether its matches have more to their names, or another case.
func (t Target) FitsOnlyInPart(matches []*Node) bool {
	return tidy(t.Name) != "" && matches != nil && t.fit(matches[0]) < 2
}

// FitsExactly reports whether it has a name, and a node would fit if that were Exact.
func (t Target) FitsExactly(n *Node) bool {
	t.Exact = true
	return t.fit(n) == 2
}

// Matches are the nodes that fit a target best, in the page's order.
type Matches struct {
	Nodes []*Node
	// Unseen says that they are out of sight or behind a modal, and that nothing which shows fits as well.
	Unseen bool
}

// Match looks in a tree, or if scoped, only inside the nodes that are marked Within.
//
// An exact name wins over a part of one in any case, and then what shows over what does not. With
// no role, a control wins over the heading or label that shares its name, and any element over its own text.
func (t Target) Match(root *Node, scoped bool) Matches {
	var best Matches
	var bestRank []int
	var visit func(n *Node, unseen, inside bool)
	visit = func(n *Node, unseen, inside bool) {
		unseen, inside = unseen || n.Unseen, inside || n.Within
		if rank := t.rank(n, unseen); inside && rank != nil {
			if slices.Compare(rank, bestRank) > 0 {
				best, bestRank = Matches{Unseen: unseen}, rank
			}
			if slices.Equal(rank, bestRank) {
				best.Nodes = append(best.Nodes, n)
			}
		}
		if t.Role == "" && n.takesText() {
			return // what is typed in a field is no name
		}
		for _, child := range n.Children {
			visit(child, unseen, inside)
		}
	}
	if visit(root, false, !scoped); best.Nodes == nil { // the model may have the name from a snapshot, which joins texts
		for _, part := range Scopes(root, scoped) {
			visit(Outline(part), false, true)
		}
	}
	if t.Name != "" && IsRecord(t.ChromiumRole()) { // an outer one has the text of those in it
		all := best.Nodes
		best.Nodes = slices.DeleteFunc(slices.Clone(all), func(outer *Node) bool {
			return outer.holds(func(c *Node) bool { return c.Role == outer.Role && slices.Contains(all, c) })
		})
	}
	return best
}

// rank is nil for a node that does not fit.
func (t Target) rank(n *Node, unseen bool) []int {
	if n.Ref == (Ref{}) || n.Role == "" && n.Hint == "" || n.Role == Page || !t.hasRole(n) {
		return nil
	}
	fit, shows, kind, same := t.fit(n), 1, 0, 0
	switch {
	case fit == 0, t.Role == "" && !n.Operable() && n.holds(func(c *Node) bool { return c.takesText() && tidy(c.Value) == n.label() }):
		return nil
	case t.Role == "" && n.Operable():
		kind = 2
	case t.Role == "" && n.Role != Text, strings.EqualFold(n.Role, t.ChromiumRole()):
		kind = 1
	}
	if unseen {
		shows = 0
	}
	if t.Name != "" && tidy(n.Name) == tidy(t.Name) { // and not a hint, or a label with its marks
		same = 1
	}
	return []int{fit, shows, kind, same}
}

// Scopes returns the nodes that are marked Within, or the root if the search is not scoped.
func Scopes(root *Node, scoped bool) (scopes []*Node) {
	if !scoped || root.Within {
		return []*Node{root}
	}
	for _, child := range root.Children {
		scopes = append(scopes, Scopes(child, true)...)
	}
	return scopes
}

// regions hold other things, and have names of their own.
var regions = roles("dialog alertdialog form region group radiogroup table grid list listbox menu navigation tabpanel toolbar " + Frame)

// MatchContainer is Match for something to look inside. A name alone means a region, or else a record.
func (t Target) MatchContainer(root *Node, scoped bool) Matches {
	matches := t.Match(root, scoped)
	if t.Role != "" {
		return matches
	}
	if named := slices.DeleteFunc(slices.Clone(matches.Nodes), func(n *Node) bool { return !regions[n.Role] }); len(named) > 0 {
		return Matches{named, matches.Unseen}
	}
	for _, role := range records {
		if found := (Target{role, t.Name, t.Exact}).Match(root, scoped); found.Nodes != nil {
			return found
		}
	}
	return matches
}

// Nearest returns up to limit nodes of an outline that the target may have meant.
func (t Target) Nearest(outline *Node, limit int) []*Node {
	scores := map[*Node]float64{}
	var nodes []*Node
	for n := range outline.All() {
		sameRole := t.Role != "" && t.hasRole(n)
		score := text.Likeness(t.Name, n.label())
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
