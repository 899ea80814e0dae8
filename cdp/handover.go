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
// lets them all go when that is detached. So its successor first judges them, and puts up its own gates.

// handoverTimeout gives up on the pages that are too busy to take new gates.
const handoverTimeout = 2 * time.Second

// judgeHeld answers a request that was put to a predecessor. Whose it is may not be known yet, so any gate can refuse it.
func (k *tracker) judgeHeld(event *message) {
	var e paused
	if event.Method != fetch.RequestPaused.Method || decode(event.Params, &e) != nil {
		return
	}
	gates := slices.Collect(maps.Values(k.gates))
	if t := k.tabWith(e.Frame); t != nil {
		gates = []*Gate{new(k.gateOf(t.owner))}
	}
	k.held++
	k.checks.Go(func() {
		key := pausedKey{event.Session, e.ID}
		answer := key.pass(nil)
		if slices.ContainsFunc(gates, func(g *Gate) bool { return g.check(e.Request.URL) != nil }) {
			answer = key.fail("BlockedByClient")
		} else if slices.ContainsFunc(gates, func(g *Gate) bool { return g.Mocks != nil && g.Mocks.Answer(e.request()) != nil }) {
			answer = key.fail("Failed")
		}
		k.conn.locked(func() {
			k.conn.answer(answer)
			k.held--
			k.signal()
		})
	})
}

// succeed drops all that earlier connections left attached under their roots.
func (b *Browser) succeed(ctx context.Context, roots []string) error {
	k := b.tracker
	gating, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	for _, s := range k.owners.Sessions() {
		for _, t := range b.Tabs(s) {
			_ = b.Ping(gating, s, t.Target) // which is behind its set-up
		}
	}
	return b.until(ctx, func() bool {
		if k.held > 0 {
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

// repeatSetUp puts back the overrides that Chromium resets for a whole page when any session leaves it.
func (k *tracker) repeatSetUp() {
	for _, t := range k.tabs {
		for _, session := range k.sessionsOf(t) {
			if k.condition(t, session); t.attachment != nil {
				t.attachment.setUp(session)
			}
		}
	}
}
