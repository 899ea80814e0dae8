package input

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Reactions is how many pauses a page gets to show that it has taken some input.
const Reactions = 10

// Report adds to what the action's checks have found.
func (a *Actor) Report(kind effect.Kind, e page.Element, text string) {
	a.Findings = append(a.Findings, effect.Finding{Kind: kind, UID: e.UID, Text: text})
}

// Unread says that an element could not be read back, unless a navigation says why. It returns nil.
func (a *Actor) Unread(e page.Element) error {
	if !a.Since.Left() {
		a.Report(effect.Unread, e, "")
	}
	return nil
}

// Pause lets an element's page run for a while by its own clock, and reports whether it is still there.
func (a *Actor) Pause(ctx context.Context, e page.Element, d time.Duration) bool {
	_, ok := ReadBack(ctx, a, delay(e.Doc.Frame, d.Milliseconds()))
	return ok
}

// ReadBack makes a call after input. It fails if the element or its page has gone.
func ReadBack[R any](ctx context.Context, a *Actor, c page.Call[R]) (R, bool) {
	ctx, stop := a.Since.WhileStaying(ctx)
	defer stop()
	result, err := c.Run(ctx)
	return result, err == nil
}

// ReadUntil is ReadBack, repeated for a moment until what it reads will do.
func ReadUntil[R any](ctx context.Context, a *Actor, c page.Call[R], good func(R) bool) (result R, ok bool) {
	for left := Reactions; ; left-- {
		result, ok = ReadBack(ctx, a, c)
		if !ok || good(result) || left == 0 || !a.Pause(ctx, c.Element(), page.RetryPause) {
			return result, ok
		}
	}
}
