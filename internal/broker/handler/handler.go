// Package handler does what each action asks: a file for each family, and a small
// function for each action.
//
// A handler gets checked arguments and returns data. It knows nothing of queues, sockets or
// other sessions, and leaves the wording of results to package reply.
package handler

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Handler is how one action runs.
type Handler struct {
	action *action.Action
	run    func(context.Context, *Env, action.Args) (reply.Result, error)
	check  func(action.Args) error
	// Urgent says that it needs no page, and overtakes a call that is stuck.
	Urgent bool
}

var handlers = map[*action.Action]*Handler{}

// Registration adds to a handler that has been registered.
type Registration[A any] struct {
	spec    action.Spec[A]
	handler *Handler
}

// Register gives an action its handler.
func Register[A any](spec action.Spec[A], run func(context.Context, *Env, A) (reply.Result, error)) Registration[A] {
	h := &Handler{action: spec.Action, run: func(ctx context.Context, env *Env, args action.Args) (reply.Result, error) {
		typed, err := spec.Decode(args)
		if err != nil {
			return nil, err
		}
		return run(ctx, env, typed)
	}}
	handlers[spec.Action] = h
	return Registration[A]{spec, h}
}

// Urgent lets the action overtake a call that is stuck.
func (r Registration[A]) Urgent() { r.handler.Urgent = true }

// Check adds a test of the arguments that needs more than the adapter links. It is made
// before any step of a call runs.
func (r Registration[A]) Check(check func(A) error) {
	r.handler.check = func(args action.Args) error {
		typed, err := r.spec.Decode(args)
		if err != nil {
			return err
		}
		return check(typed)
	}
}

// For returns an action's handler. A test sees to it that there is one.
func For(a *action.Action) *Handler { return handlers[a] }

// Check tests arguments without running anything.
func (h *Handler) Check(args action.Args) error {
	if h.check == nil {
		return nil
	}
	return h.check(args)
}

// Run does the action, with arguments whose paths and addresses the guard has resolved.
func (h *Handler) Run(ctx context.Context, env *Env, args action.Args) (reply.Result, error) {
	env.action, env.page = h.action, args.String("page")
	env.runsScript = h.action == action.EvaluateScript.Action || h.action.Holds(args, action.Script)
	result, err := h.run(ctx, env, args)
	heldUp := errors.Is(err, tab.ErrHeldUp) && h.action.Class == action.Writes && !h.action.NeedsWorker
	if unmet := h.action == action.WaitFor.Action && fault.Has(err, fault.Timeout); env.records() && (err == nil || heldUp || unmet) {
		env.draftStep(args, unmet)
	}
	switch {
	case heldUp:
		return reply.HeldUp, nil
	case errors.Is(err, tab.ErrHeldUp), errors.Is(err, tab.ErrBlocked):
		return nil, env.dialogOpen()
	case errors.Is(err, tab.ErrCrashed):
		return nil, crashed(env.revive(ctx))
	}
	return result, err
}

func (env *Env) dialogOpen() error {
	if dialog, ok := env.Tabs.News.TellDialog(env.tab); ok {
		return fault.New(fault.DialogOpen, "%v", dialog).Advise(`Answer it first: handle_dialog {"action":"accept" or "dismiss","page":"%v"}.`, dialog.Tab)
	}
	return fault.New(fault.ActionFailed, "a dialog came and went").Advise("Try again.")
}

func (env *Env) revive(ctx context.Context) []reply.Place {
	env.Lease.End() // a worker does not get over a crash
	return env.Tabs.Revive(ctx, env.Browser)
}

// maxURL is how much of an address an error repeats.
const maxURL = 300

func crashed(places []reply.Place) error {
	var pages []string
	for _, p := range places {
		pages = append(pages, fmt.Sprint(p.Tab, " at ", secret.CutAddress(p.URL, maxURL)))
	}
	return fault.New(fault.ActionFailed, "the page crashed: %s", strings.Join(pages, ", ")).
		Advise("The tab is blank now. Load the page again with navigate_page; an action under way may have taken effect.")
}
