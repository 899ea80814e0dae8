package tab

import (
	"cmp"
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxChanges keeps a reply's list of changes short.
const maxChanges = 10

// seen is what the model knows of a tab's present document.
type seen struct {
	document int
	// snapshot is the outline of the whole at the last snapshot.
	snapshot *snapshot.Node
	// reported is the tree as the model last heard of it. It has gaps for what has never been read.
	reported *snapshot.Node
	// beneath is the last that was reported before a modal covered the page.
	beneath *snapshot.Node
	// filled holds what the model has typed into since then, and so needs no word of.
	filled map[snapshot.Ref]bool
}

// NoteSnapshot records that the model was shown a whole tree, which has this outline. It returns the outline before, or nil.
func (t *Tree) NoteSnapshot(tree, outline *snapshot.Node) (previous *snapshot.Node) {
	previous, t.seen.snapshot = t.seen.snapshot, outline
	t.seen.told(tree)
	return previous
}

func (s *seen) told(tree *snapshot.Node) {
	if !tree.Covered() {
		s.beneath = nil
	} else if s.reported != nil && !s.reported.Covered() {
		s.beneath = s.reported
	}
	s.reported, s.filled = tree, map[snapshot.Ref]bool{}
}

// changesTo compares a tree with the last. What a modal hides has not gone, and is not new when that closes.
func (s *seen) changesTo(tree *snapshot.Node) []snapshot.Change {
	outline := snapshot.Outline(tree)
	since := func(earlier *snapshot.Node) []snapshot.Change {
		if earlier == nil || earlier.HasGap() { // where it had not been read, only what the watcher saw is new
			untouched := tree.Untouched()
			earlier = cmp.Or(earlier, untouched).FilledFrom(untouched)
		}
		return snapshot.Diff(snapshot.Outline(earlier), outline)
	}
	went := func(c snapshot.Change) bool { return c.Mark == '-' }
	switch changes := since(s.reported); {
	case tree.Covered() && (s.reported == nil || !s.reported.Covered()):
		return slices.DeleteFunc(changes, went)
	case !tree.Covered() && s.beneath != nil:
		modal := slices.DeleteFunc(changes, func(c snapshot.Change) bool { return !went(c) })
		return append(since(s.beneath), modal[:min(len(modal), 1)]...)
	default:
		return changes
	}
}

// NoteFilled records that the model has typed into a field.
func (t *Tree) NoteFilled(e Element) {
	if t.seen.filled != nil {
		t.seen.filled[e.Ref] = true
	}
}

// Baseline settles, before an action, what [Tree.Changes] will compare with: what the model has heard, and for the
// rest whatever has been read. A page that has never been read is read now, as far as that costs nothing.
func (t *Tree) Baseline(ctx context.Context) {
	if t.reader.Latest() == nil {
		_, _ = t.Query(ctx, read.Query{}) // if it cannot be read, Changes says so
	}
	switch latest := t.reader.Latest(); {
	case latest == nil:
	case t.seen.reported == nil:
		t.seen.told(latest)
	default:
		t.seen.reported = t.seen.reported.FilledFrom(latest)
	}
}

// Changes returns what has changed since the model last heard, or why that is not known.
// verb is the input that it has just given, and prepared what that has made ready, or nil.
func (t *Tree) Changes(ctx context.Context, verb reply.Verb, prepared *page.Reading) reply.Changes {
	v, err := t.reader.Changes(ctx, prepared)
	if err != nil || t.seen.reported == nil || t.seen.document != v.Tree.Ref.Document {
		return reply.Changes{Unreadable: true}
	}
	focus, certain := t.seen.reported.Focus(), !v.Shrank || !t.seen.reported.HasGap()
	if v.Outdated {
		t.seen.reported, t.seen.beneath, certain = nil, nil, false
	}
	typed := verb == reply.Typed || verb == reply.Pasted
	changes := slices.DeleteFunc(t.seen.changesTo(v.Tree), func(c snapshot.Change) bool {
		return c.Node.Role == snapshot.Page || (t.seen.filled[c.Node.Ref] || typed && c.Node.Focused) && c.OnlyValue()
	})
	t.seen.told(v.Tree)
	if v.Whole {
		t.uids.prune(v.Tree)
	}
	listed := reply.Changes{More: max(0, len(changes)-maxChanges), TooMany: v.TooMuch}
	for _, c := range changes[:len(changes)-listed.More] {
		listed.Lines = append(listed.Lines, text.Cut(t.Style().Change(c), maxLine))
	}
	if now := v.Tree.Focus(); verb == reply.Pressed && now != nil && (focus == nil || now.Ref != focus.Ref) { // which is all that many keys do
		line := t.Style().Line(cmp.Or(snapshot.Outline(v.Tree).Lookup(now.Ref), now))
		if !slices.ContainsFunc(listed.Lines, func(change string) bool { return change[2:] == line }) {
			listed.Lines = append(listed.Lines, text.Cut("~ "+line, maxLine))
		}
	}
	mayBeInVain := listed.None() && (verb == reply.Clicked || verb == reply.Pressed)
	listed.Certain = certain && (!mayBeInVain || !v.Large || !t.reader.HasClosedRoot(ctx))
	return listed
}

// ChangesSeen is Changes for a wait. It finds none in a page that the model has not seen.
func (t *Tree) ChangesSeen(ctx context.Context) reply.Changes {
	if t.seen.reported == nil || !t.Page.Knows(t.seen.reported.Ref) {
		return reply.Changes{}
	}
	return t.Changes(ctx, reply.Hovered, nil)
}
