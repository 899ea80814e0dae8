package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/markdown"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

func (c *call) takeSnapshot(ctx context.Context, h *hold) (string, error) {
	var root page.Element
	if c.Args.Has("root") {
		var err error
		if root, err = c.element(ctx, h, c.Args["root"]); err != nil {
			return "", err
		}
	}
	tree, err := h.look(ctx)
	if err != nil {
		return "", err
	}
	outline, previous := snapshot.Outline(tree), h.snapshot
	h.snapshot = outline
	h.told(outline)

	view := outline
	if c.Args.Bool("verbose") {
		view = snapshot.Verbose(tree)
	}
	if root.UID != "" {
		if inTree := tree.Lookup(root.Ref); inTree == nil {
			return "", page.Stale(root.UID)
		} else if view = view.Lookup(root.Ref); view == nil { // an outline leaves it out
			view = snapshot.Outline(inTree)
		}
	}
	var body string
	switch view = c.narrow(view); {
	case c.Args.Bool("diff") && previous != nil:
		body = c.diff(h, previous, outline, view, root.Ref)
	case view != nil:
		body = c.style(h).Tree(view)
	case snapshot.Words(tree).Says([]string{c.Args.String("find")}):
		body = "That text runs across several elements. Find a part of it."
	default:
		body = "Nothing on the page holds " + text.Quote(c.Args.String("find"), maxTitle) + "."
	}
	if path := c.Args.String("filePath"); path != "" {
		return save(path, []byte(body+"\n"))
	}
	return body, nil
}

// narrow applies the call's find and filter. It returns nil if nothing is found.
func (c *call) narrow(view *snapshot.Node) *snapshot.Node {
	if find := c.Args.String("find"); view != nil && strings.TrimSpace(find) != "" {
		view = snapshot.Find(view, find)
	}
	if view != nil && c.Args.String("filter") == "interactive" {
		view = snapshot.Interactive(view)
	}
	return view
}

// diff writes the changes to what the call's view shows, or would have shown.
func (c *call) diff(h *hold, previous, outline, view *snapshot.Node, root snapshot.Ref) string {
	earlier := previous
	if root != (snapshot.Ref{}) {
		earlier = previous.Lookup(root)
	}
	shown := map[snapshot.Ref]bool{}
	for _, tree := range []*snapshot.Node{view, c.narrow(earlier)} {
		if tree != nil {
			for n := range tree.All() {
				shown[n.Ref] = true
			}
		}
	}
	var lines []string
	for _, change := range snapshot.Diff(previous, outline) {
		if shown[change.Node.Ref] {
			lines = append(lines, c.style(h).Change(change))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "No change since the last snapshot.")
}

func (c *call) readPage(ctx context.Context, h *hold) (string, error) {
	root, err := h.HTML(ctx)
	if err != nil {
		return "", err
	}
	return markdown.Convert(root)
}

// waitFor returns the part of the page that holds the text.
func (c *call) waitFor(ctx context.Context, h *hold) (string, error) {
	texts, limit := c.Args.Strings("text"), c.timeout(page.Patience)
	for deadline, held := time.Now().Add(limit), false; ; h.pause(ctx) {
		tree, err := h.look(ctx)
		if err != nil {
			return "", err
		}
		outline := snapshot.Outline(tree)
		found := snapshot.Find(outline, texts...)
		if found != nil && found.Says(texts) {
			return c.style(h).Tree(found), nil
		}
		if snapshot.Words(tree).Says(texts) {
			return "Found, across several elements.", nil
		}
		if held {
			return "Found, though it may be hidden.", nil
		}
		// It gets another look, since the text may have come just after this one.
		if held = !c.Args.Bool("visible") && h.HoldsText(ctx, texts); !held && time.Now().After(deadline) {
			return "", fault.New(fault.Timeout, "the text did not appear within %v", limit).
				Advise("Case matters. Take a snapshot to see what the page shows.%s", c.changes(h, outline))
		}
	}
}

// timeout returns the action's own limit, of which 0 means the usual one.
func (c *call) timeout(usual time.Duration) time.Duration {
	return cmp.Or(time.Duration(c.Args.Int("timeout"))*time.Millisecond, usual)
}

const (
	// An action's reply lists what changed, if a look costs less than this.
	cheapLook = 100 * time.Millisecond
	// maxChanges keeps that list short.
	maxChanges = 10
)

// changes returns what has changed since the model last heard, each on a new line.
func (c *call) changes(h *hold, outline *snapshot.Node) string {
	changes := slices.DeleteFunc(snapshot.Diff(h.reported, outline), func(change snapshot.Change) bool {
		typed := h.filled[change.Node.Ref] || change.Node.Focused && c.Action.Name == "type_text"
		return change.Node.Role == snapshot.Page || typed && change.OnlyValue()
	})
	h.told(outline)
	var lines strings.Builder
	for _, change := range changes[:min(len(changes), maxChanges)] {
		lines.WriteString("\n" + text.Cut(c.style(h).Change(change), maxListedLine))
	}
	if len(changes) > maxChanges {
		fmt.Fprintf(&lines, "\nand %d more changes; take a snapshot.", len(changes)-maxChanges)
	}
	return lines.String()
}
