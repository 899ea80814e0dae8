package page

import (
	"cmp"
	"context"
	"maps"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Document is one of the documents that a frame has shown.
type Document struct {
	Frame
	Number int
	commit int
	// owner is the element that holds the frame.
	owner snapshot.Ref
}

// Document returns the one that it shows now. owner is the element that holds it, if that is known.
func (f Frame) Document(owner snapshot.Ref) Document {
	p, d := f.page, Document{Frame: f, commit: f.commits(), owner: owner}
	for _, known := range p.documents {
		if d.Number = known.Number; known == d {
			return d
		}
	}
	p.numbered++
	d.Number = p.numbered
	p.documents[d.Number] = d
	return d
}

// Document returns the main frame's.
func (p *Page) Document() Document { return p.Main().Document(snapshot.Ref{}) }

// Current reports whether its frame still shows it.
func (d Document) Current() bool { return d.commits() == d.commit }

// Element returns one of its nodes.
func (d Document) Element(node int, uid string) Element {
	return Element{UID: uid, Ref: snapshot.Ref{Document: d.Number, Node: node}, Doc: d}
}

// Knows reports whether a node's document may still be showing.
func (p *Page) Knows(ref snapshot.Ref) bool {
	d, ok := p.documents[ref.Document]
	return ok && d.Current() && (d.owner.Document == 0 || p.Knows(d.owner))
}

// RefOf names a node of the topmost frame of a process, if that frame has been read.
func (p *Page) RefOf(process cdp.Process, node int) (snapshot.Ref, bool) {
	for _, d := range p.documents {
		if ref := d.Element(node, "").Ref; d.Process == process && string(d.ID) == process.Frame && p.Knows(ref) {
			return ref, true
		}
	}
	return snapshot.Ref{}, false
}

// ForgetOld drops what is kept of documents that have gone.
func (p *Page) ForgetOld() {
	maps.DeleteFunc(p.documents, func(n int, _ Document) bool { return !p.Knows(snapshot.Ref{Document: n}) })
	maps.DeleteFunc(p.Passwords, func(ref snapshot.Ref, _ bool) bool { return !p.Knows(ref) })
	maps.DeleteFunc(p.Eras, func(ref snapshot.Ref, _ int) bool { return !p.Knows(ref) })
	maps.DeleteFunc(p.worlds, func(f Frame, w *world) bool { return f.commits() != w.commit })
}

// PageObject returns its node as an object of the page's own world, which lasts as long as the document.
func (d Document) PageObject(ctx context.Context, node int) (runtime.RemoteObjectID, error) {
	w, err := d.world(ctx)
	if err != nil || w.document != "" {
		return cmp.Or(w, &world{}).document, err
	}
	r, err := cdp.Call(ctx, d.Process, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: protocol.BackendNodeID(node)})
	if err == nil {
		w.document = r.Object.ObjectID
	}
	return w.document, err
}
