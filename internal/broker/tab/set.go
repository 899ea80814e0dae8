package tab

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// BrowserTimeout bounds what the browser process does without a page's help.
const BrowserTimeout = 10 * time.Second

// Common is what all of a session's tabs use, from the moment that each is found.
type Common struct {
	// Desktop is what its pages have in place of the person's.
	Desktop desktop.Desktop
	Outbox  outbox.Outbox
}

// Set is one session's tabs.
type Set struct {
	Common
	News    News
	Servers Servers

	owner ownership.Session
	// issued counts the numbers given out for uids and cursors.
	issued atomic.Int64

	mu       sync.Mutex
	browser  *cdp.Browser
	open     []*member
	selected int
	// pointings are the person's, until the model hears of them.
	pointings []Pointing
}

// member is a tab as the set last saw it.
type member struct {
	cdp.Tab
	// told is what the model last heard of it; zero if it has heard nothing.
	told cdp.Tab
	// unannounced says that it was lent, and that the model has not heard so.
	unannounced bool
}

// tab is nil for a stored tab, until the set has its browser.
func (m *member) tab() *Tab {
	f, _ := m.Follower.(follower)
	return f.Tab
}

// Stored is what a set keeps from one broker to the next.
type Stored struct {
	Tabs             []ownership.Tab
	Selected, Issued int
	// Parting is the note that says why every tab is gone.
	Parting string
}

// NewSet returns a set that goes on from a stored one, or from the zero value.
func NewSet(owner ownership.Session, stored Stored) *Set {
	s := &Set{owner: owner}
	s.issued.Store(int64(stored.Issued))
	s.News = News{set: s, parting: stored.Parting}
	for _, claim := range stored.Tabs {
		s.open = append(s.open, &member{Tab: cdp.Tab{Tab: claim}, told: cdp.Tab{Tab: claim}})
	}
	if s.open != nil {
		s.selected, s.News.events = stored.Selected, []reply.Event{reply.BrokerReplaced}
	}
	return s
}

// Stored returns what to keep, but for the tabs, which the ownership table has.
func (s *Set) Stored() Stored {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stored{Selected: s.selected, Issued: int(s.issued.Load()), Parting: s.News.parting}
}

// Issue returns a number that the session has never used.
func (s *Set) Issue() int { return int(s.issued.Add(1)) }

// Browser returns the one that the tabs are in, or nil.
func (s *Set) Browser() *cdp.Browser {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.browser
}

// Attach makes b the set's browser, and brings the set up to date with it.
func (s *Set) Attach(b *cdp.Browser) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.browser = b
	s.refresh()
}

// lockFresh takes the lock, and brings the set up to date.
func (s *Set) lockFresh() (unlock func()) {
	s.mu.Lock()
	s.refresh()
	return s.mu.Unlock
}

// refresh brings the set up to date with its browser. It needs mu.
func (s *Set) refresh() {
	if s.browser == nil || routine.Ended(s.browser.Done()) {
		return
	}
	open, losses := s.browser.Owner(s.owner).Survey()
	s.News.noteLosses(losses)
	selected := s.find(s.selected)
	members := make([]*member, len(open))
	for i, state := range open {
		m := s.find(state.Number)
		if m == nil {
			m = &member{unannounced: state.Lent}
			if state.Lent && s.selected == 0 {
				s.selected = state.Number
			}
		}
		m.Tab, members[i] = state, m
		if t := m.tab(); t != nil && t.set != s {
			t.set = s
		}
	}
	s.open = members

	if selected == nil || s.find(selected.Number) != nil {
		return
	}
	s.selected = 0
	if !selected.unannounced {
		if s.find(selected.Opener) != nil {
			s.selected = selected.Opener
		}
		s.News.displaced = selected.Number
		s.News.add(reply.Reselected(reply.Handle(s.selected)))
	}
}

// Note adds an event to the next reply.
func (s *Set) Note(event reply.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.News.add(event)
}

// loseAll needs mu.
func (s *Set) loseAll(why string) {
	s.News.noteAllLost(why)
	s.open, s.selected = nil, 0
}

const browserClosed = "The browser closed"

// Detach notes that a browser has gone, and the tabs with it. It reports whether that was the set's.
func (s *Set) Detach(b *cdp.Browser) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.browser != b {
		return false
	}
	s.browser, s.News.browserLost = nil, s.News.browserLost || len(s.open) > 0
	s.loseAll(browserClosed)
	s.Desktop.DropShields() // which would keep all that was known of that browser in memory
	return true
}

// Release closes every tab. why is for the model, should it come back.
func (s *Set) Release(why string) error {
	s.mu.Lock()
	b := s.browser
	if s.refresh(); b != nil && routine.Ended(b.Done()) {
		why = browserClosed
	}
	s.loseAll(why)
	s.mu.Unlock()
	defer s.Desktop.Clear()
	if b == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), BrowserTimeout)
	defer cancel()
	if err := b.Owner(s.owner).Release(ctx); !routine.Ended(b.Done()) { // else they are gone all the same
		return err
	}
	return nil
}

