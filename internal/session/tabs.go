package session

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// How much of a page's own words a reply repeats.
const maxTitle, maxURL, maxDialog = 100, 300, 500

// maxBlocked keeps a page full of trackers from filling a reply.
const maxBlocked = 3

func handle(number int) string { return "t" + strconv.Itoa(number) }

// tab is one of the session's tabs.
type tab struct {
	cdp.Tab
	// told is what the model last heard of it; zero if it has heard nothing.
	told cdp.Tab
	// family is shared by a tab and its popups, which may share a renderer too.
	family    int
	emulation emulation
}

// tabSet is the session's tabs, and what the model has yet to hear about them.
type tabSet struct {
	open      []*tab
	selected  int
	notes     []string
	downloads downloadLog
	// parting is the note that says why every tab is gone. It outlasts the broker.
	parting string

	// Until the next reply, displaced is the selected tab that closed, and
	// browserLost says that they all went with the browser.
	displaced   int
	browserLost bool
	// denied is why a request was last refused, and blocked counts the notes of that.
	denied  *fault.Error
	blocked int
}

func (ts *tabSet) find(number int) *tab {
	if i := slices.IndexFunc(ts.open, func(t *tab) bool { return t.Number == number }); i >= 0 {
		return ts.open[i]
	}
	return nil
}

func (ts *tabSet) note(format string, args ...any) {
	ts.notes = append(ts.notes, fmt.Sprintf(format, args...))
}

func closedNote(number int) string { return handle(number) + " closed." }

// update takes in a survey of the browser.
func (ts *tabSet) update(open []cdp.Tab, losses cdp.Losses) {
	for _, closed := range losses.Closed {
		if t := ts.find(closed.Number); t != nil && t.told.Number != 0 {
			ts.notes = append(ts.notes, closedNote(closed.Number))
		} else if closed.Opener != 0 {
			ts.note("%s opened popup %s, which closed again: %s", handle(closed.Opener), handle(closed.Number), text.Line(closed.URL, maxURL))
		}
	}
	if losses.Refused > 0 {
		ts.note("Closed %d popup(s) that would have passed your tab limit.", losses.Refused)
	}

	for _, refusal := range losses.Denied {
		ts.denied = fault.From(refusal)
		if note := fmt.Sprintf("A request was blocked (%s): %s", ts.denied.Code, ts.denied.Message); ts.blocked < maxBlocked && !slices.Contains(ts.notes, note) {
			ts.notes = append(ts.notes, note)
			ts.blocked++
		}
	}

	selected := ts.find(ts.selected)
	tabs := make([]*tab, len(open))
	for i, state := range open {
		t := ts.find(state.Number)
		if t == nil {
			t = &tab{family: state.Number}
			if opener := ts.find(state.Opener); opener != nil {
				t.family = opener.family
			}
			ts.open = append(ts.open, t) // its own popups may follow
		}
		t.Tab, tabs[i] = state, t
	}
	ts.open = tabs

	if selected != nil && ts.find(selected.Number) == nil {
		ts.selected, ts.displaced = 0, selected.Number
		if ts.find(selected.Opener) != nil {
			ts.selected = selected.Opener
			ts.note("%s is now selected.", handle(ts.selected))
		} else {
			ts.note("No tab is selected.")
		}
	}
}

func (ts *tabSet) loseAll(why string) {
	if len(ts.open) > 0 {
		ts.parting = fmt.Sprintf("%s, so your tabs are gone: %s.", why, ts.handles())
	}
	ts.open, ts.selected, ts.notes = nil, 0, nil
}

// forget notes that what the worker knew went with it.
func (ts *tabSet) forget(why string) {
	if len(ts.open) > 0 {
		ts.note("%s. Your tabs are as they were, but uids and console and network history are gone.", why)
	}
}

func (ts *tabSet) handles() string {
	handles := make([]string, len(ts.open))
	for i, t := range ts.open {
		handles[i] = handle(t.Number)
	}
	return strings.Join(handles, ", ")
}

// pick returns the tab with this handle, or the selected one for "". An action
// that writes never goes to a tab that was selected behind the model's back.
func (ts *tabSet) pick(page string, writes bool) (*tab, error) {
	number := ts.selected
	if page != "" {
		number, _ = strconv.Atoi(page[1:])
	}
	t := ts.find(number)
	var err *fault.Error
	switch {
	case t == nil && ts.browserLost:
		err = fault.New(fault.BrowserLost, "the browser closed since your last call; a new one is running")
	case page == "" && ts.displaced != 0 && (t == nil || writes):
		err = fault.New(fault.PageNotFound, "the selected tab, %s, has closed", handle(ts.displaced))
	case t != nil:
		return t, nil
	case page != "":
		err = fault.New(fault.PageNotFound, "you have no tab %s", page)
	default:
		err = fault.New(fault.PageNotFound, "no tab is selected")
	}
	if len(ts.open) == 0 {
		return nil, err.Advise("You have no tabs. Open one with navigate_page.")
	}
	return nil, err.Advise("Your tabs are %s. Pass one as page, or use select_page or new_page.", ts.handles())
}

// dialogOver returns the tab whose dialog may be holding up t, or nil.
func (ts *tabSet) dialogOver(t *tab) *tab {
	if t.Dialog != nil {
		return t
	}
	for _, other := range ts.open {
		if other.Dialog != nil && other.family == t.family {
			return other
		}
	}
	return nil
}

func (t *tab) moved() bool {
	return t.told.Number == 0 || t.URL != t.told.URL || t.Loads != t.told.Loads
}

// describe says where the tab is, and counts the model as told.
func (t *tab) describe() string {
	t.told.Tab, t.told.URL, t.told.Loads = t.Tab.Tab, t.URL, t.Loads
	place := text.Line(t.URL, maxURL)
	// A page with no title of its own is given its address as one.
	if t.Title != "" && t.Title != t.URL && !strings.HasSuffix(strings.TrimSuffix(t.URL, "/"), "//"+strings.TrimSuffix(t.Title, "/")) {
		place = text.Quote(t.Title, maxTitle) + " " + place
	}
	return cmp.Or(place, "(loading)")
}

func (t *tab) describeDialog() string {
	t.told.Dialog = t.Dialog
	description := fmt.Sprintf("%s has a dialog open: %s %s", handle(t.Number), t.Dialog.Type, text.Quote(t.Dialog.Message, maxDialog))
	if t.Dialog.DefaultText != "" {
		description += ", offering " + text.Quote(t.Dialog.DefaultText, maxTitle)
	}
	return description
}

// news returns what the model has not heard, and counts it as told.
func (ts *tabSet) news() []string {
	for _, t := range ts.open {
		if t.told.Number == 0 && t.Opener != 0 {
			ts.note("%s opened popup %s: %s", handle(t.Opener), handle(t.Number), t.describe())
		} else if t.moved() {
			ts.note("%s is now at %s", handle(t.Number), t.describe())
		}
		if t.Dialog != nil && t.Dialog != t.told.Dialog {
			ts.note("%s. Answer it with handle_dialog.", t.describeDialog())
		}
		if t.Crashed && !t.told.Crashed {
			ts.note("%s crashed.", handle(t.Number))
		}
		t.told = t.Tab
	}
	notes := ts.notes
	if ts.parting != "" {
		notes = slices.Insert(notes, 0, ts.parting)
	}
	ts.notes, ts.parting, ts.displaced, ts.browserLost = nil, "", 0, false
	ts.denied, ts.blocked = nil, 0
	return notes
}
