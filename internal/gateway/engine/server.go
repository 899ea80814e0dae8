package engine

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Server is OpenCode at work in one workspace. It is safe for concurrent use.
type Server struct {
	Workspace *workspace.Workspace
	Catalog   *Catalog
	Sessions  *Sessions
	// Client is for reading. What changes a session goes through Sessions or a Run, so that the monitor hears of it.
	Client opencode.API
	// Hold keeps it from being stopped for being idle. It is for one who has acquired it, and needs it for longer.
	Hold func() (release func())

	store        *record.Store
	monitor      *monitor
	process      *opencode.Process // nil if it is not ours
	gone         <-chan struct{}   // nil if it is not ours
	place        opencode.Place
	surroundings string // as they were when it started

	// open has each Run that began here and whose end is not yet recorded.
	open sync.Map
}

// use gives the server and its parts their client.
func (s *Server) use(client opencode.API, description string) {
	s.Client, s.monitor = client, newMonitor()
	s.Catalog = &Catalog{client: client, monitor: s.monitor, description: description, external: s.process == nil}
	s.Sessions = &Sessions{workspace: s.Workspace, client: client, monitor: s.monitor, catalog: s.Catalog}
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

	s := &Server{Workspace: w, store: e.Store}
	if settings.URL == "" {
		if s.process, err = e.start(ctx, w.Dir); err != nil {
			return nil, err
		}
		settings.URL, settings.Username, settings.Password, s.gone = s.process.URL, "opencode", s.process.Password, s.process.Done()
	}
	_, description := newSetup(e.settings, e.access)
	if err := s.check(opencode.Patient(ctx), settings, description); err != nil {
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

func (s *Server) check(ctx context.Context, at settings.OpenCode, description string) error {
	client, place, err := opencode.Connect(ctx, at.URL, s.Workspace.Dir, at.Username, at.Password)
	if err != nil {
		return err
	}
	s.place = place
	s.use(client, description)
	if config.Canonical(s.place.Directory) != s.Workspace.Dir {
		return problem.New(problem.WorkspaceMismatch, "OpenCode works in %s, not in %s", text.Quote(s.place.Directory, 300), s.Workspace.Dir)
	}
	_, err = s.Catalog.inheritedRules(ctx)
	return err
}

// serve follows the server's events until it ends or ctx does, and then lets go of it.
func (s *Server) serve(ctx context.Context) {
	defer s.recordOpenRuns(ctx)
	defer s.close()
	defer routine.Beside(ctx, func(ctx context.Context) { s.monitor.follow(ctx, s.Client) })()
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
	if s.Client != nil {
		s.Client.Close()
	}
	if s.process != nil {
		s.process.Stop()
	}
}
