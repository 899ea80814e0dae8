package tab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
)

const (
	// maxBlocked keeps a page full of trackers from filling a reply.
	maxBlocked = 3
	// openingTimeout is how long a reply waits to name a popup or a download.
	openingTimeout = 500 * time.Millisecond
)

// unheard is what the model has yet to hear about a set's tabs. Its methods, like the
// unexported ones of this file, need the set's lock.
type unheard struct {
	events []reply.Event
	// parting is the note that says why every tab is gone. It outlasts the broker.
	parting string
	// closing has the tabs that an action is closing, whose end is no news.
	closing []int
	// toldDownloads and listedDownloads have each download's state, by ID, as last told and last listed.
	toldDownloads, listedDownloads map[string]string

	// Until the next reply, displaced is the selected tab that closed, and
	// browserLost says that they all went with the browser.
	displaced   int
	browserLost bool
	// denied is why a request was last refused, and blocked counts the events of that.
	denied  *fault.Error
	blocked int
}

// refresh brings the set up to date with its browser.
func (s *Set) refresh() {
	if s.browser != nil && !routine.Ended(s.browser.Done()) {
		s.update(s.browser.Owner(s.owner).Survey())
	}
}

func (s *Set) update(open []cdp.Tab, losses cdp.Losses) {
	s.noteLosses(losses)
	selected := s.find(s.selected)
	members := make([]*member, len(open))
	for i, state := range open {
		if members[i] = s.find(state.Number); members[i] == nil {
			members[i] = &member{Tab: state}
			s.noteLent(members[i])
		}
		members[i].Tab = state
		if t := members[i].tab(); t != nil && t.set != s {
			t.set = s
		}
	}
	s.open = members

	if selected != nil && s.find(selected.Number) == nil && selected.unannounced {
		s.selected = 0
	} else if selected != nil && s.find(selected.Number) == nil {
		if s.selected, s.displaced = 0, selected.Number; s.find(selected.Opener) != nil {
			s.selected = selected.Opener
		}
		s.events = append(s.events, reply.Reselected(s.selected))
	}
}

func (s *Set) noteLosses(losses cdp.Losses) {
	for _, closed := range losses.Closed {
		if f, ok := closed.Follower.(follower); ok {
			f.shield.Close()
		}
		switch m := s.find(closed.Number); {
		case slices.Contains(s.closing, closed.Number):
		case m != nil && m.told.Number != 0 && closed.Lent && closed.Closing:
			s.events = append(s.events, reply.GaveBack(closed.Number))
		case m != nil && m.told.Number != 0:
			s.events = append(s.events, reply.TabClosed(closed.Number))
		case closed.Opener != 0:
			s.events = append(s.events, reply.Popup{Place: placeOf(closed), Opener: reply.Handle(closed.Opener), Closed: true})
		}
	}
	if losses.Refused > 0 {
		s.events = append(s.events, reply.PopupsRefused(losses.Refused))
	}
	if losses.Cookies > 0 {
		s.events = append(s.events, reply.Note(fmt.Sprintf("%d of the identity's cookies had expired or were refused, so it may be signed out.", losses.Cookies)))
	}
	if losses.Unmocked != "" {
		s.events = append(s.events, reply.Note("The shared worker "+text.Quote(losses.Unmocked, maxName)+" serves other sessions too, so neither its script nor its requests are mocked."))
	}
	for _, name := range losses.Contexts {
		s.events = append(s.events, reply.Note("The isolated context "+text.Quote(name, maxName)+" had no tab, and was ended with its cookies."))
	}
	for _, refusal := range losses.Denied {
		s.denied = fault.From(refusal)
		if event := reply.Event(reply.Blocked(*s.denied)); s.blocked < maxBlocked && !slices.Contains(s.events, event) {
			s.events = append(s.events, event)
			s.blocked++
		}
	}
}

func (s *Set) loseAll(why string) {
	if len(s.open) > 0 {
		s.parting = reply.TabsLost{Why: why, Tabs: s.handles()}.String()
	}
	for _, event := range s.events {
		if back, ok := event.(reply.GaveBack); ok {
			s.parting = strings.TrimSpace(back.String() + "\n" + s.parting)
		}
	}
	s.open, s.selected = nil, 0
	s.events = slices.DeleteFunc(s.events, func(event reply.Event) bool {
		_, outlastsTabs := event.(reply.Note)
		return !outlastsTabs
	})
}

func placeOf(state cdp.Tab) reply.Place {
	return reply.Place{Tab: reply.Handle(state.Number), URL: state.URL, Title: state.Title}
}

func dialogOf(state cdp.Tab) reply.Dialog {
	d := state.Dialog
	return reply.Dialog{Tab: reply.Handle(state.Number), Type: d.Type, Message: d.Message, DefaultText: d.DefaultText}
}

func (m *member) moved() bool {
	return m.told.Number == 0 || m.URL != m.told.URL || m.Loads != m.told.Loads
}

