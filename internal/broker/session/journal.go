package session

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// How much of a name, and of any other text, a record keeps.
const maxName, maxText = 120, 500

// Journal is the session's part of it. Everything is masked on its way in. It is safe for concurrent use, and must
// not be given a record under the session's lock.
type Journal struct {
	session *Session
	log     *journal.Log
	// passwords are those that its agent has typed, for a flow to make variables of.
	passwords flow.Passwords
	// lastPopup is the highest number of one that has been recorded. The session's lock guards it.
	lastPopup int
}

// Add records something that is no step of the agent's.
func (j *Journal) Add(r journal.Record) { j.add(journal.Entry{Record: r}) }

// Latest returns its last few records, oldest first.
func (j *Journal) Latest(n int) []journal.Record { return j.log.Latest(n) }

// End is for a session that is no longer live.
func (j *Journal) End() { j.log.End() }

func (j *Journal) add(e journal.Entry) {
	j.describe()
	e.Record = masked(j.session.host.Mask(), e.Record)
	j.log.Add(e)
}

// describe brings the log up to date with whose the session is.
func (j *Journal) describe() {
	s := j.session
	s.mu.Lock()
	about, keep := s.about(), s.limits.History
	s.mu.Unlock()
	about.Title = s.host.Mask().Stored(about.Title)
	j.log.Keep(keep)
	j.log.Describe(about)
}

// about needs mu.
func (s *Session) about() journal.About {
	about := journal.About{Title: s.Supervision.title, Client: text.Line(s.caller.Name, maxLine)}
	if s.caller.Client != nil {
		about.Project = guard.Guard{Client: s.caller.Client, Roots: s.caller.Roots}.Project()
	}
	return about
}

func masked(m secret.Masker, r journal.Record) journal.Record {
	// A text is cut twice: a mask costs by the byte, and a card's number must be whole to be known.
	clean := func(mask func(string) string, limit int, texts ...*string) {
		for _, s := range texts {
			if *s != "" {
				*s = text.Line(mask(text.Cut(*s, 4*maxText)), limit)
			}
		}
	}
	clean(m.Stored, maxName, &r.Title)
	clean(m.Stored, maxText, &r.Detail, &r.Error)
	clean(m.StoredAddress, maxText, &r.URL)
	for i := range r.Elements {
		e := &r.Elements[i]
		if clean(m.Stored, maxName, &e.Role, &e.Name, &e.Within); e.Value != nil {
			clean(m.StoredBody, maxText, e.Value)
		}
	}
	for i := range r.Sent {
		clean(m.StoredAddress, maxText, &r.Sent[i].URL, &r.Sent[i].Method, &r.Sent[i].Mutations)
	}
	for _, lines := range [][]string{r.Problems, r.Notes} {
		for i := range lines {
			clean(m.StoredAddress, maxText, &lines[i])
		}
	}
	return r
}

// ending is how a step ended.
type ending struct {
	began   time.Time
	result  reply.Result
	failure *fault.Error
	news    []reply.Event
	sent    []outbox.Write
}

// record adds a step. env is nil if it never ran.
func (c *call) record(step Step, env *handler.Env, end ending) {
	defer func(began time.Time) { c.recording += time.Since(began) }(time.Now())
	if env == nil {
		env = &handler.Env{URL: addressIn(step)}
	}
	failure := cmp.Or(end.failure, new(fault.Error))
	e := env.Entry(step.Action, step.Args, failure.Message)
	e.Time, e.Millis = end.began, time.Since(end.began).Milliseconds()
	e.Outcome, e.Request, e.Sent = string(failure.Code), c.ID, plain(end.sent)
	switch result := end.result.(type) {
	case reply.Arrived:
		if e.Title = ""; result.URL == e.URL || e.URL == "" || !step.Args.Has("url") {
			e.URL, e.Title = cmp.Or(result.URL, e.URL), result.Title
		} else if !result.Download {
			e.Notes = append(e.Notes, "It led to "+result.URL)
		}
		if result.Status >= 400 {
			e.Problems = append(e.Problems, fmt.Sprint("The server answered ", result.Status))
		}
	case reply.Acted:
		if result.LoadFailure != "" {
			e.Problems = append(e.Problems, "The next page did not load: "+result.LoadFailure)
		}
		e.Notes = append(e.Notes, result.Remarks()...)
	}
	for _, event := range end.news {
		switch event := event.(type) {
		case reply.Troubles:
			e.Problems = append(e.Problems, event.Problems()...)
		case reply.Download:
			e.Notes = append(e.Notes, strings.Split(event.String(), ", to ")[0])
		}
	}
	if now, ok := env.MovedTo(); ok && step.Action.Class == action.Writes && step.Action != action.NavigatePage.Action && step.Action != action.NewPage.Action {
		e.Notes = append(e.Notes, "It led to "+now)
	}
	c.session.Journal.add(e)
}

func plain(writes []outbox.Write) (sent []journal.Write) {
	for _, w := range writes {
		sent = append(sent, w.Write)
	}
	return sent
}

// recordLate adds what the pages have sent between steps.
func (j *Journal) recordLate(writes []outbox.Write) {
	r := journal.Record{By: journal.Page, Action: journal.Sent, URL: writes[0].Page, Sent: plain(writes)}
	if writes[0].Tab != 0 {
		r.Page = reply.Handle(writes[0].Tab).String()
	}
	j.Add(r)
}

// notePopups records those that have opened since it was last called.
func (j *Journal) notePopups() {
	tabs, _ := j.session.tabs.States()
	for _, t := range tabs {
		j.session.mu.Lock()
		isNew := t.Opener != 0 && t.Number > j.lastPopup
		if isNew {
			j.lastPopup = t.Number
		}
		j.session.mu.Unlock()
		if isNew {
			r := journal.Record{By: journal.Page, Action: journal.Popup, Page: reply.Handle(t.Number).String(), URL: t.URL}
			j.add(journal.Entry{Record: r, Replay: flow.Popup{Tab: t.Number, Opener: t.Opener}})
		}
	}
}

// History implements [handler.Past].
func (j *Journal) History() flow.History {
	entries, dropped := j.log.Entries()
	h := flow.History{Dropped: dropped, Passwords: &j.passwords}
	for _, e := range entries {
		switch replay := e.Replay.(type) {
		case flow.Step:
			h.Add(replay)
		case flow.Popup:
			h.AddPopup(replay)
		}
	}
	return h
}

// Passwords implements [handler.Past].
func (j *Journal) Passwords() *flow.Passwords { return &j.passwords }
