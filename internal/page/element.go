package page

import (
	"context"
	"time"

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

// CrossSite reports whether an element is in a frame that is run apart from the tab's main one.
func (p *Page) CrossSite(e Element) bool { return e.doc.process != p.tab.Top() }

func (p *Page) resolve(ctx context.Context, f frame, node, world int) (string, error) {
	params := object{"backendNodeId": node, "objectGroup": group}
	if world != 0 {
		params["executionContextId"] = world
	}
	var r struct {
		Object remote `json:"object"`
	}
	p.used[f.process] = true
	err := p.post(f.process, "DOM.resolveNode", params)(ctx, &r)
	return r.Object.ID, err
}

// handle returns the element as an object of a world; 0 is the page's own.
func (p *Page) handle(ctx context.Context, e Element, world int) (string, error) {
	id, err := p.resolve(ctx, e.doc.frame, e.Ref.Node, world)
	connected := false
	if err == nil && id != "" {
		err = p.help(ctx, e.doc.frame, id, "isConnected", &connected)
	}
	// The document is checked last: another's process may use the same node IDs.
	if err != nil && !refused(err) {
		return "", err
	} else if !connected || !p.current(e.doc) {
		return "", Stale(e.UID)
	}
	return id, nil
}

// on runs one of the helpers on an element.
func (p *Page) on(ctx context.Context, e Element, name string, result any, args ...any) error {
	world, err := p.world(ctx, e.doc.frame)
	var id string
	if err == nil {
		id, err = p.handle(ctx, e, world)
	}
	if err == nil {
		err = p.help(ctx, e.doc.frame, id, name, result, args...)
	}
	if refused(err) {
		return Stale(e.UID)
	}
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
		var v verdict
		if err := p.on(ctx, e, name, &v, args...); err != nil || v.Problem == "" {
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
	for d := e.doc; d.parent != 0 && err == nil; d = p.documents[d.parent] {
		owner := Element{e.UID, snapshot.Ref{Document: d.parent, Node: d.owner}, p.documents[d.parent]}
		v, err = p.insist(ctx, owner, "throughFrame", v.X, v.Y, 0)
	}
	return Point{v.X, v.Y}, err
}

// Mark lets the worker, which has its own names for elements, find one: until undo
// is called, the element's keyshortcuts are mark.
func (p *Page) Mark(ctx context.Context, e Element, mark string) (undo func(), err error) {
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = p.on(ctx, e, "mark", nil, "")
	}, p.on(ctx, e, "mark", nil, mark)
}
