package mock

import (
	"regexp"
	"slices"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

var (
	code     = regexp.MustCompile(`(?i)script|html|svg|xslt|wasm`)
	codeFile = regexp.MustCompile(`\.(m?js|jsx|tsx?)\b`)
	// onlyData are the kinds of request whose answers the browser never runs.
	onlyData = []network.ResourceType{"XHR", "Fetch", "EventSource", "Ping", "Image", "Media", "Font", "TextTrack", "Stylesheet"}
)

// ServesCode reports whether a rule is plainly for a script or a page. Any other is judged when it answers.
func (r Rule) ServesCode() bool {
	return len(r.Response.Body) > 0 && (code.MatchString(r.Response.Header.Get("Content-Type")) || codeFile.MatchString(r.URL))
}

// mayRun reports whether an answer could put a script in a site: by its body, or by leading to another's.
func mayRun(kind network.ResourceType, r *cdp.Response) bool {
	redirects := r.Header.Get("Location") != ""
	if slices.Contains(onlyData, kind) {
		return kind != "Image" && (redirects || len(r.Body) > 0 && code.MatchString(r.Header.Get("Content-Type")))
	}
	return len(r.Body) > 0 || redirects
}
