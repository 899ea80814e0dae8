package tab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
)

const (
	// maxBlocked keeps a page full of trackers from filling a reply.
	maxBlocked = 3
	// openingTimeout is how long a reply waits to name a popup or a download.
	openingTimeout = 500 * time.Millisecond
)

// News is what the model has yet to hear about a set's tabs. The set's lock guards it, and its unexported methods need that.
type News struct {
	set *Set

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

func (n *News) add(event reply.Event) { n.events = append(n.events, event) }

func (n *News) noteLosses(losses cdp.Losses) {
	for _, closed := range losses.Closed {
		if f, ok := closed.Follower.(follower); ok {
			f.shield.Close()
			f.outbox.Leave(closed.Number)
		}
		switch m := n.set.find(closed.Number); {
		case slices.Contains(n.closing, closed.Number):
		case m != nil && m.told.Number != 0 && closed.Lent && closed.Closing:
			n.add(reply.GaveBack(closed.Number))
		case m != nil && m.told.Number != 0:
			n.add(reply.TabClosed(reply.Handle(closed.Number)))
		case closed.Opener != 0:
			n.add(reply.Popup{Place: placeOf(closed), Opener: reply.Handle(closed.Opener), Closed: true})
		}
	}
	if losses.Refused > 0 {
		n.add(reply.PopupsRefused(losses.Refused))
	}
	if losses.Cookies > 0 {
		n.add(reply.Note(fmt.Sprintf("%d of the jar's cookies had expired or were refused, so it may be signed out.", losses.Cookies)))
	}
	if losses.Unmocked != "" {
		n.add(reply.Note("The shared worker " + text.Quote(losses.Unmocked, maxName) +
			" serves other sessions too, so neither its script nor its requests are mocked."))
	}
	for _, name := range losses.Contexts {
		n.add(reply.Note("The isolated context " + text.Quote(name, maxName) + " had no tab, and was ended with its cookies."))
	}
	for _, refusal := range losses.Denied {
		n.denied = fault.From(refusal)
		if event := reply.Event(reply.Blocked(n.denied)); n.blocked < maxBlocked && !slices.Contains(n.events, event) {
			n.add(event)
			n.blocked++
		}
	}
}

func (n *News) noteAllLost(why string) {
	if len(n.set.open) > 0 {
		n.parting = reply.TabsLost(why, n.set.handles()).String()
	}
	for _, event := range n.events {
		if back, ok := event.(reply.GaveBack); ok {
			n.parting = strings.TrimSpace(back.String() + "\n" + n.parting)
		}
	}
	n.events = slices.DeleteFunc(n.events, func(event reply.Event) bool {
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
func (n *News) TellPlace(ctx context.Context, t *Tab) reply.Place {
	refreshTitles(ctx, t.browser)
	defer n.set.lockFresh()()
	if m := n.set.find(int(t.Handle)); m != nil {
		return m.tellPlace()
	}
	return reply.Place{Tab: t.Handle}
}

// TellTabs is TellPlace for every tab.
func (n *News) TellTabs(ctx context.Context, b *cdp.Browser) (tabs reply.Tabs) {
	refreshTitles(ctx, b)
	defer n.set.lockFresh()()
	for _, m := range n.set.open {
		tabs = append(tabs, reply.Tab{
			Place: m.tellPlace(), Opener: reply.Handle(m.Opener), Context: m.Context,
			Dialog: m.Dialog != nil, Crashed: m.Crashed, Selected: m.Number == n.set.selected, Lent: m.Lent,
		})
	}
	return tabs
}

// TellDialog returns the dialog that holds up a tab, for an error. It is then no news.
func (n *News) TellDialog(t *Tab) (reply.Dialog, bool) {
	over, ok := t.DialogOver()
	if !ok {
		return reply.Dialog{}, false
	}
	defer n.set.lockFresh()()
	if m := n.set.find(over.Number); m != nil {
		m.told.Dialog = over.Dialog
	}
	return dialogOf(over), true
}

// Denied returns why a request was last refused since the last reply, or nil.
func (n *News) Denied() *fault.Error {
	defer n.set.lockFresh()()
	return n.denied
}

// Tell returns what the model has not heard, and counts it as told.
func (n *News) Tell(ctx context.Context) []reply.Event {
	unlock := n.set.lockFresh()
	b, moved := n.set.browser, slices.ContainsFunc(n.set.open, (*member).moved)
	unlock()
	if b != nil && moved {
		refreshTitles(ctx, b)
	}
	for _, t := range n.set.tabs() {
		t.ports.look(ctx, t)
	}

	defer n.set.lockFresh()()
	var events []reply.Event
	if n.parting != "" {
		events = append(events, reply.Note(n.parting))
	}
	events = append(events, n.events...)
	for _, m := range n.set.open {
		if m.unannounced {
			m.unannounced, events = false, append(events, reply.Lent(m.tellPlace(), m.Number == n.set.selected))
		}
		events = append(events, m.news()...)
		m.told = m.Tab
		if t := m.tab(); t != nil {
			events = append(events, n.troublesOf(t)...)
		}
	}
	news := n.set.Desktop.TellNews()
	if news.Copied != nil {
		events = append(events, reply.Copied(news.Copied))
	}
	for _, what := range news.Asked {
		events = append(events, reply.Prompt(what))
	}
	if n.set.browser != nil {
		events = append(events, n.downloadNews(n.set.browser.Owner(n.set.owner).Downloads())...)
	}
	n.events, n.parting, n.displaced, n.browserLost, n.denied, n.blocked = nil, "", 0, false, nil, 0
	return events
}

func (n *News) troublesOf(t *Tab) (events []reply.Event) {
	now, late := t.Capture.TellTroubles()
	for _, troubles := range []reply.Troubles{{Troubles: late, Late: true}, {Troubles: now}} {
		if int(t.Handle) != n.set.selected {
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
		events = append(events, reply.Moved(m.told.URL, placeOf(m.Tab)))
	}
	if m.Dialog != nil && m.Dialog != m.told.Dialog {
		events = append(events, reply.DialogOpened(dialogOf(m.Tab)))
	}
	if m.Crashed && !m.told.Crashed {
		events = append(events, reply.Crashed(reply.Handle(m.Number)))
	}
	return events
}

// await waits, up to a limit, for a condition that it checks with the lock held. It
// takes the lock itself.
func (n *News) await(ctx context.Context, b *cdp.Browser, limit time.Duration, condition func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		changed := b.Changed()
		unlock := n.set.lockFresh()
		met := condition()
		unlock()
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
