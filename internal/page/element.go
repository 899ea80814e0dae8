package page

import (
	"context"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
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
		if e.doc == (document{}) {
			continue // text that a style sheet made has no node
		}
		if w, err := p.world(ctx, e.doc.frame); err == nil && p.handles[e.Ref] == "" {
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

// handle returns the element as an argument for a helper.
func (p *Page) handle(ctx context.Context, e Element) (runtime.RemoteObjectID, error) {
	w, err := p.world(ctx, e.doc.frame)
	if err == nil && p.handles[e.Ref] == "" {
		p.handles[e.Ref], err = p.resolve(ctx, e, w.context)
	}
	return p.handles[e.Ref], e.staleIfRefused(err)
}

// handlesIn returns those of some elements that are in a frame, as arguments for a helper.
func (p *Page) handlesIn(ctx context.Context, f frame, elements []Element) (handles []any) {
	p.Prefetch(ctx, elements)
	for _, e := range elements {
		if e.doc.frame == f && p.handles[e.Ref] != "" {
			handles = append(handles, p.handles[e.Ref])
		}
	}
	return handles
}

func (e Element) staleIfRefused(err error) error {
	if refused(err) {
		return Stale(e.UID)
	}
	return err
}

// on runs a helper with an element as its first argument.
func on[R any](ctx context.Context, p *Page, e Element, name string, args ...any) (result R, err error) {
	handle, err := p.handle(ctx, e)
	if err == nil {
		result, err = help[R](ctx, p, e.doc.frame, name, append([]any{handle}, args...)...)
	}
	return result, e.staleIfRefused(err)
}

// tell is on for a helper that returns nothing.
func (p *Page) tell(ctx context.Context, e Element, name string, args ...any) error {
	_, err := on[any](ctx, p, e, name, args...)
	return err
}

const callOnEach = `function (name, ...nodes) { return nodes.map(node => node?.isConnected ? this[name](node) : null) }`

// onEach runs a helper on each of some elements, in one exchange for each document. One
// that has gone gives nil.
func onEach[R any](ctx context.Context, p *Page, elements []Element, name string) []*R {
	p.Prefetch(ctx, elements)
	results, places := make([]*R, len(elements)), map[document][]int{}
	for i, e := range elements {
		if p.handles[e.Ref] != "" {
			places[e.doc] = append(places[e.doc], i)
		}
	}
	for d, indexes := range places {
		var handles []any
		for _, i := range indexes {
			handles = append(handles, p.handles[elements[i].Ref])
		}
		params := p.worlds[d.frame].callParams(name, handles...)
		params.FunctionDeclaration = callOnEach
		found, _ := begin[[]*R](p, d.frame, params)(ctx)
		for j, result := range found {
			results[indexes[j]] = result
		}
	}
	return results
}

// picked is a node that a helper returned.
type picked struct {
	Value struct {
		ID         int     `json:"backendNodeId"`
		Name       string  `json:"localName"`
		Mode       string  `json:"mode"`
		ShadowRoot *picked `json:"shadowRoot"`
	} `json:"value"`
}

// pick runs a helper that returns some of a document's nodes, each at most once.
func (p *Page) pick(ctx context.Context, d document, name string, args ...any) ([]picked, error) {
	w, err := p.world(ctx, d.frame)
	if err != nil {
		return nil, err
	}
	p.used[d.process] = true
	params := w.callParams(name, args...)
	params.ReturnByValue, params.ObjectGroup = nil, group
	params.SerializationOptions = &runtime.SerializationOptions{Serialization: runtime.SerializationOptionsSerializationDeep}
	return begin[[]picked](p, d.frame, params)(ctx)
}

func (p *Page) elementIn(d document, node picked, uid string) Element {
	number := p.number(d)
	return Element{uid, snapshot.Ref{Document: number, Node: node.Value.ID}, p.documents[number]}
}

// relatives returns the elements that a helper finds from one, under that one's name.
func (p *Page) relatives(ctx context.Context, e Element, name string, args ...any) ([]Element, error) {
	handle, err := p.handle(ctx, e)
	if err != nil {
		return nil, err
	}
	nodes, err := p.pick(ctx, e.doc, name, append([]any{handle}, args...)...)
	found := make([]Element, len(nodes))
	for i, node := range nodes {
		found[i] = Element{e.UID, snapshot.Ref{Document: e.Ref.Document, Node: node.Value.ID}, e.doc}
	}
	return found, e.staleIfRefused(err)
}

// CheckPresent fails if the element has left the page.
func (p *Page) CheckPresent(ctx context.Context, e Element) error {
	return p.tell(ctx, e, "sizeOf", 0)
}

// Missing is the error for an element that shows nothing: it has gone, or is hidden.
func (p *Page) Missing(ctx context.Context, e Element) error {
	if err := p.CheckPresent(ctx, e); err != nil {
		return err
	}
	return e.failure("shows nothing to read").Advise("It may be hidden. Leave out root to see what shows.")
}

// verdict is a helper's word on whether an element can be used.
type verdict struct {
	Problem string `json:"problem"`
	// Final says that waiting will not help.
	Final bool `json:"final"`
}

func (v verdict) word() verdict { return v }

// insist repeats a helper until it finds no problem with the element.
func insist[R interface{ word() verdict }](ctx context.Context, p *Page, e Element, name string, args ...any) (R, error) {
	for deadline := time.Now().Add(Patience); ; time.Sleep(RetryPause) {
		result, err := on[R](ctx, p, e, name, args...)
		v := result.word()
		if err != nil || v.Problem == "" {
			return result, err
		}
		if v.Final || time.Now().After(deadline) {
			return result, e.unusable(v.Problem)
		}
	}
}

// failure is an error about the element. Its problem may hold the page's words.
func (e Element) failure(problem string) *fault.Error {
	return fault.New(fault.ActionFailed, "%s %s", e.UID, text.Line(problem, maxReason))
}

func (e Element) unusable(problem string) error {
	return e.failure(problem).Advise("It was left as it was.")
}
