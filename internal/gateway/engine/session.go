package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func (s *Server) rules(ctx context.Context, g profile.Grants) ([]opencode.Rule, error) {
	inherited, err := s.inheritedRules(ctx)
	return g.Rules(inherited, s.Workspace.Rules), err
}

// Create begins a session. Having a title saves it a call to the model.
func (s *Server) Create(ctx context.Context, title string, g profile.Grants) (*opencode.Session, error) {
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

// Session returns one of the workspace's sessions. The caller must not change it.
func (s *Server) Session(ctx context.Context, id string) (*opencode.Session, error) {
	w, news := s.monitor.newsOf(id)
	session, err := w.session.get(ctx, latest(ago(recheckInterval), news.updated), func(ctx context.Context) (*opencode.Session, error) {
		return s.client.Session(ctx, id)
	})
	if err == nil && session.Directory != s.Workspace.Dir && config.Canonical(session.Directory) != s.Workspace.Dir {
		return nil, problem.New(problem.WorkspaceMismatch, "the session belongs to another directory than %s", s.Workspace.Dir)
	}
	return session, err
}

// Sessions returns the latest of those that have a text in their titles.
func (s *Server) Sessions(ctx context.Context, title string, limit int) ([]*opencode.Session, error) {
	return s.client.Sessions(ctx, title, limit)
}

// Annotate sets one key of a session's metadata.
func (s *Server) Annotate(ctx context.Context, id, key string, value any) error {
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

// Fork copies an idle session, with its metadata and its record. If at names a message, the copy
// ends with that if it is the agent's, and just before it if it is the user's.
func (s *Server) Fork(ctx context.Context, id, at string) (*opencode.Session, error) {
	defer s.steer(id)()
	if err := s.checkIdle(ctx, id); err != nil {
		return nil, err
	}
	cut, err := s.firstLeftOut(ctx, id, at)
	if err != nil {
		return nil, err
	}
	runs, err := s.runs(ctx, id)
	if err != nil {
		return nil, err
	}
	fork, err := s.client.ForkSession(ctx, id, cut.ID)
	if err != nil {
		return nil, err
	}
	if i := (record.Session{Runs: runs}).Find(cut.ID); i >= 0 {
		runs = runs[:i]
	} else if cut.ID != "" {
		runs = slices.DeleteFunc(runs, func(r record.Run) bool { return r.Began.After(cut.Created) })
	}
	return fork, s.store.Sessions.Update(ctx, fork.ID, func(rec *record.Session) { rec.Dir, rec.Runs = s.Workspace.Dir, runs })
}

// firstLeftOut returns a message with no ID if a fork leaves out none.
func (s *Server) firstLeftOut(ctx context.Context, id, at string) (next opencode.Message, err error) {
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
func (s *Server) Delete(ctx context.Context, id string) error {
	defer s.steer(id)()
	defer s.monitor.outdate(id)
	if err := s.interrupt(ctx, id); err != nil {
		return err
	}
	return s.client.DeleteSession(ctx, id)
}

// Abort ends whatever run a session has, and closes its tabs.
func (s *Server) Abort(ctx context.Context, id string) error {
	defer s.steer(id)()
	return s.abort(ctx, id)
}

func (s *Server) abort(ctx context.Context, id string) error {
	if err := s.interrupt(ctx, id); err != nil {
		return err
	}
	// The plugin acts on each update that has this set.
	ctx = context.WithoutCancel(ctx)
	return cmp.Or(s.Annotate(ctx, id, "releaseTabs", true), s.Annotate(ctx, id, "releaseTabs", false))
}

func (s *Server) interrupt(ctx context.Context, id string) error {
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

// steer waits until nobody else here is starting or ending a run of the session.
func (s *Server) steer(id string) (done func()) {
	var place *turn.Turn
	s.monitor.with(id, func(w *watched) { place = w.steering.Join() })
	<-place.Ready()
	return place.Leave
}

// ErrBusy refuses what cannot be done to a session during a run.
var ErrBusy = problem.New(problem.SessionBusy, "the session is in the middle of a run; wait for that to end, or abort it")

func (s *Server) checkIdle(ctx context.Context, id string) error {
	statuses, err := s.client.Statuses(ctx)
	if _, busy := statuses[id]; busy {
		return ErrBusy
	}
	return err
}

// Busy reports whether a session has a run on this server.
func (s *Server) Busy(ctx context.Context, id string) (bool, error) {
	now, err := s.look(ctx, time.Time{})
	_, busy := now.statuses[id]
	return busy, err
}

// BusySessions lists those that have a run on this server.
func (s *Server) BusySessions(ctx context.Context) ([]string, error) {
	now, err := s.look(ctx, time.Time{})
	return slices.Collect(maps.Keys(now.statuses)), err
}

// Todos returns a session's plan as it stands.
func (s *Server) Todos(ctx context.Context, id string) ([]opencode.Todo, error) {
	return s.client.Todos(ctx, id)
}

// Said is one message of a conversation.
type Said struct {
	Role string `json:"role"`
	Text string `json:"text"`
	// Message is OpenCode's ID.
	Message string `json:"message"`
}

// Transcript returns a session's latest messages that have words, oldest first.
func (s *Server) Transcript(ctx context.Context, id string, limit int) ([]Said, error) {
	said := []Said{}
	for m, err := range s.client.Messages(ctx, id) {
		if err != nil {
			return nil, err
		}
		if m.Text != "" {
			if said = append(said, Said{map[bool]string{true: "user", false: "assistant"}[m.FromUser], m.Text, m.ID}); len(said) == limit {
				break
			}
		}
	}
	slices.Reverse(said)
	return said, nil
}
