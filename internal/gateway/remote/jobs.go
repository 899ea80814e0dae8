package remote

import (
	"cmp"
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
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
	return job{o, o.owner.server.Run(c.Session, c.Message), time.Unix(c.Started, 0)}
}

// current returns the session's latest job.
func (o *owned) current(ctx context.Context) (job, bool) {
	run, started, err := o.owner.server.Latest(ctx, o.ID)
	return job{o, run, started}, err == nil && run != nil
}

func (j job) content() handle.Content {
	return handle.Content{Session: j.run.Session, Message: j.run.Message, Started: j.started.Unix(), Issued: j.started.Unix()}
}

func (g *Gateway) agentRun(ctx context.Context, call tool.Call, in runInput) (*report, error) {
	if in.Session != "" {
		return withHandle(ctx, g, handle.Session, in.Session, func(o *owned, _ handle.Content) (*report, error) {
			in.choice = in.or(choiceOf(o.Session))
			return g.launch(ctx, call, in, func() (*owned, error) { return o, nil })
		})
	}
	return withAccount(ctx, g, func(a account) (*report, error) {
		return g.launch(ctx, call, in, func() (*owned, error) {
			session, err := a.server.Sessions.Create(ctx, a.tag()+cmp.Or(text.Line(in.Title, 4*160), "Untitled"), a.Grants())
			if err != nil {
				return nil, err
			}
			return a.claim(ctx, session, terms{Ceiling: a.Rights})
		})
	})
}

// launch starts a job in the session that prepare returns, which it calls only for a message that may be sent.
func (g *Gateway) launch(ctx context.Context, call tool.Call, in runInput, prepare func() (*owned, error)) (*report, error) {
	agent, err := g.catalog.agentOf(ctx, in.choice)
	if err != nil {
		return nil, err
	}
	free, err := g.follower.jobs.take(callerOf(ctx).ID)
	if err != nil {
		return nil, err
	}
	j, err := g.start(ctx, call, in, agent, prepare)
	if err != nil {
		free()
		return nil, err
	}
	g.follower.follow(j, free)
	return g.follower.pollAfter(ctx, j, in.wait()), nil
}

func (g *Gateway) start(ctx context.Context, call tool.Call, in runInput, agent profile.Agent,
	prepare func() (*owned, error)) (j job, err error) {
	if err := g.screener.check(ctx, call, in.Message); err != nil {
		return j, err
	}
	o, err := prepare()
	if err != nil {
		return j, err
	}
	o.owner.concerns(o.ID)
	if in.choice != choiceOf(o.Session) {
		if err := o.owner.server.Sessions.Annotate(ctx, o.ID, choiceKey, in.choice); err != nil {
			return j, err
		}
	}
	grants, started := grantsOf(agent, o.rights()), time.Now()
	run, err := o.owner.server.Start(ctx, o.ID, engine.Task{
		Text: in.Message, Model: cmp.Or(in.Model, agent.Model, g.settings.Defaults.Model), Grants: grants, Denied: agent.Denied,
		Instructions: agent.Prompt + "\n\nA remote client sends these messages, and reads only the last that you send in each turn. " +
			grants.String(),
	})
	return job{o, run, started}, err
}

func (g *Gateway) jobGet(ctx context.Context, _ tool.Call, in pollInput) (*report, error) {
	return withHandle(ctx, g, handle.Job, in.Job, func(o *owned, c handle.Content) (*report, error) {
		return g.follower.poll(ctx, jobOf(o, c), in.wait())
	})
}

func (g *Gateway) jobCancel(ctx context.Context, _ tool.Call, in jobInput) (*report, error) {
	return withHandle(ctx, g, handle.Job, in.Job, func(o *owned, c handle.Content) (*report, error) {
		j := jobOf(o, c)
		if err := j.run.Abort(ctx); err != nil {
			return nil, err
		}
		return g.follower.poll(ctx, j, defaultWait)
	})
}
