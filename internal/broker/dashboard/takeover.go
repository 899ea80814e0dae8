package dashboard

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// Pictures follow each other this quickly while they differ, and this slowly once they have long been the same.
	quickest, slowest = 30 * time.Millisecond, 250 * time.Millisecond
	// lookInterval is how often the page is asked what its picture leaves out.
	lookInterval = 200 * time.Millisecond
	// maxGestures is more than a person makes before they see that the page is stuck.
	maxGestures = 1024
	// leaveTimeout is how long the last gestures get.
	leaveTimeout = 3 * time.Second
	// maxFit is the side of the largest viewport that a screen may ask for.
	maxFit = 4000
)

// takeOver is the person's use of one session's tabs, or of their own.
type takeOver struct {
	browser *cdp.Browser
	owner   ownership.Session
	fit     takeover.Size
	end     func()
	// known are the owner's tabs that are not news. trail has those that the person has been in, the present one last.
	known, trail []ownership.Target
	live         *liveTab
	// earlier are the downloads from before it.
	earlier []cdp.Download
}

// liveTab serves one tab, with a goroutine for gestures and one for pictures.
type liveTab struct {
	target   ownership.Target
	gestures chan takeover.Gesture
	// seen says that the page has shown the last picture. A page that is hidden does not say so.
	seen  chan struct{}
	leave func()
}

func (t *takeOver) tabs() []cdp.Tab {
	if t.owner == cdp.Person {
		return t.browser.Unowned()
	}
	return slices.DeleteFunc(t.browser.Tabs(t.owner), func(tab cdp.Tab) bool { return tab.Closing })
}

// downloads offers those that the person has begun, which are otherwise only on the browser's machine.
func (t *takeOver) downloads(f *files) []offer {
	offers := []offer{}
	for _, d := range t.browser.Owner(t.owner).Downloads() {
		if !slices.ContainsFunc(t.earlier, func(earlier cdp.Download) bool { return earlier.ID == d.ID }) {
			offers = append(offers, f.offer(d))
		}
	}
	return offers
}

// leaveTab ends the person's use of the present tab, if they have begun it.
func (t *takeOver) leaveTab() {
	if t.live != nil {
		t.live.leave()
		t.live = nil
	}
}

// control takes over a tab, or with "" hands back.
func (v *viewer) control(ctx context.Context, target ownership.Target, fit takeover.Size) {
	v.sent["control"] = nil // the page waits to hear
	v.glance(ctx)           // the tab may be a moment old
	tab, listed := v.tabs[target]
	b := v.backend.Browser()
	if !listed || b == nil || v.takeOver != nil && v.takeOver.owner != tab.owner {
		v.handBack()
	}
	if !listed || b == nil {
		if target != "" {
			v.report(ctx, "", errGone)
		}
		return
	}
	if v.takeOver == nil {
		handBack := v.backend.TakeOver(string(tab.owner))
		v.dropped.end(tab.owner)
		attended, expected := b.Owner(tab.owner).Attend(), b.ExpectPopups()
		v.takeOver = &takeOver{browser: b, owner: tab.owner, earlier: b.Owner(tab.owner).Downloads(), end: func() {
			attended()
			expected()
			handBack()
		}}
		for _, other := range v.takeOver.tabs() {
			v.takeOver.known = append(v.takeOver.known, other.Target)
			if other.Target == target {
				v.takeOver.trail = []ownership.Target{other.From}
			}
		}
	}
	v.takeOver.leaveTab() // its size may change
	v.takeOver.trail = append(v.takeOver.trail, target)
	if min(fit.Width, fit.Height) < 1 || max(fit.Width, fit.Height) > maxFit {
		fit = takeover.Size{}
	}
	v.takeOver.fit = fit
}

func (v *viewer) handBack() {
	if t := v.takeOver; t != nil {
		t.leaveTab()
		t.end()
		v.takeOver = nil
	}
}

// drop leaves the session held, since the person may be in the middle of a sign-in.
func (v *viewer) drop() {
	if t := v.takeOver; t != nil {
		t.leaveTab()
		v.dropped.keep(t.owner, t.end)
	}
}

