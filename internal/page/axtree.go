package page

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// axNodes collects one document's accessibility nodes, in any order and perhaps not all.
type axNodes struct {
	document int
	byID     map[axID]axEntry
	root     *snapshot.Node
	rootID   axID
	// listens has the types of event that each DOM node listens for, of those that matter.
	listens map[int][]string
	// pictures are the nodes that tree.js has flagged so.
	pictures map[*snapshot.Node]bool
	covered  bool
	// partial says that not all were asked for.
	partial bool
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

func newAXNodes(document int) *axNodes {
	return &axNodes{document: document, byID: map[axID]axEntry{}, listens: map[int][]string{}, pictures: map[*snapshot.Node]bool{}}
}

// axReply is the result of any command that lists nodes.
type axReply struct {
	Nodes *axNodes `json:"nodes"`
}

func (a *axNodes) fetch(ctx context.Context, p cdp.Process, command cdp.Command) error {
	return cdp.Stream(ctx, p, command, &axReply{a})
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
	entry := axEntry{source.convert(a.document), source.Parent, source.Children, source.outOfReach()}
	if entry.node.Role == snapshot.Text || entry.node.Role == "LineBreak" {
		entry.children = nil
	}
	if a.byID[source.ID] = entry; a.root == nil || source.ID == a.rootID {
		a.root, a.rootID = entry.node, source.ID
	}
}

// tree links the nodes, and uses them up. A gap stands where some were not fetched.
func (a *axNodes) tree() *snapshot.Node {
	if a.root == nil {
		return snapshot.New(snapshot.Ref{Document: a.document}, snapshot.Page, "")
	}
	if a.covered {
		a.root.AddState(snapshot.Covered)
	}
	return a.link(a.rootID)
}

func (a *axNodes) link(id axID) *snapshot.Node {
	entry := a.byID[id]
	n := entry.node
	a.byID[id] = axEntry{} // so that no node is linked twice

	for _, event := range a.listens[n.Ref.Node] {
		if flag, ok := strings.CutPrefix(event, "flag:"); ok {
			a.apply(n, flag)
		} else if !slices.Contains(a.listens[n.Ref.Node], anyEvent) {
			n.Clickable = true
		}
	}
	n.Clickable = (n.Clickable || n.Pointer) && n.Role != snapshot.Page && !entry.outOfReach
	for _, id := range entry.children {
		switch child, fetched := a.byID[id]; {
		case child.node != nil:
			n.Children = append(n.Children, a.link(id))
		case !fetched && a.partial && (n.Children == nil || n.Children[len(n.Children)-1].Role != snapshot.Gap):
			n.Children = append(n.Children, snapshot.New(snapshot.Ref{}, snapshot.Gap, ""))
		}
	}
	return n
}

// apply gives a node one of the flags of tree.js. A page can set them too, so none is trusted to be well formed.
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
	case "picture":
		a.pictures[n] = true
	case "name":
		n.Name = withoutIcons(value)
	case "value":
		n.Edit().Value = value
	case "role":
		if slices.Contains([]string{"button", "checkbox", "radio", "switch"}, value) {
			n.Role = value
		}
	case "state":
		if flaggedState.MatchString(value) && !slices.Contains(n.States, value) {
			n.AddState(value)
		}
	}
}

var flaggedState = regexp.MustCompile(`^(current|ascending|descending|checked|disabled|partly shown|showing -?\d+ of (\d+|more) rows)$`)
