package engine

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

const (
	// settingsAge is how long a server's agents and models are taken to be unchanged.
	settingsAge = time.Minute
	// windUpTimeout keeps a server that has hung from holding up its own end.
	windUpTimeout = 3 * time.Second
)

// Server is OpenCode at work in one workspace. It is safe for concurrent use.
type Server struct {
	Workspace *workspace.Workspace

	client      *opencode.Client
	process     *opencode.Process // nil if it is not ours
	gone        <-chan struct{}   // nil if it is not ours
	worktree    string
	description string // what its agents must say

	monitor   *monitor
	inherited memo[[]opencode.Rule]
	models    memo[[]Model]
	activity  memo[activity]
}

// connect starts the workspace's server, or finds the configured one, and checks it.
func (e *Engine) connect(ctx context.Context, w *workspace.Workspace) (_ *Server, err error) {
	if decoded, err := url.PathUnescape(w.Dir); err == nil && decoded != w.Dir {
		return nil, problem.New(problem.WorkspaceMismatch, "OpenCode would take the %% in %s for an escape, and work elsewhere; rename the directory", w.Dir)
	}
	settings := e.settings.OpenCode
	ctx, cancel := context.WithTimeoutCause(ctx, settings.StartTimeout.Duration(), problem.New(problem.OpenCodeStartTimeout,
		"OpenCode was not ready within %v; opencode.startTimeout sets this limit", settings.StartTimeout.Duration()))
	defer cancel()

	s := &Server{Workspace: w, monitor: newMonitor()}
	_, s.description = newSetup(e.settings, e.access)
	if settings.URL == "" {
		if s.process, err = e.start(ctx, w.Dir); err != nil {
			return nil, err
		}
		settings.URL, settings.Username, settings.Password, s.gone = s.process.URL, "opencode", s.process.Password, s.process.Done()
	}
	s.client = opencode.NewClient(settings.URL, w.Dir, settings.Username, settings.Password)
	if err := s.check(opencode.Patient(ctx)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (e *Engine) start(ctx context.Context, dir string) (*opencode.Process, error) {
	binary, err := e.settings.Binary()
	if err != nil {
		return nil, err
	}
	env, err := ServerEnv(e.settings, e.access)
	if err != nil {
		return nil, err
	}
	return opencode.Start(ctx, binary, dir, env)
}

func (s *Server) check(ctx context.Context) error {
	place, err := s.client.Place(ctx)
	if err != nil {
		return err
	}
	if config.Canonical(place.Directory) != s.Workspace.Dir {
		return problem.New(problem.WorkspaceMismatch, "OpenCode works in %s, not in %s", text.Quote(place.Directory, 300), s.Workspace.Dir)
	}
	s.worktree = place.Worktree
	_, err = s.inheritedRules(ctx)
	return err
}

// serve follows the server's events until it ends or ctx does, and then lets go of it.
func (s *Server) serve(ctx context.Context) {
	defer s.close()
	defer s.windUp(ctx)
	defer routine.Beside(ctx, func(ctx context.Context) { s.monitor.follow(ctx, s.client) })()
	select {
	case <-s.gone:
	case <-ctx.Done():
	}
}

// windUp lets our own server finish writing its diffs before it is signalled. The signal can
// end a git that it is just starting, and it would then store an empty diff over the true one.
func (s *Server) windUp(ctx context.Context) {
	if s.process == nil || s.Gone() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpTimeout)
	defer cancel()
	_ = s.client.Dispose(ctx) // it is stopped in any case
}

// Gone reports whether a server that the engine started has ended.
func (s *Server) Gone() bool { return routine.Ended(s.gone) }

// dying reports whether our own server ends within a moment. Its port closes a little before
// its end is known, and a call that came in between would not be given a new one.
func (s *Server) dying(ctx context.Context) bool {
	if s.process != nil {
		select {
		case <-s.gone:
		case <-time.After(settleTimeout):
		case <-ctx.Done():
		}
	}
	return s.Gone()
}

func (s *Server) close() {
	s.client.Close()
	if s.process != nil {
		s.process.Stop()
	}
}

// inheritedRules returns what the user's configuration lets an agent do. It fails for
// a server without our plugin, as one that has been restarted may be.
func (s *Server) inheritedRules(ctx context.Context) ([]opencode.Rule, error) {
	return s.inherited.get(ctx, latest(ago(settingsAge), s.monitor.lastBreak()), func(ctx context.Context) ([]opencode.Rule, error) {
		agents, err := s.client.Agents(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(agents, func(a opencode.Agent) bool { return a.Name == workerAgent && a.Description == s.description })
		switch {
		case i >= 0:
			return agents[i].Permission, nil
		case s.process != nil:
			return nil, problem.New(problem.AgentNotFound, "OpenCode did not load the gateway's plugin, so its agents are missing; OpenCode's log says why")
		default:
			return nil, problem.New(problem.AgentNotFound,
				"the server at opencode.url lacks the gateway's agents, or has those of other settings; start it after `eval \"$(opencode-gateway env)\"`")
		}
	})
}

// Model is one that the server can use.
type Model struct {
	// ID is provider/model.
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Models lists them by ID.
func (s *Server) Models(ctx context.Context) ([]Model, error) {
	return s.models.get(ctx, ago(settingsAge), func(ctx context.Context) ([]Model, error) {
		providers, err := s.client.Providers(ctx)
		models := []Model{}
		for _, p := range providers {
			for id, m := range p.Models {
				models = append(models, Model{p.ID + "/" + id, m.Name})
			}
		}
		slices.SortFunc(models, func(a, b Model) int { return strings.Compare(a.ID, b.ID) })
		return models, err
	})
}

// CheckModel fails unless the model can be used. "" stands for OpenCode's choice.
func (s *Server) CheckModel(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	models, err := s.Models(ctx)
	var ids []string
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	if err != nil || slices.Contains(ids, id) {
		return err
	}
	refusal := problem.New(problem.ModelNotAvailable, "OpenCode has no model %s; name one as provider/model", text.Quote(id, 200))
	if nearest := text.Nearest(id, ids); nearest != "" {
		refusal = refusal.With("nearest", nearest)
	}
	return refusal
}
