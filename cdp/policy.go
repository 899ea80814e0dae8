package cdp

import (
	"regexp"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// command is a client's message, with the parameters that could point outside
// its own tabs.
type command struct {
	message
	scope struct {
		Target  target.ID    `json:"targetId"`
		Context jsonv2.Value `json:"browserContextId"`
		Window  jsonv2.Value `json:"windowId"`
	}
}

// A rule is what a view does with one method. Methods with no rule are refused.
type rule func(*client, *command)

// rootRules apply to commands sent to the browser itself.
var rootRules = map[string]rule{
	"Browser.getVersion":        forward,
	"Target.attachToTarget":     (*client).attach,
	"Target.closeTarget":        forward,
	"Target.detachFromTarget":   (*client).detach,
	"Target.getBrowserContexts": noContexts,
	"Target.getDevToolsTarget":  acknowledge, // a DevTools window is the person's
	"Target.getTargetInfo":      forward,
	"Target.getTargets":         (*client).listTargets,
	"Target.setAutoAttach":      (*client).autoAttach,
	"Target.setDiscoverTargets": (*client).discover,
}

// pageDomains act on the page they are sent to, except as pageRules says.
var pageDomains = map[string]bool{
	"Accessibility": true, "Animation": true, "Audits": true, "CSS": true, "DOM": true,
	"DOMDebugger": true, "DOMSnapshot": true, "Debugger": true, "Emulation": true, "Fetch": true,
	"HeapProfiler": true, "IO": true, "Input": true, "Inspector": true, "Log": true,
	"Network": true, "Overlay": true, "Page": true, "Performance": true, "Profiler": true,
	"Runtime": true, "WebMCP": true,
}

// pageRules apply to commands sent to a page, frame or worker. Chromium lets
// those sessions reach the whole browser, so they need as much care as the root.
var pageRules = map[string]rule{
	"Browser.getVersion":       forward,
	"Storage.getStorageKey":    forward,
	"Storage.getUsageAndQuota": forward,
	"Target.attachToTarget":    (*client).attach,
	"Target.detachFromTarget":  (*client).detach,
	"Target.getTargetInfo":     forward,
	"Target.getTargets":        (*client).listTargets,
	"Target.setAutoAttach":     (*client).autoAttachChildren,
	"Tracing.end":              forward,
	"Tracing.start":            (*client).startTrace,
	"IO.close":                 (*client).useStream,
	"IO.read":                  (*client).useStream,
	"Page.navigate":            navigate,

	"Accessibility.getFullAXTree": (*client).accessibilityTree,
	"Page.getFrameTree":           (*client).frameTree,
	// Libraries ask for this on every page. The root has told them of all that they may see.
	"Target.setDiscoverTargets": acknowledge,

	// Lighthouse clears what every session shares, and fails if it is refused.
	"Network.clearBrowserCache":  acknowledge,
	"Storage.clearDataForOrigin": acknowledge,
	// Only the broker raises a window.
	"Page.bringToFront": acknowledge,

	"Emulation.addScreen":              refuse,
	"Emulation.removeScreen":           refuse,
	"Emulation.setPrimaryScreen":       refuse,
	"Emulation.updateScreen":           refuse,
	"Network.clearBrowserCookies":      refuse,
	"Network.deleteCookies":            refuse,
	"Network.deleteDeviceBoundSession": refuse,
	"Network.enableReportingApi":       refuse,
	"Network.getAllCookies":            refuse,
	"Network.getCookies":               refuse,
	"Network.setCookie":                refuse,
	"Network.setCookies":               refuse,
	"Page.deleteCookie":                refuse,
	"Page.setDownloadBehavior":         refuse,
}

// atRoot reports whether a session of the client's is with the browser itself.
func (c *client) atRoot(session target.SessionID) bool { return session == "" || c.browsers[session] }

func (c *client) ruleFor(cmd *command) rule {
	rules := pageRules
	if c.atRoot(cmd.Session) {
		rules = rootRules
	}
	if r, ok := rules[cmd.Method]; ok {
		return r
	}
	if domain, _, _ := strings.Cut(cmd.Method, "."); !c.atRoot(cmd.Session) && pageDomains[domain] {
		return forward
	}
	return refuse
}

var emulates = regexp.MustCompile(`^(Emulation\.(set|clear)|Network\.(emulateNetworkConditions|overrideNetworkState|setUserAgentOverride))`)

// ignores applies [View.IgnoreEmulation]. The last two hold for the whole page, whoever sets them.
func (c *client) ignores(cmd *command) bool {
	return c.view.ignoring && cmd.Session != "" && emulates.MatchString(cmd.Method) && (!c.conn.routes[cmd.Session].askedFor ||
		cmd.Method == "Emulation.setCPUThrottlingRate" || cmd.Method == "Emulation.setFocusEmulationEnabled")
}

func (c *client) handle(cmd *command) {
	switch {
	case cmd.Session != "" && !c.holds(cmd.Session):
		c.fail(cmd, errNoSession)
	case cmd.scope.Target != "" && !c.reaches(cmd.scope.Target):
		c.fail(cmd, errNoTarget)
	case c.view.driver != nil && c.driverRule(cmd) != nil:
		c.driverRule(cmd)(c, cmd)
	case cmd.scope.Context != nil || cmd.scope.Window != nil:
		c.fail(cmd, errRefused) // the broker alone manages contexts and windows
	case c.ignores(cmd):
		acknowledge(c, cmd)
	default:
		c.ruleFor(cmd)(c, cmd)
	}
}

func forward(c *client, cmd *command) {
	c.send(cmd, cmd.Params, func(reply *message) { c.reply(cmd, reply) })
}

func acknowledge(c *client, cmd *command) { c.succeed(cmd, struct{}{}) }

func refuse(c *client, cmd *command) { c.fail(cmd, errRefused) }

func noContexts(c *client, cmd *command) {
	c.succeed(cmd, map[string][]string{"browserContextIds": {}})
}

// navigate keeps clients off the browser's own pages: chrome://inspect, for one,
// lists and closes every tab.
func navigate(c *client, cmd *command) {
	var params struct {
		URL string `json:"url"`
	}
	if decode(cmd.Params, &params) != nil || !navigable(params.URL) {
		refuse(c, cmd)
		return
	}
	forward(c, cmd)
}

func navigable(url string) bool {
	url = strings.TrimPrefix(strings.ToLower(url), "view-source:")
	switch scheme, rest, _ := strings.Cut(url, ":"); scheme {
	case "http", "https", "file", "data", "blob":
		return true
	case "about":
		return rest == "blank" || strings.HasPrefix(rest, "blank#") || strings.HasPrefix(rest, "blank?")
	default:
		return false
	}
}