// CatchUp waits, for a moment at most, until each page has had the commands sent to it so far.
func (s *Set) CatchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stuckIfSilent)
	defer cancel()
	for _, t := range s.tabs() {
		_ = t.Ref.Ping(ctx) // one that is stuck asks for nothing meanwhile
	}
}

// Len counts the tabs.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open)
}

// States returns the tabs as the browser has them now, and the number of the selected one.
func (s *Set) States() (states []cdp.Tab, selected int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.browser != nil {
		states = s.browser.Tabs(s.owner)
	}
	return states, s.selected
}

func (s *Set) tabs() (tabs []*Tab) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.open {
		if t := m.tab(); t != nil {
			tabs = append(tabs, t)
		}
	}
	return tabs
}

// find needs mu.
func (s *Set) find(number int) *member {
	if i := slices.IndexFunc(s.open, func(m *member) bool { return m.Number == number }); i >= 0 {
		return s.open[i]
	}
	return nil
}

// handles needs mu.
func (s *Set) handles() (handles reply.Handles) {
	for _, m := range s.open {
		handles = append(handles, reply.Handle(m.Number))
	}
	return handles
}

// Pick returns the tab with a handle, or the selected one for "". An action that writes
// never goes to a tab that was selected behind the model's back.
func (s *Set) Pick(handle string, writes bool) (*Tab, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := s.selected
	if handle != "" {
		number, _ = strconv.Atoi(handle[1:])
	}
	m := s.find(number)
	var err *fault.Error
	switch {
	case m == nil && s.News.browserLost:
		err = fault.New(fault.BrowserLost, "the browser closed since your last call; a new one is running")
	case handle == "" && s.News.displaced != 0 && (m == nil || writes):
		err = fault.New(fault.PageNotFound, "the selected tab, %v, has closed", reply.Handle(s.News.displaced))
	case m != nil && m.tab() == nil:
		return nil, cdp.ErrClosed
	case m != nil:
		return m.tab(), nil
	case handle != "":
		err = fault.New(fault.PageNotFound, "you have no tab %s", handle)
	default:
		err = fault.New(fault.PageNotFound, "no tab is selected")
	}
	if len(s.open) == 0 {
		return nil, err.Advise("You have no tabs. Open one with navigate_page.")
	}
	return nil, err.Advise("Your tabs are %v. Pass one as page, or use select_page or new_page.", s.handles())
}

// Select makes a tab the one that later actions use, if it is still open.
func (s *Set) Select(t *Tab) {
	defer s.lockFresh()()
	if s.find(int(t.Handle)) != nil {
		s.selected = int(t.Handle)
	}
}

// Open adds a blank tab, which captures from the start whatever is loaded in it.
func (s *Set) Open(ctx context.Context, b *cdp.Browser, where cdp.Placement) (*Tab, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*BrowserTimeout) // many sessions may be opening theirs
	defer cancel()
	state, err := b.Owner(s.owner).Open(ctx, where)
	if err == nil {
		err = b.Owner(s.owner).Tab(state.Target).Ping(ctx) // behind its set-up, which a navigation would hold back
	}
	defer s.lockFresh()()
	switch m := s.find(state.Number); {
	case errors.Is(err, ownership.ErrFull):
		return nil, fault.New(fault.PageLimit, "you have %d tabs, the most a session may", len(s.open)).
			Advise("Reuse one of %v with navigate_page, or close one. %sMAX_PAGES sets this limit.", s.handles(), config.Prefix)
	case errors.Is(err, storage.ErrFailed):
		return nil, fault.New(fault.ActionFailed, "%v", err).Advise("Tell the user that the identity cannot be used as it is.")
	case err != nil:
		return nil, err
	case m == nil:
		return nil, cdp.ErrNoTab
	default:
		m.told = m.Tab
		return m.tab(), nil
	}
}

// Close closes a tab, whatever its page is doing. The caller is to tell the model.
func (s *Set) Close(ctx context.Context, t *Tab) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), BrowserTimeout)
	defer cancel()
	s.mu.Lock()
	s.News.closing = append(s.News.closing, int(t.Handle))
	s.mu.Unlock()
	err := t.Ref.Close(ctx)
	defer s.lockFresh()()
	s.News.closing = slices.DeleteFunc(s.News.closing, func(number int) bool { return number == int(t.Handle) })
	return err
}

// Revive gives each crashed tab a blank page, and returns where they were.
func (s *Set) Revive(ctx context.Context, b *cdp.Browser) (crashed []reply.Place) {
	ctx, cancel := context.WithTimeout(ctx, BrowserTimeout)
	defer cancel()
	for _, t := range s.tabs() {
		if t.State().Crashed {
			t.navigator.NoteRevived()
		}
	}
	for _, state := range b.Tabs(s.owner) {
		if state.Crashed {
			_ = b.Owner(s.owner).Tab(state.Target).Revive(ctx) // failing that, the next call says so again
			crashed = append(crashed, reply.Place{Tab: reply.Handle(state.Number), URL: state.URL})
		}
	}
	return crashed
}

// Stuck reports whether work in one of the tabs should be overtaken.
func (s *Set) Stuck(ctx context.Context) bool {
	return slices.ContainsFunc(s.tabs(), func(t *Tab) bool { return t.stuck(ctx) })
}
