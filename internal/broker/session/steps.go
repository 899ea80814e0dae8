package session

import (
	"context"
	"errors"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

const (
	// maxReason bounds the reason for a failure, which a page can choose.
	maxReason = 1000
	// silentBrowser is how long a browser that is well takes, at most, to list its tabs.
	silentBrowser = 2 * time.Second
	// stuckPoll is how often an urgent call looks whether the one ahead is stuck.
	stuckPoll = 50 * time.Millisecond
)

// call is one request on its way through a session.
type call struct {
	Request
	session *Session
	// limits are the session's as they stood when it was submitted. guard is set at its turn.
	limits config.Limits
	guard  guard.Guard
	answer reply.Reply
	// recording is how long its records have taken.
	recording time.Duration
}

// serve waits for the call's turn, checks all its steps, and runs them until one fails.
func (c *call) serve(ctx context.Context, place *turn.Turn) *fault.Error {
	overtook, err := c.awaitTurn(ctx, place)
	if err != nil {
		c.record(c.Steps[0], nil, ending{began: time.Now(), failure: fault.From(err)})
		return fault.From(err)
	}
	s, count := c.session, c.answer.Steps
	c.guard = s.guardFor(c.Caller, c.limits)
	if i, failure := c.checkSteps(); failure != nil {
		c.record(c.Steps[i], nil, ending{began: time.Now(), failure: failure})
		if count > 1 {
			return failure.At("step %d of %d, so none ran", c.number(i), count)
		}
		return failure
	}

	secrets := vault.Vault{Client: c.Client, Variables: c.Variables}
	if err := c.maskAgain(ctx, secrets); err != nil {
		return fault.From(err)
	}

	for i, step := range c.Steps {
		step = onSite(s.tabs, step)
		env := &handler.Env{
			Tabs: s.tabs, Lease: &s.Lease, Guard: c.guard, Output: c.writerFor(step.Args), Person: &s.Supervision,
			Vault: secrets, NoteSecret: c.noteSecret, Mocks: s.mocks.inForce().Rules(), SwapMocks: c.swapMocks,
			Past: &s.Journal, Approver: &s.Approvals,
			Replay: c.Replay, Leads: step.Leads, Last: i == len(c.Steps)-1 && !c.Replay, Overtook: overtook, NoImages: c.Lasting, URL: addressIn(step),
		}
		if c.Isolated {
			env.Jar = handler.IsolatedJar(c.Identity)
		}
		switch failure := c.takeStep(ctx, env, i, step); {
		case failure != nil && count > 1:
			if step.Leads {
				step = c.Steps[min(i+1, len(c.Steps)-1)]
			}
			return failure.At("step %d of %d (%s) failed, and %s", c.number(i), count, step.Action.Name, ranBefore(c.number(i)))
		case failure != nil:
			return failure
		}
	}
	return nil
}

// takeStep runs one, and adds what came of it to the reply and to the journal.
func (c *call) takeStep(ctx context.Context, env *handler.Env, i int, step Step) *fault.Error {
	s := c.session
	s.Journal.notePopups()
	defer s.Journal.notePopups()
	acts := step.Action.Class != action.Reads && !env.Overtook
	if acts {
		s.tabs.Outbox.Begin()
	}
	end := ending{began: time.Now()}
	result, err := c.runStep(ctx, env, step, acts)
	if c.answer.Mask = c.answer.Mask.At(env.URL); err == nil || errors.Is(err, errRefusedWrite) && result != nil {
		c.answer.Add(c.number(i)-1, result)
		end.result = result
	}
	end.failure = classify(ctx, env.Browser, step, err)
	if !errors.Is(ctx.Err(), context.Canceled) && !s.Supervision.withholdsNews(end.failure) { // else nobody will read it, or may
		end.news = c.tellNews(ctx, env.Browser)
		c.answer.Tell(append([]reply.Event{reply.Sent(s.tabs.Outbox.Tell())}, end.news...)...)
	}
	if acts {
		end.sent = s.tabs.Outbox.End()
	}
	c.record(step, env, end)
	return end.failure
}

// awaitTurn waits until the call may run. An urgent one goes ahead of one that is stuck.
func (c *call) awaitTurn(ctx context.Context, place *turn.Turn) (overtook bool, err error) {
	var polls <-chan time.Time
	if len(c.Steps) == 1 && handler.For(c.Steps[0].Action).Urgent {
		polls = time.Tick(stuckPoll)
	}
	for {
		select {
		case <-place.Ready():
			return false, context.Cause(ctx)
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-polls:
		}
		if !c.session.tabs.Stuck(ctx) || routine.Ended(place.Ready()) {
			continue
		}
		if step := c.Steps[0]; step.Action == action.ClosePage.Action && !step.Args.Has("page") && place.Ahead() > 1 {
			return false, fault.New(fault.Busy, "an earlier call is stuck, and those behind it may select another tab").
				Advise("Name the tab to close, as page.")
		}
		return true, context.Cause(ctx)
	}
}

func ranBefore(number int) string {
	if number == 1 {
		return "no other ran"
	}
	return "only those before it ran"
}

func (c *call) runStep(ctx context.Context, env *handler.Env, step Step, acts bool) (reply.Result, error) {
	if cursor := step.Args.String("cursor"); cursor != "" {
		return c.session.cursors.Continue(cursor)
	}
	v := &c.session.Supervision
	defer v.begin(step)()
	for {
		result, held, err := v.whileFree(ctx, step.Action == action.RequestUser.Action, func(ctx context.Context) (reply.Result, error) {
			try := func(ctx context.Context) (reply.Result, error) { return c.tryStep(ctx, env, step) }
			if acts && step.Action != action.RequestUser.Action {
				return c.underWriteRules(ctx, step, try)
			}
			return try(ctx)
		})
		if held == nil {
			return result, err
		} else if step.Action.Class != action.Reads && !env.Untouched {
			return nil, held.interrupted(step.Action.Name)
		}
	}
}

func (c *call) tryStep(ctx context.Context, env *handler.Env, step Step) (reply.Result, error) {
	s := c.session
	if step.Action != action.RequestUser.Action && !env.Overtook {
		if err := s.Supervision.moveOn(step.Action.Class == action.Writes); err != nil {
			return nil, err
		}
	}
	if err := s.mocks.tellLost(step.Action); err != nil {
		return nil, err
	}
	args, err := step.Action.Rewrite(step.Args, checker{env.Guard, env.Output}.resolve)
	if err != nil {
		return nil, err
	}
	if env.Browser, err = s.browser(ctx, c.Caller); err != nil {
		return nil, err
	}
	if env.Headless = s.host.Headless(); !env.Overtook {
		env.TellPointings(ctx)
	}
	return handler.For(step.Action).Run(ctx, env, args)
}

func (c *call) swapMocks(now *mock.Set) (last *mock.Set) {
	defer c.session.EnforceRules()
	return c.session.mocks.swap(now)
}

// tellNews returns what has happened that no reply has told yet. b is the step's browser, or nil.
func (c *call) tellNews(ctx context.Context, b *cdp.Browser) []reply.Event {
	if b != nil && routine.Ended(b.Done()) {
		c.session.detach(b)
	}
	return append(c.session.tabs.News.Tell(ctx), c.session.Lease.TellNews())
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
