package cdp

import (
	"maps"
	"slices"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// gestureLife is how long after a click or a key a page may still open a popup.
const gestureLife = 5 * time.Second

var nothing = target.Filter{{Exclude: true}}

// popups is the state of holding new tabs at their start, so that their followers miss
// nothing. Chromium can only hold every new tab, the person's too, and if we died they
// would wait for ever; so it is asked to only while an owned page may open one, or
// would get round its rules if it did.
type popups struct {
	expected int
	holding  bool
	expiry   *time.Timer
	// held has the sessions of the pages that wait, until each is taken over or has been let go.
	held map[target.SessionID]bool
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
	k.conn.locked(func() { k.holdPopups(k.popups.expected > 0 || k.gatesEarly()) })
}

// gatesEarly reports whether any session has rules that a page must get before it runs.
func (k *tracker) gatesEarly() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(k.gates)), func(g *Gate) bool { return g.early() })
}

func (k *tracker) holdPopups(hold bool) {
	if k.popups.holding == hold || k.guest { // it would attach to each of the person's tabs
		return
	}
	k.popups.holding = hold
	if !hold {
		attachChildren(k.conn, k.root, false, nothing) // turning it off would end the sessions that it has made
		return
	}
	post(k.conn, k.root, target.SetAutoAttach, autoAttach(true, pagesOnly), func(protocol.Empty, error) { k.dropSpareSessions() })
}

// dropSpareSessions deals with those that Chromium gives us for the pages which are open
// already. Nothing is ever sent on one. An owned tab keeps its own, and so gets no other.
func (k *tracker) dropSpareSessions() {
	for session, r := range k.conn.routes {
		switch t := k.tabs[r.target]; {
		case r.parent != k.root || r.listener != k || k.popups.held[session] || t != nil && t.session == session:
		case t != nil && t.owner != "":
			r.listener = nil
		default:
			k.conn.detach(session)
		}
	}
}

// onHeld hands a page that waits at its start to its owner, and lets go of any other.
func (k *tracker) onHeld(session target.SessionID, id target.ID) {
	k.popups.held[session] = true
	served := func() {
		delete(k.popups.held, session)
		k.serveTabs()
	}
	k.afterAllSent(func() { // by then it has its owner
		if t := k.tabs[id]; t != nil && k.needsSession(t) {
			k.takeSession(t, session)
			served()
			return
		} else if t != nil && t.owner != "" && t.session == "" { // it is refused, and runs for a moment all the same
			t.session = session
			post(k.conn, session, network.Enable, network.EnableParams{}, nil)
			k.condition(t, session)
			k.intercept(t, session)
			post(k.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, func(protocol.Empty, error) { served() })
			return
		}
		// Its opener waits with it, and would go on waiting if it were only detached, or closed.
		post(k.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, func(protocol.Empty, error) {
			k.conn.detach(session)
			served()
		})
	})
}

func (k *tracker) isHeld(t *tab) bool {
	for session := range k.popups.held {
		if r := k.conn.routes[session]; r != nil && r.target == t.info.TargetID {
			return true
		}
	}
	return false
}
