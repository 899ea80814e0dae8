package session

import (
	"context"
	"net/url"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

const (
	maxRecent = 20
	// maxLine bounds a title, or an error, on the person's screen.
	maxLine = 200
)

// Supervision is what the person sees of a session, and what they have asked of it. The session's lock guards it.
type Supervision struct {
	session *Session
	title   string
	recent  []ipc.Activity
	running *ipc.Running
	asking  *question
	holds
}

// SetTitle names the session after its conversation.
func (v *Supervision) SetTitle(title string) {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	v.title = text.Line(title, maxLine)
}

// begin shows a step as running, unless it has overtaken another.
func (v *Supervision) begin(step Step) (end func()) {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	if v.running != nil {
		return func() {}
	}
	v.running = &ipc.Running{Action: step.Action.Name, Since: time.Now()}
	return func() {
		v.session.mu.Lock()
		defer v.session.mu.Unlock()
		v.running = nil
	}
}

// audit records how a step ended and on which host, and none of what was typed, run or asked for.
func (c *call) audit(step Step, address string, failure *fault.Error) {
	s := c.session
	entry := ipc.Activity{Time: time.Now().UTC().Truncate(time.Millisecond), Session: string(s.ID), Action: step.Action.Name, Outcome: "ok", Request: c.ID}
	if u, err := url.Parse(address); err == nil {
		entry.Host = s.host.Mask().Text(u.Host)
	}
	if failure != nil {
		entry.Outcome = string(failure.Code)
	}
	s.host.Audit(entry)
	if failure != nil {
		entry.Error = text.Line(s.host.Mask().Text(failure.Message), maxLine) // for the person's screen only
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Supervision.recent = append(s.Supervision.recent[max(0, len(s.Supervision.recent)-maxRecent+1):], entry)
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
