package session

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
)

// runSteps stops at the first step that fails.
func (c *call) runSteps(ctx context.Context) error {
	for i, step := range c.Steps {
		c.Step, c.last, c.dialogs, c.host = step, i == len(c.Steps)-1, dialogPolicy{}, ""
		body, err := c.runStep(ctx)
		if err == nil {
			c.report(i, body)
		}
		failure := c.classify(ctx, err)
		c.audit(failure)
		c.reply.say(c.news(ctx)...)
		switch {
		case failure != nil && len(c.Steps) > 1:
			return failure.At("step %d of %d (%s) failed, and %s", i+1, len(c.Steps), step.Action.Name, ranBefore(i))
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

// checkSteps puts every path and address through the guard before anything runs.
// Each is checked again at its turn, when an earlier step may have made the file.
func (c *call) checkSteps() error {
	var written bool
	for i, step := range c.Steps {
		c.Step = step
		err := step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
			_, err := c.resolve(kind, value)
			if kind == action.InputFile && written && !secret.Path(value) {
				err = nil
			}
			return value, err
		})
		if err != nil && len(c.Steps) > 1 {
			return fault.From(err).At("step %d of %d, so none ran", i+1, len(c.Steps))
		} else if err != nil {
			return err
		}
		written = written || step.Action.UsesFiles(step.Args) || step.Action.Name == "list_downloads"
	}
	return nil
}

func (c *call) runStep(ctx context.Context) (body string, err error) {
	if c.Args.String("cursor") != "" {
		return c.continued()
	}
	if err := cmp.Or(c.s.awaitResume(ctx), c.Action.Rewrite(c.Args, c.resolve)); err != nil {
		return "", err
	}
	defer c.noteOutputs(c.Action, maps.Clone(c.Args))
	if c.browser, err = c.s.host.Browser(ctx, c.Client); err != nil {
		return "", err
	}
	c.s.Attach(c.browser)
	switch body, err = handlerOf(c.Action).run(c, ctx); {
	case errors.Is(err, errHeldUp) && c.Action.Class == action.Writes:
		return "It opened a dialog, and stopped there.", nil
	case errors.Is(err, errCrashed):
		return "", c.revive(ctx)
	}
	return body, err
}
