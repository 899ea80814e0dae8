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

// watcher keeps a DevTools session with each tab that needs one, and takes in its events.
type watcher struct{ part }

// watch keeps a session on an owned tab, without which a dialog could not be answered.
func (w *watcher) watch(t *tab, s ownership.Session, claim ownership.Tab) {
	t.owner, t.claim, t.frames = s, claim, map[protocol.FrameID]bool{protocol.FrameID(t.info.TargetID): true}
	for name, id := range w.tracker.owners.Holding(s).Contexts {
		if string(id) == string(t.info.BrowserContextID) {
			t.context = name
		}
	}
	t.family = cmp.Or(claim.Opener, claim.Number)
	for _, other := range w.tracker.tabs {
		if other.owner == s && claim.Opener != 0 && other.claim.Number == claim.Opener {
			t.family = other.family
		}
	}
	if w.tracker.follow != nil {
		t.attachment = &Attachment{conn: w.conn, tracker: w.tracker, target: t.info.TargetID, shared: true}
		t.attachment.follower = w.tracker.follow(t)
	}
	if t.session != "" { // it was tended
		w.takeSession(t, t.session)
	}
	w.onceHoldsAreKnown()
	w.tracker.showToDrivers(t)
}

// onceHoldsAreKnown calls serveTabs when we have heard whether each tab so far is held.
func (w *watcher) onceHoldsAreKnown() {
	if w.tracker.popups.holding {
		w.tracker.afterAllSent(w.serveTabs)
	} else {
		w.serveTabs()
	}
}

// afterAllSent calls f once the browser has dealt with the commands sent so far.
func (k *tracker) afterAllSent(f func()) {
	post(k.conn, k.root, browser.GetVersion, protocol.Empty{}, func(browser.GetVersionResult, error) { f() })
}

func (w *watcher) needsSession(t *tab) bool {
	return (t.claim.Number != 0 || w.tends(t)) && !t.attaching && !t.closing
}

// serveTabs attaches to the owned tabs that have no session, and closes the unwanted ones.
// Both wait while a tab is held.
func (w *watcher) serveTabs() {
	for _, t := range w.tracker.tabs {
		switch {
		case t.attaching || w.tracker.popups.isHeld(t):
		case t.closing:
			w.tracker.closer.closeNow(t)
		case w.needsSession(t):
			t.attaching = true
			post(w.conn, w.tracker.root, target.AttachToTarget, flat(t.info.TargetID), func(r target.AttachToTargetResult, err error) {
				switch {
				case t.closing && t.claim.Lent:
					w.conn.detach(r.SessionID)
				case t.closing:
					w.tracker.closer.closeNow(t)
				case err == nil: // else it closed meanwhile
					w.takeSession(t, r.SessionID)
				}
			})
		}
	}
}

func (w *watcher) takeSession(t *tab, session target.SessionID) {
	t.attaching, t.session = true, session
	if t.owner == "" {
		w.tend(session)
		return
	}
	if t.attachment != nil {
		t.attachment.session = session
		defer t.attachment.flush()
	}
	w.watchProcess(t, session)
	// Showing a prerendered page would swap the tab's target for one with no owner.
	post(w.conn, session, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{IsAllowed: false}, nil)
	w.tracker.signal()
}

// watchProcess sets up one of a tab's processes, which is held at its start if it is new,
// and always lets it go.
func (w *watcher) watchProcess(t *tab, session target.SessionID) {
	r := w.conn.routes[session]
	if r == nil {
		return
	}
	if !r.worker { // whose requests are intercepted as its page's
		w.tracker.interceptor.intercept(t, session)
	}
	if !r.worker && !t.closing {
		post(w.conn, session, page.Enable, page.EnableParams{}, nil)
	}
	children := framesOnly
	if t.attachment != nil {
		t.attachment.setUp(session)
		children = framesAndWorkers
	}
	if w.tracker.interceptor.rulesOf(t.owner).Sockets != nil || t.conditions != Unthrottled {
		w.tracker.sockets.condition(t, session)
	}
	w.tracker.sockets.divertSockets(t, session)
	if rules := w.tracker.interceptor.rulesOf(t.owner); rules.bypass() || t.headers != nil {
		w.tracker.interceptor.bypassCaches(t, session)
	}
	attachChildren(w.conn, session, true, children)
	post(w.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, nil)
	if r.worker || t.fresh() { // there is no frame to find, nor input to notice
		return
	}
	post(w.conn, session, page.GetFrameTree, protocol.Empty{}, func(r page.GetFrameTreeResult, _ error) {
		for _, frame := range framesIn(r.FrameTree) {
			t.frames[frame.ID] = true
			w.noticeInput(t, session, frame.ID)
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

func (w *watcher) onPageEvent(t *tab, event *message) {
	if t.owner == "" && !strings.HasPrefix(event.Method, "Page.javascriptDialog") {
		t.crashed = t.crashed && event.Method != page.FrameNavigated.Method
		return
	}
	w.tracker.writes.onPageEvent(t, event)
	w.tracker.leavers.onPageEvent(t, event)
	switch event.Method {
	case target.AttachedToTarget.Method:
		var e target.EventAttachedToTarget
		if decode(event.Params, &e) == nil {
			w.watchProcess(t, e.SessionID)
		}
		return
	case network.WebSocketCreated.Method:
		w.tracker.sockets.onSocket(t, event)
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
		w.noticeInput(t, event.Session, e.Frame.ID)
		if e.Frame.Parent != "" {
			return
		}
		t.loads++
		w.tracker.leavers.end(t)
		if t.crashed, t.restored = false, ""; e.Type == page.NavigationTypeBackForwardCacheRestore {
			t.restored = e.Frame.URL
		}
	case page.FrameRequestedNavigation.Method:
		var e page.EventFrameRequestedNavigation
		if decode(event.Params, &e) != nil || e.Disposition != "newTab" && e.Disposition != "newWindow" {
			return
		}
		w.tracker.claims.links = append(w.tracker.claims.links, link{from: t, url: e.URL, at: time.Now()})
		w.tracker.claims.matchLinks()
	default:
		return
	}
	w.tracker.signal()
}
