package cdp

import (
	"cmp"
	"context"
	"errors"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Owner is one session's share of a browser. It reaches no tab of another's, and is safe for concurrent use.
type Owner struct {
	part
	session ownership.Session
}

// Owner returns a session's share, or that of the [Person].
func (b *Browser) Owner(s ownership.Session) Owner { return Owner{part{b.conn, b.tracker}, s} }

// Survey returns the session's open tabs, and what it has lost since its last survey.
func (o Owner) Survey() ([]Tab, Losses) {
	o.conn.mu.Lock()
	defer o.conn.mu.Unlock()
	defer delete(o.tracker.losses, o.session)
	return o.tracker.tabsOf(o.session), *o.tracker.lossesOf(o.session)
}

// TabRef is a tab as one session reaches it. Its methods fail with [ErrNoTab] unless that owns it at the time.
type TabRef struct {
	part
	owner ownership.Session
	id    target.ID
}

// Tab refers to one of the session's.
func (o Owner) Tab(id ownership.Target) TabRef { return TabRef{o.part, o.session, target.ID(id)} }

// find returns nil if the session has no such tab. It needs conn.mu.
func (r TabRef) find() *tab { return r.tracker.owned(r.owner, r.id) }

// Raise brings the tab, and its window, to the front.
func (r TabRef) Raise(ctx context.Context) error {
	_, err := onTab(ctx, r, page.BringToFront, protocol.Empty{})
	return err
}

// Answer closes the dialog that is open in the tab.
func (r TabRef) Answer(ctx context.Context, accept bool, text string) error {
	_, err := onTab(ctx, r, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
	return err
}

// Revive gives a tab whose renderer has crashed a new, blank page. Loading the old
// one again could repeat what it did.
func (r TabRef) Revive(ctx context.Context) error {
	if _, err := onTab(ctx, r, page.Navigate, page.NavigateParams{URL: "about:blank"}); err != nil {
		return err
	}
	return r.tracker.until(ctx, func() bool {
		t := r.tracker.tabs[r.id]
		return t == nil || !t.crashed
	})
}

// Ping returns once the tab's page has shown that it runs.
func (r TabRef) Ping(ctx context.Context) error {
	if _, err := onTab(ctx, r, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}); !errors.Is(err, ErrCommand) {
		return err
	}
	return nil // a refusal is an answer too
}

// onTab runs a command on the tracker's own session with a tab.
func onTab[P, R any](ctx context.Context, r TabRef, command protocol.Command[P, R], params P) (result R, err error) {
	var session target.SessionID
	err = r.tracker.until(ctx, func() bool {
		t := r.find()
		if t != nil {
			session = t.session
		}
		return t == nil || session != ""
	})
	if err != nil || session == "" {
		return result, cmp.Or(err, ErrNoTab)
	}
	return call(ctx, r.conn, session, command, params)
}
