package engine

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// settingsAge is how long a server's agents and models are taken to be unchanged.
const settingsAge = time.Minute

// Server is OpenCode at work in one workspace. It is safe for concurrent use.
type Server struct {
	Workspace *workspace.Workspace
	// Hold keeps it from being stopped for being idle. It is for one who has acquired it, and needs it for longer.
	Hold func() (release func())

	client       opencode.API
	store        *record.Store
	process      *opencode.Process // nil if it is not ours
	gone         <-chan struct{}   // nil if it is not ours
	place        opencode.Place
	description  string // what its agents must say
	surroundings string // as they were when it started

	monitor   *monitor
	inherited memo[[]opencode.Rule]
	models    memo[[]opencode.Model]
	activity  memo[activity]
	// open has each Run that began here and whose end is not yet recorded.
	open sync.Map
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

	s := &Server{Workspace: w, store: e.Store, monitor: newMonitor()}
	_, s.description = newSetup(e.settings, e.access)
	if settings.URL == "" {
		if s.process, err = e.start(ctx, w.Dir); err != nil {
			return nil, err
		}
		settings.URL, settings.Username, settings.Password, s.gone = s.process.URL, "opencode", s.process.Password, s.process.Done()
	}
	if err := s.check(opencode.Patient(ctx), settings); err != nil {
		s.close()
		return nil, err
	}
	s.surroundings = e.surroundings(w) // only now, since OpenCode writes to its configuration as it starts
	return s, nil
}

func (e *Engine) start(ctx context.Context, dir string) (*opencode.Process, error) {
	binary, err := e.settings.Binary()
	if err != nil {
		return nil, err
	}
	env, err := serverEnv(e.settings, e.access, false)
	if err != nil {
		return nil, err
	}
	epilogue := []string{program(), EndRunsCommand, strconv.Itoa(os.Getpid()), dir}
	if port := e.settings.OpenCode.Port; port != 0 {
		process, err := opencode.Start(ctx, binary, dir, port, env, epilogue)
		if !problem.Has(err, problem.OpenCodeNotAvailable) {
			return process, err
		}
		e.log.Warn("trying another port than opencode.port, which one server has at a time", "err", err)
	}
	return opencode.Start(ctx, binary, dir, 0, env, epilogue)
}

// surroundings describes what a server of ours reads only as it starts.
func (e *Engine) surroundings(w *workspace.Workspace) string {
	if e.settings.OpenCode.URL != "" {
		return ""
	}
	described := []byte(git.Root(w.Dir))
	for _, pattern := range e.settings.OpenCodeFiles() {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				described = fmt.Appendln(described, path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return string(described)
}

func (s *Server) check(ctx context.Context, at settings.OpenCode) (err error) {
	if s.client, s.place, err = opencode.Connect(ctx, at.URL, s.Workspace.Dir, at.Username, at.Password); err != nil {
		return err
	}
	if config.Canonical(s.place.Directory) != s.Workspace.Dir {
		return problem.New(problem.WorkspaceMismatch, "OpenCode works in %s, not in %s", text.Quote(s.place.Directory, 300), s.Workspace.Dir)
	}
	_, err = s.inheritedRules(ctx)
	return err
}

// serve follows the server's events until it ends or ctx does, and then lets go of it.
func (s *Server) serve(ctx context.Context) {
	defer s.recordOpenRuns(ctx)
	defer s.close()
	defer routine.Beside(ctx, func(ctx context.Context) { s.monitor.follow(ctx, s.client) })()
	select {
	case <-s.gone:
	case <-ctx.Done():
	}
}

// recordOpenRuns ends the record of the runs that have ended with our own server.
func (s *Server) recordOpenRuns(ctx context.Context) {
	for run := range s.open.Range {
		if s.Gone() {
			run.(*Run).abandon(ctx)
		}
	}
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
	if s.client != nil {
		s.client.Close()
	}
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

// Models lists those that the server can use, by ID.
func (s *Server) Models(ctx context.Context) ([]opencode.Model, error) {
	return s.models.get(ctx, ago(settingsAge), func(ctx context.Context) ([]opencode.Model, error) {
		models, err := s.client.Models(ctx)
		slices.SortFunc(models, func(a, b opencode.Model) int { return strings.Compare(a.ID, b.ID) })
		return append([]opencode.Model{}, models...), err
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
