package handler

import (
	"context"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const (
	// maxTargetName is longer than a name that a test should hang on.
	maxTargetName = 80
	// maxRowNames is how many of a row's texts are tried as its name.
	maxRowNames = 4
)

// describer looks for a target that only one element fits.
type describer struct {
	env *Env
	tab *tab.Tab
	tab.Element
	// latest is the tree as it was last read, and current is set if that is whole and up to date.
	latest, current *snapshot.Node
}

// describe says what an element is, while it is still there. given is how the model named it.
// found is what the page has just said of it, or nil.
func (d describer) describe(ctx context.Context, e tab.Element, given action.Element, found *page.Identity) *flow.Target {
	id, _ := e.Identify(ctx, found) // if it has gone, the action says so
	d.Element = e
	target := d.best(ctx, id, given)
	target.Frames, target.Kind, target.Secret, target.Recased, target.Unique = id.Frames, id.Kind, id.Secret, id.Recased, true
	target.Hints = id.Hints
	return target
}

func (d describer) best(ctx context.Context, id page.Identity, given action.Element) *flow.Target {
	named := flow.Target{Role: snapshot.New(d.Ref, d.Known.Role, "").ARIARole(), Name: strings.Join(strings.Fields(d.Known.Name), " ")}
	named.Exact = named.Name != ""
	if named.Role == "generic" || named.Role == snapshot.Text {
		named.Role = ""
	}
	hasName := named.Name != "" && len(named.Name) <= maxTargetName && d.env.Output.Mask.Page(named.Name) == named.Name
	if hasName && given == (action.Element{Role: named.Role, Name: named.Name, Exact: given.Exact}) { // which has just been found to be one
		return &named
	}
	d.latest, d.current = d.tab.Tree.Trees(ctx, id)
	var namesakes tab.Found
	if hasName {
		if namesakes = d.search(ctx, &named); d.alone(namesakes) {
			return &named
		}
	}
	if t := (&flow.Target{TestID: id.TestID}); id.TestID != "" && d.alone(d.search(ctx, t)) {
		return t
	}
	for _, row := range d.rowsIn(hasName) {
		inRow := named
		if inRow.Within = row; d.alone(d.search(ctx, &inRow)) {
			return &inRow
		}
	}
	if t := (&flow.Target{Selector: given.Selector}); t.Selector != "" && d.alone(d.search(ctx, t)) {
		return t
	}
	if i := d.indexIn(namesakes); i >= 0 && id.Frames == nil { // where each frame counts for itself
		named.Nth = &i
		return &named
	}
	t := &flow.Target{Selector: id.Selector}
	if found := d.search(ctx, t); len(found.Nodes) > 1 {
		t.Nth = new(max(0, d.indexIn(found)))
	}
	return t
}

// search asks the page only if the tree that is at hand cannot tell, and never reads all of a large one.
func (d describer) search(ctx context.Context, t *flow.Target) (found tab.Found) {
	l := d.env.locator(elementFor(t))
	if l.Frugal = true; l.Within != nil {
		l.Within.Frugal = true
	}
	switch {
	case d.current == nil || l.Selector != "":
		found, _ = d.tab.Tree.Search(ctx, l, false)
	case l.Within == nil:
		found.Matches = l.Match(d.current, false)
	default:
		for _, row := range l.Within.MatchContainer(d.current, false).Nodes {
			found.Nodes = append(found.Nodes, l.Match(row, false).Nodes...)
		}
	}
	return found
}

func (d describer) indexIn(found tab.Found) int {
	return slices.IndexFunc(found.Nodes, func(n *snapshot.Node) bool { return n.Ref == d.Ref })
}

func (d describer) alone(found tab.Found) bool { return len(found.Nodes) == 1 && d.indexIn(found) == 0 }

// rowsIn returns ways to name the innermost row, item or article that the element is in.
func (d describer) rowsIn(hasName bool) (rows []*flow.Target) {
	if !hasName || d.latest == nil {
		return nil
	}
	var row *snapshot.Node
	for n := range d.latest.All() {
		if snapshot.IsRecord(n.ARIARole()) && n.Lookup(d.Ref) != nil {
			row = n
		}
	}
	if row == nil {
		return nil
	}
	for n := range row.All() {
		if len(n.Children) != 1 || n.Children[0].Role != snapshot.Text || n.Ref == d.Ref || len(rows) == maxRowNames {
			continue
		}
		if name := strings.Join(strings.Fields(n.Children[0].Name), " "); name != "" && len(name) <= maxTargetName {
			rows = append(rows, &flow.Target{Role: row.ARIARole(), Name: name, Exact: true})
		}
	}
	return rows
}

func elementFor(t *flow.Target) action.Element {
	e := action.Element{Role: t.Role, Name: t.Name, Exact: t.Exact, TestID: t.TestID, Selector: t.Selector, Nth: t.Nth}
	if t.Within != nil {
		e.Within = new(elementFor(t.Within))
	}
	return e
}

// asGiven keeps a target as the model wrote it, but for a uid in it.
func (d describer) asGiven(ctx context.Context, given action.Element) *flow.Target {
	if given.UID != "" {
		e, err := d.tab.Tree.Element(given.UID)
		if err != nil {
			return nil
		}
		return d.describe(ctx, e, given, nil)
	}
	target := &flow.Target{Role: given.Role, Name: given.Name, Exact: given.Exact, TestID: given.TestID, Selector: given.Selector, Nth: given.Nth}
	if given.Within != nil {
		if target.Within = d.asGiven(ctx, *given.Within); target.Within == nil {
			return nil
		}
		target.Frames = target.Within.Frames
	}
	return target
}

// enrich adds to a wait's target what a test needs to know of the elements that it found. target may be nil.
func (d describer) enrich(ctx context.Context, target *flow.Target, matches []*snapshot.Node) {
	if target == nil || len(matches) == 0 {
		return
	}
	if id, err := d.tab.Page.Elements(matches[:1])[0].Identify(ctx, nil); err == nil {
		target.Frames, target.Kind, target.Recased = id.Frames, id.Kind, id.Recased
	}
	target.Exact = target.Exact || snapshot.Target{Role: target.Role, Name: target.Name}.FitsExactly(matches[0])
	d.Ref = matches[0].Ref
	for outer := target.Within; outer != nil; outer = outer.Within {
		if outer.Name != "" && !outer.Exact {
			outer.Exact = true // for the search, and for good if that still finds the element
			outer.Exact = d.indexIn(d.search(ctx, target)) >= 0
		}
	}
}
