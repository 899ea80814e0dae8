// Package broker is the daemon that owns one profile's browser and serves every
// session in it.
//
// No client's mistake, silence or departure may cost another client anything.
package broker

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/dashboard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const (
	// firstClientTimeout is the least that a new broker waits for whoever started it.
	firstClientTimeout = 10 * time.Second
	// acceptPause keeps a lack of descriptors from becoming a busy loop.
	acceptPause = 100 * time.Millisecond
	// personPoll is how often a broker with no clients looks whether the person is done.
	personPoll = 500 * time.Millisecond
	// cookieTimeout is how long a browser may take to list its cookies. One that does not answer is not kept.
	cookieTimeout = 5 * time.Second
	// outputLifetime is how long files that sessions saved without naming are kept.
	outputLifetime = 7 * 24 * time.Hour
	pruneInterval  = 10 * time.Minute
)

var errStopping = fault.New(fault.BrokerLost, "the broker is stopping").Advise("The next call starts a new one.")

// Broker serves one profile.
type Broker struct {
	cfg      *config.Config
	logFile  *logfile.File
	log      *slog.Logger
	listener *ipc.Listener
	sessions *registry
	browsers *supervisor

	// holds carries +1 and -1 as the clients that keep the broker up come and go.
	holds   chan int
	clients atomic.Int64
	stop    context.CancelCauseFunc
	// force says that the stop is to close the browser whoever is using it.
	force atomic.Bool

	journal   *journal.Journal
	dashboard *dashboard.Server
	mask      secret.Masker
	// expected is until when, in Unix milliseconds, a person is likely to turn up.
	expected atomic.Int64
	signIns  *signIns
}

// Open takes the profile's lease and listens, or fails with [ipc.ErrLocked].
// The caller must go on to Serve.
func Open(cfg *config.Config) (*Broker, error) {
	listener, err := ipc.Listen(cfg.Paths)
	if err != nil {
		return nil, err
	}
	b := &Broker{cfg: cfg, listener: listener, journal: journal.Open(cfg.Paths.Journal()), holds: make(chan int)}
	if b.logFile, err = logfile.Open(cfg.Paths.Log()); err != nil {
		listener.Release()
		return nil, fault.New(fault.ConfigInvalid, "cannot write the log: %v", err).
			Advise("Set %sHOME to a directory that you can write to.", config.Prefix)
	}
	_ = os.Symlink(cfg.Browser.Profile, cfg.Paths.ProfileLink()) // it may be there
	b.log = slog.New(slog.NewTextHandler(b.logFile, &slog.HandlerOptions{Level: cfg.Log}))
	b.log.Info("broker started", "pid", os.Getpid(), "version", version.Number, "profile", cfg.Browser.Profile)
	b.dashboard, b.mask = dashboard.New(backend{b}), secret.NewMasker()
	b.signIns = openSignIns(cfg.Paths.SignIns(), listener.Held)
	b.browsers = &supervisor{cfg: cfg, log: b.log, held: listener.Held, signIns: b.signIns}
	var generation persistence.Generation
	browser.Sweep(cfg, b.log)
	stranded := browser.Stranded(cfg, b.log)
	switch {
	case stranded != nil:
		generation = stranded.Generation
	case b.browsers.guest():
		generation = browser.GuestGeneration
	default:
		b.signIns.forget()
	}
	b.sessions = openRegistry(cfg, host{b.browsers, b}, b.log, generation)
	b.sessions.held, b.browsers.sessions = listener.Held, b.sessions
	b.browsers.adopt(stranded)
	return b, nil
}

// LogFile is the open log.
func (b *Broker) LogFile() *logfile.File { return b.logFile }

