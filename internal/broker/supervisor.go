package broker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// tidyInterval is how late an idle session or worker may be noticed.
	tidyInterval = time.Second
	// promptTimeout is the most that a call waits for the person to press Allow before it says so.
	promptTimeout = 10 * time.Second
)

var errPrompting = fault.New(fault.AttachFailed, "the person's browser is waiting for them to allow the connection").
	Advise("Ask them to press Allow in its window, then try again. That one prompt serves every session.")

// errLeaving ends a run and leaves its browser to the person.
var errLeaving = errors.New("the browser stays")

// supervisor keeps at most one browser running. It starts one only because a
// call asks, so a browser that cannot start is never launched in a loop.
type supervisor struct {
	cfg      *config.Config
	log      *slog.Logger
	sessions *registry
	signIns  *signIns
	// held reports whether the profile's lease is still this broker's.
	held func() bool

	mu      sync.Mutex
	current *run
	// unheard is why the person's browser did not let us in, if no call was waiting to hear it.
	unheard error
}

// process is a browser that we launched, or the person's own.
type process interface {
	Connect(context.Context, *ownership.Table, cdp.Options) (*cdp.Browser, error)
	Info() browser.Info
	Alive() bool
	Tend()
	RemakeDir()
	Leave()
	Close()
}

// run is the broker's time with one browser.
type run struct {
	adopted bool
	end     context.CancelCauseFunc
	// byHand says that the person has used it through the dashboard, or is about to.
	byHand atomic.Bool
	// cookiesFound is when it was last seen to hold cookies with no expiry. It belongs to [Broker.hold].
	cookiesFound time.Time

	ready   chan struct{} // closed once these are set
	process process
	browser.Info
	cdp  *cdp.Browser
	err  error
	gone chan struct{} // closed once another may start
}

// unreachable reports whether a visible browser could not be taken over. It is
// left alone, since it may be showing the person's tabs.
func (r *run) unreachable() bool {
	return r.adopted && r.err != nil && !r.Settings.Headless && r.process.Alive()
}

// Browser implements [session.Host].
func (s *supervisor) Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error) {
	for {
		if err := s.hear(); err != nil {
			return nil, err
		}
		r := s.ensure(client)
		witnessed := !routine.Ended(r.ready)
		if err := s.awaitStart(ctx, r, client); err != nil {
			return nil, err
		}
		switch {
		case r.unreachable() && witnessed:
			return nil, fault.New(fault.BrowserLost, "the browser (pid %d) is running and does not answer", r.PID).
				Advise("Try again, quit it, or run `opencode-browser stop --force`.")
		case r.err != nil && witnessed && !r.adopted:
			if errors.Is(r.err, browser.ErrNotAllowed) {
				<-r.gone
				_ = s.hear()
			}
			return nil, r.err
		case r.err == nil && (witnessed || !routine.Ended(r.cdp.Done())):
			r.process.RemakeDir()
			return r.cdp, nil
		}
		if err := wait(ctx, r.gone); err != nil {
			return nil, err
		}
	}
}

// awaitStart leaves a prompt open when it gives up, since each new one would ask again.
func (s *supervisor) awaitStart(ctx context.Context, r *run, client *config.Config) error {
	if s.guest() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, min(promptTimeout, client.Browser.Startup), errPrompting)
		defer cancel()
	}
	return wait(ctx, r.ready)
}

// guest reports whether the browser is the person's own.
func (s *supervisor) guest() bool { return s.cfg.Browser.Attach != nil }

// visiting reports whether the person's browser has let us in, is asking, or has given an answer that nobody has heard.
func (s *supervisor) visiting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current != nil || s.unheard != nil
}

func (s *supervisor) hear() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err, s.unheard = s.unheard, nil
	return err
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
	return r == nil || r.Settings.Headless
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
	return r != nil && !r.Settings.Headless && !routine.Ended(r.cdp.Done()) && len(r.cdp.Unowned()) > 0
}

// adopt takes over a stranded browser, if there is one and no run has begun.
func (s *supervisor) adopt(stranded *browser.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stranded != nil && s.current == nil {
		stranded.Leased = s.held
		s.begin(true, func() (process, error) { return stranded, nil })
	}
}

