// Package mock decides what a session's requests get in place of a server's answer.
//
// It reads no file and never speaks to the browser. Whatever it answers forbids caching.
package mock

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Rule answers some requests.
type Rule struct {
	// URL is a pattern for [text.URLPattern]. It and Method may be empty.
	URL, Method string
	// Times is 0 for no limit.
	Times int
	// Response gives only its Delay if there is an Archive.
	Response cdp.Response
	Archive  *Archive

	// Hits counts the requests that it has answered, and Misses those that its archive lacked.
	Hits, Misses int
	pattern      *regexp.Regexp
}

// Set is some rules, of which the first that fits counts. It is safe for concurrent use, and a nil one has none.
type Set struct {
	mu    sync.Mutex
	rules []Rule
	// noScripts, if set, is why no answer may be one that a page would run.
	noScripts error
}

// NewSet returns nil for no rules. noScripts may be nil.
func NewSet(rules []Rule, noScripts error) *Set {
	if len(rules) == 0 {
		return nil
	}
	for i := range rules {
		rules[i].pattern = text.URLPattern(rules[i].URL)
	}
	return &Set{rules: rules, noScripts: noScripts}
}

// Rules returns them, with their counts so far.
func (s *Set) Rules() []Rule {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rules)
}

// Answer implements [cdp.Mocks].
func (s *Set) Answer(request cdp.Request) *cdp.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	if intended := request.Header.Get("Access-Control-Request-Method"); request.Method == http.MethodOptions && intended != "" {
		request.Method = intended
		return s.preflight(request)
	}
	var unanswered *cdp.Response
	for i := range s.rules {
		r := &s.rules[i]
		if !r.fits(request.Method, request.URL) {
			continue
		}
		response := r.answer(request)
		if response == nil {
			if r.Misses++; r.Archive.guards(request) {
				unanswered = refuse(request)
			}
			continue
		}
		if r.Hits++; s.noScripts != nil && mayRun(request.Type, response) {
			return &cdp.Response{Abort: true, Refusal: s.noScripts}
		}
		return response
	}
	return unanswered
}

// preflight allows a request that the rules may answer or refuse. Otherwise its server decides.
func (s *Set) preflight(intended cdp.Request) (response *cdp.Response) {
	for _, r := range s.rules {
		switch {
		case !r.fits(intended.Method, intended.URL):
		case r.Archive == nil && r.Response.Status == 0 && !r.Response.Abort:
			return nil
		case r.Archive == nil || r.Archive.has(intended.Method, intended.URL):
			return allow(intended)
		case r.Archive.guards(intended):
			response = allow(intended)
		}
	}
	return response
}

func refuse(request cdp.Request) *cdp.Response {
	const why = `the HAR file has no answer to this %s of %s, so it was kept from the server. To send it, add a later rule for it with only "delay":0`
	return &cdp.Response{Abort: true, Refusal: fault.New(fault.WriteDenied, why, text.Line(request.Method, 20), secret.CutAddress(request.URL, 200))}
}

func (r *Rule) fits(method, url string) bool {
	return (r.Times == 0 || r.Hits < r.Times) && (r.Method == "" || strings.EqualFold(r.Method, method)) && r.pattern.MatchString(url)
}

// answer returns nil if the rule's archive has none.
func (r *Rule) answer(request cdp.Request) *cdp.Response {
	response := r.Response
	if r.Archive != nil {
		recorded := r.Archive.next(request)
		if recorded == nil {
			return nil
		}
		response = *recorded
		response.Delay = r.Response.Delay
	}
	header := http.Header{}
	if origin := request.Header.Get("Origin"); origin != "" {
		header = welcome(origin)
		header.Set("Access-Control-Expose-Headers", strings.Join(slices.Sorted(maps.Keys(response.Header)), ", "))
	}
	maps.Copy(header, response.Header)
	header.Set("Cache-Control", "no-store")
	response.Header = header
	return &response
}

func welcome(origin string) http.Header {
	return http.Header{"Access-Control-Allow-Origin": {origin}, "Access-Control-Allow-Credentials": {"true"}}
}

// allow answers a preflight, in a way that the browser does not remember for other tabs.
func allow(request cdp.Request) *cdp.Response {
	header := welcome(cmp.Or(request.Header.Get("Origin"), "null"))
	header.Set("Access-Control-Allow-Methods", request.Header.Get("Access-Control-Request-Method"))
	header.Set("Access-Control-Allow-Headers", request.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "0")
	return &cdp.Response{Status: http.StatusNoContent, Header: header}
}
