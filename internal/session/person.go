package session

import (
	"context"
	"net/url"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	maxRecent = 20
	// maxLine bounds a title, or an error, on the person's screen.
	maxLine = 200
	// pauseTimeout is how long a call waits for the person to let it go on.
	pauseTimeout = 30 * time.Second
)

// supervision is what the person sees of a session, and what they have asked of it.
type supervision struct {
	title  string
	recent []ipc.Activity
	// pauses is nil unless something holds the session; resumed is closed when nothing does.
	pauses  map[any]bool
	resumed chan struct{}
	asking  *question
}

// question is a request_user that is waiting.
type question struct {
	Request ipc.UserRequest
	answer  chan bool
}

// SetTitle names the session after its conversation.
func (s *Session) SetTitle(title string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.title = text.Line(title, maxLine)
}

// Pause holds the session's next actions for a reason, or withdraws that reason.
func (s *Session) Pause(reason any, paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case paused && s.pauses == nil:
		s.pauses, s.resumed = map[any]bool{reason: true}, make(chan struct{})
	case paused:
		s.pauses[reason] = true
	case s.pauses[reason]:
		if delete(s.pauses, reason); len(s.pauses) == 0 {
			s.pauses, s.used = nil, time.Now()
			close(s.resumed)
		}
	}
}

func (s *Session) awaitResume(ctx context.Context) error {
	s.mu.Lock()
	resumed := s.resumed
	s.mu.Unlock()
	if resumed == nil {
		return nil
	}
	select {
	case <-resumed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pauseTimeout):
		return fault.New(fault.Busy, "the person has paused this session, so nothing was done").Advise("Tell them what you were about to do, and try again later.")
	}
}

// Answer ends the session's request_user. It reports whether there was one.
func (s *Session) Answer(done bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.asking
	if s.asking = nil; q != nil {
		q.answer <- done
	}
	return q != nil
}

// person is the person as handlers reach them.
type person struct{ *Session }

func (s person) Ask(page reply.Handle, message string) (answer <-chan bool, withdraw func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asking = &question{ipc.UserRequest{Page: page.String(), Message: message}, make(chan bool, 1)}
	return s.asking.answer, func() { s.Answer(false) }
}

// audit records how a step ended and on which host, and none of what was typed, run or asked for.
func (s *Session) audit(request Request, step Step, address string, failure *fault.Error) {
	entry := ipc.Activity{Time: time.Now().UTC().Truncate(time.Millisecond), Session: string(s.id), Action: step.Action.Name, Outcome: "ok", Request: request.ID}
	if u, err := url.Parse(address); err == nil {
		entry.Host = s.output.Mask.Hide(u.Host)
	}
	if failure != nil {
		entry.Outcome = string(failure.Code)
	}
	s.host.Audit(entry)
	if failure != nil {
		entry.Error = text.Line(s.output.Mask.Hide(failure.Message), maxLine) // for the person's screen only
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = append(s.recent[max(0, len(s.recent)-maxRecent+1):], entry)
}

// Borrow takes a tab that the person lends, unless the session's rules forbid its page.
func (s *Session) Borrow(ctx context.Context, lender Caller, tab cdp.Tab) (reply.Handle, error) {
	s.mu.Lock()
	if s.caller.Client == nil { // it is new, and no client may ever connect
		s.caller, s.lasting = lender, true
	}
	s.used = time.Now()
	s.mu.Unlock()
	b, err := s.browser(ctx, lender)
	if err == nil {
		err = s.Rules().Check(tab.URL)
	}
	if err != nil {
		return 0, err
	}
	return s.tabs.Borrow(ctx, b, tab.Target)
}
