package input

import (
	"cmp"
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// finished is what a page says once it is still.
type finished struct {
	Alerts  []string `json:"alerts"`
	Refusal string   `json:"refusal"`
	// Moved says that something has scrolled, or that the caret has moved in or to a field.
	Moved   bool          `json:"moved"`
	Reading *page.Reading `json:"reading"`
	// Stirred says that it has changed since it was last still, and Planned that it has set a timer.
	Stirred bool `json:"stirred"`
	Planned bool `json:"planned"`
}

// settle waits for as much as the plan says, in the present document and in any that the action leads to.
func (a *Actor) settle(ctx context.Context) (said finished) {
	heard := a.plan.Heard
	still := func(ctx context.Context, pause time.Duration) { said = a.finishFrames(ctx, pause, heard) }
	staying, stop := a.Since.WhileStaying(ctx)
	switch a.plan.Wait {
	case ForNavigation:
		_ = delay(a.Page.Main(), 0).Do(staying)
	case ForRequests:
		a.Since.Settle(staying, 0, still)
	case ForStillness:
		a.Since.Settle(staying, page.TimerPause, still)
	}
	stop()
	if a.Since.Left() {
		heard, said = nil, finished{}
	}
	if a.Since.AwaitArrival(ctx) || a.Since.Left() && !a.Page.Loading() {
		a.Since.Settle(ctx, page.ArrivalPause, still)
	}
	if a.plan.Wait == ForNavigation {
		return finished{}
	}
	return said
}

// finishFrames waits until every frame that is watched is still. One's timer may change another, so with several they
// are asked until none has changed.
func (a *Actor) finishFrames(ctx context.Context, pause time.Duration, heard *page.Heard) finished {
	deadline := time.Now().Add(page.SettleLimit)
	said := a.finishEach(ctx, pause, heard)
	for again := pause > 0 && len(a.Page.KnownFrames()) > 1; again && said.Planned && time.Now().Before(deadline); again = said.Stirred {
		said = a.finishEach(ctx, pause, heard)
	}
	return said
}

// finishEach asks each frame once. The main one goes first, since it may tell the others.
func (a *Actor) finishEach(ctx context.Context, pause time.Duration, heard *page.Heard) finished {
	main, limit := a.Page.Main(), page.SettleLimit.Milliseconds()
	ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
	defer cancel()
	said, err := finish(main, pause.Milliseconds(), limit, false, heard).Run(ctx)
	if err == nil && a.guarded == main {
		a.guarded = page.Frame{}
	}
	var others []cdp.Pending[finished]
	for f, used := range a.Page.KnownFrames() {
		if f != main {
			others = append(others, finish(f, pause.Milliseconds(), limit, !used, nil).Start(ctx))
		}
	}
	ctx, cancel = context.WithTimeout(ctx, 2*page.SettleLimit) // one may be stuck
	defer cancel()
	for _, other := range others {
		more, _ := other(ctx)
		said.Alerts = append(said.Alerts, more.Alerts...)
		said.Refusal, said.Moved = cmp.Or(said.Refusal, more.Refusal), said.Moved || more.Moved
		said.Stirred, said.Planned = said.Stirred || more.Stirred, said.Planned || more.Planned
	}
	return said
}

type commit struct {
	Left    bool   `json:"left"`
	Changed string `json:"changed"`
}

// confirmCommit sees what the page has made of a field that an earlier action typed in, if this one has left it.
func (a *Actor) confirmCommit(ctx context.Context) {
	if a.committed == nil {
		return
	}
	endCommit(a.committing).Post()
	ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
	defer cancel()
	switch c, err := a.committed(ctx); {
	case c.Changed != "":
		a.Report(effect.Committed, page.Element{}, c.Changed)
	case err == nil && !c.Left && a.TypedIn == page.Frame{}:
		a.TypedIn = a.committing
	}
	a.committed = nil
}
