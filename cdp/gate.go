package cdp

import (
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Gate decides which requests a session's tabs may make.
type Gate struct {
	// Patterns select the addresses to ask about; * stands for any text.
	Patterns []string
	// Check returns why an address is refused, or nil. It may block, and is called concurrently.
	Check func(url string) error
}

// SetGate applies to the session's tabs, their frames and their popups, from the
// next request on and until the session is released.
func (b *Browser) SetGate(s ownership.Session, gate Gate) {
	k := b.tracker
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	changed := !slices.Equal(k.gates[s].Patterns, gate.Patterns)
	if k.gates[s] = gate; !changed {
		return
	}
	for session := range k.conn.routes {
		if t := k.tabOf(session); t != nil && t.owner == s && k.conn.routes[session].listener == k {
			k.intercept(t, session)
		}
	}
	k.interceptAll()
}

func (k *tracker) intercept(t *tab, session target.SessionID) {
	var params fetch.EnableParams
	for _, pattern := range k.gates[t.owner].Patterns {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	if params.Patterns != nil {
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
	var params fetch.EnableParams
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: pattern})
	}
	if params.Patterns == nil {
		post(k.conn, k.root, fetch.Disable, protocol.Empty{}, nil)
	} else {
		post(k.conn, k.root, fetch.Enable, params, nil)
	}
}

func (k *tracker) onRequestPaused(event *message) {
	var e struct {
		ID      fetch.RequestID  `json:"requestId"`
		Frame   protocol.FrameID `json:"frameId"`
		Request struct {
			URL string `json:"url"`
		} `json:"request"`
	}
	if decode(event.Params, &e) != nil {
		return
	}
	t := k.tabOf(event.Session)
	if event.Session == k.root {
		t = k.tabWith(e.Frame)
	}
	proceed := func() {
		post(k.conn, event.Session, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.ID}, nil)
	}
	if t == nil || k.gates[t.owner].Check == nil {
		proceed()
		return
	}
	owner, check := t.owner, k.gates[t.owner].Check
	k.checks.Go(func() {
		refusal := check(e.Request.URL)
		k.conn.locked(func() {
			if refusal == nil {
				proceed()
				return
			}
			losses := k.losses[owner]
			losses.Denied = append(losses.Denied[max(0, len(losses.Denied)-maxLosses+1):], refusal)
			k.losses[owner] = losses
			post(k.conn, event.Session, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.ID, ErrorReason: "BlockedByClient"}, nil)
		})
	})
}
