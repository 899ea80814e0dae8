package cdp

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// SocketRule allows or refuses the WebSockets whose addresses fit a URLPattern. They
// cannot be intercepted, only taken offline.
type SocketRule struct {
	Pattern string
	Refuse  bool
}

// Unthrottled is the network as it is.
var Unthrottled = network.Conditions{DownloadThroughput: -1, UploadThroughput: -1}

// socketGuard holds WebSockets to the rules, since they cannot be intercepted.
type socketGuard struct{ part }

// Throttle slows the network of an owned tab, now and in its later processes. A tab has
// one list of conditions, which this shares with [Rules.Sockets].
func (a *Attachment) Throttle(conditions network.Conditions) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	if k, t := a.tracker, a.tracker.tabs[a.target]; t != nil && t.owner != "" {
		t.conditions = conditions
		for _, session := range k.sessionsOf(t) {
			k.sockets.condition(t, session)
		}
	}
}

// condition gives one of a tab's processes its list. The first that fits counts.
func (g *socketGuard) condition(t *tab, session target.SessionID) {
	list := []*network.Conditions{}
	for _, rule := range g.tracker.interceptor.rulesOf(t.owner).Sockets {
		c := t.conditions
		c.URLPattern, c.Offline = rule.Pattern, c.Offline || rule.Refuse
		list = append(list, &c)
	}
	if t.conditions != Unthrottled {
		list = append(list, new(t.conditions))
	}
	post(g.conn, session, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: list}, nil)
}

//go:embed sockets.js
var socketsModule string

// nowhere is on a port to which Chromium never connects.
const nowhere = "ws://localhost:1/ruled-out/"

// divertSockets backs up a process's conditions with a script. A later one ends the earlier's rules.
func (g *socketGuard) divertSockets(t *tab, session target.SessionID) {
	rules := g.tracker.interceptor.rulesOf(t.owner).Sockets
	if rules == nil {
		return
	}
	_, function, _ := strings.Cut(socketsModule, "\nexport ")
	g.conn.send(g.everywhere(session, fmt.Sprintf("(%s)(%s, %q, %q)", function, raw(rules), nowhere, t.info.TargetID)).to(session), func(*message) {})
}

// undivertSockets ends that script's rules, by an event whose name no page knows.
func (g *socketGuard) undivertSockets(t *tab, session target.SessionID) []Command {
	if g.tracker.interceptor.rulesOf(t.owner).Sockets == nil {
		return nil
	}
	return []Command{g.everywhere(session, fmt.Sprintf("dispatchEvent(new Event(%q))", t.info.TargetID))}
}

// everywhere runs a script in a worker, or in each of a process's documents, now and later.
func (g *socketGuard) everywhere(session target.SessionID, script string) Command {
	if g.conn.routes[session].worker {
		return Bind(runtime.Evaluate, runtime.EvaluateParams{Expression: script})
	}
	return Bind(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script, RunImmediately: new(true)})
}

// onSocket only tells the session, since the browser has refused it.
func (g *socketGuard) onSocket(t *tab, event *message) {
	var e withURL
	rules := g.tracker.interceptor.rulesOf(t.owner)
	if rules.Sockets == nil || decode(event.Params, &e) != nil {
		return
	}
	w := Write{Request: Request{Method: SocketMethod, URL: strings.TrimPrefix(e.URL, nowhere)}, CanWait: true}
	g.tracker.interceptor.checks.Go(func() {
		if refusal := rules.check("http" + strings.TrimPrefix(w.URL, "ws")); refusal != nil {
			g.conn.locked(func() { g.tracker.interceptor.deny(t.owner, refusal) })
		} else if rules.Writes != nil && rules.Writes.Restricts(w) {
			g.tracker.writes.allow(rules.Writes, t, w)
		}
	})
}
