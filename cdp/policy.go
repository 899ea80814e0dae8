package cdp

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// command is a client's message, with the parameters that could point outside
// its own tabs.
type command struct {
	message
	client *client
	scope  struct {
		Target  target.ID    `json:"targetId"`
		Context jsonv2.Value `json:"browserContextId"`
		Window  jsonv2.Value `json:"windowId"`
	}
}

// decodeParams fails the command, and reports false, if they are malformed.
func (cmd *command) decodeParams(params any) bool {
	err := decode(cmd.Params, params)
	if err != nil {
		cmd.fail(errInvalidParams)
	}
	return err == nil
}

// send passes the command to the browser with these params.
func (cmd *command) send(params jsonv2.Value, onReply func(*message)) {
	cmd.client.conn.send(message{Session: cmp.Or(cmd.Session, cmd.client.root), Method: cmd.Method, Params: params}, onReply)
}

func (cmd *command) reply(reply *message) {
	cmd.client.write(&message{ID: cmd.ID, Session: cmd.Session, Result: reply.Result, Error: reply.Error})
}

func (cmd *command) succeed(result any) { cmd.reply(&message{Result: raw(result)}) }

func (cmd *command) fail(err *protocolError) { cmd.reply(err.reply()) }

// A rule is what a view does with one method. Methods with no rule are refused.
type rule func(*command)

// rootRules apply to commands sent to the browser itself.
var rootRules = map[string]rule{
	"Browser.getVersion":        forward,
	"Target.attachToTarget":     attach,
	"Target.closeTarget":        forward,
	"Target.detachFromTarget":   detach,
	"Target.getBrowserContexts": noContexts,
	"Target.getDevToolsTarget":  acknowledge, // a DevTools window is the person's
	"Target.getTargetInfo":      forward,
	"Target.getTargets":         listTargets,
	"Target.setAutoAttach":      autoAttachTabs,
	"Target.setDiscoverTargets": discover,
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
	"Target.attachToTarget":    attach,
	"Target.detachFromTarget":  detach,
	"Target.getTargetInfo":     forward,
	"Target.getTargets":        listTargets,
	"Target.setAutoAttach":     autoAttachChildren,
	"Tracing.end":              forward,
	"Tracing.start":            startTrace,
	"IO.close":                 useStream,
	"IO.read":                  useStream,
	"Page.navigate":            navigate,

	"Accessibility.getFullAXTree": accessibilityTree,
	"Page.getFrameTree":           frameTree,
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

// ignores reports whether a command is emulation that a worker's [View] leaves out.
// The last two hold for the whole page, whoever sets them.
func (c *client) ignores(cmd *command) bool {
	return c.driving == nil && cmd.Session != "" && emulates.MatchString(cmd.Method) && (!c.conn.routes[cmd.Session].askedFor ||
		cmd.Method == "Emulation.setCPUThrottlingRate" || cmd.Method == "Emulation.setFocusEmulationEnabled")
}

func (c *client) handle(cmd *command) {
	switch {
	case cmd.Session != "" && !c.holds(cmd.Session):
		cmd.fail(errNoSession)
	case cmd.scope.Target != "" && !c.reaches(cmd.scope.Target):
		cmd.fail(errNoTarget)
	case c.driving != nil && driverRules[cmd.Method] != nil:
		c.driving.handle(cmd)
	case cmd.scope.Context != nil || cmd.scope.Window != nil:
		cmd.fail(errRefused) // the broker alone manages contexts and windows
	case c.ignores(cmd):
		acknowledge(cmd)
	default:
		c.ruleFor(cmd)(cmd)
	}
}

func forward(cmd *command) { cmd.send(cmd.Params, cmd.reply) }

func acknowledge(cmd *command) { cmd.succeed(struct{}{}) }

func refuse(cmd *command) { cmd.fail(errRefused) }

func noContexts(cmd *command) { cmd.succeed(map[string][]string{"browserContextIds": {}}) }

// withURL reads the address among some parameters.
type withURL struct {
	URL string `json:"url"`
}

// navigate keeps clients off the browser's own pages: chrome://inspect, for one,
// lists and closes every tab.
func navigate(cmd *command) {
	var params withURL
	if decode(cmd.Params, &params) != nil || !navigable(params.URL) {
		refuse(cmd)
		return
	}
	forward(cmd)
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
