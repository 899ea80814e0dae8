package cdp

import (
	"context"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// A tab is owned, and under its rules, until the browser says that it is gone.

const (
	// closePause is how long a tab gets before it is told again. Chromium drops a close that meets a navigation.
	closePause = 250 * time.Millisecond
	// departure is how long a released session's rules stay, for the requests that outlive their pages.
	departure = 30 * time.Second
)

// closer closes tabs, and remembers for a moment those that have gone.
type closer struct {
	part
	departed []departed
}

// Close closes the tab, whatever its page is doing, and waits until it is gone. One that was lent goes back instead.
func (r TabRef) Close(ctx context.Context) error {
	var t *tab
	r.conn.locked(func() {
		if t = r.find(); t != nil {
			r.tracker.closer.close(t)
		}
	})
	if t == nil {
		return ErrNoTab
	}
	return r.tracker.until(ctx, func() bool { return r.tracker.tabs[r.id] != t })
}

// Release closes the session's tabs and isolated contexts, and waits until the tabs
// are gone. If it gives up, they are still the session's, and are still being closed.
func (o Owner) Release(ctx context.Context) error {
	z := &o.tracker.closer
	return o.tracker.until(ctx, func() bool {
		z.closeAll(func(t *tab) bool { return t.owner == o.session && t.claim.Lent }) // first, so that their popups go back too
		gone := z.closeAll(func(t *tab) bool { return t.owner == o.session })
		if gone {
			z.forget(o.session)
		}
		return gone
	})
}

// closeAll closes some tabs, and reports whether there were none.
func (z *closer) closeAll(which func(*tab) bool) (none bool) {
	none = true
	for _, t := range z.tracker.tabs {
		if which(t) {
			none = false
			z.close(t)
		}
	}
	return none
}

func (z *closer) forget(s ownership.Session) {
	for _, id := range z.tracker.owners.Release(s).Contexts {
		z.tracker.contexts.dispose(id)
	}
	delete(z.tracker.losses, s)
	z.tracker.downloads.forgetDownloads(s, 0)
	rules := z.tracker.interceptor.rules[s]
	z.conn.after(departure, func() {
		if z.tracker.interceptor.rules[s] == rules { // else it has come back
			delete(z.tracker.interceptor.rules, s)
			delete(z.tracker.mocker.bulk, s)
			delete(z.tracker.losses, s)
			z.tracker.interceptor.interceptAll()
			z.tracker.popups.expiry.Reset(gestureLife)
		}
	})
}

// close closes a tab, as soon as it cannot be held.
func (z *closer) close(t *tab) {
	if t.closing {
		return
	}
	t.closing = true
	z.tracker.mocker.mockClosing(t)
	z.tracker.leavers.begin(t)
	z.tracker.writes.onClosing(t)
	switch {
	case t.claim.Lent:
		t.attaching = true
		z.giveBack(t)
	case t.session != "":
		z.closeNow(t)
	default:
		z.tracker.watcher.onceHoldsAreKnown()
	}
}

// closeNow keeps only the interception of the tab's requests. Chromium 156 crashes if a tab
// closes while a session is being told of a dialog in one of its cross-site frames.
func (z *closer) closeNow(t *tab) {
	t.attaching = true // so that it is not done again
	if z.tracker.guest {
		z.keepOpen(t)
	} else {
		z.tracker.jar.keepCookies(t)
	}
	for session, r := range z.conn.routes {
		switch {
		case r.listener == z.tracker && z.tracker.tabOf(session) == t:
			if !r.worker && z.tracker.interceptor.barsDocuments(t) {
				z.tracker.interceptor.intercept(t, session)
			}
			post(z.conn, session, page.Disable, protocol.Empty{}, nil)
		case r.target == t.info.TargetID:
			post(z.conn, r.parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
		}
	}
	z.insist(t, closePause)
}

// keepOpen is called before a tab closes. The person's browser would quit with its last one.
func (z *closer) keepOpen(closing *tab) {
	if k := z.tracker; closing.info.BrowserContextID == k.shared && k.vacant("") {
		post(k.conn, k.root, target.CreateTarget, target.CreateTargetParams{URL: "chrome://newtab", Background: new(true)}, nil)
	}
}

func (z *closer) insist(t *tab, pause time.Duration) {
	if z.tracker.tabs[t.info.TargetID] == t {
		post(z.conn, z.tracker.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.info.TargetID}, nil)
		z.conn.after(pause, func() {
			z.cutOff(t)
			z.insist(t, min(pause+closePause, tabTimeout))
		})
	}
}

// cutOff stops a tab's navigations, so that the next close meets none.
func (z *closer) cutOff(t *tab) {
	if z.tracker.tabs[t.info.TargetID] == t && t.session != "" && !t.cutOff {
		t.cutOff = true
		post(z.conn, t.session, fetch.Enable, fetch.EnableParams{}, nil)
	}
}

func (z *closer) remove(t *tab) {
	z.tracker.leavers.end(t)
	z.tracker.writes.onClosing(t)
	z.tracker.mocker.endDelays(func(d *delayed) bool { return d.tab == t })
	if z.tracker.owned(t.owner, t.info.TargetID) != nil {
		z.lose(t.owner, t.state())
	}
	if t.owner != "" {
		z.departed = append(z.departed[max(0, len(z.departed)-maxDeparted+1):], departed{t.owner, t.frames})
	}
	delete(z.tracker.tabs, t.info.TargetID)
	if opener := t.info.OpenerFrameID; t.refused() && z.tracker.tabs[target.ID(opener)] == nil {
		z.disown(ownership.Target(opener))
	}
	for c := range z.tracker.clients {
		delete(c.view.shown, t.info.TargetID)
	}
	if a := t.attachment; a != nil && a.session == "" {
		a.session = "closed" // which fails what is queued, and all that follows
		a.flush()
	}
}

// maxDeparted is more tabs than close within the life of a request.
const maxDeparted = 1024

// departed is a tab that has closed, whose last requests may be yet to come.
type departed struct {
	owner  ownership.Session
	frames map[protocol.FrameID]bool
}

// disown takes a closed tab out of the table, unless a popup that it was refused is still open. That is in no table,
// so only its opener could tell the next broker whose it is.
func (z *closer) disown(closed ownership.Target) {
	for _, t := range z.tracker.tabs {
		if t.refused() && t.openedBy(closed) {
			return
		}
	}
	z.tracker.owners.Drop(closed)
}

func (t *tab) refused() bool { return t.owner != "" && t.claim.Number == 0 }

func (z *closer) lose(s ownership.Session, last Tab) {
	z.disown(last.Target)
	losses := z.tracker.lossesOf(s)
	losses.Closed = append(losses.Closed[max(0, len(losses.Closed)-maxLosses+1):], last)
}
