package tab

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// Emulator keeps what a tab pretends to be.
type Emulator struct {
	Page       *page.Page
	attachment *cdp.Attachment
	shield     *desktop.Shield
	emulation  atomic.Pointer[emulate.State]
}

// Settings returns what the tab emulates.
func (e *Emulator) Settings() emulate.Settings { return e.emulation.Load().Settings }

// Set changes that, in every frame and worker, now and later. If the browser refuses
// a part, nothing changes. It is for work under [Tab.Do].
func (e *Emulator) Set(ctx context.Context, settings emulate.Settings) error {
	before := *e.emulation.Load()
	if err := e.apply(ctx, emulate.State{Settings: settings, Zoom: before.Zoom}); err != nil {
		if errors.Is(err, cdp.ErrCommand) {
			_ = e.apply(ctx, before)
		}
		return err
	}
	e.followZoom(ctx)
	return context.Cause(ctx)
}

// apply waits only for the main frame: another may be stuck, and then takes it later.
func (e *Emulator) apply(ctx context.Context, to emulate.State) error {
	from := *e.emulation.Swap(&to)
	replies := e.send(from, to)
	if from.Passkey != to.Passkey {
		e.shield.AllowPasskeys(to.Passkey)
		for _, command := range emulate.Authenticator(to.Passkey) {
			replies = append(replies, e.attachment.Top().Send(command))
		}
	}
	for _, wait := range replies {
		if err := wait(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// followZoom keeps an emulated viewport at its size under the person's zoom, which
// differs from site to site.
func (e *Emulator) followZoom(ctx context.Context) {
	state := *e.emulation.Load()
	if state.Screen() == (emulate.Viewport{}) {
		return
	}
	var err error
	if state.Zoom, err = e.Page.Main().Zoom(ctx); err == nil {
		_ = e.apply(ctx, state)
	}
}

// Restore puts back what another DevTools client has overridden. It does not wait.
func (e *Emulator) Restore() {
	state := *e.emulation.Load()
	// Chromium skips some commands that repeat this connection's last, so each is undone first.
	undone := emulate.State{Settings: emulate.Settings{Position: state.Position}}
	e.send(state, undone)
	e.send(undone, state)
}

// repeat is for when such a client leaves, at which the page must see no change.
func (e *Emulator) repeat() {
	state := *e.emulation.Load()
	for _, command := range state.Nudge() {
		e.attachment.Top().Send(command)
	}
	e.send(emulate.State{Settings: emulate.Settings{Position: state.Position}}, state)
}

// send gives every process the change, and returns what waits for the main frame's answers.
func (e *Emulator) send(from, to emulate.State) (replies []func(context.Context, any) error) {
	if from.Network != to.Network {
		e.attachment.Throttle(to.Conditions())
	}
	for _, p := range e.attachment.Processes() {
		for _, command := range emulate.Commands(p, from, to) {
			wait := p.Send(command)
			if p.Main() {
				replies = append(replies, wait)
			}
		}
	}
	return replies
}