// tellPlace returns where the tab is, and counts the model as told.
func (m *member) tellPlace() reply.Place {
	m.told.Tab, m.told.URL, m.told.Loads = m.Tab.Tab, m.URL, m.Loads
	return placeOf(m.Tab)
}

// TellPlace returns where a tab is, for a result. It is then no news.
func (s *Set) TellPlace(ctx context.Context, t *Tab) reply.Place {
	refreshTitles(ctx, t.browser)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	if m := s.find(int(t.Handle)); m != nil {
		return m.tellPlace()
	}
	return reply.Place{Tab: t.Handle}
}

// TellAll is TellPlace for every tab.
func (s *Set) TellAll(ctx context.Context, b *cdp.Browser) (tabs reply.Tabs) {
	refreshTitles(ctx, b)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	for _, m := range s.open {
		tabs = append(tabs, reply.Tab{
			Place: m.tellPlace(), Opener: reply.Handle(m.Opener), Context: m.Context,
			Dialog: m.Dialog != nil, Crashed: m.Crashed, Selected: m.Number == s.selected, Lent: m.Lent,
		})
	}
	return tabs
}

// TellDialog returns the dialog that holds up a tab, for an error. It is then no news.
func (s *Set) TellDialog(t *Tab) (reply.Dialog, bool) {
	over, ok := t.DialogOver()
	if !ok {
		return reply.Dialog{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	if m := s.find(over.Number); m != nil {
		m.told.Dialog = over.Dialog
	}
	return dialogOf(over), true
}

// Note adds an event to the next reply.
func (s *Set) Note(event reply.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, event)
}

// Denied returns why a request was last refused since the last reply, or nil.
func (s *Set) Denied() *fault.Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	return s.denied
}

// TellNews returns what the model has not heard, and counts it as told.
func (s *Set) TellNews(ctx context.Context) []reply.Event {
	s.mu.Lock()
	s.refresh()
	b, moved := s.browser, slices.ContainsFunc(s.open, (*member).moved)
	s.mu.Unlock()
	if b != nil && moved {
		refreshTitles(ctx, b)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	var events []reply.Event
	if s.parting != "" {
		events = append(events, reply.Note(s.parting))
	}
	events = append(events, s.events...)
	for _, m := range s.open {
		if m.unannounced {
			m.unannounced, events = false, append(events, reply.Lent{Place: m.tellPlace(), Selected: m.Number == s.selected})
		}
		events = append(events, m.news()...)
		m.told = m.Tab
		if t := m.tab(); t != nil {
			events = append(events, s.troublesOf(t)...)
		}
	}
	news := s.Desktop.TellNews()
	if news.Copied != nil {
		events = append(events, reply.Copied(news.Copied))
	}
	for _, what := range news.Asked {
		events = append(events, reply.Prompt(what))
	}
	if s.browser != nil {
		events = append(events, s.downloadNews(s.browser.Owner(s.owner).Downloads())...)
	}
	s.events, s.parting, s.displaced, s.browserLost, s.denied, s.blocked = nil, "", 0, false, nil, 0
	return events
}

func (s *Set) troublesOf(t *Tab) (events []reply.Event) {
	now, late := t.Capture.TellTroubles()
	for _, troubles := range []reply.Troubles{{Troubles: late, Late: true}, {Troubles: now}} {
		if int(t.Handle) != s.selected {
			troubles.Tab = t.Handle
		}
		if troubles.Errors != nil || troubles.Requests != nil {
			events = append(events, troubles)
		}
	}
	return events
}

func (m *member) news() (events []reply.Event) {
	if m.told.Number == 0 && m.Opener != 0 {
		events = append(events, reply.Popup{Place: placeOf(m.Tab), Opener: reply.Handle(m.Opener)})
	} else if m.moved() {
		events = append(events, reply.Moved(placeOf(m.Tab)))
	}
	if m.Dialog != nil && m.Dialog != m.told.Dialog {
		events = append(events, reply.DialogOpened(dialogOf(m.Tab)))
	}
	if m.Crashed && !m.told.Crashed {
		events = append(events, reply.Crashed{Tab: reply.Handle(m.Number)})
	}
	return events
}

// await waits, up to a limit, for a condition that it checks with the lock held. It
// takes the lock itself.
func (s *Set) await(ctx context.Context, b *cdp.Browser, limit time.Duration, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		changed := b.Changed()
		s.mu.Lock()
		s.refresh()
		met := condition()
		s.mu.Unlock()
		if met {
			return
		}
		select {
		case <-changed:
		case <-b.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// awaitOpening waits for the popup, or the download after so many, that an action has set
// off. It takes the lock itself.
func (s *Set) awaitOpening(ctx context.Context, b *cdp.Browser, downloads int) {
	s.await(ctx, b, openingTimeout, func() bool {
		return len(b.Owner(s.owner).Downloads()) > downloads || len(s.events) > 0 ||
			slices.ContainsFunc(s.open, func(m *member) bool { return m.told.Number == 0 && m.URL != "" })
	})
}
