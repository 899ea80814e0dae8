package broker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
)

// tidyInterval is how late an idle session or worker may be noticed.
const tidyInterval = time.Second

// errLeaving ends a run and leaves its browser to the person.
var errLeaving = errors.New("the browser stays")

// supervisor keeps at most one browser running. It starts one only because a
// call asks, so a browser that cannot start is never launched in a loop.
type supervisor struct {
	cfg      *config.Config
	log      *slog.Logger
	sessions *registry
	// held reports whether the profile's lease is still this broker's.
	held func() bool

	mu      sync.Mutex
	current *run
}

// run is the broker's time with one browser.
type run struct {
	adopted bool
	end     context.CancelCauseFunc

	ready   chan struct{} // closed once process or err is set
	process *browser.Process
	err     error
	gone    chan struct{} // closed once another may start
}

// unreachable reports whether a visible browser could not be taken over. It is
// left alone, since it may be showing the person's tabs.
func (r *run) unreachable() bool {
	return r.adopted && r.err != nil && !r.process.Settings.Headless && r.process.Alive()
}

// Browser implements [session.Host].
func (s *supervisor) Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error) {
	for {
		r := s.ensure(client)
		witnessed := !routine.Ended(r.ready)
		if err := wait(ctx, r.ready); err != nil {
			return nil, err
		}
		switch {
		case r.unreachable() && witnessed:
			return nil, fault.New(fault.BrowserLost, "the browser (pid %d) is running and does not answer", r.process.Generation.PID).
				Advise("Try again, quit it, or run `opencode-browser stop --force`.")
		case r.err != nil && witnessed && !r.adopted:
			return nil, r.err
		case r.err == nil && (witnessed || !routine.Ended(r.process.CDP.Done())):
			r.process.RemakeDir()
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
func (s *supervisor) Worker(ctx context.Context, client *config.Config) (devtools.Worker, error) {
	w, err := worker.Start(ctx, client, s.cfg.Paths.Runtime)
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Headless implements [session.Host].
func (s *supervisor) Headless() bool {
	r := s.running()
	return r == nil || r.process.Settings.Headless
}

func (s *supervisor) latest() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// running returns the current run if its browser has started.
func (s *supervisor) running() *run {
	if r := s.latest(); r != nil && routine.Ended(r.ready) && r.err == nil {
		return r
	}
	return nil
}

// settle waits until a stranded browser has been taken over, or given up.
func (s *supervisor) settle() {
	if r := s.latest(); r != nil && r.adopted {
		<-r.ready
	}
}

// inPersonsUse reports whether someone has tabs of their own in a visible browser.
func (s *supervisor) inPersonsUse() bool {
	s.settle()
	r := s.running()
	return r != nil && !r.process.Settings.Headless && !routine.Ended(r.process.CDP.Done()) && len(r.process.CDP.Unowned()) > 0
}

// adopt takes over a stranded browser, if there is one and no run has begun.
func (s *supervisor) adopt(process *browser.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if process != nil && s.current == nil {
		s.begin(true, func() (*browser.Process, error) { return process, nil })
	}
}

func (s *supervisor) ensure(client *config.Config) *run {
	if s.latest() == nil {
		s.adopt(browser.Stranded(s.cfg, s.log))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		s.begin(false, func() (*browser.Process, error) {
			s.sessions.detach() // from one that was unreachable, and has gone since
			return browser.Launch(client, s.cfg.Paths, s.log)
		})
	}
	return s.current
}

// begin needs mu.
func (s *supervisor) begin(adopted bool, obtain func() (*browser.Process, error)) {
	ctx, end := context.WithCancelCause(context.Background())
	r := &run{adopted: adopted, end: end, ready: make(chan struct{}), gone: make(chan struct{})}
	s.current = r
	go func() {
		defer close(r.gone)
		defer end(nil)
		if r.process, r.err = obtain(); r.err == nil {
			r.process.Leased = s.held
			r.err = r.process.Connect(ctx, s.sessions.owners, cdp.Options{Follow: tab.Follow, Gates: s.sessions.gates()})
		}
		if r.err == nil {
			s.log.Info("browser ready", "pid", r.process.Generation.PID, "executable", r.process.Settings.Executable, "adopted", adopted)
			s.sessions.attach(r.process.CDP, r.process.Generation)
			close(r.ready)
			s.watch(ctx, r.process)
		} else {
			s.log.Warn("no browser", "adopted", adopted, "err", r.err)
			close(r.ready)
		}
		s.finish(r, errors.Is(context.Cause(ctx), errLeaving) || r.unreachable())
	}()
}

// watch stores each change of ownership, such as a popup between calls, and ends
// what is idle, until the browser goes or the run is ended.
func (s *supervisor) watch(ctx context.Context, p *browser.Process) {
	var memory trimmer
	ticks := time.Tick(tidyInterval)
	for {
		changed := p.CDP.Changed()
		s.sessions.save()
		select {
		case <-changed:
		case <-ticks:
			s.sessions.tidy(p.Settings.MaxWorkers)
			p.Tend()
			memory.tick()
		case <-p.CDP.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *supervisor) finish(r *run, leave bool) {
	switch {
	case r.process == nil:
	case leave:
		r.process.Leave()
		s.log.Info("browser left running")
	default:
		r.process.Close()
		s.log.Info("browser closed")
		s.sessions.detach()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = nil
}

// close ends every worker and, unless a person is using it, the browser. No call
// may be under way.
func (s *supervisor) close(force bool) {
	cause := error(errStopping)
	if s.inPersonsUse() && !force {
		cause = errLeaving
		s.sessions.releaseWhere((*session.Session).Release)
		s.sessions.releases.Wait()
	}
	if r := s.latest(); r != nil {
		r.end(cause)
		<-r.gone
	}
	if unreachable := browser.Stranded(s.cfg, s.log); force && unreachable != nil && s.held() {
		unreachable.Close()
	}
	s.sessions.releases.Wait()
}
