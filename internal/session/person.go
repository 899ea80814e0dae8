package session

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	maxRecent = 20
	// pauseTimeout is how long a call waits for the person to let it go on.
	pauseTimeout = 30 * time.Second
	// askTimeout allows for finding a phone.
	askTimeout = 5 * time.Minute
	maxMessage = 500
)

// oversight is what the person sees of a session, and what they have asked of it.
type oversight struct {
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
	s.title = text.Line(title, maxTitle*2)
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

// audit records how a step ended, and none of what was typed, run or asked for.
func (c *call) audit(failure *fault.Error) {
	entry := ipc.Activity{Time: time.Now().UTC().Truncate(time.Millisecond), Session: string(c.s.id), Action: c.Action.Name, Host: c.host, Outcome: "ok", Request: c.ID}
	if failure != nil {
		entry.Outcome = string(failure.Code)
	}
	c.s.host.Audit(entry)
	if failure != nil {
		entry.Error = text.Line(failure.Message, maxTitle*2) // for the person's screen only
	}
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	c.s.recent = append(c.s.recent[max(0, len(c.s.recent)-maxRecent+1):], entry)
}

func (c *call) requestUser(ctx context.Context) (string, error) {
	t, state, err := c.tab()
	if err != nil {
		return "", err
	}
	q := &question{ipc.UserRequest{Page: handle(state.Number), Message: text.Line(c.Args.String("message"), maxMessage)}, make(chan bool, 1)}
	c.inspect(func(*tabSet) { c.s.asking = q })
	defer c.s.Answer(false)
	defer c.runsIn(t)()

	limit, where := c.timeout(askTimeout), "in the browser's window"
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if c.s.host.Headless() {
		where = "by running `opencode-browser dashboard`, since the browser has no window"
	} else if c.browser.Raise(waiting, c.s.id, state.Target) == nil {
		defer routine.Beside(waiting, func(ctx context.Context) { c.showBanner(ctx, state.Target, q.Request.Message) })()
	}
	for {
		changed := c.browser.Changed()
		if err := c.interruption(t); err != nil && !errors.Is(err, errHeldUp) { // a dialog is the person's to answer
			return "", err
		}
		select {
		case done := <-q.answer:
			if !done {
				return "", fault.New(fault.Cancelled, "the person declined").Advise("Do not try to get round it. Tell them what is left undone.")
			}
			return "The person says it is done.", nil
		case <-waiting.Done():
			return "", cmp.Or(context.Cause(ctx), error(fault.New(fault.Timeout, "the person did not answer within %v", limit).
				Advise("Tell them in the chat that they can act %s, then ask again.", where)))
		case <-changed:
		case <-c.browser.Done():
		}
	}
}

// showBanner keeps the question on the tab's page, through every navigation.
func (c *call) showBanner(ctx context.Context, target ownership.Target, message string) {
	p, err := page.Open(ctx, c.browser, c.s.id, target)
	if err != nil {
		return
	}
	defer p.Close()
	if done, err := p.Ask(ctx, message); err == nil {
		c.s.Answer(done)
	}
}
