package cdp

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"
)

// While no connection is alive, the browser holds the requests that the last one was to judge, and
// lets them all go when that is detached. So its successor first judges them, and puts up its own rules.

// handoverTimeout gives up on the pages that are too busy to take new rules.
const handoverTimeout = 2 * time.Second

// judgeHeld answers a request that was put to a predecessor. Whose it is may not be known yet, so any rules can refuse it.
func (n *interceptor) judgeHeld(event *message) {
	var e paused
	if event.Method != fetch.RequestPaused.Method || decode(event.Params, &e) != nil {
		return
	}
	rules := slices.Collect(maps.Values(n.rules))
	if t := n.tracker.tabWith(e.Frame); t != nil {
		rules = []*Rules{new(n.rulesOf(t.owner))}
	}
	n.held++
	n.checks.Go(func() {
		key := pausedKey{event.Session, e.ID}
		answer := key.pass(nil)
		refuses := func(g *Rules) bool {
			return g.check(e.Request.URL) != nil || g.Writes != nil && g.Writes.Restricts(e.write())
		}
		if slices.ContainsFunc(rules, refuses) {
			answer = key.fail("BlockedByClient")
		} else if slices.ContainsFunc(rules, func(g *Rules) bool { return g.Mocks != nil && g.Mocks.Answer(e.request()) != nil }) {
			answer = key.fail("Failed")
		}
		n.conn.locked(func() {
			n.conn.answer(answer)
			n.held--
			n.tracker.signal()
		})
	})
}

// succeed drops all that earlier connections left attached under their roots.
func succeed(ctx context.Context, b *Browser, roots []string) error {
	k := b.tracker
	gating, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	for _, s := range k.owners.Sessions() {
		for _, t := range b.Tabs(s) {
			_ = b.Owner(s).Tab(t.Target).Ping(gating) // which is behind its set-up
		}
	}
	k.writes.dropDiverters(ctx, roots)
	return k.until(ctx, func() bool {
		if k.interceptor.held > 0 {
			return false
		}
		for _, root := range roots {
			post(k.conn, "", target.DetachFromTarget, target.DetachFromTargetParams{SessionID: target.SessionID(root)}, nil)
		}
		k.conn.stray = nil
		k.repeatSetUp()
		return true
	})
}

// onwardPause is the time that a request gets to go from one session that has let it go to the next. No event tells of that.
const onwardPause = 500 * time.Millisecond

// dropDiverters detaches the predecessors' diverters ahead of their roots. A write that one had read and not answered
// then stops at its root, where judgeHeld hears of it.
func (g *writeGuard) dropDiverters(ctx context.Context, roots []string) {
	var ruled bool
	if g.conn.locked(func() { ruled = g.patterns() != nil }); !ruled {
		return
	}
	for _, id := range roots {
		root := target.SessionID(id)
		own, err := await(ctx, g.conn, func(finish func(target.GetTargetInfoResult, error)) {
			g.conn.routes[root] = &route{}
			post(g.conn, root, target.GetTargetInfo, target.GetTargetInfoParams{}, finish)
			delete(g.conn.routes, root) // so that its events stay strays
		})
		if err == nil && own.TargetInfo != nil { // else it has been dropped already
			detach := Command{Method: target.DetachFromTarget.Method, Params: map[string]target.ID{"targetId": own.TargetInfo.TargetID}}
			g.conn.locked(func() { g.conn.answer(detach.to(root)) })
		}
	}
	time.Sleep(onwardPause)
}

// repeatSetUp puts back the overrides that Chromium resets for a whole page when any session leaves it.
func (k *tracker) repeatSetUp() {
	for _, t := range k.tabs {
		for _, session := range k.sessionsOf(t) {
			if k.sockets.condition(t, session); t.attachment != nil {
				t.attachment.setUp(session)
			}
		}
	}
}
