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
	part
	expected int
	holding  bool
	expiry   *time.Timer
	// held has the sessions of the pages that wait, until each is taken over or has been let go.
	held map[target.SessionID]bool
}

// ExpectPopups gives the followers of tabs that open from now on their whole first
// load. That lasts until done is called, and as long afterwards as a gesture does.
func (b *Browser) ExpectPopups() (done func()) { return b.tracker.popups.expect() }

func (p *popups) expect() (done func()) {
	p.conn.locked(func() {
		p.expected++
		p.holdPopups(true)
	})
	return func() {
		p.conn.locked(func() {
			p.expected--
			p.expiry.Reset(gestureLife)
		})
	}
}

func (p *popups) expirePopups() {
	p.conn.locked(func() { p.holdPopups(p.expected > 0 || p.tracker.interceptor.anyEarly()) })
}

// anyEarly reports whether any session has rules that a page must get before it runs.
func (n *interceptor) anyEarly() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(n.rules)), func(g *Rules) bool { return g.early() })
}

func (p *popups) holdPopups(hold bool) {
	if p.holding == hold || p.tracker.guest { // it would attach to each of the person's tabs
		return
	}
	p.holding = hold
	if !hold {
		attachChildren(p.conn, p.tracker.root, false, nothing) // turning it off would end the sessions that it has made
		return
	}
	post(p.conn, p.tracker.root, target.SetAutoAttach, autoAttach(true, pagesOnly), func(protocol.Empty, error) { p.dropSpareSessions() })
}

// dropSpareSessions deals with those that Chromium gives us for the pages which are open
// already. Nothing is ever sent on one. An owned tab keeps its own, and so gets no other.
func (p *popups) dropSpareSessions() {
	for session, r := range p.conn.routes {
		switch t := p.tracker.tabs[r.target]; {
		case r.parent != p.tracker.root || r.listener != p.tracker || p.held[session] || t != nil && t.session == session:
		case t != nil && t.owner != "":
			r.listener = nil
		default:
			p.conn.detach(session)
		}
	}
}

// onHeld hands a page that waits at its start to its owner, and lets go of any other.
func (p *popups) onHeld(session target.SessionID, id target.ID) {
	p.held[session] = true
	served := func() {
		delete(p.held, session)
		p.tracker.watcher.serveTabs()
	}
	p.tracker.afterAllSent(func() { // by then it has its owner
		if t := p.tracker.tabs[id]; t != nil && p.tracker.watcher.needsSession(t) {
			p.tracker.watcher.takeSession(t, session)
			served()
			return
		} else if t != nil && t.owner != "" && t.session == "" { // it is refused, and runs for a moment all the same
			t.session = session
			post(p.conn, session, network.Enable, network.EnableParams{}, nil)
			p.tracker.sockets.condition(t, session)
			p.tracker.interceptor.intercept(t, session)
			post(p.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, func(protocol.Empty, error) { served() })
			return
		}
		// Its opener waits with it, and would go on waiting if it were only detached, or closed.
		post(p.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, func(protocol.Empty, error) {
			p.conn.detach(session)
			served()
		})
	})
}

func (p *popups) isHeld(t *tab) bool {
	for session := range p.held {
		if r := p.conn.routes[session]; r != nil && r.target == t.info.TargetID {
			return true
		}
	}
	return false
}
