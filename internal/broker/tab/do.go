package tab

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

const (
	// frozenAfter is how long a page may keep an action from even starting.
	frozenAfter = 10 * time.Second
	// Work is stuck if its page is silent for the first of these, or if it has waited on a
	// live page for the second.
	stuckIfSilent, stuckIfRunning = 2 * time.Second, 10 * time.Second
	// titleTimeout bounds a look at the titles, which a reply can do without.
	titleTimeout = time.Second
)

// What keeps work from starting, or from ending.
var (
	// ErrBlocked means that a dialog was open, so that nothing was done.
	ErrBlocked = errors.New("a dialog is open")
	// ErrHeldUp means that the work had started when it met a dialog.
	ErrHeldUp  = errors.New("held up by a dialog")
	ErrCrashed = errors.New("the page has crashed")
	ErrClosed  = fault.New(fault.PageNotFound, "the tab closed during the action").
			Advise("If the action was meant to close it, it worked. list_pages shows what is left.")
	errTaken  = fault.New(fault.PageNotFound, "the lent tab closed, or the person took it back, during the action").Advise("The action may have taken effect.")
	ErrFrozen = fault.New(fault.Timeout, "the page does not respond").
			Advise("It is busy, waits for a server, or shows a dialog that cannot be reached. Look again later, or use close_page.")
)

// Answer is what to do about a dialog.
type Answer int

// The answers.
const (
	// Stop ends the work with [ErrHeldUp], and leaves the dialog to the model.
	Stop Answer = iota
	Accept
	Dismiss
	// Ignore leaves it to someone else, while the work goes on.
	Ignore
)

// Options are for [Tab.Do].
type Options struct {
	// OnDialog answers the dialogs that open, with the text for a prompt. Without it they stop the work.
	OnDialog func(*cdp.Dialog) (Answer, string)
	// Unchecked is for work that a page which does not respond cannot hinder.
	Unchecked bool
	// Prompt is for work that a live page never keeps silent for long.
	Prompt bool
	// UIDs are those that the work will use. Getting hold of them shows that the page responds.
	UIDs []string
}

// Do runs work in the tab, once its page has shown that it responds. It ends the work's
// context at whatever that cannot outlast, and returns what that was.
func (t *Tab) Do(ctx context.Context, o Options, work func(context.Context) error) error {
	t.working.Store(new(time.Now()))
	defer t.working.Store(nil)
	defer t.Page.Release()
	if !o.Unchecked {
		if err := t.checkAlive(ctx, o.UIDs); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer routine.Beside(ctx, func(ctx context.Context) { cancel(t.supervise(ctx, o)) })()
	defer t.attachment.Work(ctx)()
	t.dropHalts()
	if o.Prompt {
		defer routine.Beside(ctx, func(ctx context.Context) { cancel(t.watchForFreeze(ctx)) })()
	}

	if !o.Unchecked {
		t.Emulator.followZoom(ctx)
	}
	err := work(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	// A command fails just before the browser tells why.
	refreshTitles(context.WithoutCancel(ctx), t.browser)
	if loss := t.interruption(); loss != nil && !errors.Is(loss, ErrHeldUp) {
		return loss
	}
	return err
}

// supervise answers dialogs until something interrupts the work, and returns that.
func (t *Tab) supervise(ctx context.Context, o Options) error {
	var answered *cdp.Dialog
	for {
		changed := t.browser.Changed()
		if err := t.interruption(); err != nil && (!errors.Is(err, ErrHeldUp) || o.OnDialog == nil) {
			return err
		}
		if over, ok := t.DialogOver(); ok && over.Dialog != answered && o.OnDialog != nil {
			answered = over.Dialog
			if answer, text := o.OnDialog(over.Dialog); answer == Stop {
				return ErrHeldUp
			} else if answer != Ignore {
				_ = t.Owner.Tab(over.Target).Answer(ctx, answer == Accept, text) // a worker may have been quicker
			}
		}
		select {
		case <-changed:
		case <-t.browser.Done():
		case <-ctx.Done():
			return nil
		}
	}
}

func (t *Tab) watchForFreeze(ctx context.Context) error {
	for ticks := time.Tick(frozenAfter / 2); ; {
		select {
		case <-ticks:
			if !t.Tree.reader.Busy() && t.Silent(ctx, frozenAfter) && !t.Page.Loading() && !t.Tree.reader.Busy() {
				return ErrFrozen
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// interruption reports what has happened to the tab that work cannot outlast.
func (t *Tab) interruption() error {
	if routine.Ended(t.browser.Done()) {
		return cdp.ErrClosed
	}
	tabs := t.browser.Tabs(t.session)
	state := t.among(tabs)
	gone := state.Number == 0 || state.Closing
	switch _, blocked := dialogOver(state, tabs); {
	case t.lent && gone:
		return errTaken
	case gone:
		return ErrClosed
	case state.Crashed:
		return ErrCrashed
	case blocked:
		return ErrHeldUp
	}
	return nil
}

// checkAlive fails unless the tab's page can take an action.
func (t *Tab) checkAlive(ctx context.Context, uids []string) error {
	t.checking.Store(new(time.Now()))
	defer t.checking.Store(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, frozenAfter, ErrFrozen)
	defer cancel()
	answered := make(chan error, 1)
	defer routine.Beside(ctx, func(ctx context.Context) {
		defer close(answered)
		answered <- t.probe(ctx, uids)
	})()
	for {
		changed := t.browser.Changed()
		if err := t.interruption(); errors.Is(err, ErrHeldUp) {
			return ErrBlocked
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

// probe waits for any answer from the page.
func (t *Tab) probe(ctx context.Context, uids []string) error {
	var elements []page.Element
	for _, uid := range uids {
		if e, err := t.Tree.Element(uid); err == nil {
			elements = append(elements, e.Element)
		}
	}
	page.Prefetch(ctx, elements...)
	if slices.ContainsFunc(elements, page.Element.Held) {
		return nil
	}
	return t.Ref.Ping(ctx)
}

// Silent reports whether the page gives no sign of life for so long.
func (t *Tab) Silent(ctx context.Context, limit time.Duration) bool {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return t.Ref.Ping(limited) != nil && limited.Err() != nil && ctx.Err() == nil
}

// stuck reports whether work is under way that should be overtaken.
func (t *Tab) stuck(ctx context.Context) bool {
	working, checking := t.working.Load(), t.checking.Load()
	switch {
	case working == nil:
		return false
	case checking != nil: // that is a question to the page already
		return time.Since(*checking) >= stuckIfSilent
	}
	return time.Since(*working) > stuckIfRunning || t.Silent(ctx, stuckIfSilent)
}

func refreshTitles(ctx context.Context, b *cdp.Browser) {
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	_ = b.RefreshTitles(ctx)
}
