package handler

import (
	"context"
	"errors"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
)

const (
	// askTimeout allows for finding a phone, and ends before Codex gives up on a call at 300 s.
	askTimeout = 280 * time.Second
	maxMessage = 500
)

func init() { Register(action.RequestUser, requestUser) }

func requestUser(ctx context.Context, env *Env, args action.RequestUserArgs) (reply.Result, error) {
	t, err := env.Tab()
	if err == nil && args.Pick { // which reads the page
		_, err = env.permittedTab()
	}
	if err != nil {
		return nil, err
	}
	message, limit, where := text.Line(args.Message, maxMessage), args.Timeout.Or(askTimeout), "in the browser's window"
	if env.Headless {
		where = "by running `opencode-browser dashboard`, since the browser has no window"
	}
	late := fault.New(fault.Timeout, "the person did not answer within %v", limit).Advise("Tell them in the chat that they can act %s, then ask again.", where)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	defer t.Owner.Attend()()
	env.Tabs.Desktop.StepAside()
	answer, withdraw := env.Person.Ask(t.Handle, message)

	var done bool
	var result reply.Result = reply.PersonDone
	theirs := func(*cdp.Dialog) (tab.Answer, string) { return tab.Ignore, "" }
	err = t.Do(ctx, tab.Options{OnDialog: theirs, Unchecked: true}, func(ctx context.Context) error {
		raised := !env.Headless && t.Ref.Raise(ctx) == nil
		if args.Pick {
			picks, err := takeover.AskToPoint(ctx, t.Page, message, answer)
			done, result = !picks.Declined, env.pointed(ctx, t, picks)
			return err
		}
		pressed := make(chan bool, 1)
		if raised {
			defer routine.Beside(ctx, func(ctx context.Context) {
				if done, err := takeover.Ask(ctx, t.Page, message); err == nil {
					pressed <- done
				}
			})()
		}
		select {
		case done = <-answer:
		case done = <-pressed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		return nil
	})
	if withdraw(errors.Is(err, late)) {
		err = fault.New(fault.Timeout, "the person has taken over the tab, and is still at work after %v", limit).
			Advise("The tab stays theirs. Call request_user again with the same message to go on waiting.")
	} else if err == nil && !done {
		err = fault.New(fault.Cancelled, "the person declined").Advise("Do not try to get round it. Tell them what is left undone.")
	}
	return result, err
}