func (s *supervisor) ensure(client *config.Config) *run {
	if s.latest() == nil {
		s.adopt(browser.Stranded(s.cfg, s.log))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		s.begin(false, func() (process, error) { return s.start(client) })
	}
	return s.current
}

func (s *supervisor) start(client *config.Config) (process, error) {
	if s.guest() {
		return browser.Visit(client, s.cfg.Paths), nil
	}
	s.sessions.detach() // from one that was unreachable, and has gone since
	launched, err := browser.Launch(client, s.cfg.Paths, s.log)
	if err != nil {
		return nil, err
	}
	launched.Leased = s.held
	return launched, nil
}

// begin needs mu.
func (s *supervisor) begin(adopted bool, obtain func() (process, error)) {
	ctx, end := context.WithCancelCause(context.Background())
	r := &run{adopted: adopted, end: end, ready: make(chan struct{}), gone: make(chan struct{})}
	s.current = r
	go func() {
		defer close(r.gone)
		defer end(nil)
		if r.process, r.err = obtain(); r.err == nil {
			r.cdp, r.err = r.process.Connect(ctx, s.sessions.owners, cdp.Options{Follow: tab.Follow(s.sessions.commonOf), Gates: s.sessions.gates()})
			r.Info = r.process.Info()
		}
		if r.err == nil {
			s.log.Info("browser ready", "pid", r.PID, "executable", r.Settings.Executable, "adopted", adopted)
			s.resume(ctx, r)
			s.sessions.attach(r.cdp, r.Generation)
			close(r.ready)
			s.watch(ctx, r)
		} else {
			s.log.Warn("no browser", "adopted", adopted, "err", r.err)
			close(r.ready)
		}
		s.finish(r, errors.Is(context.Cause(ctx), errLeaving) || r.unreachable())
	}()
}

// resume picks up what the person had under way with an earlier broker.
func (s *supervisor) resume(ctx context.Context, r *run) {
	s.signIns.resume(ctx, r.cdp)
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	for _, t := range s.lent() {
		owner, _, _ := s.sessions.owners.Owner(t)
		_ = r.cdp.Owner(owner).Tab(t).Ping(ctx) // until it is attached, giving it back would undo nothing
	}
}

// lent returns the tabs that are on record as lent, whether or not the browser has been reached.
func (s *supervisor) lent() (tabs []ownership.Target) {
	for _, id := range s.sessions.owners.Sessions() {
		for _, t := range s.sessions.owners.Holding(id).Tabs {
			if t.Lent {
				tabs = append(tabs, t.Target)
			}
		}
	}
	return tabs
}

// reach returns the browser that is running, or nil. It launches none, but visits the person's if the caller has
// business there, since after a broker's death nothing else may.
func (s *supervisor) reach(ctx context.Context, client *config.Config, business bool) (*cdp.Browser, error) {
	s.settle()
	if s.running() == nil && (!s.guest() || !business) {
		return nil, nil
	}
	return s.Browser(ctx, client)
}

// watch stores each change of ownership, such as a popup between calls, and ends
// what is idle, until the browser goes or the run is ended.
func (s *supervisor) watch(ctx context.Context, r *run) {
	var memory trimmer
	ticks := time.Tick(tidyInterval)
	for {
		changed := r.cdp.Changed()
		s.sessions.save()
		s.signIns.record(r.cdp.SignIns.All)
		select {
		case <-changed:
		case <-ticks:
			s.sessions.tidy(r.Settings.MaxWorkers)
			r.process.Tend()
			memory.tick()
		case <-r.cdp.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *supervisor) finish(r *run, leave bool) {
	switch {
	case r.process == nil:
	case leave, s.guest() && r.err != nil: // the sessions' tabs may still be there
		r.process.Leave()
		s.log.Info("browser left running")
	default:
		r.process.Close()
		s.log.Info("browser closed")
		s.sessions.detach()
		if !s.guest() { // where they outlast the connection
			s.signIns.forget()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current = nil; s.guest() && errors.Is(r.err, browser.ErrNotAllowed) {
		s.unheard = r.err
	}
}

// close ends every worker and, unless a person is using it, the browser. No call
// may be under way.
func (s *supervisor) close(force bool) {
	cause := error(errStopping)
	if s.guest() || s.inPersonsUse() && !force {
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
