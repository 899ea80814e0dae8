package cdp

import (
	"cmp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// watch keeps a session on an owned tab, without which a dialog could not be answered.
func (k *tracker) watch(t *tab, s ownership.Session, claim ownership.Tab) {
	t.owner, t.claim, t.frames = s, claim, map[protocol.FrameID]bool{protocol.FrameID(t.info.TargetID): true}
	for name, id := range k.owners.Holding(s).Contexts {
		if string(id) == string(t.info.BrowserContextID) {
			t.context = name
		}
	}
	t.family = cmp.Or(claim.Opener, claim.Number)
	for _, other := range k.tabs {
		if other.owner == s && claim.Opener != 0 && other.claim.Number == claim.Opener {
			t.family = other.family
		}
	}
	if k.follow != nil {
		t.attachment = &Attachment{conn: k.conn, tracker: k, target: t.info.TargetID, shared: true}
		t.attachment.follower = k.follow(t)
	}
	if t.session != "" { // it was tended
		k.takeSession(t, t.session)
	}
	k.onceHoldsAreKnown()
	k.showToDrivers(t)
}

// onceHoldsAreKnown calls serveTabs when we have heard whether each tab so far is held.
func (k *tracker) onceHoldsAreKnown() {
	if k.popups.holding {
		k.afterAllSent(k.serveTabs)
	} else {
		k.serveTabs()
	}
}

// afterAllSent calls f once the browser has dealt with the commands sent so far.
func (k *tracker) afterAllSent(f func()) {
	post(k.conn, k.root, browser.GetVersion, protocol.Empty{}, func(browser.GetVersionResult, error) { f() })
}

func (k *tracker) needsSession(t *tab) bool {
	return (t.claim.Number != 0 || k.tends(t)) && !t.attaching && !t.closing
}

// serveTabs attaches to the owned tabs that have no session, and closes the unwanted ones.
// Both wait while a tab is held.
func (k *tracker) serveTabs() {
	for _, t := range k.tabs {
		switch {
		case t.attaching || k.isHeld(t):
		case t.closing:
			k.closeNow(t)
		case k.needsSession(t):
			t.attaching = true
			post(k.conn, k.root, target.AttachToTarget, flat(t.info.TargetID), func(r target.AttachToTargetResult, err error) {
				switch {
				case t.closing && t.claim.Lent:
					k.conn.detach(r.SessionID)
				case t.closing:
					k.closeNow(t)
				case err == nil: // else it closed meanwhile
					k.takeSession(t, r.SessionID)
				}
			})
		}
	}
}

func (k *tracker) takeSession(t *tab, session target.SessionID) {
	t.attaching, t.session = true, session
	if t.owner == "" {
		k.tend(session)
		return
	}
	if t.attachment != nil {
		t.attachment.session = session
		defer t.attachment.flush()
	}
	k.watchProcess(t, session)
	// Showing a prerendered page would swap the tab's target for one with no owner.
	post(k.conn, session, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{IsAllowed: false}, nil)
	k.signal()
}

// watchProcess sets up one of a tab's processes, which is held at its start if it is new,
// and always lets it go.
func (k *tracker) watchProcess(t *tab, session target.SessionID) {
	r := k.conn.routes[session]
	if r == nil {
		return
	}
	if !r.worker { // whose requests are intercepted as its page's
		k.intercept(t, session)
	}
	if !r.worker && !t.closing {
		post(k.conn, session, page.Enable, page.EnableParams{}, nil)
	}
	children := framesOnly
	if t.attachment != nil {
		t.attachment.setUp(session)
		children = framesAndWorkers
	}
	if k.gateOf(t.owner).Sockets != nil || t.conditions != Unthrottled {
		k.condition(t, session)
	}
	k.divertSockets(t, session)
	if k.gateOf(t.owner).Mocks != nil || t.headers != nil {
		k.bypassCaches(t, session)
	}
	attachChildren(k.conn, session, true, children)
	post(k.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, nil)
	if r.worker || t.fresh() { // there is no frame to find, nor input to notice
		return
	}
	post(k.conn, session, page.GetFrameTree, protocol.Empty{}, func(r page.GetFrameTreeResult, _ error) {
		for _, frame := range framesIn(r.FrameTree) {
			t.frames[frame.ID] = true
			k.noticeInput(t, session, frame.ID)
		}
	})
}

// framesIn flattens a tree, which may be nil.
func framesIn(tree *page.FrameTree) (frames []*protocol.Frame) {
	for trees := []*page.FrameTree{tree}; len(trees) > 0 && trees[0] != nil; trees = append(trees[1:], trees[0].ChildFrames...) {
		frames = append(frames, trees[0].Frame)
	}
	return frames
}

// tabWith returns the owned tab that holds a frame, or nil.
func (k *tracker) tabWith(frame protocol.FrameID) *tab {
	for _, t := range k.tabs {
		if t.frames[frame] {
			return t
		}
	}
	return nil
}

// sessionsOf returns the tracker's own with a tab's processes.
func (k *tracker) sessionsOf(t *tab) (sessions []target.SessionID) {
	for session, r := range k.conn.routes {
		if r.listener == k && k.tabOf(session) == t {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// tabOf returns the tab of one of the tracker's sessions, or nil.
func (k *tracker) tabOf(session target.SessionID) *tab {
	for r := k.conn.routes[session]; r != nil && r.parent != ""; r = k.conn.routes[r.parent] {
		if t := k.tabs[r.target]; t != nil {
			return t
		}
	}
	return nil
}

func (k *tracker) onPageEvent(t *tab, event *message) {
	if t.owner == "" && !strings.HasPrefix(event.Method, "Page.javascriptDialog") {
		t.crashed = t.crashed && event.Method != page.FrameNavigated.Method
		return
	}
	switch event.Method {
	case target.AttachedToTarget.Method:
		var e target.EventAttachedToTarget
		if decode(event.Params, &e) == nil {
			k.watchProcess(t, e.SessionID)
		}
		return
	case network.WebSocketCreated.Method:
		k.onSocket(t, event)
		return
	case page.FrameAttached.Method, page.FrameDetached.Method:
		var e page.EventFrameDetached
		if _ = decode(event.Params, &e); e.Reason == "remove" {
			delete(t.frames, e.FrameID)
		} else {
			t.frames[e.FrameID] = true
		}
		return
	case page.JavascriptDialogOpening.Method:
		var e page.EventJavascriptDialogOpening
		_ = decode(event.Params, &e) // the dialog is open whatever it says
		t.dialog = &Dialog{Type: string(e.Type), Message: e.Message, DefaultText: e.DefaultPrompt, URL: e.URL}
		t.dialogs++
	case page.JavascriptDialogClosed.Method:
		t.dialog = nil
	case page.FrameNavigated.Method:
		var e struct {
			Frame struct {
				ID     protocol.FrameID `json:"id"`
				Parent string           `json:"parentId"`
				URL    string           `json:"url"`
			} `json:"frame"`
			Type page.NavigationType `json:"type"`
		}
		if decode(event.Params, &e) != nil {
			return
		}
		k.noticeInput(t, event.Session, e.Frame.ID)
		if e.Frame.Parent != "" {
			return
		}
		t.loads++
		if t.crashed, t.restored = false, ""; e.Type == page.NavigationTypeBackForwardCacheRestore {
			t.restored = e.Frame.URL
		}
	case page.FrameRequestedNavigation.Method:
		var e page.EventFrameRequestedNavigation
		if decode(event.Params, &e) != nil || e.Disposition != "newTab" && e.Disposition != "newWindow" {
			return
		}
		k.links = append(k.links, link{from: t, url: e.URL, at: time.Now()})
		k.matchLinks()
	default:
		return
	}
	k.signal()
}
