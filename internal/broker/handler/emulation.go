package handler

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

func init() {
	Register(action.ResizePage, inTab(resizePage))
	Register(action.Emulate, inTab(emulatePage)).Check(func(args action.EmulateArgs) error {
		_, err := settingsFor(args, emulate.Settings{})
		return err
	})
}

func resizePage(ctx context.Context, _ *Env, t *tab.Tab, args action.ResizePageArgs) (reply.Result, error) {
	return reply.Resized(args.Width, args.Height), t.Emulator.Set(ctx, t.Emulator.Settings().Resized(args.Width, args.Height))
}

func emulatePage(ctx context.Context, env *Env, t *tab.Tab, args action.EmulateArgs) (reply.Result, error) {
	before := t.Emulator.Settings()
	settings, err := settingsFor(args, before)
	if err == nil {
		settings.Locale, settings.Timezone, err = resolveRegion(ctx, t, settings)
	}
	if err != nil {
		return nil, err
	}
	if err = t.Emulator.Set(ctx, settings); errors.Is(err, cdp.ErrCommand) {
		err = fault.New(fault.ActionFailed, "the browser refused: %s", text.Line(err.Error(), maxURL)).
			Advise("The emulation is as it was. A tab and its popups can have only one locale and one timezone between them.")
	}
	result := reply.Emulating{InForce: settings.List(), Before: before.List()}
	if sites := t.SendHeaders(headerHost(env.Guard.Limits)); len(settings.Headers) > 0 {
		result.HeadersTo = append(append([]string{}, sites...), env.Guard.Limits.HeaderHosts...)
	}
	result.ServiceWorker = err == nil && settings.Network != "" && t.Page.Main().HasServiceWorker(ctx)
	return result, err
}

// settingsFor returns those that a call asks for. They replace all but the size, the headers and the passkey.
func settingsFor(args action.EmulateArgs, before emulate.Settings) (s emulate.Settings, err error) {
	if args.Device != "" {
		s, err = emulate.Device(args.Device)
	}
	s.Size, s.Headers, s.Passkey = before.Size, before.Headers, *cmp.Or(args.Passkey, &before.Passkey)
	s.UserAgent, s.Locale, s.Timezone = cmp.Or(args.UserAgent, s.UserAgent), strings.ReplaceAll(args.Locale, "_", "-"), args.Timezone
	s.Network, s.CPUSlowdown = args.NetworkConditions, args.CPUThrottlingRate
	unlessAuto := func(value string) string { return strings.TrimSuffix(value, "auto") }
	s.Media = emulate.Media{
		ColorScheme: unlessAuto(args.ColorScheme), ForcedColors: unlessAuto(args.ForcedColors),
		Contrast: unlessAuto(args.PrefersContrast), ReducedMotion: unlessAuto(args.PrefersReducedMotion),
	}
	if args.Viewport != "" && err == nil {
		s.Viewport, err = emulate.ParseViewport(args.Viewport)
	}
	if args.Geolocation != "" && err == nil {
		s.Position, err = emulate.ParsePosition(args.Geolocation)
	}
	if args.ExtraHTTPHeaders != nil && err == nil {
		s.Headers, err = emulate.ParseHeaders(*args.ExtraHTTPHeaders)
	}
	return s, err
}

// resolveRegion asks the page for its own spelling of each. The browser takes one that it
// does not know without a word.
func resolveRegion(ctx context.Context, t *tab.Tab, s emulate.Settings) (locale, timezone string, err error) {
	known, err := t.Page.Main().ResolveRegion(ctx, page.Region{Locale: s.Locale, Timezone: s.Timezone})
	switch {
	case err != nil:
	case s.Locale != "" && known.Locale == "":
		err = fault.New(fault.InvalidArguments, "emulate: there is no locale %s", text.Quote(s.Locale, 80)).Advise("Write it as de-DE or ja.")
	case s.Timezone != "" && known.Timezone == "":
		err = fault.New(fault.InvalidArguments, "emulate: there is no timezone %s", text.Quote(s.Timezone, 80)).Advise("Write it as Asia/Tokyo or UTC.")
	}
	return known.Locale, known.Timezone, err
}
