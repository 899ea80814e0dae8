package tab

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxListed is how many elements an error names, and maxName how much of a name it repeats.
const maxListed, maxName = 8, 100

// Element is one that an action can use.
type Element struct {
	page.Element
	// Known is what the model knows it as.
	Known Known
}

// Known is an element's role and name.
type Known struct{ Role, Name string }

// OrNil returns the page's element, or nil for the zero value.
func (e Element) OrNil() *page.Element {
	if e.UID == "" {
		return nil
	}
	return &e.Element
}

// Element returns the one with a uid.
func (t *Tree) Element(uid string) (Element, error) {
	if e, ok := t.uids.find(uid); ok {
		found, err := t.Page.Element(e.ref, uid)
		found.Era = e.era
		return Element{found, e.Known}, err
	}
	for _, other := range t.tab.set.tabs() {
		if _, ok := other.Tree.uids.find(uid); ok {
			return Element{}, fault.New(fault.StaleElement, "%s is not in this tab but in %v", uid, other.Handle).
				Advise(`Pass page "%v", or take a snapshot of this tab.`, other.Handle)
		}
	}
	return Element{}, page.Stale(uid)
}

// UIDs returns the uid of the element in each of an issue's cases, or "" if there is none to show.
func (t *Tree) UIDs(ctx context.Context, cases []capture.Case) []string {
	uids := make([]string, len(cases))
	if read.Large(ctx, t.Page) {
		return uids
	}
	v, err := t.Look(ctx)
	for i, c := range cases {
		if ref, ok := t.Page.RefOf(c.Process, c.Node); ok && err == nil {
			if n := v.Tree.Lookup(ref); n != nil {
				uids[i] = t.Style().UID(n)
			}
		}
	}
	return uids
}

// Locate waits for the one element that a locator names.
func (t *Tree) Locate(ctx context.Context, l Locator) (Element, error) {
	if l.UID != "" {
		return t.Element(l.UID)
	}
	index := *cmp.Or(l.Nth, new(0))
	for deadline := time.Now().Add(page.Patience); ; {
		late := time.Now().After(deadline)
		found, err := t.Search(ctx, l, late)
		late = late || found.Whole && time.Now().After(deadline)
		switch count := len(found.Nodes); {
		case err != nil:
			return Element{}, err
		// Of several that do not show, one may be about to.
		case count > 1 && l.Nth == nil && (!found.Unseen || late):
			return Element{}, fault.New(fault.AmbiguousTarget, "%d elements match %v", count, l).
				Advise("Use a uid, or add within or nth (from 0):%s", t.List(ctx, found))
		case index < count && (count == 1 || l.Nth != nil):
			return t.Element(t.Style().UID(found.Nodes[index]))
		case late:
			return Element{}, t.notFound(ctx, found)
		}
		found.Pause(ctx)
	}
}

func (t *Tree) notFound(ctx context.Context, found Found) error {
	if found.Nodes != nil {
		return fault.New(fault.TargetNotFound, "only %d match %v", len(found.Nodes), found.Of).Advise("nth counts from 0:%s", t.List(ctx, found))
	}
	return fault.New(fault.TargetNotFound, "no %v appeared within %v", found.Of, page.Patience).Advise("%s%s", t.Nearest(ctx, found), t.Undrawn(ctx))
}

// Nearest says what a search that found nothing may have meant.
func (t *Tree) Nearest(ctx context.Context, found Found) string {
	if found.Tree == nil {
		return "take_snapshot shows what is there."
	}
	outline := snapshot.New(snapshot.Ref{}, snapshot.Page, "")
	for _, scope := range snapshot.Scopes(found.Tree, found.scoped) {
		outline.Children = append(outline.Children, snapshot.Outline(scope).Children...)
	}
	found.Nodes = found.Of.Nearest(outline, maxListed-3)
	return "The nearest:" + cmp.Or(t.List(ctx, found), " none; there are no controls.")
}

// List writes what was found a line each, with the rows that they are in.
func (t *Tree) List(ctx context.Context, found Found) string {
	var lines strings.Builder
	listed, outline := found.Nodes[:min(len(found.Nodes), maxListed)], snapshot.New(snapshot.Ref{}, snapshot.Page, "")
	if found.Tree == nil {
		read.Name(ctx, t.Page, listed)
	} else {
		outline = snapshot.Outline(found.Tree)
	}
	for _, n := range listed {
		if n.Name == "" {
			n = cmp.Or(outline.Lookup(n.Ref), n) // which names a row
		}
		lines.WriteString("\n" + text.Cut(t.Style().Line(n), maxLine))
		if row := snapshot.Context(outline, n.Ref); row != "" {
			lines.WriteString(" in " + text.Quote(row, maxName))
		}
	}
	if more := len(found.Nodes) - len(listed); more > 0 {
		fmt.Fprintf(&lines, "\nand %d more; take_snapshot with find narrows them down.", more)
	}
	return lines.String()
}

// Undrawn has a line for each list whose other rows a search cannot have seen. Each starts a new line.
func (t *Tree) Undrawn(ctx context.Context) string {
	var lines strings.Builder
	d := t.Page.Document()
	for _, list := range read.PartialLists(ctx, t.Page) {
		if e, err := t.Adopt(d, list.Node.ID); err == nil {
			fmt.Fprintf(&lines, "\n%s draws only %d of its rows. Scroll it, or use read_table on it.", e.UID, list.Shown)
		}
	}
	return lines.String()
}
