package emulate

import (
	_ "embed"
	"fmt"
	"math"
	"reflect"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/webauthn"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// networks are DevTools' presets, in bytes a second and milliseconds.
var networks = map[string]network.Conditions{
	"":        cdp.Unthrottled,
	"Offline": {Offline: true},
	"Slow 3G": {DownloadThroughput: 50_000, UploadThroughput: 50_000, Latency: 2000},
	"Fast 3G": {DownloadThroughput: 180_000, UploadThroughput: 84_375, Latency: 562.5},
	"Slow 4G": {DownloadThroughput: 180_000, UploadThroughput: 84_375, Latency: 562.5},
	"Fast 4G": {DownloadThroughput: 1_012_500, UploadThroughput: 168_750, Latency: 165},
}

// State is some settings as they apply to a page.
type State struct {
	Settings
	// Zoom is the person's zoom of the page, which an emulated viewport makes up for. 0 is 1.
	Zoom float64
}

// Conditions are for [cdp.Attachment.Throttle], which goes before the commands.
func (s State) Conditions() network.Conditions { return networks[s.Network] }

// Commands returns those that take one of a tab's processes from one state to another.
// A process that is no page's refuses some, and needs none of those.
func Commands(p cdp.Process, from, to State) (commands []cdp.Command) {
	before := from.commands(p)
	for i, command := range to.commands(p) {
		if !reflect.DeepEqual(command, before[i]) {
			commands = append(commands, command)
		}
	}
	return commands
}

// Authenticator returns the commands that give the main frame's process a virtual one, or take it away with its passkeys.
// They are apart from [Commands], which may be undone and sent again.
func Authenticator(on bool) []cdp.Command {
	if !on {
		return []cdp.Command{cdp.Bind(webauthn.Disable, protocol.Empty{})}
	}
	return []cdp.Command{
		cdp.Bind(webauthn.Enable, webauthn.EnableParams{}),
		cdp.Bind(webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		}}),
	}
}

// commands has one for each thing that can be emulated, whether or not it is.
func (s State) commands(p cdp.Process) []cdp.Command {
	conditions := s.Conditions()
	agent := emulation.SetUserAgentOverrideParams{UserAgent: s.UserAgent, AcceptLanguage: s.Locale, UserAgentMetadata: hintsFor(s.UserAgent)}
	commands := []cdp.Command{
		cdp.Bind(network.OverrideNetworkState, network.OverrideNetworkStateParams{
			Offline: conditions.Offline, Latency: conditions.Latency,
			DownloadThroughput: conditions.DownloadThroughput, UploadThroughput: conditions.UploadThroughput,
		}),
	}
	if p.Worker {
		return append(commands, cdp.Command{Method: "Network.setUserAgentOverride", Params: agent})
	}
	commands = append(commands,
		cdp.Bind(emulation.SetUserAgentOverride, agent),
		cdp.Bind(emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: s.Locale}),
		cdp.Bind(emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: s.Timezone}),
		cdp.Bind(emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: max(1, s.CPUSlowdown)}),
		cdp.Bind(emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: s.Screen().Touch}),
		cdp.Bind(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: s.Media.ColorScheme}, {Name: "forced-colors", Value: s.Media.ForcedColors},
			{Name: "prefers-contrast", Value: s.Media.Contrast}, {Name: "prefers-reduced-motion", Value: s.Media.ReducedMotion},
		}}),
		positionCommand(s.Position),
	)
	if p.Main() {
		commands = append(commands, s.screenCommand())
	}
	return commands
}

// Nudge returns a command that sets the viewport, if there is one, with a difference that no page can see. Given the same
// one twice, Chromium only resizes the tab, and a script that runs before the next frame finds another client's size.
func (s State) Nudge() []cdp.Command {
	params, ok := s.screenCommand().Params.(emulation.SetDeviceMetricsOverrideParams)
	if !ok {
		return nil
	}
	params.Scale = 1.0001
	return []cdp.Command{cdp.Bind(emulation.SetDeviceMetricsOverride, params)}
}

func (s State) screenCommand() cdp.Command {
	v, zoom := s.Screen(), s.Zoom
	if v == (Viewport{}) {
		return cdp.Bind(emulation.ClearDeviceMetricsOverride, protocol.Empty{})
	}
	if zoom == 0 || v.Mobile { // a phone's page is never zoomed
		zoom = 1
	}
	zoomed := func(length int) int64 { return int64(math.Ceil(float64(length)*zoom - 0.01)) }
	params := emulation.SetDeviceMetricsOverrideParams{Width: zoomed(v.Width), Height: zoomed(v.Height), DeviceScaleFactor: v.Scale / zoom, Mobile: v.Mobile}
	if v.Landscape {
		params.ScreenOrientation = &emulation.ScreenOrientation{Type: emulation.ScreenOrientationTypeLandscapePrimary, Angle: 90}
	} else if v.Mobile {
		params.ScreenOrientation = &emulation.ScreenOrientation{Type: emulation.ScreenOrientationTypePortraitPrimary}
	}
	return cdp.Bind(emulation.SetDeviceMetricsOverride, params)
}

//go:embed position.js
var positionModule string

// positionCommand answers for the browser inside the page. Chromium's own override needs
// a permission, which it can grant only to every tab of an origin, the person's too.
func positionCommand(p *Position) cdp.Command {
	argument := "null"
	if p != nil {
		argument = fmt.Sprintf("{latitude: %g, longitude: %g}", p.Latitude, p.Longitude)
	}
	_, function, _ := strings.Cut(positionModule, "\nexport ")
	return cdp.Bind(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: "(" + function + ")(" + argument + ")", RunImmediately: new(true),
	})
}
