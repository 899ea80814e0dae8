package dashboard

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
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

// takeover is the person's use of one session's tabs, or of their own.
type takeover struct {
	browser *cdp.Browser
	owner   ownership.Session
	fit     page.Size
	end     func()
	// known are the owner's tabs that are not news. trail has those that the person has been in, the present one last.
	known, trail []ownership.Target
	seat         *seat
}

// seat serves one tab, with a goroutine for gestures and one for pictures.
type seat struct {
	target   ownership.Target
	gestures chan page.Gesture
	// seen says that the page has shown the last picture. A page that is hidden does not say so.
	seen  chan struct{}
	leave func()
}

func (t *takeover) tabs() []cdp.Tab {
	if t.owner == cdp.Person {
		return t.browser.Unowned()
	}
	return slices.DeleteFunc(t.browser.Tabs(t.owner), func(tab cdp.Tab) bool { return tab.Closing })
}

// control takes over a tab, or with "" hands back.
func (v *viewer) control(ctx context.Context, target ownership.Target, fit page.Size) {
	v.sent["control"] = nil // the page waits to hear
	v.glance(ctx)           // the tab may be a moment old
	tab, listed := v.tabs[target]
	b := v.backend.Browser()
	if !listed || b == nil || v.takeover != nil && v.takeover.owner != tab.owner {
		v.handBack()
	}
	if !listed || b == nil {
		if target != "" {
			v.report(ctx, "", errGone)
		}
		return
	}
	if v.takeover == nil {
		handBack := v.backend.TakeOver(string(tab.owner))
		v.dropped.end(tab.owner)
		attended, expected := b.Attend(tab.owner), b.ExpectPopups()
		v.takeover = &takeover{browser: b, owner: tab.owner, end: func() {
			attended()
			expected()
			handBack()
		}}
		for _, other := range v.takeover.tabs() {
			v.takeover.known = append(v.takeover.known, other.Target)
			if other.Target == target {
				v.takeover.trail = []ownership.Target{other.From}
			}
		}
	}
	if t := v.takeover; t.seat != nil { // its size may change
		t.seat.leave()
		t.seat = nil
	}
	v.takeover.trail = append(v.takeover.trail, target)
	if min(fit.Width, fit.Height) < 1 || max(fit.Width, fit.Height) > maxFit {
		fit = page.Size{}
	}
	v.takeover.fit = fit
}

func (v *viewer) handBack() {
	if t := v.takeover; t != nil {
		if t.seat != nil {
			t.seat.leave()
		}
		t.end()
		v.takeover = nil
	}
}

// drop leaves the session held, since the person may be in the middle of a sign-in.
func (v *viewer) drop() {
	if t := v.takeover; t != nil {
		if t.seat != nil {
			t.seat.leave()
		}
		v.dropped.keep(t.owner, t.end)
	}
}

// follow seats the person in a popup that has opened, or where they came from when their tab has closed. It
// returns what will tell of the next change.
func (v *viewer) follow(ctx context.Context) (changed <-chan struct{}) {
	t := v.takeover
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
	if t.seat != nil && t.seat.target != present.Target {
		t.seat.leave()
		t.seat = nil
	}
	v.update(ctx, "control", map[string]any{"session": t.owner, "target": present.Target, "url": present.URL})
	if t.seat == nil {
		t.seat = v.sit(ctx, *t, subject{owner: t.owner, target: present.Target})
	}
	return changed
}

// advance brings the trail up to date, and returns the tab at its end.
func (t *takeover) advance(tabs []cdp.Tab) (present cdp.Tab, ok bool) {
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

// pass hands a command to the seat, unless it was meant for a tab that the person has since left.
func (v *viewer) pass(ctx context.Context, c command) {
	if v.takeover == nil || v.takeover.seat.target != c.Target {
		return
	}
	if s := v.takeover.seat; c.Do == "seen" {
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

func (v *viewer) sit(ctx context.Context, t takeover, tab subject) *seat {
	var work sync.WaitGroup
	working, abandon := context.WithCancel(ctx)
	filming, stopFilming := context.WithCancel(working)
	s := &seat{target: tab.target, gestures: make(chan page.Gesture, maxGestures), seen: make(chan struct{}, 1)}
	s.leave = func() {
		defer abandon()
		defer time.AfterFunc(leaveTimeout, abandon).Stop()
		stopFilming()
		close(s.gestures)
		work.Wait()
	}
	work.Go(func() {
		at, err := page.TakeSeat(working, t.browser, tab.owner, tab.target, t.fit, v.backend.Conceal)
		if err != nil { // it has closed
			return
		}
		defer at.Leave(working)
		work.Go(func() { s.film(filming, v, at, tab) })
		s.perform(working, v, at)
	})
	return s
}

func (s *seat) perform(ctx context.Context, v *viewer, at *page.Seat) {
	var told any
	for looks, look := time.Tick(lookInterval), true; ; {
		if look && len(s.gestures) == 0 {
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

func (s *seat) film(ctx context.Context, v *viewer, at *page.Seat, tab subject) {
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
