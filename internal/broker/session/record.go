package session

import (
	"context"
	"encoding/json"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// maxDialog is how much of a dialog's message the status has.
const maxDialog = 500

// memo is this package's part of a stored session.
type memo struct {
	Limits  config.Limits `json:"limits"`
	Bound   bool          `json:"bound,omitzero"`
	Lasting bool          `json:"lasting,omitzero"`
	Parting string        `json:"parting,omitempty"`
	Mocked  bool          `json:"mocked,omitzero"`
	// Mocks are what its rules kept from their servers.
	Mocks []mock.Outline `json:"mocks,omitempty"`
	// Paused says that the person held it, by Pause or by a take-over.
	Paused bool `json:"paused,omitzero"`
	// Secrets are names, never values.
	Secrets []string `json:"secrets,omitempty"`
}

// New returns a session that goes on from a stored one, or from the zero value.
// One that still has tabs keeps its limits too.
func New(id ownership.Session, host Host, limits config.Limits, dir string, stored persistence.Session) *Session {
	m := memo{Limits: limits}
	_ = json.Unmarshal(stored.Memo, &m) // there may be none
	s := &Session{ID: id, host: host, limits: limits, used: time.Now()}
	s.files.Dir, s.Supervision.working, s.Supervision.paused = dir, map[*working]bool{}, m.Paused
	s.Supervision.session, s.Scripts.session, s.Journal.session, s.Approvals.session = s, s, s, s
	s.Journal.log, s.Approvals.sockets = host.Journal().Log(string(id)), map[string]bool{}
	s.calls, s.endCalls = context.WithCancelCause(context.Background())
	s.tabs = tab.NewSet(id, tab.Stored{Tabs: stored.Tabs, Selected: stored.Selected, Issued: stored.Elements, Parting: m.Parting})
	s.tabs.Desktop.Typed, s.tabs.Outbox.Record = host.Mask().AddTyped, s.Journal.recordLate
	s.Lease.Start, s.cursors.Issue = host.Worker, s.tabs.Issue
	if len(stored.Tabs) > 0 {
		s.limits, s.bound, s.lasting, s.mocks.set = m.Limits, m.Bound, m.Lasting, mock.Failing(m.Mocks)
	}
	s.secrets.typed, s.mocks.lost = m.Secrets, m.Mocked
	return s
}

// Record returns what to store of the session, apart from what it owns.
func (s *Session) Record() persistence.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	tabs := s.tabs.Stored()
	m := memo{Limits: s.limits, Bound: s.bound, Lasting: s.lasting, Parting: tabs.Parting, Paused: s.Supervision.held()}
	m.Secrets = s.secrets.names()
	m.Mocked, m.Mocks = s.mocks.stored()
	data, _ := json.Marshal(m) // plain data
	// To the minute, so that most calls leave the stored state as it was.
	return persistence.Session{Selected: tabs.Selected, Elements: tabs.Issued, Used: s.used.Truncate(time.Minute), Memo: data}
}

// Common is what all its tabs use.
func (s *Session) Common() *tab.Common { return &s.tabs.Common }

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
	v, about := &s.Supervision, s.about()
	status := ipc.SessionStatus{
		ID: string(s.ID), Pages: []ipc.PageStatus{}, Title: about.Title, Client: about.Client, Project: about.Project, Paused: v.held(),
		TakenOver: v.takeOvers > 0, Request: v.request(), Held: s.Approvals.Held(), Mocks: len(s.mocks.inForce().Rules()),
	}
	for _, r := range s.Journal.Latest(maxRecent) {
		if r.By == journal.Agent {
			status.Recent = append(status.Recent, r.Activity())
		}
	}
	if v.running != nil {
		status.Running = &ipc.Running{Action: v.running.Action, Since: v.running.Since, Held: v.waiting > 0}
	}
	if worker, ok := s.Lease.Status(); ok {
		status.WorkerPID = &worker.PID
	}
	tabs, selected := s.tabs.States()
	if s.Scripts.endpoint != nil {
		status.Scripts = new(s.Scripts.endpoint.clients)
	}
	hide := s.host.Mask().Page
	for _, t := range tabs {
		page := ipc.PageStatus{
			Page: reply.Handle(t.Number).String(), Target: string(t.Target), URL: hide(t.URL), Title: hide(t.Title), Selected: t.Number == selected, Lent: t.Lent,
		}
		if t.Dialog != nil {
			page.Dialog = t.Dialog.Type + ": " + text.Cut(hide(t.Dialog.Message), maxDialog)
		}
		status.Pages = append(status.Pages, page)
	}
	return status
}
