package browser

import (
	"context"
	"errors"
	"net"
	"path/filepath"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// GuestGeneration stands for every run of the person's browser. Their tabs' IDs never repeat, so
// a stored one is either still open or lost.
var GuestGeneration = persistence.Generation{ID: "attached"}

// ErrNotAllowed means that the person has refused the prompt.
var ErrNotAllowed = fault.New(fault.AttachFailed, "the person did not allow the connection to their browser").
	Advise("Ask them before you try again: the next call shows the prompt once more, and they must press Allow.")

// Guest is our time in a browser that the person started. It has no means to launch, close or signal that.
type Guest struct {
	settings config.Browser
	paths    config.Paths
	running  Running
	cdp      *cdp.Browser
}

// Visit returns a guest that has yet to connect.
func Visit(client *config.Config, paths config.Paths) *Guest {
	return &Guest{settings: client.Browser, paths: paths}
}

// Connect waits for as long as the person takes to allow it, and tracks the browser's tabs in owners.
func (g *Guest) Connect(ctx context.Context, owners *ownership.Table, options cdp.Options) (_ *cdp.Browser, err error) {
	if g.running, err = Find(ctx, g.settings.Attach); err != nil {
		return nil, err
	}
	transport, err := cdp.Dial(ctx, g.running.endpoint)
	if err != nil {
		return nil, g.explain(ctx, err)
	}
	starting, cancel := context.WithTimeout(ctx, g.settings.Startup)
	defer cancel()
	options.Guest, options.Downloads = true, g.paths.Output()
	options.Accept = func(b *cdp.Browser) error { return g.check(starting, b) }
	if g.cdp, err = cdp.Connect(starting, transport, owners, options); err != nil {
		return nil, g.explain(ctx, err)
	}
	g.settings.Headless = g.cdp.Headless(starting)
	return g.cdp, nil
}

// check refuses a browser that is too old, or that only has the port of the one named.
func (g *Guest) check(ctx context.Context, b *cdp.Browser) error {
	product, err := b.Product(ctx)
	if err != nil {
		return err
	} else if old := tooOld(product); old != nil {
		return fault.New(fault.AttachFailed, "%s", fault.From(old).Message).Advise("Ask the person to update it.")
	}
	pid, err := b.PID(ctx)
	if err == nil && g.running.pid != 0 && pid != g.running.pid {
		return fault.New(fault.AttachFailed, "another browser (pid %d) has the port that %s names, so it was not used", pid, g.running.Place).
			Advise("Ask the person to turn remote debugging off and on again in the right one, at chrome://inspect/#remote-debugging.")
	}
	g.running.pid, g.settings.Executable = pid, text.Line(product, 60)
	return err
}

func (g *Guest) explain(ctx context.Context, err error) error {
	place := g.running.Place
	dialing, _ := errors.AsType[*net.OpError](err)
	switch unreached := dialing != nil && dialing.Op == "dial"; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case fault.Has(err, fault.AttachFailed):
		return err
	case errors.Is(err, cdp.ErrForbidden):
		return ErrNotAllowed
	case unreached && filepath.IsAbs(place):
		return closedTo(place)
	case unreached:
		return silentAt(place)
	}
	return fault.New(fault.AttachFailed, "what answered for %s has quit, or is not the browser named: %s", place, text.Line(err.Error(), 200)).
		Advise("%s A ws:// address is good for one run of it.", turnItOn)
}

// Info is complete once it has connected.
func (g *Guest) Info() Info {
	return Info{Settings: g.settings, Generation: GuestGeneration, PID: g.running.pid, Place: g.running.Place}
}

// Tend has nothing to do.
func (*Guest) Tend() {}

// RemakeDir has nothing to do.
func (*Guest) RemakeDir() {}

// Alive is false, since nothing of ours is left in the browser for another broker to reach.
func (*Guest) Alive() bool { return false }

// Leave ends the connection.
func (g *Guest) Leave() { leave(g.cdp) }

// Close is Leave.
func (g *Guest) Close() { g.Leave() }
