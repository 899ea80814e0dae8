package remote

import (
	"cmp"
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

const defaultWait = 10 * time.Second

type waitInput struct {
	WaitMs *int `json:"waitMs,omitempty" min:"0" max:"30000" jsonschema:"How long to wait for the job to end or to need you; 10000 by default"`
}

func (in waitInput) wait() time.Duration {
	if in.WaitMs == nil {
		return defaultWait
	}
	return time.Duration(*in.WaitMs) * time.Millisecond
}

type runInput struct {
	Message string `json:"message" max:"32000"`
	Session string `json:"session,omitempty" max:"512" jsonschema:"The session to go on with; by default a new one"`
	Title   string `json:"title,omitempty" max:"160" jsonschema:"For a new session"`
	choice
	waitInput
}

type jobInput struct {
	Job string `json:"job" max:"512"`
}

type pollInput struct {
	jobInput
	waitInput
}

// job is a run of an owned session.
type job struct {
	session *owned
	run     *engine.Run
	started time.Time
}

func jobOf(o *owned, c handle.Content) job {
	return job{o, o.server.Run(c.Session, c.Message), time.Unix(c.Started, 0)}
}

// current returns the session's latest job.
func (o *owned) current(ctx context.Context) (job, bool) {
	run, started, err := o.server.Latest(ctx, o.ID)
	return job{o, run, started}, err == nil && run != nil
}

func (j job) content() handle.Content {
	return handle.Content{Session: j.run.Session, Message: j.run.Message, Started: j.started.Unix(), Issued: j.started.Unix()}
}

func (g *Gateway) agentRun(ctx context.Context, call tool.Call, in runInput) (*report, error) {
	if in.Session != "" {
		return withHandle(ctx, g, handle.Session, in.Session, func(o *owned, _ handle.Content) (*report, error) {
			return g.launch(ctx, call, in.Message, in.or(choiceOf(o.Session)), in.wait(), func() (*owned, error) { return o, nil })
		})
	}
	c := callerOf(ctx)
	return engine.With(ctx, g.engine, g.workspace, func(server *engine.Server) (*report, error) {
		return g.launch(ctx, call, in.Message, in.choice, in.wait(), func() (*owned, error) {
			session, err := server.Create(ctx, g.tag(c)+cmp.Or(text.Line(in.Title, 4*160), "Untitled"), c.Grants())
			if err != nil {
				return nil, err
			}
			o := &owned{session, terms{Ceiling: c.Rights}, c, server}
			return o, g.claim(ctx, o)
		})
	})
}

// launch starts a job in the session that prepare returns, which it calls only for a message that may be sent.
func (g *Gateway) launch(ctx context.Context, call tool.Call, message string, chosen choice, wait time.Duration, prepare func() (*owned, error)) (*report, error) {
	agent, err := g.agentOf(ctx, chosen)
	if err != nil {
		return nil, err
	}
	free, err := g.jobs.take(callerOf(ctx).ID)
	if err != nil {
		return nil, err
	}
	j, err := g.start(ctx, call, message, agent, prepare)
	if err != nil {
		free()
		return nil, err
	}
	g.follow(j, free)
	return g.pollAfter(ctx, j, wait), nil
}

// pollAfter is poll for a call that has had its effect, and so must not seem to have failed.
func (g *Gateway) pollAfter(ctx context.Context, j job, wait time.Duration) *report {
	if r, err := g.poll(ctx, j, wait); err == nil {
		return r
	}
	return g.report(j, engine.State{})
}

func (g *Gateway) start(ctx context.Context, call tool.Call, message string, agent role, prepare func() (*owned, error)) (j job, err error) {
	if err := g.screen(ctx, call, message); err != nil {
		return j, err
	}
	if j.session, err = prepare(); err != nil {
		return j, err
	}
	j.session.owner.concerns(j.session.ID)
	if agent.chosen != choiceOf(j.session.Session) {
		if err := j.session.server.Annotate(ctx, j.session.ID, choiceKey, agent.chosen); err != nil {
			return j, err
		}
	}
	grants := agent.within(j.session.rights())
	j.started = time.Now()
	j.run, err = j.session.server.Start(ctx, j.session.ID, engine.Task{
		Text: message, Model: cmp.Or(agent.chosen.Model, agent.Model, g.settings.Defaults.Model), Grants: grants, Denied: agent.Denied,
		Instructions: agent.Prompt + "\n\nA remote client sends these messages, and reads only the last that you send in each turn. " + grants.String(),
	})
	return j, err
}

// poll reports on a job once it ends or needs its client, or after wait.
func (g *Gateway) poll(ctx context.Context, j job, wait time.Duration) (*report, error) {
	var pending []opencode.Request
	state, err := j.run.Wait(ctx, time.After(wait), func(state engine.State) bool {
		pending = g.tend(ctx, j, state)
		return len(pending) > 0
	})
	if err != nil {
		return nil, err
	}
	state.Requests = pending
	return g.report(j, state), nil
}

func (g *Gateway) jobGet(ctx context.Context, _ tool.Call, in pollInput) (*report, error) {
	return withHandle(ctx, g, handle.Job, in.Job, func(o *owned, c handle.Content) (*report, error) {
		return g.poll(ctx, jobOf(o, c), in.wait())
	})
}

func (g *Gateway) jobCancel(ctx context.Context, _ tool.Call, in jobInput) (*report, error) {
	return withHandle(ctx, g, handle.Job, in.Job, func(o *owned, c handle.Content) (*report, error) {
		j := jobOf(o, c)
		if err := j.run.Abort(ctx); err != nil {
			return nil, err
		}
		return g.poll(ctx, j, defaultWait)
	})
}
