package local

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxAnswer stays under the 25,000 tokens at which Claude Code refuses a result.
const maxAnswer = 60_000

const reporting = `Another agent has handed you this task and reads only your last message. Nobody can answer questions. ` +
	`End with a short summary. If you found things that it should act on, follow that with the heading "## Findings" and one bullet for each.`

// report is the result of a run that did not fail.
type report struct {
	// Status is completed, or blocked if a rejection ended the run.
	Status    string   `json:"status"`
	SessionID string   `json:"session_id"`
	Summary   string   `json:"summary"`
	Findings  []string `json:"findings"`
	Truncated bool     `json:"truncated,omitzero"`
	engine.Changed
	Rejected    []string            `json:"rejected,omitempty"`
	Usage       engine.Usage        `json:"usage"`
	Screenshots []engine.Screenshot `json:"screenshots"`
}

func (r *report) Pictures() []engine.Screenshot { return r.Screenshots }

// request is one message to a stored session.
type request struct {
	record
	workspace *workspace.Workspace
	task      string
	paths     []string
	overrides profile.Overrides
}

// limit bounds a whole call, the start of a server included.
func (f *front) limit(ctx context.Context, in timeoutInput) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(settings.Millis(in.Timeout), f.settings.Defaults.Timeout).Duration()
	return context.WithTimeoutCause(ctx, timeout, problem.New(problem.AgentTimeout, "the run was aborted after %v; what it changed stays", timeout))
}

func (f *front) delegate(ctx context.Context, call tool.Call, in delegateInput) (*report, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	r := request{workspace: w, task: in.Task, paths: in.Paths}
	for i, path := range in.Paths {
		if r.paths[i], err = w.Relative(path); err != nil {
			return nil, err
		}
	}
	ctx, cancel := f.limit(ctx, in.timeoutInput)
	defer cancel()
	tell, stop := reportProgress(ctx, call)
	defer stop()
	if r.record, err = f.create(ctx, w, in.agentInput, text.Line(in.Task, 80)); err != nil {
		return nil, err
	}
	return f.run(ctx, r, tell)
}

func (f *front) sendMessage(ctx context.Context, call tool.Call, in messageInput) (*report, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return nil, err
	}
	ctx, cancel := f.limit(ctx, in.timeoutInput)
	defer cancel()
	tell, stop := reportProgress(ctx, call)
	defer stop()
	return f.run(ctx, request{record: rec, workspace: w, task: in.Message, overrides: in.Overrides}, tell)
}

// run answers a request and stores how that ended. Its errors name the session, which can go on.
func (f *front) run(ctx context.Context, r request, tell func(string)) (*report, error) {
	unlock, err := f.sessions.lock(ctx, r.ID, 4*lockPause)
	if err != nil {
		return nil, err
	}
	defer unlock()
	ctx, stop := f.untilAborted(ctx, r.ID)
	defer stop()

	outcome, err := engine.With(ctx, f.engine, r.workspace, func(s *engine.Server) (*engine.Outcome, error) { return f.perform(ctx, s, r, tell) })
	outcome = cmp.Or(outcome, &engine.Outcome{Changed: engine.Changed{Files: []string{}}})
	r.Last = &lastRun{Ended: now(), Result: "completed", Changed: outcome.Changed}
	if err != nil {
		r.Last.Result = string(problem.From(err).Code)
	} else if outcome.Blocked {
		r.Last.Result = "blocked"
	}
	if err := f.sessions.save(r.record); err != nil {
		f.log.Warn("a run was not recorded", "err", err) // its result matters more
	}
	if err != nil {
		return nil, problem.From(err).With("session_id", r.ID).With("files_changed", outcome.Files)
	}
	summary, findings := split(text.Cut(outcome.Text, maxAnswer))
	return &report{
		Status: r.Last.Result, SessionID: r.ID, Summary: summary, Findings: findings, Truncated: outcome.Truncated || len(outcome.Text) > maxAnswer,
		Changed: outcome.Changed, Rejected: outcome.Rejected, Usage: outcome.Usage, Screenshots: outcome.Screenshots,
	}, nil
}

// untilAborted ends the context when any gateway's abort_session names the session.
func (f *front) untilAborted(ctx context.Context, id string) (context.Context, func()) {
	f.sessions.takeAbort(id) // one that came too late for an earlier run
	ctx, cancel := context.WithCancelCause(ctx)
	stop := routine.Beside(ctx, func(ctx context.Context) {
		for ticks := time.Tick(lockPause); !f.sessions.takeAbort(id); {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
		cancel(problem.New(problem.AgentAborted, "abort_session ended the run"))
	})
	return ctx, func() {
		cancel(nil)
		stop()
	}
}

func (f *front) perform(ctx context.Context, s *engine.Server, r request, tell func(string)) (*engine.Outcome, error) {
	agent, err := profile.Find(f.settings.AgentsDir(), r.workspace, r.Agent)
	if err != nil {
		return nil, err
	}
	grants := r.Grants.With(r.overrides)
	run, err := s.Start(ctx, r.ID, engine.Task{Text: r.message(grants), Instructions: agent.Prompt + "\n\n" + reporting, Model: r.Model, Grants: grants})
	if err != nil {
		return nil, err
	}
	return run.Finish(ctx, func(state engine.State) {
		switch {
		case state.Status.Type == "retry":
			tell(r.ID + " is waiting for its provider")
		case state.Tool != "":
			tell(r.ID + " is using " + text.Line(state.Tool, 60))
		default:
			tell(r.ID + " is thinking")
		}
	})
}

func (r request) message(grants profile.Grants) string {
	var m strings.Builder
	fmt.Fprintf(&m, "Workspace: %q\nPermissions: %v\n", r.Cwd, grants)
	if len(r.paths) > 0 {
		fmt.Fprintf(&m, "Paths to start from: %q\n", r.paths)
	}
	return m.String() + "\nTask:\n" + r.task
}
