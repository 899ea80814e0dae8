// Package engine runs OpenCode agents: it keeps the servers, starts runs, follows
// them and tells what came of them.
//
// It knows nothing of MCP or of who is calling. All that it tells is read from
// OpenCode and from the record of the files, so any gateway can follow a run that another began.
package engine

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// FileAccess is what the browser may do with the workspace's files.
type FileAccess string

// The browser never writes, or it would be a way round a profile that may not edit.
const (
	BrowserReads FileAccess = "read"
	NoFiles      FileAccess = "none"
)

// Engine keeps a server for each workspace in use. It is safe for concurrent use.
type Engine struct {
	settings *settings.Settings
	access   FileAccess
	log      *slog.Logger
	// Store is the record of the files.
	Store *record.Store

	life  context.Context
	end   context.CancelCauseFunc
	ended sync.WaitGroup

	mu    sync.Mutex
	slots map[string]*slot // by directory
}

// slot is one server's life, from before it has started.
type slot struct {
	stop context.CancelFunc

	ready  chan struct{} // closed once server or err is set
	server *Server
	err    error

	// These need Engine.mu.
	users     int
	idleSince time.Time
}

var errClosing = problem.New(problem.OpenCodeUnavailable, "the gateway is stopping")

// retention is how much of the record is kept, and tidyInterval how often that is seen to.
var retention = record.Limits{Age: 30 * 24 * time.Hour, Size: 2 << 30, Copies: 2 << 30}

const tidyInterval = 10 * time.Minute

// New starts no server yet. The caller must call Close.
func New(s *settings.Settings, access FileAccess, log *slog.Logger) *Engine {
	e := &Engine{settings: s, access: access, log: log, Store: record.New(s.RecordDir(), s.WorktreesDir()), slots: map[string]*slot{}}
	e.life, e.end = context.WithCancelCause(context.Background())
	e.ended.Go(e.tidy)
	return e
}

func (e *Engine) tidy() {
	for ticks := time.Tick(tidyInterval); e.life.Err() == nil; {
		if err := e.Store.Tidy(e.life, workspace.NewRules(e.settings), retention); err != nil && e.life.Err() == nil {
			e.log.Warn("the record was not tidied", "err", err)
		}
		select {
		case <-ticks:
		case <-e.life.Done():
		}
	}
}

// Close ends every server that the engine started.
func (e *Engine) Close() {
	e.mu.Lock()
	e.end(errClosing)
	e.mu.Unlock()
	e.ended.Wait()
}

// Acquire returns the workspace's server, starting it if need be. It is not stopped
// for being idle until release has been called.
func (e *Engine) Acquire(ctx context.Context, w *workspace.Workspace) (_ *Server, release func(), err error) {
	s, err := e.claim(w, e.surroundings(w))
	if err != nil {
		return nil, nil, err
	}
	release = func() { e.release(s) }
	select {
	case <-s.ready:
		err = s.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return s.server, release, nil
}

func (e *Engine) release(s *slot) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.users, s.idleSince = s.users-1, time.Now()
	e.trim()
}

// hold is Acquire for a slot that is in use.
func (e *Engine) hold(s *slot) (release func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.users++
	return func() { e.release(s) }
}

// With runs do on the workspace's server.
func With[T any](ctx context.Context, e *Engine, w *workspace.Workspace, do func(*Server) (T, error)) (none T, err error) {
	server, release, err := e.Acquire(ctx, w)
	if err != nil {
		return none, err
	}
	defer release()
	return do(server)
}

func (s *slot) usable() bool {
	return s != nil && (!routine.Ended(s.ready) || s.err == nil && !s.server.Gone())
}

func (e *Engine) claim(w *workspace.Workspace, surroundings string) (*slot, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() != nil {
		return nil, errClosing
	}
	s := e.slots[w.Dir]
	var last <-chan struct{}
	if s.usable() && s.users == 0 && routine.Ended(s.ready) && s.server.surroundings != surroundings {
		s.stop()
		s, last = nil, s.server.gone
	}
	if !s.usable() {
		ctx, stop := context.WithCancel(e.life)
		s = &slot{stop: stop, ready: make(chan struct{})}
		e.slots[w.Dir] = s
		e.ended.Go(func() {
			if last != nil {
				<-last // it may have the port
			}
			e.keep(ctx, s, w)
		})
	}
	s.users++
	e.trim()
	return s, nil
}

// keep is a slot's life.
func (e *Engine) keep(ctx context.Context, s *slot, w *workspace.Workspace) {
	defer s.stop()
	if s.server, s.err = e.connect(ctx, w); s.err == nil {
		s.server.Hold = func() func() { return e.hold(s) }
	}
	close(s.ready)
	if s.err != nil {
		e.log.Warn("no server", "workspace", w.Dir, "err", s.err)
		return
	}
	e.log.Info("server ready", "workspace", w.Dir)
	s.server.serve(ctx)
	e.log.Info("server gone", "workspace", w.Dir, "stopped", ctx.Err() != nil)
}

// trim stops the longest-idle servers past the limit. One in use is never stopped.
func (e *Engine) trim() {
	maps.DeleteFunc(e.slots, func(_ string, s *slot) bool { return !s.usable() })
	byIdleness := slices.SortedFunc(maps.Keys(e.slots), func(a, b string) int { return e.slots[a].idleSince.Compare(e.slots[b].idleSince) })
	for _, dir := range byIdleness {
		if s := e.slots[dir]; s.users == 0 && len(e.slots) > e.settings.OpenCode.MaxServers {
			s.stop()
			delete(e.slots, dir)
		}
	}
}
