package session

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// memo is this package's part of a stored session.
type memo struct {
	Limits  config.Limits `json:"limits"`
	Bound   bool          `json:"bound,omitzero"`
	Lasting bool          `json:"lasting,omitzero"`
	Parting string        `json:"parting,omitempty"`
}

// New returns a session that goes on from a stored one, or from the zero value.
// One that still has tabs keeps its limits too.
func New(id ownership.Session, host Host, limits config.Limits, output string, stored persistence.Session) *Session {
	m := memo{Limits: limits}
	_ = json.Unmarshal(stored.Memo, &m) // there may be none
	s := &Session{id: id, host: host, limits: limits, output: output, used: time.Now(), elements: stored.Elements}
	s.calls, s.endCalls = context.WithCancelCause(context.Background())
	s.tabs.parting = m.Parting
	if len(stored.Tabs) == 0 {
		return s
	}
	s.limits, s.bound, s.lasting, s.tabs.selected = m.Limits, m.Bound, m.Lasting, stored.Selected
	for _, claim := range stored.Tabs {
		t := &tab{Tab: cdp.Tab{Tab: claim}, told: cdp.Tab{Tab: claim}, family: claim.Number}
		if opener := s.tabs.find(claim.Opener); opener != nil {
			t.family = opener.family
		}
		s.tabs.open = append(s.tabs.open, t)
	}
	s.tabs.note("The broker was replaced. Your tabs are kept, but uids, emulation and console and network history are gone.")
	return s
}

// Record returns what to store of the session, apart from what it owns.
func (s *Session) Record() persistence.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	m, _ := json.Marshal(memo{Limits: s.limits, Bound: s.bound, Lasting: s.lasting, Parting: s.tabs.parting}) // plain data
	// To the minute, so that most calls leave the stored state as it was.
	return persistence.Session{Selected: s.tabs.selected, Elements: s.elements, Used: s.used.Truncate(time.Minute), Memo: m}
}

// ID is the session's name.
func (s *Session) ID() ownership.Session { return s.id }

// Limits returns the session's limits as they stand.
func (s *Session) Limits() config.Limits {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limits
}

// Status describes the session without disturbing it.
func (s *Session) Status() ipc.SessionStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := ipc.SessionStatus{ID: string(s.id), Pages: []ipc.PageStatus{}, Title: s.title, Paused: s.pauses != nil, Recent: slices.Clone(s.recent)}
	if s.caller.Client != nil {
		status.Project = guard.Guard{Client: s.caller.Client, Roots: s.caller.Roots}.Project()
	}
	if s.asking != nil {
		status.Request = &s.asking.Request
	}
	if s.link != nil && !s.link.dead() {
		status.WorkerPID = new(s.link.worker.PID())
	}
	if s.browser != nil {
		for _, t := range s.browser.Tabs(s.id) {
			status.Pages = append(status.Pages, ipc.PageStatus{
				Page: handle(t.Number), Target: string(t.Target), URL: t.URL, Title: t.Title, Selected: t.Number == s.tabs.selected,
			})
			if t.Dialog != nil {
				status.Pages[len(status.Pages)-1].Dialog = t.Dialog.Type + ": " + text.Cut(t.Dialog.Message, maxDialog)
			}
		}
	}
	return status
}
