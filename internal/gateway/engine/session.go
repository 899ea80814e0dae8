package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Sessions are a server's conversations, and what each is doing. It is safe for concurrent use.
type Sessions struct {
	workspace *workspace.Workspace
	client    opencode.API
	monitor   *monitor
	catalog   *Catalog
	activity  memo[activity]
}

// activity is what a server's sessions are doing at one moment.
type activity struct {
	statuses map[string]opencode.Status
	requests []opencode.Request
}

// look returns the activity as it was at some time after since, and after the last event.
func (s *Sessions) look(ctx context.Context, since time.Time) (activity, error) {
	stirred, _ := s.monitor.next()
	return s.activity.get(ctx, latest(since, stirred, ago(pollInterval)), func(ctx context.Context) (a activity, err error) {
		if a.statuses, err = s.client.Statuses(ctx); len(a.statuses) > 0 {
			a.requests, err = s.client.Requests(ctx)
		}
		return a, err
	})
}

func (s *Sessions) rules(ctx context.Context, g profile.Grants) ([]opencode.Rule, error) {
	inherited, err := s.catalog.inheritedRules(ctx)
	return g.Rules(inherited, s.workspace.Rules), err
}

// confine makes the grants' rules the session's last. They begin by denying
// everything, so any before them count for nothing.
func (s *Sessions) confine(ctx context.Context, id string, g profile.Grants, denied []opencode.Rule) error {
	s.monitor.with(id, func(w *watched) { w.updated = time.Now() }) // another gateway may have just changed them
	session, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	rules, err := s.rules(ctx, g)
	if rules = append(rules, denied...); err != nil || session.Obeys(rules) {
		return err
	}
	return s.client.UpdateSession(ctx, id, opencode.Change{Permission: rules})
}

// Confined reports whether a session's rules are known to be those of the grants.
func (s *Sessions) Confined(ctx context.Context, session *opencode.Session, g profile.Grants) bool {
	rules, err := s.rules(ctx, g)
	return err == nil && session.Obeys(rules)
}

// Create begins a session. Having a title saves it a call to the model.
func (s *Sessions) Create(ctx context.Context, title string, g profile.Grants) (*opencode.Session, error) {
	rules, err := s.rules(ctx, g)
	if err != nil {
		return nil, err
	}
	session, err := s.client.CreateSession(ctx, opencode.Change{Title: title, Permission: rules})
	if err == nil {
		s.monitor.with(session.ID, func(w *watched) { w.fresh = true })
	}
	return session, err
}

// Get returns one of the workspace's sessions. The caller must not change it.
func (s *Sessions) Get(ctx context.Context, id string) (*opencode.Session, error) {
	w, news := s.monitor.newsOf(id)
	session, err := w.session.get(ctx, latest(ago(recheckInterval), news.updated), func(ctx context.Context) (*opencode.Session, error) {
		return s.client.Session(ctx, id)
	})
	if err == nil && session.Directory != s.workspace.Dir && config.Canonical(session.Directory) != s.workspace.Dir {
		return nil, problem.New(problem.WorkspaceMismatch, "the session belongs to another directory than %s", s.workspace.Dir)
	}
	return session, err
}

// Annotate sets one key of a session's metadata.
func (s *Sessions) Annotate(ctx context.Context, id, key string, value any) error {
	session, err := s.client.Session(ctx, id)
	if err != nil {
		return err
	}
	metadata := map[string]json.RawMessage{}
	maps.Copy(metadata, session.Metadata)
	if metadata[key], err = json.Marshal(value); err != nil {
		return err
	}
	defer s.monitor.outdate(id)
	return s.client.UpdateSession(ctx, id, opencode.Change{Metadata: metadata})
}

// firstLeftOut returns a message with no ID if a fork leaves out none.
func (s *Sessions) firstLeftOut(ctx context.Context, id, at string) (next opencode.Message, err error) {
	if at == "" {
		return next, nil
	}
	for m, err := range s.client.Messages(ctx, id) {
		switch {
		case err != nil:
			return next, err
		case m.ID == at && m.FromUser:
			return *m, nil
		case m.ID == at:
			return next, nil
		case m.ID != "":
			next = *m
		}
	}
	return next, problem.New(problem.InvalidArguments, "the session has no such message")
}

// Delete ends a session's run and removes it. The browser's plugin closes its tabs.
func (s *Sessions) Delete(ctx context.Context, id string) error {
	defer s.monitor.steer(id)()
	defer s.monitor.outdate(id)
	if err := s.interrupt(ctx, id); err != nil {
		return err
	}
	return s.client.DeleteSession(ctx, id)
}

// Abort ends whatever run a session has, and closes its tabs.
func (s *Sessions) Abort(ctx context.Context, id string) error {
	defer s.monitor.steer(id)()
	return s.abort(ctx, id)
}

func (s *Sessions) abort(ctx context.Context, id string) error {
	if err := s.interrupt(ctx, id); err != nil {
		return err
	}
	// The plugin acts on each update that has this set.
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(s.Annotate(ctx, id, "releaseTabs", true), s.Annotate(ctx, id, "releaseTabs", false))
}

func (s *Sessions) interrupt(ctx context.Context, id string) error {
	if err := s.client.Abort(ctx, id); err != nil {
		return err
	}
	left, err := s.client.Requests(ctx)
	for _, r := range left {
		if r.SessionID == id {
			_ = s.client.Reject(ctx, r, "") // one rejection takes the others with it
		}
	}
	return err
}

// ErrBusy refuses what cannot be done to a session during a run.
var ErrBusy = problem.New(problem.SessionBusy, "the session is in the middle of a run; wait for that to end, or abort it")

func (s *Sessions) checkIdle(ctx context.Context, id string) error {
	statuses, err := s.client.Statuses(ctx)
	if _, busy := statuses[id]; busy {
		return ErrBusy
	}
	return err
}

// Busy reports whether a session has a run on this server.
func (s *Sessions) Busy(ctx context.Context, id string) (bool, error) {
	now, err := s.look(ctx, time.Time{})
	_, busy := now.statuses[id]
	return busy, err
}

// AllBusy lists those that have a run on this server.
func (s *Sessions) AllBusy(ctx context.Context) ([]string, error) {
	now, err := s.look(ctx, time.Time{})
	return slices.Collect(maps.Keys(now.statuses)), err
}
