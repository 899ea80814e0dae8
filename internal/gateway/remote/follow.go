package remote

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

const (
	// retryPause is how long a follower leaves a server that has failed it.
	retryPause = time.Second
	// adoptInterval is how long a job of a gateway that has gone may be left untended.
	adoptInterval = 5 * time.Second
)

// follow tends a job until it is over, whether or not anyone polls it, and then calls free.
func (g *Gateway) follow(j job, free func()) {
	if _, followed := g.followed.LoadOrStore(j.run.Message, j.run.Session); followed {
		free()
		return
	}
	release := j.session.server.Hold()
	g.followers.Go(func() {
		defer release()
		defer g.followed.Delete(j.run.Message)
		defer free()
		for {
			err := g.watch(j)
			if err == nil || problem.Has(err, problem.SessionNotFound) || j.session.server.Gone() || g.life.Err() != nil {
				return
			}
			g.log.Warn("cannot follow a job", "credential", j.session.owner.Name, "err", loggable(problem.From(err)))
			if g.overdue(j) && g.settings.OpenCode.URL != "" { // if it is still running, it will be adopted
				return
			}
			g.pause(retryPause)
		}
	})
}

func (g *Gateway) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-g.life.Done():
	}
}

func (g *Gateway) watch(j job) (err error) {
	defer tool.Recover(&err)
	_, err = j.run.Wait(g.life, nil, func(state engine.State) bool {
		if g.revoked(j) {
			_ = j.run.Abort(g.life) // or else at the next look
		} else {
			g.tend(g.life, j, state)
		}
		return false
	})
	return err
}

// revoked reports whether a job's credential has been removed, or narrowed below what the job has.
func (g *Gateway) revoked(j job) bool {
	all, err := g.credentials.Load()
	now, _ := all.ByID(j.session.owner.ID)
	return err == nil && j.session.rights().Within(now.Rights) != j.session.rights()
}

func (g *Gateway) overdue(j job) bool {
	return time.Since(j.started) > g.settings.Serve.JobTimeout.Duration()
}

// tend does what needs no client: it ends a job that is overdue, and grants what has
// been approved for good. It returns the requests that are left.
func (g *Gateway) tend(ctx context.Context, j job, state engine.State) []opencode.Request {
	if g.overdue(j) {
		_ = j.run.Abort(ctx) // or else at the next look
		return nil
	}
	if len(state.Requests) == 0 {
		return nil
	}
	o, err := g.load(ctx, j.session.owner, j.session.server, j.run.Session) // for the latest approvals
	return slices.DeleteFunc(slices.Clone(state.Requests), func(r opencode.Request) bool {
		if err != nil || !o.approves(r) {
			return false
		}
		err := j.run.Approve(ctx, r)
		return err == nil || errors.Is(err, opencode.ErrNotPending)
	})
}

// adoptAll follows the jobs that other gateways have started at opencode.url, since those may be gone.
func (g *Gateway) adoptAll(ctx context.Context, server *engine.Server) {
	busy, _ := server.BusySessions(ctx) // or else the next time
	following := map[string]bool{}
	for _, session := range g.followed.Range {
		following[session.(string)] = true
	}
	for _, id := range busy {
		if following[id] {
			continue
		}
		if j, ok := g.adopt(ctx, server, id); ok {
			g.follow(j, g.jobs.force(j.session.owner.ID))
		}
	}
}

func (g *Gateway) adopt(ctx context.Context, server *engine.Server, id string) (j job, ok bool) {
	all, err := g.credentials.Load()
	session, sessionErr := server.Session(ctx, id)
	if err != nil || sessionErr != nil {
		return j, false
	}
	r := claimOf(session)
	owner, _ := all.ByID(r.Owner)
	owner.ID = r.Owner // though it may have been removed
	o, err := g.verify(caller{Credential: owner}, server, session)
	if err != nil {
		return j, false
	}
	// If its rules are not those that its owner would get now, it may have all that its session allows.
	if owner.Policy == 0 || !server.Confined(ctx, session, o.rights().Grants()) {
		o.owner.Rights = o.Ceiling
	}
	return o.current(ctx)
}
