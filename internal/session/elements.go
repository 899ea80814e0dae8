package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	// maxListed is how many elements an error names, and maxListedLine how fully.
	maxListed, maxListedLine = 8, 200
	// maxUIDs is when a page that never navigates forgets the elements it has dropped.
	maxUIDs = 200_000
)

// sight is what has been seen of a tab.
type sight struct {
	uids map[snapshot.Ref]string
	refs map[string]snapshot.Ref
	// cost is how long the last look took.
	cost time.Duration
	// These are outlines: at the last snapshot, and when changes were last reported.
	snapshot, reported *snapshot.Node
	// filled holds what the model has typed into since then, and so needs no word of.
	filled map[snapshot.Ref]bool
}

// issue returns a number that the session has never used for a uid.
func (s *Session) issue() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.elements++
	return s.elements
}

// style gives nodes their uids as they are written.
func (c *call) style(h *hold) snapshot.Style {
	return snapshot.Style{URLs: c.Args.Bool("verbose"), UID: func(ref snapshot.Ref) string {
		if h.uids[ref] == "" {
			h.uids[ref] = "e" + strconv.Itoa(c.s.issue())
			h.refs[h.uids[ref]] = ref
		}
		return h.uids[ref]
	}}
}

// look returns the tab's whole tree.
func (h *hold) look(ctx context.Context) (*snapshot.Node, error) {
	started := time.Now()
	tree, err := h.Tree(ctx)
	if err != nil {
		return nil, err
	}
	h.cost = time.Since(started)
	if h.reported == nil || h.reported.Ref != tree.Ref { // another document
		h.sight = sight{uids: map[snapshot.Ref]string{}, refs: map[string]snapshot.Ref{}, cost: h.cost}
		h.told(snapshot.Outline(tree))
	}
	if len(h.uids) > maxUIDs {
		present := map[snapshot.Ref]bool{}
		for n := range tree.All() {
			present[n.Ref] = true
		}
		maps.DeleteFunc(h.uids, func(ref snapshot.Ref, _ string) bool { return !present[ref] })
		maps.DeleteFunc(h.refs, func(_ string, ref snapshot.Ref) bool { return !present[ref] })
	}
	return tree, nil
}

// told records that the model knows the page as this outline has it.
func (s *sight) told(outline *snapshot.Node) { s.reported, s.filled = outline, map[snapshot.Ref]bool{} }

// pause waits before another look, the longer the more a look costs.
func (h *hold) pause(ctx context.Context) {
	select {
	case <-time.After(max(page.RetryPause, h.cost)):
	case <-ctx.Done():
	}
}

// element returns what a checked argument names: a uid, or a target.
func (c *call) element(ctx context.Context, h *hold, given any) (page.Element, error) {
	if target, ok := given.(action.Args); ok {
		return c.locate(ctx, h, target)
	}
	uid, _ := given.(string)
	if ref, ok := h.refs[uid]; ok {
		return h.Element(ref, uid)
	}
	for number, other := range h.link.all() {
		if _, ok := other.refs[uid]; ok {
			return page.Element{}, fault.New(fault.StaleElement, "%s is not in this tab but in %s", uid, handle(number)).
				Advise("Pass page %q, or take a snapshot of this tab.", handle(number))
		}
	}
	return page.Element{}, page.Stale(uid)
}

// locate waits for the one element that a target describes.
func (c *call) locate(ctx context.Context, h *hold, given action.Args) (page.Element, error) {
	target, nth := snapshot.Target{Role: given.String("role"), Name: given.String("name")}, given.Int("nth")
	described := strings.TrimSpace(text.Line(target.Role, 40) + " " + strings.TrimPrefix(text.Quote(target.Name, maxTitle), `""`))
	for deadline := time.Now().Add(page.Patience); ; h.pause(ctx) {
		tree, err := h.look(ctx)
		if err != nil {
			return page.Element{}, err
		}
		switch matches := target.Matches(tree); {
		case len(matches) > 1 && !given.Has("nth"):
			return page.Element{}, fault.New(fault.AmbiguousTarget, "%d elements match %s", len(matches), described).
				Advise("Use a uid, or add nth (from 0):%s", c.list(h, tree, matches))
		case nth < len(matches):
			return h.Element(matches[nth].Ref, c.style(h).UID(matches[nth].Ref))
		case time.Now().Before(deadline):
		case len(matches) > 0:
			return page.Element{}, fault.New(fault.TargetNotFound, "only %d match %s", len(matches), described).
				Advise("nth counts from 0:%s", c.list(h, tree, matches))
		default:
			nearest := c.list(h, tree, target.Nearest(snapshot.Outline(tree), maxListed-3))
			return page.Element{}, fault.New(fault.TargetNotFound, "no %s appeared within %v", described, page.Patience).
				Advise("The nearest:%s", cmp.Or(nearest, " none; the page has no controls."))
		}
	}
}

// list writes elements a line each, with the rows that they are in.
func (c *call) list(h *hold, tree *snapshot.Node, nodes []*snapshot.Node) string {
	var lines strings.Builder
	outline := snapshot.Outline(tree)
	for _, n := range nodes[:min(len(nodes), maxListed)] {
		lines.WriteString("\n" + text.Cut(c.style(h).Line(n), maxListedLine))
		if row := snapshot.Context(outline, n.Ref); row != "" {
			lines.WriteString(" in " + text.Quote(row, maxTitle))
		}
	}
	if len(nodes) > maxListed {
		fmt.Fprintf(&lines, "\nand %d more; take_snapshot with find narrows them down.", len(nodes)-maxListed)
	}
	return lines.String()
}
