package session

import (
	"context"
	"fmt"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Attach makes b the session's browser.
func (s *Session) Attach(b *cdp.Browser) {
	if previous := s.tabs.Browser(); previous != nil && previous != b {
		s.detach(previous)
	}
	s.tabs.Attach(b)
	s.EnforceRules()
}

// browser makes the running browser the session's.
func (s *Session) browser(ctx context.Context, caller Caller) (*cdp.Browser, error) {
	b, err := s.host.Browser(ctx, caller.Client)
	if err == nil {
		s.Attach(b)
	}
	return b, err
}

// Detach tells the session that the browser has gone, and its tabs with it.
func (s *Session) Detach() { s.detach(s.tabs.Browser()) }

func (s *Session) detach(b *cdp.Browser) {
	if s.tabs.Detach(b) {
		s.endLease()
	}
}

// endLease is for when the tabs are going too, which is all that the model need hear.
func (s *Session) endLease() {
	s.Lease.End()
	s.Lease.TellNews()
}

var errReleased = fault.New(fault.Cancelled, "the session was released, and its tabs are closed").
	Advise("Use navigate_page to start again.")

// Release ends the calls submitted so far, without blocking. The caller must call
// finish, which stops the worker and closes the tabs ahead of any later call.
func (s *Session) Release() (finish func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release("The session was released", "")
}

// Expire is Release for a session that has been idle past its limit. For any
// other it does nothing and returns nil.
func (s *Session) Expire() (finish func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := time.Since(s.used)
	tabs, _ := s.tabs.States()
	for _, t := range tabs {
		idle = min(idle, time.Since(t.Touched)) // a person may be working there
	}
	if s.limits.Idle == 0 || idle < s.limits.Idle || s.queue.Len() > 0 || s.Supervision.held() || s.Scripts.scripted() {
		return nil
	}
	return s.release(fmt.Sprintf("You were idle for %v (%sIDLE_MINUTES)", s.limits.Idle, config.Prefix), fmt.Sprint("after it was idle for ", s.limits.Idle))
}

// release needs mu. why is for the model, should it come back, and idleness for the journal.
func (s *Session) release(why, idleness string) func() error {
	place := s.queue.Join()
	s.endCalls(errReleased)
	s.calls, s.endCalls = context.WithCancelCause(context.Background())
	ended := s.Scripts.endpoint
	s.Scripts.endpoint = nil

	return func() error {
		defer place.Leave()
		ended.close()
		<-place.Ready()
		s.endLease()
		s.cursors.Clear()
		s.mocks.lose()
		s.mu.Lock()
		s.Supervision.asking, s.Supervision.paused = nil, false
		s.mu.Unlock()
		s.Approvals.reset()
		defer s.Journal.Add(journal.Record{By: journal.Broker, Action: journal.Ended, Detail: idleness})
		defer s.tabs.Outbox.Flush()
		return s.tabs.Release(why)
	}
}

// Empty reports whether the session has no call, hold, tab, worker, endpoint or mock.
func (s *Session) Empty() bool {
	_, leased := s.Lease.Status()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.Len() == 0 && !s.Supervision.held() && !leased && s.tabs.Len() == 0 &&
		s.Scripts.endpoint == nil && s.mocks.inForce() == nil
}

// Lasting reports whether the session has tabs or mocks that a command will come back to, or an endpoint that a script may.
func (s *Session) Lasting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	tabs, _ := s.tabs.States()
	return s.lasting && (len(tabs) > 0 || s.mocks.inForce() != nil) || s.Scripts.scripted() ||
		s.Scripts.endpoint != nil && (s.limits.Idle == 0 || time.Since(s.used) < s.limits.Idle)
}

// Bound reports whether the session ends with a client's connection.
func (s *Session) Bound() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}
