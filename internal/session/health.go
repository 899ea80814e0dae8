package session

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// frozenAfter is how long a page may keep an action from even starting.
const frozenAfter = 10 * time.Second

var errCrashed = errors.New("the page has crashed")

// interruption reports what has happened to a tab that an action cannot outlast.
func (c *call) interruption(t *tab) (err error) {
	if ended(c.browser.Done()) {
		return cdp.ErrClosed
	}
	c.inspect(func(ts *tabSet) {
		switch {
		case ts.find(t.Number) == nil:
			err = fault.New(fault.PageNotFound, "%s closed during %s", handle(t.Number), c.Action.Name).
				Advise("If the action was meant to close it, it worked. list_pages shows what is left.")
		case t.Crashed:
			err = errCrashed
		case ts.dialogOver(t) != nil:
			err = errHeldUp
		}
	})
	return err
}

// blocked returns DIALOG_OPEN if a dialog stands in the tab's way.
func (c *call) blocked(t *tab) (err error) {
	c.inspect(func(ts *tabSet) {
		if over := ts.dialogOver(t); over != nil {
			err = fault.New(fault.DialogOpen, "%s", over.describeDialog()).
				Advise(`Answer it first: handle_dialog {"action":"accept" or "dismiss","page":%q}.`, handle(over.Number))
		}
	})
	return err
}

// checkAlive fails unless the tab's page can take an action.
func (c *call) checkAlive(ctx context.Context, t *tab) error {
	state := c.state(t)
	ctx, cancel := context.WithTimeoutCause(ctx, frozenAfter,
		fault.New(fault.Timeout, "the page in %s does not respond", handle(state.Number)).
			Advise("It is busy, waits for a server, or shows a dialog that cannot be reached. Try again, or use close_page, which always works."))
	defer cancel()
	answered := make(chan error, 1)
	go func() { answered <- c.browser.Ping(ctx, c.s.id, state.Target) }()
	for {
		changed := c.browser.Changed()
		if err := c.interruption(t); errors.Is(err, errHeldUp) {
			return c.blocked(t)
		} else if err != nil {
			return err
		}
		select {
		case err := <-answered:
			return err
		case <-changed:
		}
	}
}

// revive makes a crashed tab usable again, and returns the error that tells of it.
func (c *call) revive(ctx context.Context) error {
	var crashed []cdp.Tab
	var l *link
	c.inspect(func(ts *tabSet) {
		for _, t := range ts.open {
			if t.Crashed {
				crashed = append(crashed, t.Tab)
			}
		}
		l = c.s.link
	})
	l.stop() // it does not get over a crash
	ctx, cancel := context.WithTimeout(ctx, browserTimeout)
	defer cancel()
	var pages []string
	for _, t := range crashed {
		_ = c.browser.Revive(ctx, c.s.id, t.Target) // failing that, the next call says so again
		pages = append(pages, handle(t.Number)+" at "+text.Line(t.URL, maxURL))
	}
	return fault.New(fault.ActionFailed, "the page crashed: %s", strings.Join(pages, ", ")).
		Advise("The tab is blank now. Load the page again with navigate_page; an action under way may have taken effect.")
}
