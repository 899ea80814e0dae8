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

// retryPause is how long a follower leaves a server that has failed it.
const retryPause = time.Second

// follow tends a job while nobody polls it, and ends it if its credential is removed or narrowed.
func (g *Gateway) follow(j job) {
	var err error
	defer func() {
		if problem.Has(err, problem.Internal) {
			g.log.Error("a job is no longer followed", "err", loggable(problem.From(err)))
		}
	}()
	defer tool.Recover(&err)
	for g.life.Err() == nil {
		_, err = j.run.Wait(g.life, nil, func(state engine.State) bool {
			if g.revoked(j) {
				_ = j.run.Abort(g.life)
			}
			g.tend(g.life, j, state)
			return false
		})
		// A server at opencode.url may be out of reach for a moment, and still be at work.
		if !problem.Has(err, problem.OpenCodeUnavailable) || g.settings.OpenCode.URL == "" || g.overdue(j) {
			return
		}
		select {
		case <-time.After(retryPause):
		case <-g.life.Done():
		}
	}
}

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
