package cdp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Rules decides which requests a session's tabs may make.
type Rules struct {
	// Patterns select the addresses to ask about; * stands for any text.
	Patterns []string
	// Check returns why an address is refused, or nil. It may block, and is called
	// concurrently. A panic refuses.
	Check func(url string) error
	// Sockets are for WebSockets, in tabs whose [Follower] enables the Network domain. The first that fits counts.
	Sockets []SocketRule
	// Mocks, if set, are asked about each request that Check allows but a shared worker's. The tabs then use
	// neither the cache nor a service worker. The answers that they have yet to give end when they are replaced.
	Mocks Mocks
	// Writes, if set, have the last word on the requests that fit WritePatterns. The tabs then use no service
	// worker, whose requests could be anyone's.
	Writes        WriteRules
	WritePatterns []string
	// Parting, if set, hears of what a page sends as it is left, which its [Follower] does not.
	Parting func(Write)
}

// interceptor holds each owned tab's requests to its session's rules.
type interceptor struct {
	part
	rules  map[ownership.Session]*Rules
	checks sync.WaitGroup
	held   int // a predecessor's requests that are being judged
}

// SetRules applies to the session's tabs, their frames and their popups, from the
// next request on and until the session is released.
func (o Owner) SetRules(rules Rules) {
	k, s := o.tracker, o.session
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	old := k.interceptor.rulesOf(s)
	k.interceptor.rules[s] = &rules
	if old.Mocks != rules.Mocks {
		k.mocker.endDelays(func(d *delayed) bool { return d.tab.owner == s })
	}
	samePatterns := slices.Equal(old.Patterns, rules.Patterns) && slices.Equal(old.WritePatterns, rules.WritePatterns)
	if samePatterns && slices.Equal(old.Sockets, rules.Sockets) && (old.Mocks == nil) == (rules.Mocks == nil) {
		return
	}
	k.interceptor.interceptAll() // first, since a tab's processes take up the browser's interception with their own
	if rules.early() {
		k.popups.holdPopups(true)
	}
	for _, t := range k.tabs {
		if t.owner != s || t.cutOff {
			continue
		}
		for _, session := range k.sessionsOf(t) {
			k.sockets.divertSockets(t, session)
			if old.bypass() || rules.bypass() {
				k.interceptor.bypassCaches(t, session)
			}
			if k.sockets.condition(t, session); !k.conn.routes[session].worker {
				k.interceptor.intercept(t, session)
			}
		}
	}
}

// bypass reports whether the tabs must do without service workers.
func (g *Rules) bypass() bool { return g.Mocks != nil || g.Writes != nil }

// early reports whether a page must get the rules before it runs.
func (g *Rules) early() bool { return g.Sockets != nil || g.Mocks != nil }

func (n *interceptor) rulesOf(s ownership.Session) Rules { return *cmp.Or(n.rules[s], new(Rules)) }

func (n *interceptor) intercept(t *tab, session target.SessionID) {
	rules := n.rulesOf(t.owner)
	if rules.Mocks != nil || t.headers != nil {
		rules.Patterns = []string{"*"}
	}
	var kinds []*fetch.RequestPattern
	if n.barsDocuments(t) {
		kinds = []*fetch.RequestPattern{{ResourceType: network.ResourceTypeDocument}}
	}
	n.pause(session, rules.Patterns, kinds...)
}

// barsDocuments reports whether a tab may load no more of them. Once it is being closed, they would lack the script that holds their WebSockets.
func (n *interceptor) barsDocuments(t *tab) bool {
	return t.closing && !t.claim.Lent && n.rulesOf(t.owner).Sockets != nil
}

// pause has a session hold the requests that fit some patterns or are of some kinds, and no others.
func (n *interceptor) pause(session target.SessionID, patterns []string, kinds ...*fetch.RequestPattern) {
	params := fetch.EnableParams{Patterns: slices.Clone(kinds)}
	for _, pattern := range patterns {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	if params.Patterns == nil {
		post(n.conn, session, fetch.Disable, protocol.Empty{}, nil)
	} else {
		post(n.conn, session, fetch.Enable, params, nil)
	}
}

// interceptAll watches the whole browser, because a popup or a sandboxed frame makes
// requests before anything can attach to it. Those of unowned tabs go straight on.
func (n *interceptor) interceptAll() {
	patterns := n.tracker.writes.intercept()
	for _, rules := range n.rules {
		patterns = append(patterns, rules.Patterns...)
	}
	if n.tracker.mocker.mockedClosings > 0 {
		patterns = []string{"*"}
	}
	n.pause(n.tracker.root, slices.Compact(slices.Sorted(slices.Values(patterns))), n.tracker.leavers.patterns()...)
}

// askers returns those for whom a frame or a worker makes its requests. [Person] has no rules.
func (n *interceptor) askers(frame protocol.FrameID) (sessions []ownership.Session) {
	if t := n.tracker.tabWith(frame); t != nil {
		return []ownership.Session{t.owner}
	}
	for _, t := range n.tracker.closer.departed {
		if t.frames[frame] {
			return []ownership.Session{t.owner}
		}
	}
	// A shared worker or a service worker serves every tab of its origin.
	if worker, ok := n.tracker.workers[target.ID(frame)]; ok {
		for _, t := range n.tracker.tabs {
			if t.info.BrowserContextID == worker.BrowserContextID && origin(t.info.URL) == origin(worker.URL) {
				sessions = append(sessions, t.owner)
			}
		}
	}
	return sessions
}

func origin(address string) string {
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(address, "blob:"), "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

func (n *interceptor) deny(s ownership.Session, refusal error) {
	losses := n.tracker.lossesOf(s)
	losses.Denied = append(losses.Denied[max(0, len(losses.Denied)-maxLosses+1):], refusal)
}

// judge returns each session's refusal, or none if any allows the address.
func judge(rules map[ownership.Session]Rules, url string) map[ownership.Session]error {
	refusals := map[ownership.Session]error{}
	for s, rules := range rules {
		refusals[s] = rules.check(url)
		if refusals[s] == nil {
			return nil
		}
	}
	return refusals
}

func (g Rules) check(url string) (refusal error) {
	defer func() {
		if cause := recover(); cause != nil {
			refusal = fmt.Errorf("the check of a request failed: %v", cause)
		}
	}()
	if g.Check == nil {
		return nil
	}
	return g.Check(url)
}
