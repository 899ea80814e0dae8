package session

import (
	"context"
	"fmt"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
)

// Attach makes b the session's browser.
func (s *Session) Attach(b *cdp.Browser) {
	s.mu.Lock()
	previous := s.browser
	s.mu.Unlock()
	if previous != nil && previous != b {
		s.detach(previous)
	}
	defer s.Gate()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.browser = b
	s.tabs.update(b.Survey(s.id))
}

// Detach tells the session that the browser has gone, and its tabs with it.
func (s *Session) Detach() {
	s.mu.Lock()
	b := s.browser
	s.mu.Unlock()
	s.detach(b)
}

func (s *Session) detach(b *cdp.Browser) {
	s.mu.Lock()
	if s.browser != b {
		s.mu.Unlock()
		return
	}
	l := s.link
	s.browser, s.link = nil, nil
	s.tabs.browserLost = s.tabs.browserLost || len(s.tabs.open) > 0
	s.tabs.loseAll("The browser closed")
	s.mu.Unlock()
	l.stop()
}

var errReleased = fault.New(fault.Cancelled, "the session was released, and its tabs are closed").
	Advise("Use navigate_page to start again.")

// Release ends the calls submitted so far, without blocking. The caller must call
// finish, which stops the worker and closes the tabs ahead of any later call.
func (s *Session) Release() (finish func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release("The session was released")
}

// Expire is Release for a session that has been idle past its limit. For any
// other it does nothing and returns nil.
func (s *Session) Expire() (finish func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := time.Since(s.used)
	if s.browser != nil {
		for _, t := range s.browser.Tabs(s.id) {
			idle = min(idle, time.Since(t.Touched)) // a person may be working there
		}
	}
	if s.limits.Idle == 0 || idle < s.limits.Idle || s.queue.Len() > 0 || s.pauses != nil {
		return nil
	}
	return s.release(fmt.Sprintf("You were idle for %v (%sIDLE_MINUTES)", s.limits.Idle, config.Prefix))
}

// release needs mu. why is for the model, should it come back.
func (s *Session) release(why string) func() error {
	place := s.queue.Join()
	s.endCalls(errReleased)
	s.calls, s.endCalls = context.WithCancelCause(context.Background())

	return func() (err error) {
		defer place.Leave()
		<-place.Ready()
		s.mu.Lock()
		b, l := s.browser, s.link
		s.link, s.rests = nil, nil
		s.tabs.loseAll(why)
		s.mu.Unlock()
		l.stop()
		if b == nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
		defer cancel()
		if err = b.Release(ctx, s.id); routine.Ended(b.Done()) {
			return nil // the tabs are gone all the same
		}
		return err
	}
}

// Worker reports whether the session has a worker, and for how long that has had
// nothing to do.
func (s *Session) Worker() (idle time.Duration, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ok = s.link != nil && !s.link.dead()
	if s.resting() {
		idle = time.Since(s.used)
	}
	return idle, ok
}

func (s *Session) resting() bool { return s.link != nil && s.queue.Len() == 0 && !s.link.recording() }

// Sleep stops the worker, unless it is in use. The tabs stay.
func (s *Session) Sleep() {
	s.mu.Lock()
	var l *link
	if s.resting() {
		l, s.link, s.rests = s.link, nil, nil
		s.tabs.forget("Your worker was stopped while idle")
	}
	s.mu.Unlock()
	l.stop()
}

// Empty reports whether the session has no call, tab or worker.
func (s *Session) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.Len() == 0 && s.link == nil && len(s.tabs.open) == 0
}

// Lasting reports whether the session has tabs that a command will come back to.
func (s *Session) Lasting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lasting && s.browser != nil && len(s.browser.Tabs(s.id)) > 0
}

// Bound reports whether the session ends with a client's connection.
func (s *Session) Bound() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}
