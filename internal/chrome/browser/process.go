// Package browser launches Chromium, takes it over from an earlier broker, and
// closes it; or it finds the one that the person runs, and is a guest there.
//
// The profile is the user's most precious data. The package never removes
// Chromium's own lock, asks a browser that answers and has its profile to close before it sends any
// signal, and never signals a process other than the one it recorded.
package browser

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const (
	// closeTimeout lets a large profile reach a slow disk.
	closeTimeout = 10 * time.Second
	// signalTimeout is the wait for what takes no work.
	signalTimeout = 3 * time.Second
	// straggleTime is how long the children of a process that has ended are waited for.
	straggleTime = 100 * time.Millisecond
	// maxOutput bounds what a browser that runs for weeks has printed.
	maxOutput = 1 << 20
)

// Process is one run of the browser. It must be ended with Close or Leave.
type Process struct {
	record
	// CDP is nil until Connect succeeds.
	CDP *cdp.Browser
	// Leased, if set, reports whether the files in and beside the profile are still this broker's.
	Leased func() bool

	paths config.Paths
	log   *slog.Logger
	// transport is set if the pipes were opened at the launch.
	transport cdp.Transport
}

func (r *record) id() proc.ID {
	return proc.ID{PID: r.Generation.PID, Started: r.Generation.Started}
}

// Alive reports whether this very process still runs.
func (p *Process) Alive() bool { return p.Generation.Boot == proc.Boot() && p.id().Alive() }

// Stranded returns the browser that a broker left running on the profile, or nil.
// Only the holder of the profile's lease may use it.
func Stranded(cfg *config.Config, log *slog.Logger) *Process {
	// A copy of a profile has a copy of the record.
	if p := (&Process{record: readRecord(cfg.Paths), paths: cfg.Paths, log: log}); p.Settings.Profile == cfg.Browser.Profile && p.Alive() {
		return p
	}
	return nil
}

// Sweep removes the files of a browser that died with no broker to see it. The
// caller must hold the profile's lease.
func Sweep(cfg *config.Config, log *slog.Logger) {
	if p := (&Process{record: readRecord(cfg.Paths), paths: cfg.Paths, log: log}); p.Settings.Profile == cfg.Browser.Profile && !p.Alive() {
		p.forget()
	}
}

// Connect waits until the browser answers, and tracks its tabs in owners. It completes the options.
func (p *Process) Connect(ctx context.Context, owners *ownership.Table, options cdp.Options) (*cdp.Browser, error) {
	options.Predecessor, options.Earlier, options.Downloads = p.Root, p.Earlier, p.paths.Output()
	options.Accept = func(b *cdp.Browser) error {
		if p.Root != "" {
			p.Earlier = append(p.Earlier, p.Root)
		}
		p.Root = b.Root()
		p.store(p.record)
		return nil
	}
	starting, cancel := context.WithTimeout(ctx, p.Settings.Startup)
	defer cancel()
	go func() {
		_ = p.id().Await(starting)
		cancel()
	}()
	options.Windowless = p.Settings.Headless
	transport, err := p.dial(starting)
	if err == nil {
		p.CDP, err = cdp.Connect(starting, transport, owners, options)
	}
	var product string // which stays empty, and passes, if the browser has not answered
	if err == nil {
		product, err = p.CDP.Product(starting)
	}
	switch refusal := tooOld(product); {
	case refusal != nil:
		return nil, refusal
	case err == nil:
		p.Earlier = nil
		p.store(p.record)
		return p.CDP, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	default:
		return nil, p.explain(err)
	}
}

// Info describes one run of a browser.
type Info struct {
	Settings   config.Browser
	Generation persistence.Generation
	PID        int
	// Place is where the person's own was found, or "".
	Place string
}

// Info describes this one.
func (p *Process) Info() Info {
	return Info{Settings: p.Settings, Generation: p.Generation, PID: p.Generation.PID}
}

// Tend is called now and then. It makes again the files that have gone, and discards what the browser has printed once that is much.
func (p *Process) Tend() {
	if !p.Alive() { // on macOS, a FIFO's reader is not told that its writer has gone
		p.CDP.Close()
		return
	}
	if p.RemakeDir(); readRecord(p.paths).Generation != p.Generation {
		p.store(p.record)
	}
	if info, err := os.Stat(p.output()); err == nil && info.Size() > maxOutput {
		_ = os.Truncate(p.output(), 0)
	}
}

// RemakeDir gives the browser back its temporary directory if that has gone. It cannot print or upload without one.
func (p *Process) RemakeDir() {
	if _, err := os.Stat(p.Dir); err != nil && p.leased() && atomicfile.MakePrivateDir(filepath.Dir(p.Dir)) == nil {
		_ = os.Mkdir(p.Dir, 0o700)
	}
}

func (p *Process) leased() bool { return p.Leased == nil || p.Leased() }

// Leave lets the browser run on, for the next broker to adopt.
func (p *Process) Leave() { leave(p.CDP) }

func leave(b *cdp.Browser) {
	if b != nil {
		ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
		defer cancel()
		b.Leave(ctx)
	}
}

// Close ends the browser and removes its runtime files.
func (p *Process) Close() {
	// If its profile has been deleted, it would save itself over whichever is there now.
	if _, holder := lockOf(runtime.GOOS, p.Settings.Profile); !p.leased() && holder != p.Generation.PID && p.Alive() {
		_ = syscall.Kill(-p.Generation.PID, syscall.SIGKILL)
	}
	if p.CDP != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = p.CDP.Quit(ctx) // the signals follow if it did not work
		_ = p.id().Await(ctx)
		p.CDP.Close()
	}
	if id := p.id(); id.Alive() {
		_ = syscall.Kill(id.PID, syscall.SIGINT) // at SIGTERM it does not save its latest cookies
		_ = syscall.Kill(id.PID, syscall.SIGCONT)
		p.exitsWithin(closeTimeout)
		// The group holds the browser if the process was only a wrapper. Its ID is
		// not given out again while it has members.
		if now, taken := proc.Find(id.PID); !taken || now == id {
			_ = syscall.Kill(-id.PID, syscall.SIGKILL)
		}
		p.exitsWithin(signalTimeout)
	}
	p.forget()
}

func (p *Process) forget() {
	if filepath.Base(p.Dir) == dirName && p.leased() {
		removeAll(p.Dir)
		if parent := filepath.Dir(p.Dir); parent != p.paths.Runtime {
			_ = os.Remove(parent) // an earlier broker's, if that is empty now
		}
	}
	p.store(record{Settings: config.Browser{Brand: p.Settings.Brand, Edition: p.Settings.Edition}})
}

// removeAll outlasts the children of a killed browser, which may still be writing.
func removeAll(dir string) {
	for range 10 {
		if os.RemoveAll(dir) == nil {
			return
		}
		time.Sleep(straggleTime)
	}
}

func (p *Process) exitsWithin(d time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	_ = p.id().Await(ctx)
}
