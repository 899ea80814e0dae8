package tab

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxListed is how many elements an error names, and maxName how much of a name it repeats.
const maxListed, maxName = 8, 100

// Element is one that an action can use.
type Element struct {
	page.Element
	// Known is what the model knows it as.
	Known reply.Element
}

// Element returns the one with a uid.
func (t *Tab) Element(uid string) (Element, error) {
	if e, ok := t.uids.find(uid); ok {
		found, err := t.Page.Element(e.ref, uid)
		return Element{found, e.Element}, err
	}
	for _, other := range t.set.tabs() {
		if _, ok := other.uids.find(uid); ok {
			return Element{}, fault.New(fault.StaleElement, "%s is not in this tab but in %v", uid, other.Handle).
				Advise(`Pass page "%v", or take a snapshot of this tab.`, other.Handle)
		}
	}
	return Element{}, page.Stale(uid)
}

// UIDs returns the uid of the element in each of an issue's cases, or "" if there is none to show.
func (t *Tab) UIDs(ctx context.Context, cases []capture.Case) []string {
	uids := make([]string, len(cases))
	v, err := t.lookWithin(ctx, maxCompared)
	for i, c := range cases {
		if ref, ok := t.Page.RefOf(c.Process, c.Node); ok && err == nil {
			if n := v.Tree.Lookup(ref); n != nil {
				uids[i] = t.Style().UID(n)
			}
		}
	}
	return uids
}

// Locate waits for the element that a target describes. nth may pick one of several.
func (t *Tab) Locate(ctx context.Context, target snapshot.Target, nth *int) (Element, error) {
	described := strings.TrimSpace(text.Line(target.Role, 40) + " " + strings.TrimPrefix(text.Quote(target.Name, maxName), `""`))
	q := page.Query{Role: target.ChromiumRole()}
	if strings.TrimSpace(target.Name) != "" {
		q.Texts = []string{target.Name}
	}
	index := *cmp.Or(nth, new(0))
	for deadline := time.Now().Add(page.Patience); ; {
		late := time.Now().After(deadline)
		v, err := t.Query(ctx, q)
		if err != nil {
			return Element{}, err
		}
		matches := target.Matches(v.Tree)
		// Only the whole tree can show that no name fits better, or which are the nearest.
		if !v.Whole && (late || target.FitsOnlyInPart(matches)) {
			if v, err = t.Look(ctx); err != nil {
				return Element{}, err
			}
			matches = target.Matches(v.Tree)
		}
		switch {
		case len(matches) > 1 && nth == nil:
			return Element{}, fault.New(fault.AmbiguousTarget, "%d elements match %s", len(matches), described).
				Advise("Use a uid, or add nth (from 0):%s", t.list(v.Tree, matches))
		case index < len(matches):
			if v.Whole && t.seen.reported == nil {
				t.seen.told(snapshot.Outline(v.Tree))
			}
			return t.Element(t.Style().UID(matches[index]))
		case !v.Whole || time.Now().Before(deadline):
			v.Pause(ctx)
		case len(matches) > 0:
			return Element{}, fault.New(fault.TargetNotFound, "only %d match %s", len(matches), described).
				Advise("nth counts from 0:%s", t.list(v.Tree, matches))
		default:
			nearest := t.list(v.Tree, target.Nearest(snapshot.Outline(v.Tree), maxListed-3))
			return Element{}, fault.New(fault.TargetNotFound, "no %s appeared within %v", described, page.Patience).
				Advise("The nearest:%s", cmp.Or(nearest, " none; the page has no controls."))
		}
	}
}

// list writes elements a line each, with the rows that they are in.
func (t *Tab) list(tree *snapshot.Node, nodes []*snapshot.Node) string {
	var lines strings.Builder
	outline := snapshot.Outline(tree)
	for _, n := range nodes[:min(len(nodes), maxListed)] {
		lines.WriteString("\n" + text.Cut(t.Style().Line(n), maxLine))
		if row := snapshot.Context(outline, n.Ref); row != "" {
			lines.WriteString(" in " + text.Quote(row, maxName))
		}
	}
	if len(nodes) > maxListed {
		fmt.Fprintf(&lines, "\nand %d more; take_snapshot with find narrows them down.", len(nodes)-maxListed)
	}
	return lines.String()
}
