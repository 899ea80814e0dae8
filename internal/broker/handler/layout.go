package handler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

// usualWidths are a phone's, a tablet's and a laptop's.
var usualWidths = []int{375, 768, 1280}

func init() { Register(action.CheckLayout, inTab(checkLayout)) }

func checkLayout(ctx context.Context, env *Env, t *tab.Tab, args action.CheckLayoutArgs) (reply.Result, error) {
	result := reply.Layout{Widths: slices.Compact(slices.Sorted(slices.Values(args.Widths)))}
	if len(result.Widths) == 0 {
		result.Widths = usualWidths
	}
	_, height, err := t.Page.Main().Size(ctx)
	if err != nil {
		return nil, err
	}
	settings, document := t.Emulator.Settings(), t.Page.Document()
	defer lendViewport(ctx, t)()
	for _, width := range result.Widths {
		if err := t.Emulator.Set(ctx, settings.Resized(width, cmp.Or(settings.Screen().Height, int(height)))); err != nil {
			return nil, err
		}
		faults, err := read.Faults(ctx, t.Page, width)
		if !document.Current() {
			return nil, fault.New(fault.ActionFailed, "the page went elsewhere at a width of %d", width).Advise("Check it at one width at a time.")
		} else if err != nil {
			return nil, err
		}
		for _, f := range faults {
			result.Add(wordFault(t, f), width)
		}
	}
	if env.draft.faulty = result.Faults != nil; env.draft.faulty && env.Replay { // where nobody would read them
		return nil, fault.New(fault.ActionFailed, "the layout has faults").Advise("%v", result)
	}
	return result, nil
}

// lendViewport hides the scrollbars, which on a phone take no room. It returns what puts all back, even if the call has ended.
func lendViewport(ctx context.Context, t *tab.Tab) (putBack func()) {
	settings, scrollBack := t.Emulator.Settings(), read.KeepScroll(ctx, t.Page)
	cdp.Post(t.Page.Top(), emulation.SetScrollbarsHidden, emulation.SetScrollbarsHiddenParams{Hidden: true})
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		cdp.Post(t.Page.Top(), emulation.SetScrollbarsHidden, emulation.SetScrollbarsHiddenParams{})
		_ = t.Emulator.Set(ctx, settings) // a page that is stuck takes it later
		scrollBack(ctx)
	}
}

func wordFault(t *tab.Tab, f read.Fault) reply.Fault {
	named := func(node int, words string) string {
		e, _ := t.Tree.Adopt(t.Page.Document(), node) // its document is the present one
		return "[" + e.UID + "] " + words
	}
	worded := reply.Fault{
		Kind: f.Kind, Rank: slices.Index(read.FaultKinds, f.Kind), Element: named(f.Node.ID, f.Words), Amount: f.Amount, Size: f.Size, Like: f.Like,
	}
	if f.Other.ID != 0 {
		worded.Other = named(f.Other.ID, f.OtherWords)
	}
	return worded
}
