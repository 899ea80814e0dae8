package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

const reporting = `Another agent has handed you this task and reads only your last message. Nobody can answer questions. ` +
	`End with a short summary. If you found things that it should act on, follow that with the heading "## Findings" and one bullet for each.`

// request is one message to a stored session.
type request struct {
	stored
	runInput
	workspace *workspace.Workspace
	task      string
	paths     []string
	overrides profile.Overrides
}

// limit bounds a whole call, the start of a server included.
func (f *front) limit(ctx context.Context, in runInput) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(settings.Millis(in.Timeout), f.settings.Defaults.Timeout).Duration()
	return context.WithTimeoutCause(ctx, timeout, problem.New(problem.AgentTimeout, "the run was aborted after %v; what it changed stays", timeout))
}

func (f *front) delegate(ctx context.Context, call tool.Call, in delegateInput) (any, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	r := request{runInput: in.runInput, task: in.Task, paths: in.Paths}
	for i, path := range in.Paths {
		if r.paths[i], err = w.Relative(path); err != nil {
			return nil, err
		}
	}
	ctx, cancel := f.limit(ctx, in.runInput)
	defer cancel()
	tell, stop := reportProgress(ctx, call)
	defer stop()
	if r.stored, err = f.create(ctx, w, in.agentInput, text.Line(in.Task, 80)); err != nil {
		return nil, err
	}
	if r.workspace = w; r.Worktree != "" {
		r.workspace = w.At(r.Worktree)
	}
	return f.start(ctx, r, tell)
}

func (f *front) sendMessage(ctx context.Context, call tool.Call, in messageInput) (any, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return nil, err
	}
	ctx, cancel := f.limit(ctx, in.runInput)
	defer cancel()
	tell, stop := reportProgress(ctx, call)
	defer stop()
	return f.start(ctx, request{stored: rec, runInput: in.runInput, workspace: w, task: in.Message, overrides: in.Overrides}, tell)
}

// start takes the session for a run, and returns its report, or only its place if it is for the background.
func (f *front) start(ctx context.Context, r request, tell func(string)) (any, error) {
	unlock, err := f.sessions.lock(ctx, r.ID, 4*lockPause)
	if err != nil {
		return nil, err
	}
	f.sessions.takeAbort(r.ID) // one that came too late for an earlier run
	r.Current = &currentRun{Began: time.Now().UTC().Truncate(time.Millisecond), Background: r.Background}
	if f.save(r.stored); !r.Background {
		defer unlock()
		return f.run(ctx, r, tell)
	}
	f.background.Go(func() {
		defer unlock()
		ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
		defer cancel(nil)
		defer context.AfterFunc(f.open, func() { cancel(errGatewayEnded) })()
		ctx, stop := f.limit(ctx, r.runInput)
		defer stop()
		_, _ = f.run(ctx, r, func(string) {}) // it is stored
	})
	return r.place("running"), nil
}

var errGatewayEnded = problem.New(problem.AgentAborted, "the run ended with its gateway; what it changed stays")

// errGatewayDied has the same code, which clients know for a run that ends with its gateway.
var errGatewayDied = problem.New(errGatewayEnded.Code, "%s", engine.ErrCrashed.Message)

func (f *front) run(ctx context.Context, r request, tell func(string)) (*report, error) {
	ctx, stop := f.sessions.untilAborted(ctx, r.ID)
	defer stop()
	outcome, err := engine.With(ctx, f.engine, r.workspace, func(s *engine.Server) (_ *engine.Outcome, err error) {
		defer tool.Recover(&err)
		return f.perform(ctx, s, r, tell)
	})
	if errors.Is(err, context.Canceled) && f.open.Err() != nil { // nobody cancelled the call
		err = errGatewayEnded
	}
	return f.conclude(r.stored, outcome, err)
}

func (f *front) perform(ctx context.Context, s *engine.Server, r request, tell func(string)) (*engine.Outcome, error) {
	agent, err := profile.Find(f.settings.AgentsDir(), r.workspace.At(r.Cwd), r.Agent)
	if err != nil {
		return nil, err
	}
	grants := r.Grants.With(r.overrides).Without(agent.Denied)
	run, err := s.Start(ctx, r.ID, engine.Task{Text: r.message(grants), Instructions: agent.Prompt + "\n\n" + reporting, Model: r.Model, Grants: grants, Denied: agent.Denied})
	if err != nil {
		return nil, err
	}
	var noted opencode.Status
	return run.Finish(ctx, func(state engine.State) {
		if status := state.Status; status != noted {
			if noted, r.Current.Retry = status, nil; status.Attempt > 0 {
				r.Current.Retry = &retry{status.Attempt, status.Next.UTC(), opencode.Quote(status.Message)}
			}
			f.save(r.stored)
		}
		switch {
		case state.Status.Attempt > 0:
			tell(r.ID + " is waiting for its provider")
		case state.Tool != "":
			tell(r.ID + " is using " + text.Line(state.Tool, 60))
		default:
			tell(r.ID + " is thinking")
		}
	})
}

// settle concludes the run that a killed gateway has left in a session.
func (f *front) settle(ctx context.Context, s *engine.Server, id string) error {
	unlock, err := f.sessions.lock(ctx, id, lockPause)
	if err != nil {
		return nil // another has begun
	}
	defer unlock()
	rec, err := f.sessions.load(id)
	if err != nil || rec.Current == nil {
		return err
	}
	run, began, err := s.Latest(ctx, rec.ID)
	if err != nil {
		return err
	}
	var state engine.State
	var cause error = errGatewayDied
	if run != nil && !began.Before(rec.Current.Began) {
		if rec.Current.Background { // at opencode.url it may be going on
			_ = run.Abort(ctx) // or else it stays running, as a look shows
		}
		if state, err = run.Look(ctx); err != nil || state.Outcome == nil {
			return err
		} else if state.Outcome.Failure == nil && !state.Outcome.Blocked {
			cause = nil
		}
	}
	_, _ = f.conclude(rec, state.Outcome, cause) // it is stored
	return nil
}

func (r request) message(grants profile.Grants) string {
	var m strings.Builder
	fmt.Fprintf(&m, "Workspace: %q\nPermissions: %v\n", r.workspace.Dir, grants)
	if len(r.paths) > 0 {
		fmt.Fprintf(&m, "Paths to start from: %q\n", r.paths)
	}
	return m.String() + "\nTask:\n" + r.task
}

func (f *front) save(rec stored) {
	if err := f.sessions.save(rec); err != nil {
		f.log.Warn("a run was not recorded", "err", err) // its result matters more
	}
}
