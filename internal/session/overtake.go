package session

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// An action is stuck if its page is silent for the first of these, or if it has
// waited on a live page for the second.
const stuckIfSilent, stuckIfRunning = 2 * time.Second, 10 * time.Second

// running is the work in a page that the call at the head of the queue waits for.
type running struct {
	browser *cdp.Browser
	target  ownership.Target
	since   time.Time
}

// runsIn records that the call waits on a tab, until done is called.
func (c *call) runsIn(t *tab) (done func()) {
	c.inspect(func(*tabSet) { c.s.running = running{c.browser, t.Target, time.Now()} })
	return func() { c.inspect(func(*tabSet) { c.s.running = running{} }) }
}

// await waits for the call's turn. An urgent call goes ahead of one that is stuck.
func (c *call) await(ctx context.Context, place *turn.Turn) error {
	var checks <-chan time.Time
	if handlerOf(c.Action).urgent && len(c.Steps) == 1 {
		checks = time.Tick(stuckIfSilent / 8)
	}
	for {
		select {
		case <-place.Ready():
			return context.Cause(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-checks:
		}
		if !c.s.stuck(ctx) {
			continue
		}
		if c.Action.Name == "close_page" && !c.Args.Has("page") && place.Ahead() > 1 {
			return fault.New(fault.Busy, "an earlier call is stuck, and those behind it may select another tab").
				Advise("Name the tab to close, as page.")
		}
		c.overtook = true
		return context.Cause(ctx)
	}
}

func (s *Session) stuck(ctx context.Context) bool {
	s.mu.Lock()
	r := s.running
	s.mu.Unlock()
	if r.browser == nil {
		return false
	}
	if time.Since(r.since) > stuckIfRunning {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, stuckIfSilent)
	defer cancel()
	return r.browser.Ping(ctx, s.id, r.target) != nil && ctx.Err() != nil
}
