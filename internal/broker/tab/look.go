package tab

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const (
	// maxCompared is the most elements that a document may have for a reply to list what
	// changed in it. It is a size and not a time, so that the reply is the same on any machine.
	maxCompared = 4000
	// maxChanges keeps that list short.
	maxChanges = 10
	// maxLine is how much of an element's line is shown outside a snapshot.
	maxLine = 200
)

// seen is what the model knows of a tab's present document.
type seen struct {
	document int
	// These are outlines of the whole: at the last snapshot, and when changes were last reported.
	snapshot, reported *snapshot.Node
	// beneath is the last that was reported before a modal covered the page.
	beneath *snapshot.Node
	// focus is what had it at the last look.
	focus snapshot.Ref
	// filled holds what the model has typed into since then, and so needs no word of.
	filled map[snapshot.Ref]bool
}

// View is a tab's tree at one moment.
type View struct {
	Tree *snapshot.Node
	// Whole says that it has no gaps.
	Whole bool
	took  time.Duration
}

// Look returns the tab's whole tree. Like all that follows, it is for work under [Tab.Do].
func (t *Tab) Look(ctx context.Context) (View, error) { return t.lookWithin(ctx, 0) }

func (t *Tab) lookWithin(ctx context.Context, limit int) (View, error) {
	started := time.Now()
	tree, err := t.Page.Tree(ctx, limit)
	if err != nil {
		return View{}, err
	}
	return t.saw(View{tree, true, time.Since(started)}), nil
}

// Large reports whether the page has too many elements for a whole look to be quick.
func (t *Tab) Large(ctx context.Context) bool { return t.Page.Exceeds(ctx, maxCompared) }

// Query returns as much of the tree as it takes to find something.
func (t *Tab) Query(ctx context.Context, q page.Query) (View, error) {
	started := time.Now()
	tree, whole, err := t.Page.Query(ctx, q)
	if err != nil {
		return View{}, err
	}
	return t.saw(View{tree, whole, time.Since(started)}), nil
}

// LookFor is Query for the whole tree.
func (t *Tab) LookFor(ctx context.Context, q page.Query) (View, error) {
	started := time.Now()
	tree, err := t.Page.QueryWhole(ctx, q)
	if err != nil {
		return View{}, err
	}
	return t.saw(View{tree, true, time.Since(started)}), nil
}

func (t *Tab) saw(v View) View {
	if t.sawDocument(v.Tree.Ref.Document); v.Whole {
		t.uids.prune(v.Tree)
		t.seen.focus = cmp.Or(v.Tree.Focus(), v.Tree).Ref
	}
	return v
}

func (t *Tab) sawDocument(number int) {
	if t.seen.document != number {
		t.seen, t.uids = seen{document: number}, uids{}
	}
}

// Pause waits before another look, the longer the more this one cost.
func (v View) Pause(ctx context.Context) {
	select {
	case <-time.After(max(page.RetryPause, v.took)):
	case <-ctx.Done():
	}
}

// NoteSnapshot records that the model was shown the page, of which this is the whole
// outline. It returns the one before, or nil.
func (t *Tab) NoteSnapshot(outline *snapshot.Node) (previous *snapshot.Node) {
	previous, t.seen.snapshot = t.seen.snapshot, outline
	t.seen.told(outline)
	return previous
}

func (s *seen) told(outline *snapshot.Node) {
	if !outline.Covered() {
		s.beneath = nil
	} else if s.reported != nil && !s.reported.Covered() {
		s.beneath = s.reported
	}
	s.reported, s.filled = outline, map[snapshot.Ref]bool{}
}

// changesTo compares an outline with the last. What a modal hides has not gone, and is not new when that closes.
func (s *seen) changesTo(outline *snapshot.Node) []snapshot.Change {
	changes := snapshot.Diff(s.reported, outline)
	went := func(c snapshot.Change) bool { return c.Mark == '-' }
	switch {
	case outline.Covered() && !s.reported.Covered():
		return slices.DeleteFunc(changes, went)
	case !outline.Covered() && s.beneath != nil:
		modal := slices.DeleteFunc(changes, func(c snapshot.Change) bool { return !went(c) })
		return append(snapshot.Diff(s.beneath, outline), modal[:min(len(modal), 1)]...)
	}
	return changes
}

// NoteFilled records that the model has typed into a field.
func (t *Tab) NoteFilled(e Element) {
	if t.seen.filled != nil {
		t.seen.filled[e.Ref] = true
	}
}

// Baseline makes sure, before an action, that there is something for [Tab.Changes] to
// compare with. If the page cannot be read, that says so.
func (t *Tab) Baseline(ctx context.Context) {
	if t.seen.reported != nil && t.Page.Knows(t.seen.reported.Ref) {
		return
	}
	if v, err := t.lookWithin(ctx, maxCompared); err == nil {
		t.seen.told(snapshot.Outline(v.Tree))
	}
}

// Changes returns what has changed since the model last heard, or why that is not known.
// verb is the input that it has just given.
func (t *Tab) Changes(ctx context.Context, verb reply.Verb) reply.Changes {
	before := t.seen
	v, err := t.lookWithin(ctx, maxCompared)
	switch {
	case errors.Is(err, page.ErrTooLarge):
		t.seen.reported = nil
		return reply.Changes{TooLarge: true}
	case err != nil || before.reported == nil || before.document != t.seen.document:
		return reply.Changes{Unreadable: true}
	}
	outline := snapshot.Outline(v.Tree)
	changes := t.compare(outline, verb == reply.Typed || verb == reply.Pasted)
	if focus := v.Tree.Focus(); verb == reply.Pressed && focus != nil && focus.Ref != before.focus { // which is all that many keys do
		line := t.Style().Line(cmp.Or(outline.Lookup(focus.Ref), focus))
		if !slices.ContainsFunc(changes.Lines, func(change string) bool { return change[2:] == line }) {
			changes.Lines = append(changes.Lines, text.Cut("~ "+line, maxLine))
		}
	}
	return changes
}

// ChangesIn is Changes for one who has just looked. It finds none in a page that the
// model has not seen.
func (t *Tab) ChangesIn(ctx context.Context, v View) reply.Changes {
	switch {
	case t.seen.reported == nil || !t.Page.Knows(t.seen.reported.Ref):
		return reply.Changes{}
	case v.Tree == nil || !v.Whole:
		return t.Changes(ctx, reply.Hovered)
	}
	return t.compare(snapshot.Outline(v.Tree), false)
}

func (t *Tab) compare(outline *snapshot.Node, typed bool) reply.Changes {
	changes := slices.DeleteFunc(t.seen.changesTo(outline), func(c snapshot.Change) bool {
		return c.Node.Role == snapshot.Page || (t.seen.filled[c.Node.Ref] || typed && c.Node.Focused) && c.OnlyValue()
	})
	t.seen.told(outline)
	listed := reply.Changes{More: max(0, len(changes)-maxChanges)}
	for _, c := range changes[:len(changes)-listed.More] {
		listed.Lines = append(listed.Lines, text.Cut(t.Style().Change(c), maxLine))
	}
	return listed
}
