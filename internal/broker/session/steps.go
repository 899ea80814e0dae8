package session

import (
	"context"
	"errors"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

const (
	// maxReason bounds the reason for a failure, which a page can choose.
	maxReason = 1000
	// silentBrowser is how long a browser that is well takes, at most, to list its tabs.
	silentBrowser = 2 * time.Second
)

// serve waits for a call's turn, checks all its steps, and runs them until one fails.
func (s *Session) serve(ctx context.Context, request Request, limits config.Limits, place *turn.Turn, answer *reply.Reply) *fault.Error {
	overtook, err := s.awaitTurn(ctx, request.Steps, place)
	if err != nil {
		s.audit(request, request.Steps[0], "", fault.From(err))
		return fault.From(err)
	}
	rules, count := s.guardFor(request.Caller, limits), len(request.Steps)
	if i, failure := s.checkSteps(request, rules); failure != nil {
		s.audit(request, request.Steps[i], addressIn(request.Steps[i]), failure)
		if count > 1 {
			return failure.At("step %d of %d, so none ran", i+1, count)
		}
		return failure
	}

	secrets := vault.Vault{Client: request.Client, Variables: request.Variables}
	if err := s.maskAgain(ctx, secrets); err != nil {
		return fault.From(err)
	}

	for i, step := range request.Steps {
		step = s.onSite(step)
		env := &handler.Env{
			Tabs: s.tabs, Lease: &s.lease, Guard: rules, Output: s.writerFor(request, limits, step.Args), Person: person{s},
			Vault: secrets, NoteSecret: s.noteSecret, Mocks: s.mockRules(), SwapMocks: s.swapMocks, Flow: &s.flow,
			Replay: request.Replay, Last: i == count-1 && !request.Replay, Overtook: overtook, NoImages: request.Lasting, URL: addressIn(step),
		}
		if request.Isolated {
			env.Jar = handler.IsolatedJar(request.Identity)
		}
		result, err := s.runStep(ctx, env, step)
		if answer.Mask = answer.Mask.At(env.URL); err == nil {
			answer.Add(i, result)
		}
		failure := classify(ctx, env.Browser, step, err)
		s.audit(request, step, env.URL, failure)
		if !errors.Is(ctx.Err(), context.Canceled) && !s.Supervision.withholdsNews(failure) { // else nobody will read it, or may
			answer.Tell(s.tellNews(ctx, env.Browser)...)
		}
		switch {
		case failure != nil && count > 1:
			return failure.At("step %d of %d (%s) failed, and %s", i+1, count, step.Action.Name, ranBefore(i))
		case failure != nil:
			return failure
		}
	}
	return nil
}

func ranBefore(step int) string {
	if step == 0 {
		return "no other ran"
	}
	return "only those before it ran"
}

func (s *Session) runStep(ctx context.Context, env *handler.Env, step Step) (reply.Result, error) {
	if cursor := step.Args.String("cursor"); cursor != "" {
		return s.cursors.Continue(cursor)
	}
	defer s.Supervision.begin(step)()
	for {
		result, held, err := s.Supervision.whileFree(ctx, step.Action == action.RequestUser.Action, func(ctx context.Context) (reply.Result, error) {
			return s.tryStep(ctx, env, step)
		})
		if held == nil {
			return result, err
		} else if step.Action.Class != action.Reads && !env.Untouched {
			return nil, held.interrupted(step.Action.Name)
		}
	}
}

func (s *Session) tryStep(ctx context.Context, env *handler.Env, step Step) (reply.Result, error) {
	asks := step.Action == action.RequestUser.Action
	if !asks && !env.Overtook {
		if err := s.Supervision.moveOn(step.Action.Class == action.Writes); err != nil {
			return nil, err
		}
	}
	if err := s.tellLostMocks(step); err != nil {
		return nil, err
	}
	args, err := step.Action.Rewrite(step.Args, checker{env.Guard, env.Output}.resolve)
	if err != nil {
		return nil, err
	}
	if env.Browser, err = s.host.Browser(ctx, env.Guard.Client); err != nil {
		return nil, err
	}
	env.Headless = s.host.Headless()
	s.Attach(env.Browser)
	return handler.For(step.Action).Run(ctx, env, args)
}

// tellNews returns what has happened that no reply has told yet. b is the step's browser, or nil.
func (s *Session) tellNews(ctx context.Context, b *cdp.Browser) []reply.Event {
	if b != nil && routine.Ended(b.Done()) {
		s.detach(b)
	}
	return append(s.tabs.TellNews(ctx), s.lease.TellNews())
}

// classify gives a code to whatever ended a step.
func classify(ctx context.Context, b *cdp.Browser, step Step, err error) *fault.Error {
	switch {
	case errors.Is(err, cdp.ErrClosed):
		return fault.New(fault.BrowserLost, "the browser closed during %s", step.Action.Name).
			Advise("The next call starts a new one; use navigate_page.")
	case errors.Is(err, cdp.ErrNoTab):
		return tab.ErrClosed
	case errors.Is(err, cdp.ErrCommand):
		return fault.New(fault.ActionFailed, "the browser refused: %s", text.Line(err.Error(), maxReason)).Advise("Try again.")
	case (errors.Is(err, tab.ErrFrozen) || errors.Is(err, context.DeadlineExceeded)) && b != nil && silent(ctx, b):
		return fault.New(fault.Timeout, "the browser does not answer").
			Advise("The action may yet take effect. If the browser stays stuck, `opencode-browser stop --force` ends it.")
	}
	return fault.From(err)
}

func silent(ctx context.Context, b *cdp.Browser) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), silentBrowser)
	defer cancel()
	return errors.Is(b.RefreshTitles(ctx), context.DeadlineExceeded)
}
