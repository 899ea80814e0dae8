package broker

import (
	"context"
	"log/slog"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// supervisor keeps at most one browser running. It starts one only because a
// call asks, so a browser that cannot start is never launched in a loop.
type supervisor struct {
	dir      string
	log      *slog.Logger
	sessions *registry

	mu      sync.Mutex
	current *run
}

// run is the life of one browser, and of the workers that go with it.
type run struct {
	workers *worker.Pool
	end     context.CancelCauseFunc

	ready   chan struct{} // closed once process or err is set
	process *browser.Process
	err     error
	gone    chan struct{} // closed once another may start
}

// Browser implements [session.Host].
func (s *supervisor) Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error) {
	for {
		r := s.ensure(client)
		if err := wait(ctx, r.ready); err != nil {
			return nil, err
		}
		if r.err != nil {
			return nil, r.err
		}
		select {
		case <-r.process.CDP.Done():
		default:
			return r.process.CDP, nil
		}
		if err := wait(ctx, r.gone); err != nil {
			return nil, err
		}
	}
}

func wait(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Worker implements [session.Host].
func (s *supervisor) Worker(ctx context.Context) (session.Worker, error) {
	r := s.running()
	if r == nil {
		return nil, cdp.ErrClosed
	}
	w, err := r.workers.Take(ctx)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// warm keeps a spare worker waiting while the browser is up.
func (s *supervisor) warm() {
	if r := s.running(); r != nil {
		r.workers.Warm()
	}
}

// running returns the current run if its browser has started.
func (s *supervisor) running() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return nil
	}
	select {
	case <-s.current.ready:
		return s.current
	default:
		return nil
	}
}

func (s *supervisor) ensure(client *config.Config) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		ctx, end := context.WithCancelCause(context.Background())
		s.current = &run{workers: worker.NewPool(client, s.dir), end: end, ready: make(chan struct{}), gone: make(chan struct{})}
		go s.supervise(ctx, s.current, client)
	}
	return s.current
}

func (s *supervisor) supervise(ctx context.Context, r *run, client *config.Config) {
	defer close(r.gone)
	defer r.end(nil)
	process, err := browser.Launch(client, s.dir)
	if err == nil {
		s.sessions.setBrowser(process.Record)
		r.workers.Warm()
		err = process.Connect(ctx, s.sessions.owners)
	}
	if err == nil {
		s.log.Info("browser started", "pid", process.Record.Generation.PID, "executable", process.Settings.Executable)
		s.sessions.setBrowser(process.Record)
		r.process = process
		close(r.ready)
		s.watch(ctx, process.CDP)
	}

	r.workers.Close()
	if process != nil {
		process.Close()
		for _, session := range s.sessions.all() {
			session.Detach(process.CDP)
		}
		for _, id := range s.sessions.owners.Sessions() {
			s.sessions.owners.Release(id)
		}
		s.sessions.setBrowser(persistence.Browser{})
	}
	s.mu.Lock()
	s.current = nil
	s.mu.Unlock()
	if err == nil {
		s.log.Info("browser closed")
		return
	}
	s.log.Warn("browser did not start", "err", err)
	r.err = err
	close(r.ready)
}

// watch stores each change of ownership, such as a popup between calls, until
// the browser goes or is to be closed.
func (s *supervisor) watch(ctx context.Context, b *cdp.Browser) {
	for {
		changed := b.Changed()
		s.sessions.save()
		select {
		case <-changed:
		case <-b.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// close ends the browser and every worker. No call may be under way.
func (s *supervisor) close() {
	s.mu.Lock()
	r := s.current
	s.mu.Unlock()
	if r != nil {
		r.end(errStopping)
		<-r.gone
	}
}
