package page

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
)

const (
	// frameTimeout keeps a stuck cross-site frame from costing the rest of the page.
	frameTimeout = 5 * time.Second
	// maxFrameDepth ends a page that frames itself.
	maxFrameDepth = 8
)

// document is one of the documents that a frame has shown.
type document struct {
	frame
	commit int
	// parent is the number of the document whose node owner holds the frame.
	parent, owner int
}

func (p *Page) current(d document) bool {
	return read(p, func(s *state) bool { return s.commits[d.id] == d.commit })
}

// number returns the number of the frame's present document.
func (p *Page) number(d document) int {
	d.commit = read(p, func(s *state) int { return s.commits[d.id] })
	for n, known := range p.documents {
		if known == d {
			return n
		}
	}
	p.numbered++
	p.documents[p.numbered] = d
	return p.numbered
}

// Knows reports whether a node's document may still be showing.
func (p *Page) Knows(ref snapshot.Ref) bool {
	d, ok := p.documents[ref.Document]
	return ok && p.current(d) && (d.parent == 0 || p.Knows(snapshot.Ref{Document: d.parent}))
}

// Tree returns the tab's accessibility tree, with its frames in place.
func (p *Page) Tree(ctx context.Context) (*snapshot.Node, error) {
	maps.DeleteFunc(p.documents, func(n int, _ document) bool { return !p.Knows(snapshot.Ref{Document: n}) })
	maps.DeleteFunc(p.secret, func(ref snapshot.Ref, _ bool) bool { return !p.Knows(ref) })
	for tries := 0; ; tries++ {
		root, err := p.frameTree(ctx, document{frame: p.mainFrame()}, 0)
		if tries == 3 || err == nil && p.Knows(root.Ref) || err != nil && !refused(err) {
			return root, err
		}
		// It navigated meanwhile.
	}
}

func (p *Page) frameTree(ctx context.Context, d document, depth int) (*snapshot.Node, error) {
	number := p.number(d)
	_ = p.help(ctx, d.frame, "", "prepareTree", nil)
	var r struct {
		Nodes []*axNode `json:"nodes"`
	}
	if err := p.post(d.process, "Accessibility.getFullAXTree", object{"frameId": d.id})(ctx, &r); err != nil {
		return nil, err
	}
	if len(r.Nodes) == 0 {
		return &snapshot.Node{Ref: snapshot.Ref{Document: number}, Role: snapshot.Page}, nil
	}
	byID := make(map[string]*axNode, len(r.Nodes))
	for _, n := range r.Nodes {
		byID[n.ID] = n
	}
	listens := p.listeners(ctx, d.frame, r.Nodes[0].DOMNode)

	var build func(*axNode) *snapshot.Node
	build = func(source *axNode) *snapshot.Node {
		delete(byID, source.ID)
		n := source.convert(number)
		heard := func(event string) bool { return listens[listener{source.DOMNode, event}] }
		n.Clickable = (n.Clickable || heard("click") || heard("mousedown") || heard("pointerdown")) && n.Role != snapshot.Page
		n.Pointer, n.SpaceBefore, n.SpaceAfter = heard("flag:pointer"), heard("flag:space-before"), heard("flag:space-after")
		if heard("flag:current") {
			n.States = append(n.States, "current")
		}
		if n.Role == "textbox" {
			p.mask(ctx, n)
		}
		if n.Role == snapshot.Frame && depth < maxFrameDepth {
			p.graft(ctx, n, d.frame, depth)
		}
		for _, id := range source.Children {
			if child := byID[id]; child != nil && n.Role != snapshot.Text && n.Role != "LineBreak" && n.Value != masked {
				n.Children = append(n.Children, build(child))
			}
		}
		return n
	}
	return build(r.Nodes[0]), context.Cause(ctx)
}

const masked = "•••" // not even a password's length

var passwordLabel = regexp.MustCompile(`(?i)pass(word|code|phrase)`)

// mask hides a password, and goes on hiding it when the page is made to show it.
func (p *Page) mask(ctx context.Context, field *snapshot.Node) {
	if field.Value == "" {
		return
	}
	secret, known := p.secret[field.Ref]
	if !known {
		_ = p.on(ctx, Element{Ref: field.Ref, doc: p.documents[field.Ref.Document]}, "isSecret", &secret)
	}
	if p.secret[field.Ref] = secret || strings.Trim(field.Value, "•") == "" || passwordLabel.MatchString(field.Name); p.secret[field.Ref] {
		field.Value = masked
	}
}

// childFrame returns the frame that an element holds.
func (p *Page) childFrame(ctx context.Context, parent frame, owner int) (frame, bool) {
	var r struct {
		Node struct {
			Frame string `json:"frameId"`
		} `json:"node"`
	}
	if p.post(parent.process, "DOM.describeNode", object{"backendNodeId": owner})(ctx, &r) != nil || r.Node.Frame == "" {
		return frame{}, false
	}
	if process, ok := p.tab.ProcessOf(r.Node.Frame); ok {
		return frame{r.Node.Frame, process}, true
	}
	return frame{r.Node.Frame, parent.process}, true
}

// graft puts a frame's content under its element.
func (p *Page) graft(ctx context.Context, element *snapshot.Node, parent frame, depth int) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	child, ok := p.childFrame(ctx, parent, element.Ref.Node)
	if !ok {
		return
	}
	root, err := p.frameTree(ctx, document{frame: child, parent: element.Ref.Document, owner: element.Ref.Node}, depth+1)
	if err != nil {
		element.States = append(element.States, "unreadable")
		return
	}
	element.Name, element.Children = cmp.Or(element.Name, root.Name), root.Children
}

type listener struct {
	Node int    `json:"backendNodeId"`
	Type string `json:"type"`
}

// listeners returns what the nodes of a document listen for, the flags of tree.js included.
func (p *Page) listeners(ctx context.Context, f frame, root int) map[listener]bool {
	var r struct {
		Listeners []listener `json:"listeners"`
	}
	if id, err := p.resolve(ctx, f, root, 0); err == nil {
		_ = p.post(f.process, "DOMDebugger.getEventListeners", object{"objectId": id, "depth": -1, "pierce": true})(ctx, &r)
	}
	set := map[listener]bool{}
	for _, l := range r.Listeners {
		set[l] = l.Node != 0
	}
	return set
}

// HoldsText reports whether one of the texts is in the main document, shown or not.
func (p *Page) HoldsText(ctx context.Context, texts []string) (holds bool) {
	_ = p.help(ctx, p.mainFrame(), "", "holdsText", &holds, texts)
	return holds
}
