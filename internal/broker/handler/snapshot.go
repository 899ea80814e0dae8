package handler

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/screenshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

func init() { Register(action.TakeSnapshot, takeSnapshot) }

func takeSnapshot(ctx context.Context, env *Env, args action.TakeSnapshotArgs) (reply.Result, error) {
	result, err := env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		if shown, ok := t.Page.Main().PDF(); ok {
			_, saved, err := env.keepPDF(ctx, shown, "")
			return reply.SavedPDF(saved), err
		}
		root, err := env.element(ctx, t, args.Root)
		if err != nil {
			return nil, err
		}
		result, err := snapshotOf(ctx, t, root, args)
		if miss, missed := result.(notFound); missed {
			return findFaded(ctx, t, root, args, miss)
		}
		return result, err
	})
	if err != nil || args.FilePath == "" {
		return result, err
	}
	return env.Output.SaveResult(args.FilePath, result, "\n")
}

func wholeSnapshot(ctx context.Context, t *tab.Tab) (reply.Tree, error) {
	result, err := snapshotOf(ctx, t, tab.Element{}, action.TakeSnapshotArgs{})
	tree, _ := result.(reply.Tree)
	return tree, err
}

// notFound is the reply to a search that has no element to show.
type notFound struct{ reply.Line }

// findFaded searches again, among the texts that would fade in too. If that is in vain, it says where else to look.
func findFaded(ctx context.Context, t *tab.Tab, root tab.Element, args action.TakeSnapshotArgs, miss notFound) (reply.Result, error) {
	faded, hide := read.ShowFaded(ctx, t.Page.Main())
	defer hide()
	if faded.Shown {
		result, err := snapshotOf(ctx, t, root, args)
		if _, missed := result.(notFound); !missed {
			return result, err
		}
	}
	return miss.Line + reply.Line(t.Tree.Undrawn(ctx)+reply.UntriedText(faded.Untried)), nil
}

func snapshotOf(ctx context.Context, t *tab.Tab, root tab.Element, args action.TakeSnapshotArgs) (_ reply.Result, err error) {
	var v tab.View
	switch {
	case args.Root.Given():
		v, err = t.Tree.Look(ctx, root.Element)
	case strings.TrimSpace(args.Find) != "" && !args.Diff && !args.Verbose:
		v, err = t.Tree.Query(ctx, read.Query{Texts: []string{args.Find}})
	default:
		v, err = t.Tree.Look(ctx)
	}
	if err != nil {
		return nil, err
	}
	var previous *snapshot.Node
	outline := snapshot.Outline(v.Tree)
	if v.Whole {
		previous = t.Tree.NoteSnapshot(v.Tree, outline)
	}

	shown, style := outline, t.Tree.Style()
	if style.URLs = args.Verbose; args.Verbose {
		shown = snapshot.Verbose(v.Tree)
	}
	if args.Root.Given() {
		if inTree := v.Tree.Lookup(root.Ref); inTree == nil {
			return nil, root.Missing(ctx)
		} else if shown = shown.Lookup(root.Ref); shown == nil || shown.Role == "row" && !args.Verbose { // an outline leaves it, or its cells, out
			shown = snapshot.Outline(inTree)
		}
	}
	if shown = narrow(shown, args); args.Boxes && shown != nil {
		if style.Boxes, err = boxesOf(ctx, t, shown); err != nil {
			return nil, err
		}
	}
	switch {
	case args.Diff && previous != nil:
		earlier := previous
		if args.Root.Given() {
			earlier = previous.Lookup(root.Ref)
		}
		return diff(style, snapshot.Diff(previous, outline), shown, narrow(earlier, args)), nil
	case shown != nil:
		return reply.Tree(style.Tree(shown)), nil
	}
	return notFound{reply.NotFound(args.Find, snapshot.Words(v.Tree).Says([]string{args.Find}))}, nil
}

// maxBoxes bounds the time that measuring takes.
const maxBoxes = 5000

func boxesOf(ctx context.Context, t *tab.Tab, tree *snapshot.Node) (map[snapshot.Ref]image.Rectangle, error) {
	nodes := slices.DeleteFunc(slices.Collect(tree.All()), func(n *snapshot.Node) bool { return n.Role == snapshot.Page })
	if len(nodes) > maxBoxes {
		return nil, fault.New(fault.InputTooLarge, "%d lines are more than the %d that can have boxes", len(nodes), maxBoxes).Advise("Narrow them with find, root or filter.")
	}
	boxes := map[snapshot.Ref]image.Rectangle{}
	for i, box := range screenshot.Boxes(ctx, t.Page, t.Page.Elements(nodes)) {
		if box != (image.Rectangle{}) {
			boxes[nodes[i].Ref] = box
		}
	}
	return boxes, nil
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
