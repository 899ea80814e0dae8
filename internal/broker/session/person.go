package session

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// maxRecent is how many of its last records the status has.
	maxRecent = 20
	// maxLine bounds a title, or an error, on the person's screen.
	maxLine = 200
)

// Supervision is what the person sees of a session, and what they have asked of it. The session's lock guards it.
type Supervision struct {
	session *Session
	title   string
	running *ipc.Running
	asking  *question
	holds
}

// SetTitle names the session after its conversation.
func (v *Supervision) SetTitle(title string) {
	v.session.mu.Lock()
	v.title = text.Line(title, maxLine)
	v.session.mu.Unlock()
	v.session.Journal.describe()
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
	handle, err := s.tabs.Borrow(ctx, b, tab.Target)
	if err == nil {
		s.Journal.Add(journal.Record{By: journal.Person, Action: journal.Lent, Page: handle.String(), URL: tab.URL, Title: tab.Title})
	}
	return handle, err
}

// Point keeps for the session's next reply what the person has pointed at.
func (s *Session) Point(target ownership.Target, picks takeover.Picks) {
	state := s.tabs.NotePointing(target, picks)
	record := journal.Record{By: journal.Person, Action: journal.Pointed, URL: state.URL, Title: state.Title}
	for _, e := range picks.Elements {
		record.Elements = append(record.Elements, journal.Element{Role: e.Words})
	}
	s.Journal.Add(record)
}
