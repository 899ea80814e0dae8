package session

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// frozenAfter is how long a page may keep an action from even starting.
const frozenAfter = 10 * time.Second

var (
	errCrashed = errors.New("the page has crashed")
	// errHeldUp means that an action has started and has met a dialog.
	errHeldUp = errors.New("held up by a dialog")
)

// dialogPolicy is what a step does about dialogs. The zero value stops at any.
type dialogPolicy struct {
	// answer returns false to leave the dialog to the model.
	answer func(*cdp.Dialog) (accept bool, text string, ok bool)
	// answered is on its way out.
	answered *cdp.Dialog
}

// watch runs work in a tab, and ends its context at whatever it cannot outlast. The
// worker's death is one such thing: the tab's emulation goes with it.
func (c *call) watch(ctx context.Context, h *hold, work func(context.Context) error) error {
	defer c.runsIn(h.tab)()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	policy := c.dialogs
	defer routine.Beside(ctx, func(ctx context.Context) {
		for ctx.Err() == nil {
			changed := c.browser.Changed()
			if err := c.interruption(h.tab); err != nil && (!errors.Is(err, errHeldUp) || !c.dealWithDialog(ctx, h.tab, &policy)) {
				cancel(err)
			}
			select {
			case <-changed:
			case <-c.browser.Done():
			case <-h.link.worker.Done():
				cancel(cmp.Or(c.aftermath(ctx, h.tab), error(errWorkerLost)))
			case <-ctx.Done():
			}
		}
	})()
	return work(ctx)
}

func (c *call) dealWithDialog(ctx context.Context, t *tab, policy *dialogPolicy) bool {
	var over cdp.Tab
	c.inspect(func(ts *tabSet) {
		if t := ts.dialogOver(t); t != nil {
			over = t.Tab
		}
	})
	if over.Dialog == nil || over.Dialog == policy.answered {
		return true
	}
	if policy.answer == nil {
		return false
	}
	accept, text, ok := policy.answer(over.Dialog)
	if ok {
		policy.answered = over.Dialog
		_ = c.browser.Answer(ctx, c.s.id, over.Target, accept, text) // the worker may have been quicker
	}
	return ok
}

// interruption reports what has happened to a tab that an action cannot outlast.
func (c *call) interruption(t *tab) (err error) {
	if routine.Ended(c.browser.Done()) {
		return cdp.ErrClosed
	}
	c.inspect(func(ts *tabSet) {
		switch {
		case ts.find(t.Number) == nil || t.Closing:
			err = errClosed
		case t.Crashed:
			err = errCrashed
		case ts.dialogOver(t) != nil:
			err = errHeldUp
		}
	})
	return err
}

var errClosed = fault.New(fault.PageNotFound, "the tab closed during the action").
	Advise("If the action was meant to close it, it worked. list_pages shows what is left.")

// aftermath returns the loss, if there was one, that explains a failure. A command
// fails just before the browser tells why.
func (c *call) aftermath(ctx context.Context, t *tab) error {
	c.refreshTitles(context.WithoutCancel(ctx))
	if err := c.interruption(t); !errors.Is(err, errHeldUp) {
		return err
	}
	return nil
}

// runsInTab does an action in the page itself.
type runsInTab func(*call, context.Context, *hold) (string, error)

// inTab runs an action in the call's tab, once that has shown that it is alive.
func inTab(run runsInTab) runner {
	return func(c *call, ctx context.Context) (string, error) {
		t, _, err := c.tab()
		if err == nil {
			err = cmp.Or(c.checkPlace(t), c.checkAlive(ctx, t))
		}
		if err != nil {
			return "", err
		}
		return c.within(ctx, t, run)
	}
}

func (c *call) within(ctx context.Context, t *tab, run runsInTab) (body string, err error) {
	h, err := c.take(ctx, t)
	if err != nil {
		return "", c.unlessBlocked(t, err)
	}
	defer h.Rest()
	err = c.watch(ctx, h, func(ctx context.Context) (err error) {
		if body, err = run(c, ctx, h); err != nil {
			err = cmp.Or(context.Cause(ctx), c.aftermath(ctx, t), err)
		}
		return err
	})
	if c.Action.Class != action.Writes {
		err = c.unlessBlocked(t, err) // there is no result to return
	}
	return body, err
}

// unlessBlocked turns errHeldUp into DIALOG_OPEN.
func (c *call) unlessBlocked(t *tab, err error) error {
	if errors.Is(err, errHeldUp) {
		return cmp.Or(c.blocked(t), error(fault.New(fault.ActionFailed, "a dialog came and went").Advise("Try again.")))
	}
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

var errFrozen = fault.New(fault.Timeout, "the page does not respond").
	Advise("It is busy, waits for a server, or shows a dialog that cannot be reached. Look again later, or use close_page.")

// checkAlive fails unless the tab's page can take an action.
func (c *call) checkAlive(ctx context.Context, t *tab) error {
	state := c.state(t)
	ctx, cancel := context.WithTimeoutCause(ctx, frozenAfter, errFrozen)
	defer cancel()
	answered := make(chan error, 1)
	defer routine.Beside(ctx, func(ctx context.Context) {
		defer close(answered)
		answered <- c.browser.Ping(ctx, c.s.id, state.Target)
	})()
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
	l.stop() // the worker does not get over a crash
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
