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
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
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
	method := request.Method
	intended := request.Header.Get("Access-Control-Request-Method")
	preflight := method == http.MethodOptions && intended != ""
	if preflight {
		method = intended
	}
	for i := range s.rules {
		switch r := &s.rules[i]; {
		case !r.fits(method, request.URL):
		case r.Archive != nil && !r.Archive.has(method, request.URL):
			if !preflight {
				r.Misses++
			}
		case preflight && r.Archive == nil && r.Response.Status == 0 && !r.Response.Abort:
			return nil // the server is only to be slow, and decides for itself
		case preflight:
			return allow(request)
		default:
			r.Hits++
			response := r.answer(request)
			if s.noScripts != nil && mayRun(request.Type, response) {
				return &cdp.Response{Abort: true, Refusal: s.noScripts}
			}
			return response
		}
	}
	return nil
}

func (r *Rule) fits(method, url string) bool {
	return (r.Times == 0 || r.Hits < r.Times) && (r.Method == "" || strings.EqualFold(r.Method, method)) && r.pattern.MatchString(url)
}

func (r *Rule) answer(request cdp.Request) *cdp.Response {
	response := r.Response
	if r.Archive != nil {
		response = r.Archive.next(request)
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
