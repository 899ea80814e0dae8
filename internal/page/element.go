package page

import (
	"context"
	"iter"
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
	Doc Document
	// Era counts the items that a list has used it for, up to the one that is meant. With 0, any will do.
	Era int
}

// Stale is the error for a uid whose element is gone.
func Stale(uid string) error {
	return fault.New(fault.StaleElement, "%s is not on the page now", uid).Advise("Take a new snapshot and use a uid from it, or give a target.")
}

// Element returns a node of the latest trees, if its document is still showing.
func (p *Page) Element(ref snapshot.Ref, uid string) (Element, error) {
	if !p.Knows(ref) {
		return Element{}, Stale(uid)
	}
	return Element{UID: uid, Ref: ref, Doc: p.documents[ref.Document]}, nil
}

// Elements returns the elements of some nodes, which need no uids.
func (p *Page) Elements(nodes []*snapshot.Node) []Element {
	elements := make([]Element, len(nodes))
	for i, n := range nodes {
		elements[i] = Element{Ref: n.Ref, Doc: p.documents[n.Ref.Document]}
	}
	return elements
}

// Owners yields the elements that hold its frame and those around that, under its own name.
func (e Element) Owners() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for d := e.Doc; d.owner.Document != 0; {
			owner := Element{UID: e.UID, Ref: d.owner, Doc: e.Doc.page.documents[d.owner.Document]}
			if !yield(owner) {
				return
			}
			d = owner.Doc
		}
	}
}

// Content returns the document that it holds, if it is a frame's element.
func (e Element) Content(ctx context.Context) (Document, bool) {
	child, ok := e.Doc.Child(ctx, e.Ref.Node)
	if !ok {
		return Document{}, false
	}
	return child.Document(e.Ref), true
}

// Prefetch gets hold of elements that an action is about to use, in one exchange with the page.
func Prefetch(ctx context.Context, elements ...Element) {
	replies := map[Element]cdp.Pending[runtime.RemoteObjectID]{}
	for _, e := range elements {
		if e.Doc == (Document{}) || e.Doc.page.handles[e.Ref] != "" {
			continue // text that a style sheet made has no node
		}
		if w, err := e.Doc.world(ctx); err == nil {
			replies[e] = e.resolve(w.context)
		}
	}
	for e, reply := range replies {
		e.Doc.page.handles[e.Ref], _ = reply(ctx) // a failure comes again at its turn
	}
}

// Held reports whether the action has got hold of it.
func (e Element) Held() bool { return e.Doc != Document{} && e.Doc.page.handles[e.Ref] != "" }

// resolve asks for the element as an object of a world; 0 is the page's own.
func (e Element) resolve(world runtime.ExecutionContextID) cdp.Pending[runtime.RemoteObjectID] {
	e.Doc.page.used[e.Doc.Process] = true
	params := dom.ResolveNodeParams{BackendNodeID: protocol.BackendNodeID(e.Ref.Node), ExecutionContextID: world, ObjectGroup: group}
	reply := cdp.Send(e.Doc.Process, dom.ResolveNode, params)
	return func(ctx context.Context) (runtime.RemoteObjectID, error) {
		r, err := reply(ctx)
		switch {
		case err != nil && !Refused(err):
			return "", err
		// The document is checked last: another's process may use the same node IDs.
		case err != nil || r.Object.ObjectID == "" || !e.Doc.Current():
			return "", Stale(e.UID)
		}
		return r.Object.ObjectID, nil
	}
}

// handle returns the element as an argument for a helper.
func (e Element) handle(ctx context.Context, w *world) (id runtime.RemoteObjectID, err error) {
	handles := e.Doc.page.handles
	if handles[e.Ref] == "" {
		handles[e.Ref], err = e.resolve(w.context)(ctx)
	}
	return handles[e.Ref], err
}

// CheckPresent fails if it has left the page.
func (e Element) CheckPresent(ctx context.Context) error { return sizeOf(e, 0).Do(ctx) }

// Missing is the error for an element that shows nothing: it has gone, or is hidden.
func (e Element) Missing(ctx context.Context) error {
	if err := e.CheckPresent(ctx); err != nil {
		return err
	}
	return e.Failure("shows nothing to read").Advise("It may be hidden. Leave out root to see what shows.")
}

// Failure is an error about the element. Its problem may hold the page's words.
func (e Element) Failure(problem string) *fault.Error {
	return fault.New(fault.ActionFailed, "%s %s", e.UID, text.Line(problem, maxReason))
}

// Unusable is Failure for one that has had no input.
func (e Element) Unusable(problem string) error {
	return e.Failure(problem).Advise("It was left as it was.")
}

// Verdict is a helper's word on whether an element can be used.
type Verdict struct {
	Problem string `json:"problem"`
	// Final says that waiting will not help.
	Final bool `json:"final"`
}

func (v Verdict) verdict() Verdict { return v }

// Insist repeats a call until it finds no problem with its element.
func Insist[R interface{ verdict() Verdict }](ctx context.Context, c Call[R]) (R, error) {
	for deadline := time.Now().Add(Patience); ; time.Sleep(RetryPause) {
		result, err := c.Run(ctx)
		v := result.verdict()
		if err != nil || v.Problem == "" {
			return result, err
		}
		if v.Final || time.Now().After(deadline) {
			return result, c.on.Unusable(v.Problem)
		}
	}
}

// item is what a helper says of the item that an element is in.
type item struct {
	Era   int    `json:"era"`
	Words string `json:"words"`
}

// Reused returns the error for an element that a list has given to another item, or else nil.
func (e Element) Reused(ctx context.Context) error {
	known := e.Era
	e.Era = 0
	now, err := itemNow(e).Run(ctx)
	if err != nil || known == 0 || now.Era == known {
		return nil //nolint:nilerr // one that has gone is not reused
	}
	e.Doc.page.Eras[e.Ref] = now.Era
	return fault.New(fault.StaleElement, "%s is now a part of another item of its list: %s", e.UID, text.Quote(now.Words, 200)).
		Advise("Take a new snapshot and use a uid from it, or give a target.")
}
