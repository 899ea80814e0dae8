package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

const (
	// A failed run is idle a moment before its last message says why.
	settlePause, settleTimeout = 20 * time.Millisecond, 2 * time.Second
	// cleanUpTimeout is for a server that has told of the failure. It lives, and may be slow to finish the message.
	cleanUpTimeout = 30 * time.Second
)

var errGone = problem.New(problem.OpenCodeUnavailable, "OpenCode ended during the run; the session is kept, and the next call starts a new server")

// Run is an agent's answer to one message. It is safe for concurrent use.
type Run struct {
	Session, Message string

	server *Server
	// known is a time by which it had begun: if its session is idle after that, it is over.
	known    time.Time
	isLatest memo[bool]
	outcome  atomic.Pointer[Outcome]
	// witnessed says that this gateway has seen it under way.
	witnessed atomic.Bool
	used      time.Time // needs monitor.mu
}

// Run returns a run that has begun, here or through another gateway.
func (s *Server) Run(session, message string) (r *Run) {
	s.monitor.with(session, func(w *watched) {
		if r = w.runs[message]; r == nil {
			r = &Run{Session: session, Message: message, server: s, known: time.Now()}
			w.runs[message] = r
		}
		r.used = time.Now()
	})
	return r
}

// Latest returns a session's latest run and when it began, or nil if it has had none.
func (s *Server) Latest(ctx context.Context, session string) (*Run, time.Time, error) {
	for m, err := range s.Client.Messages(ctx, session) {
		if err != nil {
			return nil, time.Time{}, err
		}
		if m.Ours() {
			return s.Run(session, m.ID), m.Created, nil
		}
	}
	return nil, time.Time{}, nil
}

// State is how a run stands.
type State struct {
	// Outcome is nil until it is over.
	Outcome *Outcome
	// Requests are what it waits for.
	Requests []opencode.Request
	Status   opencode.Status
	// Tool is the last that it is known to have used.
	Tool string
}

// Look tells how the run stands. What becomes of a later run changes nothing.
func (r *Run) Look(ctx context.Context) (state State, err error) {
	if state.Outcome = r.outcome.Load(); state.Outcome != nil {
		return state, nil
	}
	if r.server.Gone() {
		return state, errGone
	}
	_, news := r.server.monitor.newsOf(r.Session)
	now, err := r.server.Sessions.look(ctx, r.known)
	status, running := now.statuses[r.Session]
	if running {
		running, err = r.isLatest.get(ctx, latest(news.stirred, ago(recheckInterval)), r.checkLatest)
	}
	if err != nil {
		return state, err
	}
	if running {
		r.witnessed.Store(true)
		requests := slices.DeleteFunc(slices.Clone(now.requests), func(q opencode.Request) bool { return q.SessionID != r.Session })
		return State{Requests: requests, Status: status, Tool: news.tool}, nil
	}
	if state.Outcome, err = r.conclude(ctx); err == nil && len(state.Outcome.Screenshots) == 0 { // pictures are too large to keep
		r.outcome.Store(state.Outcome)
	}
	return state, err
}

// checkLatest reports whether no message has been sent to the session since this one.
func (r *Run) checkLatest(ctx context.Context) (bool, error) {
	last, _, err := r.server.Client.LastPrompt(ctx, r.Session)
	return last == r.Message, err
}

// steps returns the agent's messages in this run, oldest first.
func (r *Run) steps(ctx context.Context) (steps []*opencode.Message, err error) {
	for m, err := range r.server.Client.Messages(ctx, r.Session) {
		switch {
		case err != nil:
			return nil, err
		case m.ID == r.Message:
			slices.Reverse(steps)
			return steps, nil
		case m.Ours():
			steps = nil // those were a later run's
		case !m.FromUser:
			steps = append(steps, m)
		}
	}
	return nil, nil
}

func (r *Run) conclude(ctx context.Context) (*Outcome, error) {
	for started := time.Now(); ; time.Sleep(settlePause) {
		steps, err := r.steps(ctx)
		if err != nil {
			return nil, err
		}
		_, news := r.server.monitor.newsOf(r.Session)
		limit := settleTimeout
		if news.failure != nil {
			limit = cleanUpTimeout
		}
		if len(steps) == 0 || steps[len(steps)-1].Ending != opencode.Unfinished || time.Since(started) > limit {
			return r.outcomeOf(ctx, steps, news.failure)
		}
	}
}

// Wait looks at the run until it is over, enough says so, or the limit comes, which may be nil.
func (r *Run) Wait(ctx context.Context, limit <-chan time.Time, enough func(State) bool) (State, error) {
	for polls := time.Tick(pollInterval / 2); ; {
		_, changed := r.server.monitor.next()
		state, err := r.Look(ctx)
		if problem.Has(err, problem.OpenCodeUnavailable) && r.server.dying(ctx) {
			return state, errGone
		}
		if err != nil || state.Outcome != nil || enough(state) {
			return state, err
		}
		select {
		case <-changed:
		case <-polls:
		case <-r.server.gone:
		case <-limit:
			return state, nil
		case <-ctx.Done():
			return state, context.Cause(ctx)
		}
	}
}

// Abort ends the run and closes its session's tabs. If it is over, nothing happens.
func (r *Run) Abort(ctx context.Context) error {
	defer r.server.monitor.steer(r.Session)()
	// Afresh, since the session may be busy with another gateway's later run.
	now, err := r.server.Sessions.look(ctx, time.Now())
	if _, busy := now.statuses[r.Session]; !busy {
		return err
	}
	if isLatest, err := r.isLatest.get(ctx, time.Now(), r.checkLatest); !isLatest {
		return err
	}
	return r.server.Sessions.abort(ctx, r.Session)
}

// Approve grants a permission this once.
func (r *Run) Approve(ctx context.Context, request opencode.Request) error {
	return r.replied(r.server.Client.Approve(ctx, request))
}

// Answer gives a list of answers to each of a request's questions.
func (r *Run) Answer(ctx context.Context, request opencode.Request, answers [][]string) error {
	return r.replied(r.server.Client.Answer(ctx, request, answers))
}

// Reject refuses a request. An agent is told the reason for a permission and goes on without it.
// A question's rejection ends the run.
func (r *Run) Reject(ctx context.Context, request opencode.Request, reason string) error {
	return r.replied(r.server.Client.Reject(ctx, request, reason))
}

func (r *Run) replied(err error) error {
	if err == nil || errors.Is(err, opencode.ErrNotPending) {
		r.server.monitor.outdate(r.Session)
	}
	return err
}
