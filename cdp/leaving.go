package cdp

import (
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
)

// What a page sends as it is left, such as a draft that it saves, is past its own session: only the browser's sees it.
// That would hold up the person's requests too, so it looks only while an owned page is being left, and only at the
// kinds of request that can outlive one.

// afterLeaving is how long the last of those requests may take to start.
const afterLeaving = time.Second

var outlivingKinds = []*fetch.RequestPattern{{ResourceType: network.ResourceTypeXHR}, {ResourceType: network.ResourceTypePing}}

// leavers are the owned tabs whose pages are being left.
type leavers struct {
	part
	// tabs has the address that each is leaving, and how often it has begun to.
	tabs map[*tab]*leaver
}

type leaver struct {
	page  string
	turns int
}

func (l *leavers) onPageEvent(t *tab, event *message) {
	if event.Method != page.FrameStartedLoading.Method && event.Method != page.FrameStoppedLoading.Method {
		return
	}
	var e page.EventFrameStartedLoading
	switch {
	case decode(event.Params, &e) != nil || string(e.FrameID) != string(t.info.TargetID):
	case event.Method == page.FrameStartedLoading.Method:
		l.begin(t)
	case !t.closing:
		l.end(t)
	}
}

func (l *leavers) begin(t *tab) {
	if !strings.HasPrefix(t.info.URL, "http") || t.owner == "" || t.closing && t.claim.Lent {
		return
	}
	if l.tabs[t] == nil {
		if l.tabs[t] = new(leaver); len(l.tabs) == 1 {
			l.tracker.interceptor.interceptAll()
		}
	}
	l.tabs[t].page = t.info.URL
	l.tabs[t].turns++
}

// end is for when the next document has come, or none will.
func (l *leavers) end(t *tab) {
	leaving := l.tabs[t]
	if leaving == nil {
		return
	}
	turns := leaving.turns
	l.conn.after(afterLeaving, func() {
		if l.tabs[t] != leaving || leaving.turns != turns {
			return
		}
		if delete(l.tabs, t); len(l.tabs) == 0 {
			l.tracker.interceptor.interceptAll()
		}
	})
}

func (l *leavers) patterns() []*fetch.RequestPattern {
	if len(l.tabs) == 0 {
		return nil
	}
	return outlivingKinds
}

// witness returns what tells a session of a write that its tab cannot report, or nil. That runs without conn.mu.
func (l *leavers) witness(e *paused) func() {
	for t, leaving := range l.tabs {
		unreported := e.NetworkID == "" || t.closing
		if tell := l.tracker.interceptor.rulesOf(t.owner).Parting; tell != nil && unreported && t.frames[e.Frame] {
			w := e.write()
			w.Tab, w.Page = t.claim.Number, leaving.page
			return func() { tell(w) }
		}
	}
	return nil
}
