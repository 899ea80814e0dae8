package read

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// axNodes collects one document's accessibility nodes, in any order and perhaps not all.
type axNodes struct {
	document page.Document
	reading  page.Reading
	byID     map[axID]axEntry
	root     *snapshot.Node
	rootID   axID
	// listens has the types of event that each DOM node listens for, of those that matter.
	listens map[int][]string
	// flags has the words that the reading has for each DOM node.
	flags map[int][]string
	// gone has the DOM nodes that have been hidden, some of which Chromium still lists.
	gone map[int]bool
	// pictures are the nodes that flags.js has flagged so.
	pictures map[*snapshot.Node]bool
	// eras has those of the nodes that a list has reused.
	eras map[snapshot.Ref]int
	// latest is the first node of the latest reply, which is the one that was asked for.
	latest axID
}

type axEntry struct {
	node     *snapshot.Node
	parent   axID
	children []axID
	// outOfReach says that its listeners are of no use.
	outOfReach bool
}

// newAXNodes takes the tree as it was last read, or nil.
func newAXNodes(d page.Document, reading page.Reading, latest *snapshot.Node) *axNodes {
	a := &axNodes{
		document: d, reading: reading, byID: map[axID]axEntry{}, listens: map[int][]string{}, flags: map[int][]string{},
		gone: map[int]bool{}, pictures: map[*snapshot.Node]bool{}, eras: map[snapshot.Ref]int{},
	}
	for _, flag := range reading.Flags {
		if era, ok := strings.CutPrefix(flag.Word, "era="); ok {
			a.eras[d.Element(flag.Node.ID, "").Ref], _ = strconv.Atoi(era)
		} else if flag.Word == "gone" {
			a.gone[flag.Node.ID] = true
		} else {
			a.flags[flag.Node.ID] = append(a.flags[flag.Node.ID], flag.Word)
		}
	}
	if len(a.gone) > 0 && latest != nil {
		a.spreadGone(latest, false)
	}
	return a
}

// spreadGone adds what was in the nodes that have gone, such as the browser's own parts of a select.
func (a *axNodes) spreadGone(n *snapshot.Node, gone bool) {
	if n.Ref.Document == a.document.Number && (gone || a.gone[n.Ref.Node]) {
		a.gone[n.Ref.Node], gone = true, true
	}
	for _, child := range n.Children {
		a.spreadGone(child, gone)
	}
}

// axReply is the result of any command that lists nodes.
type axReply struct {
	Nodes *axNodes `json:"nodes"`
}

// UnmarshalJSONFrom adds a list of nodes, one at a time: as JSON, or as cdproto's type,
// they take ten times the memory.
func (a *axNodes) UnmarshalJSONFrom(list *jsontext.Decoder) error {
	if _, err := list.ReadToken(); err != nil {
		return err
	}
	for first := true; list.PeekKind() == '{'; first = false {
		var source axNode
		if err := json.UnmarshalDecode(list, &source); err != nil {
			return err
		}
		if first {
			a.latest = source.ID
		}
		a.add(&source)
	}
	_, err := list.ReadToken()
	return err
}

func (a *axNodes) add(source *axNode) {
	if source.Role.Value == "InlineTextBox" {
		return
	}
	entry := axEntry{source.convert(a.document.Number), source.Parent, source.Children, source.outOfReach()}
	if entry.node.Role == snapshot.Text || entry.node.Role == "LineBreak" {
		entry.children = nil
	}
	if a.byID[source.ID] = entry; a.root == nil || source.ID == a.rootID {
		a.root, a.rootID = entry.node, source.ID
	}
}

// tree links the nodes, and uses them up. A gap stands where some were not fetched.
func (a *axNodes) tree() *snapshot.Node {
	root := snapshot.New(a.document.Element(a.reading.Document.ID, "").Ref, snapshot.Page, "")
	if a.root != nil {
		root = a.link(a.rootID)
	} else if a.reading.Parts != nil {
		root.Children = []*snapshot.Node{snapshot.NewGap()}
	}
	if a.reading.Covered {
		root.AddState(snapshot.Covered)
	}
	return root
}

func (a *axNodes) link(id axID) *snapshot.Node {
	entry := a.byID[id]
	n := entry.node
	a.byID[id] = axEntry{} // so that no node is linked twice

	for _, flag := range a.flags[n.Ref.Node] {
		a.apply(n, flag)
	}
	events := a.listens[n.Ref.Node]
	listens := len(events) > 0 && !slices.Contains(events, anyEvent)
	n.Clickable = (n.Clickable || n.Pointer || listens) && n.Role != snapshot.Page && !entry.outOfReach
	if n.Role == snapshot.Text { // as a flag can make it
		return n
	}
	var gap *snapshot.Node
	for _, id := range entry.children {
		switch child, fetched := a.byID[id]; {
		case child.node != nil:
			n.Children, gap = append(n.Children, a.link(id)), nil
		case !fetched && a.gone[int(id)]:
			n.Children, gap = append(n.Children, snapshot.New(a.document.Element(int(id), "").Ref, "", "")), nil
		case !fetched && a.reading.Parts != nil:
			if gap == nil {
				gap = snapshot.NewGap()
				n.Children = append(n.Children, gap)
			}
			// Chromium numbers a node as it does its DOM node.
			gap.Missing = append(gap.Missing, snapshot.Ref{Document: a.document.Number, Node: int(id)})
		}
	}
	return n
}

// apply gives a node one of the flags of flags.js. A value may be a page's own words.
func (a *axNodes) apply(n *snapshot.Node, flag string) {
	switch word, value, _ := strings.Cut(flag, "="); word {
	case "pointer":
		n.Pointer = true
	case "space-before":
		n.SpaceBefore = true
	case "space-after":
		n.SpaceAfter = true
	case "hidden", "behind":
		n.Unseen = true
	case "within":
		n.Within = true
	case "touched":
		n.Touched = true
	case "picture":
		a.pictures[n] = true
	case "name":
		n.Name = withoutIcons(value)
	case "folded": // into a control's value
		n.Name = ""
	case "enabled":
		n.Edit().States = slices.DeleteFunc(slices.Clone(n.States), func(state string) bool { return state == "disabled" })
	case "text":
		n.Role, n.Name = snapshot.Text, value
	case "pane":
		if n.AddState(value); n.Role == "" {
			n.Role = "generic"
		}
		n.Pane = true
	case "value":
		n.Edit().Value = value
	case "role":
		if slices.Contains([]string{"button", "checkbox", "combobox", "radio", "switch"}, value) {
			n.Role = value
		}
	case "state":
		if flaggedState.MatchString(value) && !slices.Contains(n.States, value) {
			n.AddState(value)
		}
	}
}

var flaggedState = regexp.MustCompile(`^(current|ascending|descending|checked|disabled|partly shown|showing -?\d+ of (about )?(\d+|its) rows|thumb \d+ of \d+|drawn as a picture; take a screenshot)$`)
