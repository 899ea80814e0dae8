package guard

import (
	"net/url"
	"strings"
)

// WriteRule says what becomes of a request that writes.
type WriteRule int

// The rules.
const (
	Send WriteRule = iota
	Ask
	Refuse
)

// WriteRule returns the one for a request's or a WebSocket's address, and the host and port that it is for.
func (g Guard) WriteRule(address string) (_ WriteRule, host string) {
	if rest, ok := strings.CutPrefix(address, "ws"); ok {
		address = "http" + rest
	}
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/") // the rest may hold what Go refuses and a browser does not
	u, err := url.Parse(scheme + "://" + authority[strings.LastIndexByte(authority, '@')+1:])
	switch {
	case err != nil:
		return Refuse, ""
	case Listed(g.Limits.ReadOnlyHosts, u):
		return Refuse, hostAndPort(u)
	case Listed(g.Limits.AskHosts, u):
		return Ask, hostAndPort(u)
	}
	return Send, hostAndPort(u)
}

// WatchedWrites returns patterns for the addresses that have another rule than [Send], or nil.
func (g Guard) WatchedWrites() []string {
	return append(patternsFor(g.Limits.ReadOnlyHosts), patternsFor(g.Limits.AskHosts)...)
}
