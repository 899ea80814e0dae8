package session

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/vault"
)

// checker turns a step's arguments into the exact paths and addresses that the session's rules allow.
type checker struct {
	guard.Guard
	output output.Writer
}

// checkSteps tests every step before any runs, and returns the first that fails. Paths are
// checked again at their turn, when an earlier step may have made the file or changed the site.
func (c *call) checkSteps() (int, *fault.Error) {
	var written bool
	for i, step := range c.Steps {
		check := checker{c.guard, c.writerFor(step.Args)}
		_, err := step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
			if kind == action.InputFile && written && !secret.Path(value) || kind == action.URL && isPath(value) {
				return value, nil
			}
			return check.resolve(kind, value)
		})
		if step.Action == action.EvaluateScript.Action { // whose script may be in a file
			err = cmp.Or(c.guard.NoScripts(), err)
		}
		if err == nil {
			err = handler.For(step.Action).Check(step.Args)
		}
		if err != nil {
			return i, fault.From(err)
		}
		written = written || step.Action.UsesFiles(step.Args) || step.Action == action.ListDownloads.Action
	}
	return 0, nil
}

// reports are the files that an action writes in a directory.
var reports = []string{"report.json", "report.html"}

func (c checker) resolve(kind action.Kind, value string) (resolved string, err error) {
	switch kind {
	case action.InputFile:
		return c.Input(value)
	case action.OutputFile:
		if resolved, err = c.Output(value); err == nil {
			err = c.output.Check(resolved)
		}
		return resolved, err
	case action.OutputDir:
		resolved, err = c.OutputDir(value, reports...)
		for i := 0; i < len(reports) && err == nil; i++ {
			err = c.output.Check(filepath.Join(resolved, reports[i]))
		}
		return resolved, err
	case action.URL:
		return c.address(value)
	case action.Script:
		return value, c.NoScripts()
	case action.Secret:
		return value, vault.Vault{Client: c.Client}.Check(value)
	default:
		return value, nil
	}
}

// address also puts in the values for which its tags stand.
func (c checker) address(given string) (string, error) {
	address, err := c.URL(given)
	if err != nil || !strings.HasPrefix(strings.ToLower(address), "http") {
		return address, err
	}
	revealed, unknown := c.output.Mask.Reveal(address)
	if unknown != "" {
		return "", fault.New(fault.InvalidArguments, "%s stands for nothing at that origin", unknown).
			Advise("A tag works only where it came from, and never for a password or a header. Open the link from its page, or reload.")
	}
	return revealed, nil
}

func isPath(address string) bool {
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//")
}

// onSite completes an address such as "/docs", as read_page gives it, with the site that the step's tab shows.
func onSite(tabs *tab.Set, step Step) Step {
	step.Args, _ = step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
		if kind == action.URL && isPath(value) {
			if t, err := tabs.Pick(step.Args.String("page"), false); err == nil {
				return t.Origin() + value, nil
			}
		}
		return value, nil
	})
	return step
}

// addressIn returns the address that a step loads, or "".
func addressIn(step Step) (address string) {
	for _, p := range step.Action.Params {
		if p.Kind == action.URL {
			address, _ = guard.Complete(step.Args.String(p.Name))
		}
	}
	return address
}
