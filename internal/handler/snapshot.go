package handler

import (
	"context"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
)

func init() {
	Register(action.TakeSnapshot, takeSnapshot)
	Register(action.WaitFor, waitFor)
}

func takeSnapshot(ctx context.Context, env *Env, args action.TakeSnapshotArgs) (reply.Result, error) {
	result, err := env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) { return snapshotOf(ctx, t, args) })
	if err != nil || args.FilePath == "" {
		return result, err
	}
	return save(args.FilePath, []byte(result.String()+"\n"))
}

func wholeSnapshot(ctx context.Context, t *tab.Tab) (reply.Tree, error) {
	result, err := snapshotOf(ctx, t, action.TakeSnapshotArgs{})
	tree, _ := result.(reply.Tree)
	return tree, err
}

func snapshotOf(ctx context.Context, t *tab.Tab, args action.TakeSnapshotArgs) (_ reply.Result, err error) {
	var root tab.Element
	if args.Root.Given() {
		if root, err = element(ctx, t, args.Root); err != nil {
			return nil, err
		}
	}
	var v tab.View
	if strings.TrimSpace(args.Find) != "" && !args.Root.Given() && !args.Diff && !args.Verbose {
		v, err = t.Query(ctx, page.Query{Texts: []string{args.Find}, Thorough: true})
	} else {
		v, err = t.Look(ctx)
	}
	if err != nil {
		return nil, err
	}
	var previous *snapshot.Node
	outline := snapshot.Outline(v.Tree)
	if v.Whole {
		previous = t.NoteSnapshot(outline)
	}

	shown, style := outline, t.Style()
	if style.URLs = args.Verbose; args.Verbose {
		shown = snapshot.Verbose(v.Tree)
	}
	if args.Root.Given() {
		if inTree := v.Tree.Lookup(root.Ref); inTree == nil {
			return nil, page.Stale(root.UID)
		} else if shown = shown.Lookup(root.Ref); shown == nil { // an outline leaves it out
			shown = snapshot.Outline(inTree)
		}
	}
	switch shown = narrow(shown, args); {
	case args.Diff && previous != nil:
		earlier := previous
		if args.Root.Given() {
			earlier = previous.Lookup(root.Ref)
		}
		return diff(style, snapshot.Diff(previous, outline), shown, narrow(earlier, args)), nil
	case shown != nil:
		return reply.Tree(style.Tree(shown)), nil
	}
	return reply.NotFound{Text: args.Find, Split: snapshot.Words(v.Tree).Says([]string{args.Find})}, nil
}

// narrow applies a snapshot's find and filter. It returns nil if nothing is found.
func narrow(tree *snapshot.Node, args action.TakeSnapshotArgs) *snapshot.Node {
	if tree != nil && strings.TrimSpace(args.Find) != "" {
		tree = snapshot.Find(tree, args.Find)
	}
	if tree != nil && args.Filter == "interactive" {
		tree = snapshot.Interactive(tree)
	}
	return tree
}

// diff writes the changes to nodes that one of some trees has. A tree may be nil.
func diff(style snapshot.Style, changes []snapshot.Change, trees ...*snapshot.Node) reply.Tree {
	shown := map[snapshot.Ref]bool{}
	for _, tree := range trees {
		if tree != nil {
			for n := range tree.All() {
				shown[n.Ref] = true
			}
		}
	}
	var lines []string
	for _, change := range changes {
		if shown[change.Node.Ref] {
			lines = append(lines, style.Change(change))
		}
	}
	return reply.Diff(lines)
}

// waitFor returns the part of the page that holds the text.
func waitFor(ctx context.Context, env *Env, args action.WaitForArgs) (reply.Result, error) {
	limit := args.Timeout.Or(page.Patience)
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		for started, held := time.Now(), false; ; {
			late := time.Since(started) > limit
			v, err := t.Query(ctx, page.Query{Texts: args.Text, Thorough: late || time.Since(started) > time.Second})
			if err != nil {
				return nil, err
			}
			if found := snapshot.Find(snapshot.Outline(v.Tree), args.Text...); found != nil && found.Says(args.Text) {
				return reply.Appeared{In: reply.Tree(t.Style().Tree(found))}, nil
			}
			if split := snapshot.Words(v.Tree).Says(args.Text); split || held {
				return reply.Appeared{Hidden: !split}, nil
			}
			// It gets another look, since the text may have come just after this one.
			held = !args.Visible && t.Page.HoldsText(ctx, args.Text)
			if !held && (late || v.Whole && time.Since(started) > limit) {
				return nil, fault.New(fault.Timeout, "the text did not appear within %v", limit).
					Advise("Case matters. Take a snapshot to see what the page shows.%v", t.ChangesIn(ctx, v))
			}
			v.Pause(ctx)
		}
	})
}
