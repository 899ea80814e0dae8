package remote

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

const (
	// retryPause is how long a follower leaves a server that has failed it.
	retryPause = time.Second
	// adoptInterval is how long a job of a gateway that has gone may be left untended.
	adoptInterval = 5 * time.Second
)

// follower tends the jobs, whether or not anyone polls them.
type follower struct {
	life        context.Context
	settings    *settings.Settings
	credentials *credential.Store
	keys        *handle.Keys
	log         *slog.Logger

	// jobs are those under way.
	jobs quota
	// followed has the session of each job that a goroutine of running is tending, by its message.
	followed sync.Map
	running  sync.WaitGroup
}

// follow tends a job until it is over, and then calls free.
func (f *follower) follow(j job, free func()) {
	if _, followed := f.followed.LoadOrStore(j.run.Message, j.run.Session); followed {
		free()
		return
	}
	release := j.session.owner.server.Hold()
	f.running.Go(func() {
		defer release()
		defer f.followed.Delete(j.run.Message)
		defer free()
		for {
			err := f.watch(j)
			if err == nil || problem.Has(err, problem.SessionNotFound) || j.session.owner.server.Gone() || f.life.Err() != nil {
				return
			}
			f.log.Warn("cannot follow a job", "credential", j.session.owner.Name, "err", loggable(problem.From(err)))
			if f.overdue(j) && f.settings.OpenCode.URL != "" { // if it is still running, it will be adopted
				return
			}
			f.pause(retryPause)
		}
	})
}

func (f *follower) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-f.life.Done():
	}
}

func (f *follower) watch(j job) (err error) {
	defer tool.Recover(&err)
	_, err = j.run.Wait(f.life, nil, func(state engine.State) bool {
		if f.revoked(j) {
			_ = j.run.Abort(f.life) // or else at the next look
		} else {
			f.tend(f.life, j, state)
		}
		return false
	})
	return err
}

// revoked reports whether a job's credential has been removed, or narrowed below what the job has.
func (f *follower) revoked(j job) bool {
	all, err := f.credentials.Load()
	now, _ := all.ByID(j.session.owner.ID)
	return err == nil && j.session.rights().Within(now.Rights) != j.session.rights()
}

func (f *follower) overdue(j job) bool {
	return time.Since(j.started) > f.settings.Serve.JobTimeout.Duration()
}

// tend does what needs no client: it ends a job that is overdue, and grants what has
// been approved for good. It returns the requests that are left.
func (f *follower) tend(ctx context.Context, j job, state engine.State) []opencode.Request {
	if f.overdue(j) {
		_ = j.run.Abort(ctx) // or else at the next look
		return nil
	}
	if len(state.Requests) == 0 {
		return nil
	}
	o, err := j.session.owner.load(ctx, j.run.Session) // for the latest approvals
	return slices.DeleteFunc(slices.Clone(state.Requests), func(r opencode.Request) bool {
		if err != nil || !o.approves(r) {
			return false
		}
		err := j.run.Approve(ctx, r)
		return err == nil || errors.Is(err, opencode.ErrNotPending)
	})
}

// poll reports on a job once it ends or needs its client, or after wait.
func (f *follower) poll(ctx context.Context, j job, wait time.Duration) (*report, error) {
	var pending []opencode.Request
	state, err := j.run.Wait(ctx, time.After(wait), func(state engine.State) bool {
		pending = f.tend(ctx, j, state)
		return len(pending) > 0
	})
	if err != nil {
		return nil, err
	}
	state.Requests = pending
	return j.report(state), nil
}

// pollAfter is poll for a call that has had its effect, and so must not seem to have failed.
func (f *follower) pollAfter(ctx context.Context, j job, wait time.Duration) *report {
	if r, err := f.poll(ctx, j, wait); err == nil {
		return r
	}
	return j.report(engine.State{})
}

// keepAdopting adopts jobs now, and then for as long as the gateway lives.
func (f *follower) keepAdopting(server *engine.Server) {
	f.adoptAll(server)
	f.running.Go(func() {
		for f.pause(adoptInterval); f.life.Err() == nil; f.pause(adoptInterval) {
			f.adoptAll(server)
		}
	})
}

// adoptAll follows the jobs that other gateways have started at opencode.url, since those may be gone.
func (f *follower) adoptAll(server *engine.Server) {
	busy, _ := server.Sessions.AllBusy(f.life) // or else the next time
	following := map[string]bool{}
	for _, session := range f.followed.Range {
		following[session.(string)] = true
	}
	for _, id := range busy {
		if following[id] {
			continue
		}
		if j, ok := f.adopt(f.life, server, id); ok {
			f.follow(j, f.jobs.force(j.session.owner.ID))
		}
	}
}

func (f *follower) adopt(ctx context.Context, server *engine.Server, id string) (j job, ok bool) {
	all, err := f.credentials.Load()
	session, sessionErr := server.Sessions.Get(ctx, id)
	if err != nil || sessionErr != nil {
		return j, false
	}
	r := claimOf(session)
	owner, _ := all.ByID(r.Owner)
	owner.ID = r.Owner // though it may have been removed
	o, err := account{caller{Credential: owner}, server, f.keys}.verify(session)
	if err != nil {
		return j, false
	}
	// If its rules are not those that its owner would get now, it may have all that its session allows.
	if owner.Policy == 0 || !server.Sessions.Confined(ctx, session, o.rights().Grants()) {
		o.owner.Rights = o.Ceiling
	}
	return o.current(ctx)
}
