package cdp

import (
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// gestureLife is how long after a click or a key a page may still open a popup.
const gestureLife = 5 * time.Second

// A target of the type "tab" wraps a page, and lives in the browser's own process:
// attaching to one does nothing to its page.
var (
	wrappersOnly = target.Filter{{Type: "tab"}}
	nothing      = target.Filter{{Exclude: true}}
)

// popups is the state of holding new tabs at their start, so that their followers miss
// nothing. Chromium can only hold every new tab, the person's too, and if we died they
// would wait for ever; so it is asked to only while an owned page may open one.
type popups struct {
	expected int
	holding  bool
	expiry   *time.Timer
	// unwrapping counts the held tabs whose pages are not known yet.
	unwrapping int
}

// ExpectPopups gives the followers of tabs that open from now on their whole first
// load. That lasts until done is called, and as long afterwards as a gesture does.
func (b *Browser) ExpectPopups() (done func()) {
	k := b.tracker
	k.conn.locked(func() {
		k.popups.expected++
		k.holdPopups(true)
	})
	return func() {
		k.conn.locked(func() {
			k.popups.expected--
			k.popups.expiry.Reset(gestureLife)
		})
	}
}

func (k *tracker) expirePopups() {
	k.conn.locked(func() { k.holdPopups(k.popups.expected > 0) })
}

func (k *tracker) holdPopups(hold bool) {
	if k.popups.holding == hold {
		return
	}
	k.popups.holding = hold
	filter := nothing // turning it off would end the sessions of the popups that it has caught
	if hold {
		filter = wrappersOnly
	}
	attachChildren(k.conn, k.root, hold, filter)
}

// onWrapperAttached hands a held page to its owner, and lets go of any other.
func (k *tracker) onWrapperAttached(e target.EventAttachedToTarget) {
	if !e.WaitingForDebugger {
		k.conn.detach(e.SessionID)
		return
	}
	k.popups.unwrapping++
	post(k.conn, e.SessionID, target.SetAutoAttach, autoAttach(true, pagesOnly), func(protocol.Empty, error) {
		kept := false
		for session, r := range k.conn.routes {
			if t := k.tabs[r.target]; r.parent == e.SessionID && t != nil && t.unattached() {
				k.takeSession(t, session)
				kept = true
			}
		}
		post(k.conn, e.SessionID, runtime.RunIfWaitingForDebugger, protocol.Empty{}, nil)
		if !kept {
			k.conn.detach(e.SessionID)
		}
		k.popups.unwrapping--
		k.attachTabs()
	})
}
