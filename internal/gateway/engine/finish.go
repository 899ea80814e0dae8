package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
)

const (
	// A provider that refuses is tried this often again, if it asks for no longer a wait.
	maxRetries, maxRetryWait = 2, 10 * time.Second
	// abortTimeout keeps a server that has hung from holding up the answer.
	abortTimeout = 5 * time.Second
)

// Finish sees a run through with nobody to ask: it rejects every request, and gives up
// on a provider that keeps refusing. If ctx ends, it aborts the run and fails with
// the cause. With an error, the outcome is what was done until then, or nil.
func (r *Run) Finish(ctx context.Context, progress func(State)) (*Outcome, error) {
	var rejected []string
	for {
		state, err := r.Wait(ctx, nil, func(s State) bool {
			progress(s)
			return len(s.Requests) > 0 || hopeless(s.Status)
		})
		switch {
		case err != nil:
			return r.giveUp(ctx), err
		case state.Outcome != nil:
			outcome := *state.Outcome
			if outcome.Rejected = rejected; outcome.Failure != nil {
				return &outcome, outcome.Failure
			}
			return &outcome, nil
		case hopeless(state.Status):
			s := state.Status
			err := opencode.AgentFailed(s.Message, s.HTTPStatus, true).With("retry_after_ms", s.Wait().Milliseconds())
			return r.giveUp(ctx), err
		}

		const reason = "Nobody is here to approve this. Go on without it, and say what is left undone."
		request := state.Requests[0]
		if err := r.Reject(ctx, request, reason); err != nil && !errors.Is(err, opencode.ErrNotPending) {
			return r.giveUp(ctx), err
		}
		rejected = append(rejected, opencode.Quote(cmp.Or(request.Permission, "question")+" "+strings.Join(request.Patterns, ", ")))
	}
}

func hopeless(s opencode.Status) bool {
	return s.Attempt > maxRetries || s.Wait() > maxRetryWait
}

func (r *Run) giveUp(ctx context.Context) *Outcome {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = r.Abort(ctx) // a server that cannot be told has its own error
	state, _ := r.Wait(ctx, nil, func(State) bool { return false })
	if state.Outcome == nil && r.server.Gone() {
		return r.abandon(ctx)
	}
	return state.Outcome
}
