package page

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	protocol "github.com/chromedp/cdproto/cdp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const (
	// frameTimeout keeps a stuck cross-site frame from costing the rest of the page.
	frameTimeout = 5 * time.Second
	// maxFrameDepth ends a page that frames itself.
	maxFrameDepth = 8
)

// ErrTooLarge means that one of the page's documents has more elements than was allowed.
var ErrTooLarge = errors.New("the page is too large")

// Tree returns the tab's accessibility tree, with its frames in place. limit bounds
// the elements of each document, unless it is 0.
func (p *Page) Tree(ctx context.Context, limit int) (*snapshot.Node, error) {
	return p.readTree(ctx, func(ctx context.Context, f frame, nodes *axNodes) error {
		return p.fetchWhole(ctx, f, nodes, limit)
	})
}

// Reading reports whether the page is making a tree, and so may be silent for long.
func (p *Page) Reading() bool { return p.reading.Load() }

// A fetcher gets the nodes of one document.
type fetcher func(context.Context, frame, *axNodes) error

func (p *Page) readTree(ctx context.Context, fetch fetcher) (*snapshot.Node, error) {
	p.reading.Store(true)
	defer p.reading.Store(false)
	p.forgetOldDocuments()
	for tries := 0; ; tries++ {
		root, err := p.frameTree(ctx, document{frame: p.mainFrame()}, 0, fetch)
		if tries == 3 || err == nil && p.Knows(root.Ref) || err != nil && !refused(err) {
			return root, err
		}
		// It navigated meanwhile.
	}
}

func (p *Page) fetchWhole(ctx context.Context, f frame, nodes *axNodes, limit int, scopes ...any) error {
	fits, err := help[bool](ctx, p, f, "prepareDocument", append([]any{limit}, scopes...)...)
	if err != nil {
		return err
	}
	if !fits {
		return ErrTooLarge
	}
	if err := nodes.fetch(ctx, f.process, cdp.Bind(accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: f.id})); err != nil || nodes.root == nil {
		return err
	}
	return p.fetchListeners(ctx, f, nodes, nodes.root)
}

func (p *Page) frameTree(ctx context.Context, d document, depth int, fetch fetcher) (*snapshot.Node, error) {
	nodes := newAXNodes(p.number(d))
	err := fetch(ctx, d.frame, nodes)
	p.post(d.frame, "endReading")
	if err != nil {
		return nil, err
	}
	root := nodes.tree()
	p.explain(ctx, root, nodes.pictures)
	var owners []*snapshot.Node
	for n := range root.All() {
		if n.Role == "textbox" || n.Role == "spinbutton" || n.Role == "searchbox" {
			p.mask(ctx, n)
		} else if n.Role == snapshot.Frame && depth < maxFrameDepth {
			owners = append(owners, n)
		}
	}
	for _, n := range owners {
		if err := p.graft(ctx, n, d.frame, depth, fetch); err != nil {
			return nil, err
		}
	}
	return root, context.Cause(ctx)
}

// graft puts a frame's content under its element.
func (p *Page) graft(ctx context.Context, element *snapshot.Node, parent frame, depth int, fetch fetcher) error {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	child, ok := p.childFrame(ctx, parent, protocol.BackendNodeID(element.Ref.Node))
	if !ok {
		return nil
	}
	root, err := p.frameTree(ctx, document{frame: child, parent: element.Ref.Document, owner: element.Ref.Node}, depth+1, fetch)
	switch {
	case errors.Is(err, ErrTooLarge):
		return err
	case err != nil:
		element.AddState("unreadable")
	default:
		element.Name, element.Children = cmp.Or(element.Name, root.Name), root.Children
	}
	return nil
}

const masked = "•••" // not even a password's length

var passwordLabel = regexp.MustCompile(`(?i)pass(word|code|phrase)`)

// NamesPassword reports whether a field with this label is for one.
func NamesPassword(label string) bool { return passwordLabel.MatchString(label) }

// mask hides a password, and goes on hiding it when the page is made to show it.
func (p *Page) mask(ctx context.Context, field *snapshot.Node) {
	if field.Value == "" {
		return
	}
	secret, known := p.secret[field.Ref]
	if !known {
		secret, _ = on[bool](ctx, p, Element{Ref: field.Ref, doc: p.documents[field.Ref.Document]}, "isSecret")
	}
	if p.secret[field.Ref] = secret || strings.Trim(field.Value, "•") == "" || passwordLabel.MatchString(field.Name); p.secret[field.Ref] {
		field.Edit().Value, field.Children = masked, nil
	}
}
