package page

import (
	"context"
	"slices"
)

// Identity is what a test could know an element by, beside its role and name.
type Identity struct {
	TestID string `json:"testId"`
	// Selector is its alone in its document or shadow root.
	Selector string `json:"selector"`
	// Kind is how it takes a value, if it does.
	Kind   string `json:"kind"`
	Secret bool   `json:"secret"`
	// Recased says that a style may have changed the case of its name, or of its row's.
	Recased bool `json:"recased"`
	// SameFields says that its document is small, and shows the fields that it did for the last element.
	SameFields bool `json:"sameFields"`
	// Frames has a selector for each that it is in, the outermost first.
	Frames []string `json:"-"`
}

// Identify describes an element.
func (p *Page) Identify(ctx context.Context, e Element) (Identity, error) {
	id, err := on[Identity](ctx, p, e, "identify", smallDocument)
	id.Secret = id.Secret || p.secret[e.Ref]
	for d := e.doc; d.parent != 0 && err == nil; d = p.documents[d.parent] {
		var selector string
		selector, err = on[string](ctx, p, p.owner(d, e.UID), "selectorOf")
		id.Frames = slices.Insert(id.Frames, 0, selector)
	}
	return id, err
}

// FocusIsSecret reports whether keys would go to a password's field.
func (p *Page) FocusIsSecret(ctx context.Context) bool {
	f := p.focus(ctx)
	return f.Secret || p.secret[f.Ref]
}
