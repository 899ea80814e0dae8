package session

import (
	"os"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/vault"
)

// maxSaved is how many of the files that it saved a session can read back, wherever they are.
const maxSaved = 100

func (s *Session) guardFor(caller Caller, limits config.Limits) guard.Guard {
	g := s.host.Guard()
	g.Limits, g.Client, g.Roots, g.Own, g.OwnDir = limits, caller.Client, caller.Roots, s.ownFiles, s.output.Dir
	return g
}

func (s *Session) ownFiles() []string {
	s.mu.Lock()
	own := slices.Clone(s.saved)
	s.mu.Unlock()
	if b := s.tabs.Browser(); b != nil {
		for _, d := range b.Downloads(s.id) {
			own = append(own, d.Path)
		}
	}
	for i, path := range own {
		if path != "" {
			own[i] = config.Canonical(path)
		}
	}
	return own
}

// noteSaved remembers the files that an action has written.
func (s *Session) noteSaved(a *action.Action, args action.Args) {
	for _, p := range a.Params {
		if p.Kind != action.OutputFile || !args.Has(p.Name) {
			continue
		}
		if _, err := os.Stat(args.String(p.Name)); err == nil {
			s.mu.Lock()
			s.saved = append(s.saved[max(0, len(s.saved)-maxSaved+1):], args.String(p.Name))
			s.mu.Unlock()
		}
	}
}

// Rules returns those for what the session's tabs ask for, as they are now.
func (s *Session) Rules() cdp.Gate {
	s.mu.Lock()
	caller, limits, mocks := s.caller, s.limits, s.mocks
	s.mu.Unlock()
	g := s.guardFor(caller, limits)
	gate := cdp.Gate{Patterns: g.Watched(), Check: g.Allows}
	for _, rule := range g.Sockets() {
		gate.Sockets = append(gate.Sockets, cdp.SocketRule(rule))
	}
	if mocks != nil {
		gate.Mock = mocks.Answer
	}
	return gate
}

func (s *Session) mockRules() []mock.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mocks.Rules()
}

func (s *Session) swapMocks(now *mock.Set) (last *mock.Set) {
	defer s.Gate()
	s.mu.Lock()
	defer s.mu.Unlock()
	last, s.mocks = s.mocks, now
	return last
}

// tellLostMocks fails the first action that acts on a page, since its requests would now reach the real server.
func (s *Session) tellLostMocks(step Step) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lostMocks || step.Action.Class != action.Writes {
		return nil
	}
	if s.lostMocks = false; step.Action == action.MockRequests.Action {
		return nil
	}
	return fault.New(fault.ActionFailed, "your mocks ended with your session or its broker, so nothing was done").
		Advise("Set them again with mock_requests, or repeat this to use the real server.")
}

// Gate puts them in force.
func (s *Session) Gate() {
	if b := s.tabs.Browser(); b != nil {
		b.SetGate(s.id, s.Rules())
	}
}

// checkSteps tests every step before any runs, and returns the first that fails. Paths are
// checked again at their turn, when an earlier step may have made the file or changed the site.
func checkSteps(g guard.Guard, steps []Step) (int, *fault.Error) {
	var written bool
	for i, step := range steps {
		_, err := step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
			if kind == action.InputFile && written && !secret.Path(value) || kind == action.URL && isPath(value) {
				return value, nil
			}
			return resolveValue(g, kind, value)
		})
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

func isPath(address string) bool {
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//")
}

// onSite completes an address such as "/docs", as read_page gives it, with the site that the step's tab shows.
func (s *Session) onSite(step Step) Step {
	step.Args, _ = step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
		if kind == action.URL && isPath(value) {
			if t, err := s.tabs.Pick(step.Args.String("page"), false); err == nil {
				return t.Origin() + value, nil
			}
		}
		return value, nil
	})
	return step
}

// resolve returns a step's arguments with the exact paths and addresses that the guard allows.
func resolve(g guard.Guard, step Step) (action.Args, error) {
	return step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) { return resolveValue(g, kind, value) })
}

func resolveValue(g guard.Guard, kind action.Kind, value string) (string, error) {
	switch kind {
	case action.InputFile:
		return g.Input(value)
	case action.OutputFile:
		return g.Output(value)
	case action.OutputDir:
		return g.OutputDir(value, "report.json", "report.html")
	case action.URL:
		return g.URL(value)
	case action.Secret:
		return value, vault.Vault{Client: g.Client}.Check(value)
	default:
		return value, nil
	}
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
