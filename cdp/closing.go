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
	// departure is how long a released session's gate stays, for the requests that outlive their pages.
	departure = 30 * time.Second
)

// CloseTab closes one of the session's tabs, whatever its page is doing, and
// waits until it is gone. One that was lent goes back instead.
func (b *Browser) CloseTab(ctx context.Context, s ownership.Session, id ownership.Target) error {
	var t *tab
	b.conn.locked(func() {
		if t = b.tracker.owned(s, target.ID(id)); t != nil {
			b.tracker.close(t)
		}
	})
	if t == nil {
		return ErrNoTab
	}
	return b.until(ctx, func() bool { return b.tracker.tabs[t.info.TargetID] != t })
}

// Release closes the session's tabs and isolated contexts, and waits until the tabs
// are gone. If it gives up, they are still the session's, and are still being closed.
func (b *Browser) Release(ctx context.Context, s ownership.Session) error {
	k := b.tracker
	return b.until(ctx, func() (gone bool) {
		gone = true
		for _, t := range k.tabs {
			if t.owner == s && t.claim.Lent { // first, so that its popups go back too
				k.close(t)
			}
		}
		for _, t := range k.tabs {
			if t.owner == s {
				gone = false
				k.close(t)
			}
		}
		if gone {
			k.forget(s)
		}
		return gone
	})
}

func (k *tracker) forget(s ownership.Session) {
	for _, id := range k.owners.Release(s).Contexts {
		k.dispose(id)
	}
	delete(k.losses, s)
	k.forgetDownloads(s, 0)
	gate := k.gates[s]
	k.after(departure, func() {
		if k.gates[s] == gate { // else it has come back
			delete(k.gates, s)
			delete(k.bulk, s)
			delete(k.losses, s)
			k.interceptAll()
			k.popups.expiry.Reset(gestureLife)
		}
	})
}

// after runs f with conn.mu held.
func (k *tracker) after(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		select {
		case <-k.conn.done:
		default:
			k.conn.locked(f)
		}
	})
}

// close closes a tab, as soon as it cannot be held.
func (k *tracker) close(t *tab) {
	if t.closing {
		return
	}
	t.closing = true
	k.mockClosing(t)
	switch {
	case t.claim.Lent:
		t.attaching = true
		k.giveBack(t)
	case t.session != "":
		k.closeNow(t)
	default:
		k.onceHoldsAreKnown()
	}
}

// closeNow keeps only the interception of the tab's requests. Chromium 156 crashes if a tab
// closes while a session is being told of a dialog in one of its cross-site frames.
func (k *tracker) closeNow(t *tab) {
	t.attaching = true // so that it is not done again
	if k.guest {
		k.keepOpen(t)
	} else {
		k.keepCookies(t)
	}
	for session, r := range k.conn.routes {
		switch {
		case r.listener == k && k.tabOf(session) == t:
			post(k.conn, session, page.Disable, protocol.Empty{}, nil)
		case r.target == t.info.TargetID:
			post(k.conn, r.parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
		}
	}
	k.insist(t, closePause)
}

func (k *tracker) insist(t *tab, pause time.Duration) {
	if k.tabs[t.info.TargetID] == t {
		post(k.conn, k.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.info.TargetID}, nil)
		k.after(pause, func() {
			k.starve(t)
			k.insist(t, min(pause+closePause, tabTimeout))
		})
	}
}

// starve stops a tab's navigations, so that the next close meets none.
func (k *tracker) starve(t *tab) {
	if k.tabs[t.info.TargetID] == t && t.session != "" && !t.starved {
		t.starved = true
		post(k.conn, t.session, fetch.Enable, fetch.EnableParams{}, nil)
	}
}

func (k *tracker) remove(t *tab) {
	k.endDelays(func(d *delayed) bool { return d.tab == t })
	if k.owned(t.owner, t.info.TargetID) != nil {
		k.lose(t.owner, t.state())
	}
	if t.owner != "" {
		k.departed = append(k.departed[max(0, len(k.departed)-maxDeparted+1):], departed{t.owner, t.frames})
	}
	delete(k.tabs, t.info.TargetID)
	for c := range k.clients {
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

func (k *tracker) lose(s ownership.Session, last Tab) {
	k.owners.Drop(last.Target)
	losses := k.losses[s]
	losses.Closed = append(losses.Closed[max(0, len(losses.Closed)-maxLosses+1):], last)
	k.losses[s] = losses
}
