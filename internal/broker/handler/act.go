package handler

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// input describes an action that a person could do.
type input struct {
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
func (env *Env) perform(ctx context.Context, in input, do func(context.Context, gesture) error) (reply.Result, error) {
	env.Untouched = true
	return env.Do(ctx, tab.Options{Prompt: true}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		on, err := env.elements(ctx, t, in.on...)
		if err != nil {
			return nil, err
		}
		acted := reply.Acted{Verb: in.verb}
		for _, e := range on {
			if e.UID != "" {
				acted.Elements = append(acted.Elements, e.Known)
			}
		}
		if !in.snapshot && !env.Replay {
			t.Baseline(ctx)
		}
		loads, wait := t.State().Loads, page.ForQuiet
		if in.verb == reply.Filled && !env.Last || env.Replay { // the next step waits for what it needs
			wait = page.ForRequests
		}
		inputs := t.Inputs()
		err = env.act(ctx, t, wait, &acted, func() error { return do(ctx, gesture{t, on, &acted}) })
		env.Untouched = in.verb == reply.Clicked && t.Inputs() == inputs // a click changes nothing while it waits for its element
		switch state := t.State(); {
		case err != nil || state.Number == 0 || state.Closing:
		case in.snapshot:
			acted.Snapshot, err = wholeSnapshot(ctx, t)
		case env.Last && state.Loads == loads && !acted.Loading: // else the news says where the tab is
			acted.Changes = t.Changes(ctx, in.verb)
		}
		return acted, err
	})
}

// act runs input in a tab, and adds what it set off to the result.
func (env *Env) act(ctx context.Context, t *tab.Tab, wait page.Wait, acted *reply.Acted, do func() error) error {
	effects, err := t.Act(ctx, wait, do)
	if errors.Is(err, tab.ErrClosed) {
		return nil // as a Close button should
	}
	acted.AsksForFiles = effects.AskedForFiles && acted.Verb == reply.Clicked
	acted.Loading, acted.RequestPending = effects.Loading, effects.Pending
	if effects.Failure != cdp.Aborted {
		acted.LoadFailure, acted.LoadAdvice = effects.Failure, page.Advice(effects.Failure)
	}
	if acted.Findings = effects.Findings; err != nil {
		env.Tabs.Note(acted.Findings)
	}
	return err
}