// Serve runs until ctx ends, a client says stop, or no client has held the broker
// for the linger time. It then closes the browser, unless a person is using it,
// and gives up the lease.
func (b *Broker) Serve(ctx context.Context) {
	serving, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	b.stop = stop
	defer context.AfterFunc(ctx, func() { stop(errStopping) })()

	var clients sync.WaitGroup
	clients.Go(func() { b.prune(serving) })
	clients.Go(func() { b.accept(serving, &clients) })
	b.hold(serving)

	stop(errStopping)
	b.listener.Close()
	clients.Wait()
	b.dashboard.Close()
	for _, s := range b.sessions.all() {
		s.Scripts.End()
	}
	b.browsers.close(b.force.Load())
	for _, s := range b.sessions.all() {
		s.Common().Outbox.Flush()
		s.Journal.Add(journal.Record{By: journal.Broker, Action: journal.Ended, Detail: "when the broker stopped"})
	}
	b.sessions.save()
	b.log.Info("broker stopped")
	_ = b.logFile.Close()
	b.listener.Release()
}

// hold returns when the broker should stop. It alone counts the clients, so none
// can be admitted after it has decided.
func (b *Broker) hold(ctx context.Context) {
	idle := time.NewTimer(max(b.cfg.Browser.Linger, firstClientTimeout))
	defer idle.Stop()
	for left := time.Now(); ; {
		select {
		case change := <-b.holds:
			if b.clients.Add(int64(change)) > 0 {
				idle.Stop()
			} else {
				idle.Reset(b.settings().Linger)
				left = time.Now()
			}
		case <-idle.C:
			if b.wanted() {
				left = time.Now()
			} else {
				if !b.stays(ctx, left) {
					return
				}
				b.sessions.releaseWhere((*session.Session).Release)
			}
			idle.Reset(personPoll)
		case <-ctx.Done():
			return
		}
	}
}

// stays reports whether the browser is kept, with no session in it, when nobody has wanted it since left.
func (b *Broker) stays(ctx context.Context, left time.Time) bool {
	limit := b.cfg.Limits.Idle
	if now, err := b.cfg.Current(); err == nil {
		limit = now.Limits.Idle
	}
	lately := limit == 0 || time.Since(left) < limit
	if b.browsers.guest() {
		return lately && b.browsers.visiting() // a new connection would need a new prompt
	}
	inUse, r := b.browsers.inPersonsUse(), b.browsers.running()
	return inUse || lately && r != nil && (r.byHand.Load() || b.keepsCookies(ctx, r, left))
}

// keepsCookies reports whether the browser has cookies with no expiry. Any may be a sign-in, which would end with it.
// Once it has found some it does not ask again until a client has come and gone, since only a tab changes them.
func (b *Broker) keepsCookies(ctx context.Context, r *run, left time.Time) bool {
	if r.cookiesFound.After(left) {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, cookieTimeout)
	defer cancel()
	if !r.cdp.HoldsSessionCookies(ctx) {
		return false
	}
	r.cookiesFound = time.Now()
	b.log.Info("staying for cookies with no expiry", "pid", os.Getpid())
	return true
}

// settings are the running browser's, or else those of whoever started the broker.
func (b *Broker) settings() config.Browser {
	if r := b.browsers.running(); r != nil {
		return r.Settings
	}
	return b.cfg.Browser
}

func (b *Broker) changeHolds(ctx context.Context, change int) bool {
	select {
	case b.holds <- change:
		return true
	case <-ctx.Done():
		return false
	}
}

func (b *Broker) accept(ctx context.Context, clients *sync.WaitGroup) {
	for {
		conn, err := b.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if errors.Is(err, ipc.ErrLost) {
			b.log.Warn("stepping down", "err", err)
			b.force.Store(true) // whatever is signed in to there would be lost
			b.stop(errStopping)
			return
		}
		if err != nil {
			b.log.Warn("cannot accept a client", "err", err)
			time.Sleep(acceptPause)
			continue
		}
		clients.Go(func() { b.serveClient(ctx, conn) })
	}
}

// prune deletes the old files, now and then at intervals.
func (b *Broker) prune(ctx context.Context) {
	pruneOutput(b.cfg.Paths.Output())
	for ticks := time.Tick(pruneInterval); ; {
		if cfg, err := b.cfg.Current(); err == nil {
			b.journal.Prune(cfg.LongestHistory())
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

func pruneOutput(output string) {
	dirs, _ := os.ReadDir(output)
	for _, dir := range dirs {
		if info, err := dir.Info(); err == nil && time.Since(info.ModTime()) > outputLifetime {
			_ = os.RemoveAll(filepath.Join(output, dir.Name()))
		}
	}
}
