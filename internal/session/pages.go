package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// titleTimeout bounds a look at the titles, which a reply can do without.
const titleTimeout = time.Second

// inspect runs f on the session's tabs as they are now.
func (c *call) inspect(f func(*tabSet)) {
	s := c.s
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.browser != nil && !routine.Ended(s.browser.Done()) {
		s.tabs.update(s.browser.Survey(s.id))
	}
	f(&s.tabs)
}

// tab returns the tab that the call is for, and its state now.
func (c *call) tab() (t *tab, state cdp.Tab, err error) {
	c.inspect(func(ts *tabSet) {
		if t, err = ts.pick(c.Args.String("page"), c.Action.Class == action.Writes); err == nil {
			state, c.host = t.Tab, cmp.Or(c.host, hostOf(t.URL))
		}
	})
	return t, state, err
}

func (c *call) refreshTitles(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	_ = c.browser.RefreshTitles(ctx)
}

// describe returns a line that names the tab and says where it is.
func (c *call) describe(ctx context.Context, t *tab) (line string) {
	c.refreshTitles(ctx)
	c.inspect(func(*tabSet) { line = handle(t.Number) + " " + t.describe() })
	return line
}

// news returns what happened to the session's tabs that no reply has told yet.
func (c *call) news(ctx context.Context) (lines []string) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil // nobody will read this reply
	}
	var moved bool
	c.inspect(func(ts *tabSet) { moved = slices.ContainsFunc(ts.open, (*tab).moved) })
	if c.browser != nil && routine.Ended(c.browser.Done()) {
		c.s.detach(c.browser)
	} else if c.browser != nil && moved {
		c.refreshTitles(ctx)
	}
	c.inspect(func(ts *tabSet) {
		if lines = ts.news(); c.s.browser != nil {
			lines = append(lines, ts.downloads.news(c.s.browser.Downloads(c.s.id))...)
		}
	})
	return lines
}

func (c *call) listPages(ctx context.Context) (string, error) {
	c.refreshTitles(ctx)
	var lines []string
	c.inspect(func(ts *tabSet) {
		for _, t := range ts.open {
			words := []string{handle(t.Number), t.describe()}
			for _, mark := range []struct {
				applies bool
				text    string
			}{
				{t.Opener != 0, "popup of " + handle(t.Opener)},
				{t.Context != "", "isolatedContext " + text.Quote(t.Context, maxTitle)},
				{t.Dialog != nil, "dialog open"},
				{t.Crashed, "crashed"},
				{t.Number == ts.selected, "selected"},
			} {
				if mark.applies {
					words = append(words, "["+mark.text+"]")
				}
			}
			lines = append(lines, strings.Join(words, " "))
		}
	})
	if len(lines) == 0 {
		return "You have no tabs. Open one with navigate_page.", nil
	}
	return strings.Join(lines, "\n"), nil
}

func (c *call) selectPage(ctx context.Context) (string, error) {
	t, state, err := c.tab()
	if err != nil {
		return "", err
	}
	c.inspect(func(ts *tabSet) { ts.selected = state.Number })
	if c.Args.Bool("bringToFront") {
		if err := c.browser.Raise(ctx, c.s.id, state.Target); err != nil {
			return "", err
		}
	}
	return "Selected " + c.describe(ctx, t), nil
}

func (c *call) closePage(ctx context.Context) (string, error) {
	_, state, err := c.tab()
	if err != nil {
		return "", err
	}
	return c.close(ctx, state)
}

// close closes a tab and returns the line that says so, in place of the note
// that would otherwise announce it.
func (c *call) close(ctx context.Context, state cdp.Tab) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), browserTimeout)
	defer cancel()
	if err := c.browser.CloseTab(ctx, c.s.id, state.Target); err != nil {
		return "", err
	}
	c.inspect(func(ts *tabSet) {
		ts.notes = slices.DeleteFunc(ts.notes, func(note string) bool { return note == closedNote(state.Number) })
	})
	return fmt.Sprintf("Closed %s.", handle(state.Number)), nil
}

// open gives the session a blank tab. The worker then navigates it, so that it
// sees the errors and requests of the first load.
func (c *call) open(ctx context.Context) (t *tab, err error) {
	ctx, cancel := context.WithTimeout(ctx, 3*browserTimeout) // many sessions may be opening theirs
	defer cancel()
	where := cdp.Placement{Context: c.Args.String("isolatedContext"), OwnWindow: c.limits.OwnWindow, Covered: !c.s.host.Headless() && runtime.GOOS == "linux"}
	state, err := c.browser.Open(ctx, c.s.id, where)
	c.inspect(func(ts *tabSet) {
		if errors.Is(err, ownership.ErrFull) {
			err = fault.New(fault.PageLimit, "you have %d tabs, the most a session may", len(ts.open)).
				Advise("Reuse one of %s with navigate_page, or close one. %sMAX_PAGES sets this limit.", ts.handles(), config.Prefix)
		} else if t = ts.find(state.Number); err == nil && t == nil {
			err = cdp.ErrNoTab
		} else if err == nil {
			t.told = t.Tab
		}
	})
	return t, err
}

func (c *call) handleDialog(ctx context.Context) (string, error) {
	t, state, err := c.tab()
	if err != nil {
		return "", err
	}
	var l *link
	c.inspect(func(ts *tabSet) {
		if other := ts.dialogOver(t); other != nil && !c.Args.Has("page") {
			t, state = other, other.Tab
		}
		l = c.s.link
	})
	if state.Dialog == nil {
		return "", fault.New(fault.ActionFailed, "%s has no dialog open", handle(state.Number)).
			Advise("list_pages marks the tabs that have one.")
	}
	answer := state.Dialog.DefaultText
	if c.Args.Has("promptText") {
		answer = c.Args.String("promptText")
	}
	accept := c.Args.String("action") == "accept"
	do := func(c *call, ctx context.Context, _ *hold) (string, error) {
		err := c.browser.Answer(ctx, c.s.id, state.Target, accept, answer)
		if accept {
			return "Accepted the dialog.", err
		}
		return "Dismissed the dialog.", err
	}
	if c.overtook || l.all()[state.Number] == nil || l.dead() {
		return do(c, ctx, nil)
	}
	c.dialogs.answered = state.Dialog
	return c.within(ctx, t, func(c *call, ctx context.Context, h *hold) (string, error) { return c.act(ctx, h, thorough, do) })
}
