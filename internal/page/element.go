package page

import (
	"context"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	// Patience is how long an element gets to appear, or to become usable.
	Patience = 5 * time.Second
	// RetryPause is the time between two looks at the page.
	RetryPause = 40 * time.Millisecond
)

// Element is a DOM node, under the name that the model knows it by.
type Element struct {
	UID string
	Ref snapshot.Ref
	doc document
}

// Process is the one that runs the element's frame.
func (e Element) Process() cdp.Process { return e.doc.process }

func (e Element) node() protocol.BackendNodeID { return protocol.BackendNodeID(e.Ref.Node) }

// Stale is the error for a uid whose element is gone.
func Stale(uid string) error {
	return fault.New(fault.StaleElement, "%s is not on the page now", uid).Advise("Take a new snapshot and use a uid from it, or give a target.")
}

// Element returns a node of the latest trees, if its document is still showing.
func (p *Page) Element(ref snapshot.Ref, uid string) (Element, error) {
	if !p.Knows(ref) {
		return Element{}, Stale(uid)
	}
	return Element{uid, ref, p.documents[ref.Document]}, nil
}

// owner returns the element that holds a document's frame, under another's name.
func (p *Page) owner(d document, uid string) Element {
	return Element{uid, snapshot.Ref{Document: d.parent, Node: d.owner}, p.documents[d.parent]}
}

// Prefetch gets hold of elements that an action is about to use, in one exchange with the page.
func (p *Page) Prefetch(ctx context.Context, elements []Element) {
	replies := map[Element]cdp.Pending[dom.ResolveNodeResult]{}
	for _, e := range elements {
		if w, err := p.world(ctx, e.doc.frame); err == nil {
			replies[e] = p.askFor(e, w.context)
		}
	}
	for e, reply := range replies {
		p.handles[e.Ref], _ = p.handleIn(ctx, e, reply) // a failure comes again at its turn
	}
}

// resolve returns the element as an object of a world; 0 is the page's own.
func (p *Page) resolve(ctx context.Context, e Element, world runtime.ExecutionContextID) (runtime.RemoteObjectID, error) {
	return p.handleIn(ctx, e, p.askFor(e, world))
}

func (p *Page) askFor(e Element, world runtime.ExecutionContextID) cdp.Pending[dom.ResolveNodeResult] {
	p.used[e.doc.process] = true
	return cdp.Send(e.doc.process, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: e.node(), ExecutionContextID: world, ObjectGroup: group})
}

func (p *Page) handleIn(ctx context.Context, e Element, reply cdp.Pending[dom.ResolveNodeResult]) (runtime.RemoteObjectID, error) {
	r, err := reply(ctx)
	switch {
	case err != nil && !refused(err):
		return "", err
	// The document is checked last: another's process may use the same node IDs.
	case err != nil || r.Object.ObjectID == "" || !p.current(e.doc):
		return "", Stale(e.UID)
	}
	return r.Object.ObjectID, nil
}

// on runs a helper with an element as its first argument.
func on[R any](ctx context.Context, p *Page, e Element, name string, args ...any) (result R, err error) {
	w, err := p.world(ctx, e.doc.frame)
	if err == nil && p.handles[e.Ref] == "" {
		p.handles[e.Ref], err = p.resolve(ctx, e, w.context)
	}
	if err == nil {
		result, err = help[R](ctx, p, e.doc.frame, name, append([]any{p.handles[e.Ref]}, args...)...)
	}
	if refused(err) {
		return result, Stale(e.UID)
	}
	return result, err
}

// CheckPresent fails if the element has left the page.
func (p *Page) CheckPresent(ctx context.Context, e Element) error {
	_, err := on[int](ctx, p, e, "sizeOf", 0)
	return err
}

// verdict is a helper's word on whether an element can be used.
type verdict struct {
	Problem string `json:"problem"`
	// Final says that waiting will not help.
	Final bool `json:"final"`

	Next string  `json:"next"`
	X    float64 `json:"x"`
	Y    float64 `json:"y"`
}

// insist repeats a helper until it finds no problem with the element.
func (p *Page) insist(ctx context.Context, e Element, name string, args ...any) (verdict, error) {
	for deadline := time.Now().Add(Patience); ; time.Sleep(RetryPause) {
		v, err := on[verdict](ctx, p, e, name, args...)
		if err != nil || v.Problem == "" {
			return v, err
		}
		if v.Final || time.Now().After(deadline) {
			return v, fault.New(fault.ActionFailed, "%s %s", e.UID, text.Line(v.Problem, maxReason)).Advise("It was left as it was. Deal with that first, or use another element.")
		}
	}
}

// Point is a place in the tab's viewport, in CSS pixels.
type Point struct{ X, Y float64 }

// aim scrolls to an element, and returns a point at which the mouse would reach it.
func (p *Page) aim(ctx context.Context, e Element, purpose string) (Point, error) {
	v, err := p.insist(ctx, e, "aim", purpose)
	if err != nil {
		return Point{}, err
	}
	return p.inTab(ctx, e, v)
}

// inTab turns a point in an element's frame into one in the tab.
func (p *Page) inTab(ctx context.Context, e Element, v verdict) (_ Point, err error) {
	for d := e.doc; d.parent != 0 && err == nil; d = p.documents[d.parent] {
		v, err = p.insist(ctx, p.owner(d, e.UID), "throughFrame", v.X, v.Y, 0)
	}
	return Point{v.X, v.Y}, err
}
