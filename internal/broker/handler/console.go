package handler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
)

const (
	// inspectTimeout gives up on a stuck frame or a silent server. The stacks then stay as they were logged.
	inspectTimeout = 15 * time.Second
	// defaultPageSize is for a call that gives only pageIdx.
	defaultPageSize = 20
)

func init() {
	Register(action.ListConsoleMessages, listConsoleMessages)
	Register(action.GetConsoleMessage, inTab(getConsoleMessage))
}

func listConsoleMessages(ctx context.Context, env *Env, args action.ListConsoleMessagesArgs) (reply.Result, error) {
	list := func(t *tab.Tab) (m reply.Messages) {
		if args.ServiceWorkerID != "" {
			return reply.Messages{OfServiceWorker: true}
		}
		m.List, m.Dropped = t.Capture.Messages(args.IncludePreservedMessages)
		m.List = slices.DeleteFunc(m.List, func(m capture.Message) bool { return !wanted(args.Types, m.Type) })
		m.List, m.Page = paginate(m.List, args.Paging)
		return m
	}
	if !args.IncludeStackTraces { // which alone need the page
		t, err := env.permittedTab()
		if err != nil {
			return nil, err
		}
		return list(t), nil
	}
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		m := list(t)
		m.Stacks = true
		inspect(ctx, env.Guard, t, m.List, false)
		return m, nil
	})
}

func getConsoleMessage(ctx context.Context, env *Env, t *tab.Tab, args action.GetConsoleMessageArgs) (reply.Result, error) {
	m, ok := t.Capture.Message(args.MsgID)
	if !ok {
		return nil, notKept("message", args.MsgID, action.ListConsoleMessages.Action)
	}
	one := []capture.Message{m}
	inspect(ctx, env.Guard, t, one, true)
	result := reply.Message{Message: one[0]}
	if m.Issue != nil && m.OfPresentPage {
		result.UIDs = t.Tree.UIDs(ctx, m.Issue.Cases)
	}
	return result, nil
}

func inspect(ctx context.Context, rules guard.Guard, t *tab.Tab, messages []capture.Message, arguments bool) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	t.Capture.Inspect(ctx, messages, capture.Inspection{Arguments: arguments, Load: mapLoader(rules, t)})
}

// mapLoader fetches source maps under a session's rules.
func mapLoader(rules guard.Guard, t *tab.Tab) capture.Loader {
	return func(ctx context.Context, p cdp.Process, url string) ([]byte, error) {
		if err := rules.Allows(url); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
		defer cancel()
		if rules.HasHostRules() {
			return read.Fetch(ctx, t.Page, p, url)
		}
		return read.Load(ctx, t.Page, p, url)
	}
}

func notKept(kind string, id int, list *action.Action) error {
	return fault.New(fault.ActionFailed, "this tab has no %s %d, or no longer keeps it", kind, id).Advise("%s gives the IDs.", list.Name)
}

// wanted reports whether a filter, which may be empty, lets a type through.
func wanted(filter []string, kind string) bool {
	return len(filter) == 0 || slices.Contains(filter, kind)
}

// paginate returns the page of a list that was asked for, or all of it.
func paginate[T any](list []T, asked action.Paging) ([]T, reply.Page) {
	if asked == (action.Paging{}) {
		return list, reply.Page{}
	}
	size := cmp.Or(asked.PageSize, defaultPageSize)
	p := reply.Page{Index: *cmp.Or(asked.PageIdx, new(0)), Total: len(list)}
	if p.Count = max(1, (len(list)+size-1)/size); p.Index >= p.Count {
		p.Index, p.Invalid = 0, true
	}
	p.First = p.Index*size + 1
	return list[p.First-1 : min(len(list), p.First-1+size)], p
}
