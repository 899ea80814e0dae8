package cdp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Gate decides which requests a session's tabs may make.
type Gate struct {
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
}

// SetGate applies to the session's tabs, their frames and their popups, from the
// next request on and until the session is released.
func (b *Browser) SetGate(s ownership.Session, gate Gate) {
	k := b.tracker
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	old := k.gateOf(s)
	k.gates[s] = &gate
	if old.Mocks != gate.Mocks {
		k.endDelays(func(d *delayed) bool { return d.tab.owner == s })
	}
	if slices.Equal(old.Patterns, gate.Patterns) && slices.Equal(old.Sockets, gate.Sockets) && (old.Mocks == nil) == (gate.Mocks == nil) {
		return
	}
	if gate.early() {
		k.holdPopups(true)
	}
	for _, t := range k.tabs {
		if t.owner != s || t.starved {
			continue
		}
		for _, session := range k.sessionsOf(t) {
			k.divertSockets(t, session)
			if old.Mocks != nil || gate.Mocks != nil {
				k.bypassCaches(t, session)
			}
			if k.condition(t, session); !k.conn.routes[session].worker {
				k.intercept(t, session)
			}
		}
	}
	k.interceptAll()
}

// early reports whether a page must get the gate before it runs.
func (g *Gate) early() bool { return g.Sockets != nil || g.Mocks != nil }

func (k *tracker) gateOf(s ownership.Session) Gate { return *cmp.Or(k.gates[s], new(Gate)) }

func (k *tracker) intercept(t *tab, session target.SessionID) {
	gate := k.gateOf(t.owner)
	if gate.Mocks != nil || t.headers != nil {
		gate.Patterns = []string{"*"}
	}
	k.pause(session, gate.Patterns)
}

// pause has a session hold the requests that fit some patterns, and no others.
func (k *tracker) pause(session target.SessionID, patterns []string) {
	var params fetch.EnableParams
	for _, pattern := range patterns {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	if params.Patterns == nil {
		post(k.conn, session, fetch.Disable, protocol.Empty{}, nil)
	} else {
		post(k.conn, session, fetch.Enable, params, nil)
	}
}

// interceptAll watches the whole browser, because a popup or a sandboxed frame makes
// requests before anything can attach to it. Those of unowned tabs go straight on.
func (k *tracker) interceptAll() {
	var patterns []string
	for _, gate := range k.gates {
		patterns = append(patterns, gate.Patterns...)
	}
	if k.mockedClosings > 0 {
		patterns = []string{"*"}
	}
	k.pause(k.root, slices.Compact(slices.Sorted(slices.Values(patterns))))
}

// askers returns those for whom a frame or a worker makes its requests. [Person] has no gate.
func (k *tracker) askers(frame protocol.FrameID) (sessions []ownership.Session) {
	if t := k.tabWith(frame); t != nil {
		return []ownership.Session{t.owner}
	}
	for _, t := range k.departed {
		if t.frames[frame] {
			return []ownership.Session{t.owner}
		}
	}
	// A shared worker or a service worker serves every tab of its origin.
	if worker, ok := k.workers[target.ID(frame)]; ok {
		for _, t := range k.tabs {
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

func (k *tracker) deny(s ownership.Session, refusal error) {
	losses := k.losses[s]
	losses.Denied = append(losses.Denied[max(0, len(losses.Denied)-maxLosses+1):], refusal)
	k.losses[s] = losses
}

// judge returns each session's refusal, or nil if any allows the address.
func judge(gates map[ownership.Session]Gate, url string) (refusals map[ownership.Session]error) {
	for s, gate := range gates {
		refusal := gate.check(url)
		if refusal == nil {
			return nil
		}
		if refusals == nil {
			refusals = map[ownership.Session]error{}
		}
		refusals[s] = refusal
	}
	return refusals
}

func (g Gate) check(url string) (refusal error) {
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
