package page

import (
	"context"

	"github.com/chromedp/cdproto/domdebugger"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
)

// axNodes collects one document's accessibility nodes, in any order and perhaps not all.
type axNodes struct {
	document int
	byID     map[axID]axEntry
	root     *snapshot.Node
	rootID   axID
	listens  map[listener]bool
	// partial says that not all were asked for.
	partial bool
	// latest is the first node of the latest reply, which is the one that was asked for.
	latest axID
}

type axEntry struct {
	node     *snapshot.Node
	parent   axID
	children []axID
}

type listener struct {
	node  int
	event string
}

func newAXNodes(document int) *axNodes {
	return &axNodes{document: document, byID: map[axID]axEntry{}, listens: map[listener]bool{}}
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
	entry := axEntry{source.convert(a.document), source.Parent, source.Children}
	if entry.node.Role == snapshot.Text || entry.node.Role == "LineBreak" {
		entry.children = nil
	}
	if a.byID[source.ID] = entry; a.root == nil || source.ID == a.rootID {
		a.root, a.rootID = entry.node, source.ID
	}
}

// hear adds what some nodes listen for, the flags of tree.js included.
func (a *axNodes) hear(ctx context.Context, reply cdp.Pending[domdebugger.GetEventListenersResult]) error {
	r, err := reply(ctx)
	for _, l := range r.Listeners {
		a.listens[listener{int(l.BackendNodeID), l.Type}] = l.BackendNodeID != 0
	}
	return err
}

// tree links the nodes, and uses them up. A gap stands where some were not fetched.
func (a *axNodes) tree() *snapshot.Node {
	if a.root == nil {
		return snapshot.New(snapshot.Ref{Document: a.document}, snapshot.Page, "")
	}
	return a.link(a.rootID)
}

func (a *axNodes) link(id axID) *snapshot.Node {
	entry := a.byID[id]
	n := entry.node
	a.byID[id] = axEntry{} // so that no node is linked twice

	heard := func(event string) bool { return a.listens[listener{n.Ref.Node, event}] }
	n.Clickable = (n.Clickable || heard("click") || heard("mousedown") || heard("pointerdown")) && n.Role != snapshot.Page
	n.Pointer, n.SpaceBefore, n.SpaceAfter = heard("flag:pointer"), heard("flag:space-before"), heard("flag:space-after")
	if heard("flag:current") {
		n.AddState("current")
	}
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
