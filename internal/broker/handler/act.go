package handler

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// interaction describes an action that a person could do.
type interaction struct {
	verb reply.Verb
	// on names the elements that are found before it starts.
	on []action.Element
	// snapshot asks for one in place of the list of changes.
	snapshot bool
}

// gesture is an input that is under way.
type gesture struct {
	*tab.Tab
	// on has the elements that the input named.
	on     []tab.Element
	result *reply.Acted
}

func on(elements ...action.Element) []action.Element { return elements }

// perform gives input to the step's tab, waits for what that sets off, and says what came of it.
func (env *Env) perform(ctx context.Context, in interaction, do func(context.Context, gesture) error) (reply.Result, error) {
	env.Untouched = true
	options := tab.Options{Prompt: true}
	for _, given := range in.on {
		options.UIDs = append(options.UIDs, given.UID)
	}
	return env.Do(ctx, options, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		g := gesture{Tab: t, result: &reply.Acted{Verb: in.verb}}
		for _, given := range in.on {
			e, err := env.locate(ctx, t, given)
			if err != nil {
				return nil, err
			}
			g.on = append(g.on, e)
		}
		err := env.act(ctx, in, g, do)
		if state := t.State(); err == nil && in.snapshot && state.Number != 0 && !state.Closing {
			g.result.Snapshot, err = wholeSnapshot(ctx, t)
		}
		return *g.result, err
	})
}

// act is the three steps of an action, whose elements have been found.
func (env *Env) act(ctx context.Context, in interaction, g gesture, do func(context.Context, gesture) error) error {
	plan := input.Plan{Wait: input.ForStillness}
	if in.verb == reply.Filled && !env.Last || env.Replay { // the next step waits for what it needs
		plan.Wait = input.ForRequests
	}
	if len(g.on) > 0 {
		plan.Subject, plan.Clicks = g.on[0].OrNil(), in.verb == reply.Clicked
	}
	if !in.snapshot && !env.Replay {
		g.Tree.Baseline(ctx)
	}
	loads, inputs, tellsChanges := g.State().Loads, g.Inputs(), env.Last && !in.snapshot
	a := g.Begin(ctx, plan, tellsChanges)
	defer a.End()
	for i, e := range g.on {
		env.noteElement(ctx, g.Tab, in.on[i], e, a.Subject)
		a.Subject = nil // it is the first one's
	}

	err := do(ctx, g)
	env.Untouched = in.verb == reply.Clicked && g.Inputs() == inputs // a click changes nothing while it waits for its element

	for over := false; ; over = a.Linger(ctx) {
		var outcome input.Outcome
		outcome, err = env.finish(ctx, a, err, g.result)
		state := g.State()
		if err != nil || !tellsChanges || state.Number == 0 || state.Closing || state.Loads != loads || outcome.Loading {
			return err // the news says where the tab is
		}
		g.result.Changes = g.Tree.Changes(ctx, in.verb, outcome.Reading)
		idle := outcome.Idle && g.result.Changes.None() && (in.verb == reply.Clicked || in.verb == reply.Pressed)
		if !idle || over {
			g.result.Nothing = idle && g.result.Changes.Certain
			return nil
		}
	}
}

// finish waits for what an action has set off, and adds that to its result. failure is the action's own.
func (env *Env) finish(ctx context.Context, a *tab.Action, failure error, acted *reply.Acted) (input.Outcome, error) {
	outcome, err := a.Finish(ctx, failure)
	for err == nil && env.Approver.Await(ctx) {
		outcome, err = a.Finish(ctx, nil)
	}
	if errors.Is(err, tab.ErrClosed) {
		return outcome, nil // as a Close button should
	}
	acted.AsksForFiles = outcome.AskedForFiles && acted.Verb == reply.Clicked
	acted.Loading, acted.RequestPending = outcome.Loading, outcome.Pending
	if outcome.Failure != cdp.Aborted {
		acted.LoadFailure, acted.LoadAdvice = outcome.Failure, page.Advice(outcome.Failure)
	}
	if acted.Findings = outcome.Findings; err != nil {
		env.Tabs.Note(acted.Findings)
	}
	return outcome, err
}
