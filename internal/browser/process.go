// Package browser launches Chromium and closes it.
//
// The profile is the user's most precious data. The package never removes
// Chromium's own lock, asks the browser to close before it sends any signal, and
// never signals a process other than the one it recorded.
package browser

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const (
	// closeTimeout lets a large profile reach a slow disk.
	closeTimeout = 10 * time.Second
	// signalTimeout is the wait after each signal.
	signalTimeout = 3 * time.Second
)

// Process is one run of the browser.
type Process struct {
	Record   persistence.Browser
	Settings config.Browser
	// CDP is nil until Connect succeeds.
	CDP *cdp.Browser

	exited chan struct{}
}

func (p *Process) id() proc.ID {
	return proc.ID{PID: p.Record.Generation.PID, Started: p.Record.Generation.Started}
}

// Connect waits until the browser answers, and tracks its tabs in owners.
func (p *Process) Connect(ctx context.Context, owners *ownership.Table) error {
	starting, cancel := context.WithTimeout(ctx, p.Settings.Startup)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-starting.Done():
		}
	}()
	transport, err := openPipes(p.Record.Dir)
	if err == nil {
		p.CDP, err = cdp.Connect(starting, transport, owners)
	}
	switch {
	case err == nil:
		p.Record.Root = p.CDP.Root()
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return p.explain(err)
	}
}

// Close ends the browser and removes its runtime files.
func (p *Process) Close() {
	if p.CDP != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = p.CDP.Quit(ctx) // the signals follow if it did not work
		select {
		case <-p.exited:
		case <-ctx.Done():
		}
		p.CDP.Close()
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if id := p.id(); id.Alive() {
			_ = syscall.Kill(id.PID, signal)
		}
		p.exitsWithin(signalTimeout)
	}
	_ = os.RemoveAll(p.Record.Dir)
}

func (p *Process) exitsWithin(d time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(d):
	}
}
