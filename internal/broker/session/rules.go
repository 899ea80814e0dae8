package session

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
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
	caller, limits := s.caller, s.limits
	s.mu.Unlock()
	g := s.guardFor(caller, limits)
	rules := cdp.Rules{Patterns: g.Watched(), Check: g.Allows, Parting: s.noteParting}
	for _, rule := range g.Sockets(s.Approvals.socketHosts()...) {
		rules.Sockets = append(rules.Sockets, cdp.SocketRule(rule))
	}
	if rules.WritePatterns = g.WatchedWrites(); rules.WritePatterns != nil {
		rules.Writes = writeRules{s, g}
	}
	if mocks := s.mocks.inForce(); mocks != nil {
		rules.Mocks = mocks
	}
	return rules
}

// EnforceRules puts them in force.
func (s *Session) EnforceRules() {
	if b := s.tabs.Browser(); b != nil {
		b.Owner(s.ID).SetRules(s.Rules())
	}
}
