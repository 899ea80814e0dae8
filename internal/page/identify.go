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
	// Hints are the words in its markup that say what it is for.
	Hints string `json:"hints"`
	// Recased says that a style may have changed the case of its name, or of its row's.
	Recased bool `json:"recased"`
	// Changed is the last of its watcher's rounds in which its document changed.
	Changed int `json:"changed"`
	// Frames has a selector for each that it is in, the outermost first.
	Frames []string `json:"-"`
}

// Identify describes the element. found is what the helper has just said of it, or nil.
func (e Element) Identify(ctx context.Context, found *Identity) (id Identity, err error) {
	if found != nil {
		id = *found
	} else if id, err = identify(e).Run(ctx); err != nil {
		return id, err
	}
	id.Secret = id.Secret || e.Doc.page.Passwords[e.Ref]
	for owner := range e.Owners() {
		selector, err := selectorOf(owner).Run(ctx)
		if err != nil {
			return id, err
		}
		id.Frames = slices.Insert(id.Frames, 0, selector)
	}
	return id, nil
}
