package tab

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// Emulation returns what the tab emulates.
func (t *Tab) Emulation() emulate.Settings { return t.emulation.Load().Settings }

// Emulate changes that, in every frame and worker, now and later. If the browser refuses
// a part, nothing changes. It is for work under [Tab.Do].
func (t *Tab) Emulate(ctx context.Context, settings emulate.Settings) error {
	before := *t.emulation.Load()
	if err := t.apply(ctx, emulate.State{Settings: settings, Zoom: before.Zoom}); err != nil {
		if errors.Is(err, cdp.ErrCommand) {
			_ = t.apply(ctx, before)
		}
		return err
	}
	t.followZoom(ctx)
	return context.Cause(ctx)
}

// apply waits only for the main frame: another may be stuck, and then takes it later.
func (t *Tab) apply(ctx context.Context, to emulate.State) error {
	from := *t.emulation.Swap(&to)
	t.throttle(from, to)
	var replies []func(context.Context, any) error
	for _, p := range t.attachment.Processes() {
		for _, command := range emulate.Commands(p, from, to) {
			if wait := p.Send(command); p.Main() {
				replies = append(replies, wait)
			}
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
func (t *Tab) followZoom(ctx context.Context) {
	state := *t.emulation.Load()
	if state.Screen() == (emulate.Viewport{}) {
		return
	}
	var err error
	if state.Zoom, err = t.Page.Main().Zoom(ctx); err == nil {
		_ = t.apply(ctx, state)
	}
}

// RestoreEmulation puts back what another DevTools client has overridden. It does not wait.
func (t *Tab) RestoreEmulation() {
	state := *t.emulation.Load()
	// Chromium skips some commands that repeat this connection's last, so each is undone first.
	undone := emulate.State{Settings: emulate.Settings{Position: state.Position}}
	t.resend(state, undone)
	t.resend(undone, state)
}

// repeatEmulation is for when such a client leaves, at which the page must see no change.
func (t *Tab) repeatEmulation() {
	state := *t.emulation.Load()
	t.resend(emulate.State{Settings: emulate.Settings{Position: state.Position}}, state)
}

func (t *Tab) throttle(from, to emulate.State) {
	if from.Network != to.Network {
		t.attachment.Throttle(to.Conditions())
	}
}

func (t *Tab) resend(from, to emulate.State) {
	t.throttle(from, to)
	for _, p := range t.attachment.Processes() {
		for _, command := range emulate.Commands(p, from, to) {
			p.Send(command)
		}
	}
}
