// Package snapshot turns an accessibility tree into compact text for a model, and
// searches and compares such trees. It does no I/O.
//
// Every node is one line and all of a page's words are quoted, so no page can add
// a line of its own.
package snapshot

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// Ref names a DOM node within one of a tab's documents. The zero value is none.
type Ref struct{ Document, Node int }

// Node is one node of a tree.
type Node struct {
	Ref  Ref
	Role string // "" for a node that only holds others
	Name string
	// Details is never nil. Nodes that have none share [NoDetails], so it is not changed in place.
	*Details
	Focused bool
	// Clickable says that it listens for clicks, whatever its role.
	Clickable bool
	// Pointer says that the page shows the mouse as a hand over it.
	Pointer bool
	// SpaceBefore and SpaceAfter say that a reader sees one there, as between flex items.
	SpaceBefore, SpaceAfter bool
	// Unseen says that it is out of sight or behind a modal, with all that is in it.
	Unseen bool
	// Pane says that it scrolls a list, of which it draws only a part.
	Pane bool
	// Within says that a target is to be looked for in it.
	Within bool
	// Touched says that it has come or changed since its document was last read.
	Touched  bool
	Children []*Node
}

// Details are what few nodes have. A large page has hundreds of thousands of the others.
type Details struct {
	Value, Description, URL, Placeholder string
	// Hint is a guess at what a control with no name is for.
	Hint  string
	Level int
	// States are words such as "checked" and "disabled".
	States []string
	// Options are those of a drop-down list. Only an outline has them.
	Options []string
	// Missing are the nodes that a gap stands for. With none, it stands for all of its parent's children.
	Missing []Ref
}

// NoDetails are those of a plain node.
var NoDetails = &Details{}

// New returns a plain node.
func New(ref Ref, role, name string) *Node {
	return &Node{Ref: ref, Role: role, Name: name, Details: NoDetails}
}

// Edit returns details that are the node's alone, to be changed.
func (n *Node) Edit() *Details {
	own := *n.Details
	n.Details = &own
	return n.Details
}

// AddState adds to what a snapshot says of the node.
func (n *Node) AddState(state string) {
	own := n.Edit()
	own.States = append(slices.Clip(own.States), state)
}

// The roles that have another name than Chromium's.
const (
	Page  = "page"
	Frame = "iframe"
	Text  = "text"
)

type roleSet map[string]bool

func roles(names string) roleSet {
	set := roleSet{}
	for name := range strings.FieldsSeq(names) {
		set[name] = true
	}
	return set
}

var (
	// fields hold a value; what is inside them is the browser's machinery.
	fields   = roles("textbox searchbox spinbutton slider Date DateTime InputTime ColorWell")
	controls = roles(`button link checkbox radio switch combobox listbox option tab menuitem menuitemcheckbox menuitemradio
		treeitem DisclosureTriangle DisclosureTriangleGrouped`)
	// items group what belongs to one record.
	items = roles("row listitem")
)

// Covered is the state of a page that is behind a modal.
const Covered = "modal-open"

// Covered reports whether a page is behind a modal.
func (n *Node) Covered() bool { return n.has(Covered) }

// Operable reports whether the node's role is one that a person operates.
func (n *Node) Operable() bool { return fields[n.Role] || controls[n.Role] }

// takesText reports whether what is inside the node is only the browser's drawing of its value.
func (n *Node) takesText() bool {
	return n.Role == "searchbox" || n.Role == "combobox" && n.has("editable")
}

// control reports whether a person can operate the node.
func (n *Node) control() bool { return n.Operable() || n.Clickable }

// label is what the node is known by.
func (n *Node) label() string { return tidy(cmp.Or(n.Name, n.Hint)) }

func (n *Node) has(state string) bool { return slices.Contains(n.States, state) }

// All yields the node and everything below it, in the page's order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

func (n *Node) holds(match func(*Node) bool) bool {
	return slices.ContainsFunc(n.Children, func(child *Node) bool { return match(child) || child.holds(match) })
}

// Lookup returns the node for a DOM node, or nil.
func (n *Node) Lookup(ref Ref) *Node {
	for node := range n.All() {
		if node.Ref == ref {
			return node
		}
	}
	return nil
}

// Focus returns the node that has the focus, or nil.
func (n *Node) Focus() (focus *Node) {
	for node := range n.All() {
		if node.Focused && node.Role != Page && node.Role != Frame {
			focus = node
		}
	}
	return focus
}

// with returns a copy that has these children.
func (n *Node) with(children []*Node) *Node {
	clone := *n
	clone.Children = children
	return &clone
}

// tidy returns a text as it is compared: as a person reads it, with its white space collapsed.
func tidy(s string) string { return strings.Join(strings.Fields(text.AsRead(s)), " ") }