// follow moves the person to a popup that has opened, or to where they came from when their tab has closed. It
// returns what will tell of the next change.
func (v *viewer) follow(ctx context.Context) (changed <-chan struct{}) {
	t := v.takeOver
	if t == nil {
		v.update(ctx, "control", false)
		return nil
	}
	changed, tabs := t.browser.Changed(), t.tabs()
	if t.browser != v.backend.Browser() {
		tabs = nil
	}
	present, ok := t.advance(tabs)
	if !ok {
		v.handBack()
		return v.follow(ctx)
	}
	if t.live != nil && t.live.target != present.Target {
		t.leaveTab()
	}
	v.update(ctx, "control", map[string]any{"session": t.owner, "target": present.Target, "url": present.URL, "downloads": t.downloads(v.files)})
	if t.live == nil {
		t.live = v.connect(ctx, *t, subject{owner: t.owner, target: present.Target})
	}
	return changed
}

// advance brings the trail up to date, and returns the tab at its end.
func (t *takeOver) advance(tabs []cdp.Tab) (present cdp.Tab, ok bool) {
	open := map[ownership.Target]cdp.Tab{}
	for _, tab := range tabs {
		open[tab.Target] = tab
		if slices.Contains(t.known, tab.Target) {
			continue
		}
		t.known = append(t.known, tab.Target)
		if tab.From != "" && slices.Contains(t.trail, tab.From) {
			t.trail = append(t.trail, tab.Target)
		}
	}
	t.trail = slices.DeleteFunc(t.trail, func(target ownership.Target) bool { _, ok := open[target]; return !ok })
	if len(t.trail) == 0 {
		return present, false
	}
	return open[t.trail[len(t.trail)-1]], true
}

// pass hands a command to the live tab, unless it was meant for a tab that the person has since left.
func (v *viewer) pass(ctx context.Context, c command) {
	if v.takeOver == nil || v.takeOver.live.target != c.Target {
		return
	}
	if address, err := guard.Complete(c.Gesture.Text); c.Gesture.Type == "go" && err == nil {
		c.Gesture.Text = address
	}
	if s := v.takeOver.live; c.Do == "seen" {
		select {
		case s.seen <- struct{}{}:
		default:
		}
	} else {
		select {
		case s.gestures <- c.Gesture:
		default:
			v.report(ctx, "", fault.New(fault.Busy, "The page is not taking your input."))
		}
	}
}

func (v *viewer) connect(ctx context.Context, t takeOver, tab subject) *liveTab {
	var work sync.WaitGroup
	working, abandon := context.WithCancel(ctx)
	filming, stopFilming := context.WithCancel(working)
	s := &liveTab{target: tab.target, gestures: make(chan takeover.Gesture, maxGestures), seen: make(chan struct{}, 1)}
	s.leave = func() {
		defer abandon()
		defer time.AfterFunc(leaveTimeout, abandon).Stop()
		stopFilming()
		close(s.gestures)
		work.Wait()
	}
	work.Go(func() {
		at, err := takeover.Begin(working, t.browser, tab.owner, tab.target, t.fit, v.backend.Conceal)
		if err != nil { // it has closed
			return
		}
		defer at.Leave(working)
		work.Go(func() { s.film(filming, v, at, tab) })
		s.perform(working, v, at, tab)
	})
	return s
}

func (s *liveTab) perform(ctx context.Context, v *viewer, at *takeover.Tab, tab subject) {
	var told any
	for looks, look := time.Tick(lookInterval), true; ; {
		if look && len(s.gestures) == 0 {
			if picks := at.Picks(ctx); picks != nil {
				v.report(ctx, "The agent gets that with its next reply.", v.backend.Point(tab.owner, tab.target, *picks))
			}
			if sight := at.Look(ctx); !reflect.DeepEqual(sight, told) {
				told = sight
				v.send(ctx, "sight", sight)
			}
		}
		select {
		case g, more := <-s.gestures:
			look = g.Type != "mouseMoved" && g.Type != "mouseWheel"
			switch {
			case !more || ctx.Err() != nil:
				return
			case g.Type == "copy":
				v.send(ctx, "copied", at.Copy(ctx))
			default:
				v.report(ctx, "", at.Perform(ctx, g))
			}
		case <-looks:
			look = true
		}
	}
}

func (s *liveTab) film(ctx context.Context, v *viewer, at *takeover.Tab, tab subject) {
	var last picture
	for pause := quickest; ctx.Err() == nil; pause = min(pause+quickest/4, slowest) {
		if last.retake(ctx, v, tab, at.Picture) {
			select {
			case <-s.seen:
				pause = quickest
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
