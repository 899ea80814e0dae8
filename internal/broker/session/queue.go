package session

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
)

// stuckPoll is how often an urgent call looks whether the one ahead is stuck.
const stuckPoll = 50 * time.Millisecond

// awaitTurn waits until a call may run. An urgent one goes ahead of one that is stuck.
func (s *Session) awaitTurn(ctx context.Context, steps []Step, place *turn.Turn) (overtook bool, err error) {
	var polls <-chan time.Time
	if len(steps) == 1 && handler.For(steps[0].Action).Urgent {
		polls = time.Tick(stuckPoll)
	}
	for {
		select {
		case <-place.Ready():
			return false, context.Cause(ctx)
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-polls:
		}
		if !s.tabs.Stuck(ctx) || routine.Ended(place.Ready()) {
			continue
		}
		if step := steps[0]; step.Action == action.ClosePage.Action && !step.Args.Has("page") && place.Ahead() > 1 {
			return false, fault.New(fault.Busy, "an earlier call is stuck, and those behind it may select another tab").
				Advise("Name the tab to close, as page.")
		}
		return true, context.Cause(ctx)
	}
}
