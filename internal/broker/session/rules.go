package session

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
)

func (s *Session) guardFor(caller Caller, limits config.Limits) guard.Guard {
	g := s.host.Guard()
	g.Limits, g.Client, g.Roots, g.Own, g.OwnDir = limits, caller.Client, caller.Roots, s.ownFiles, s.files.Dir
	g.ReadOnly, g.Scriptless = caller.NoEdits, caller.NoScripts
	return g
}

// Rules returns those for what the session's tabs ask for, as they are now.
func (s *Session) Rules() cdp.Rules {
	s.mu.Lock()
	caller, limits, mocks := s.caller, s.limits, s.mocks
	s.mu.Unlock()
	g := s.guardFor(caller, limits)
	rules := cdp.Rules{Patterns: g.Watched(), Check: g.Allows}
	for _, rule := range g.Sockets() {
		rules.Sockets = append(rules.Sockets, cdp.SocketRule(rule))
	}
	if mocks != nil {
		rules.Mocks = mocks
	}
	return rules
}

func (s *Session) mockRules() []mock.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mocks.Rules()
}

func (s *Session) swapMocks(now *mock.Set) (last *mock.Set) {
	defer s.EnforceRules()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lostMocks {
		last = s.mocks
	}
	s.mocks, s.lostMocks, s.toldLostMocks = now, false, false
	return last
}

// tellLostMocks fails the first action that acts on a page, since from then on its requests reach the real server.
func (s *Session) tellLostMocks(step Step) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lostMocks || step.Action.Class != action.Writes || step.Action == action.MockRequests.Action {
		return nil
	}
	if !s.toldLostMocks {
		s.toldLostMocks = true
		return fault.New(fault.ActionFailed, "your mocks ended with your session or its broker, so nothing was done").
			Advise("Set them again with mock_requests, or repeat this to use the real server.")
	}
	s.lostMocks, s.toldLostMocks, s.mocks = false, false, nil
	return nil
}

// EnforceRules puts them in force.
func (s *Session) EnforceRules() {
	if b := s.tabs.Browser(); b != nil {
		b.Owner(s.id).SetRules(s.Rules())
	}
}
