package cdp

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"
)

// Write is a request whose method may change something, on its way to its server; or a WebSocket that has been refused.
type Write struct {
	Request
	// ID is its ID in the Network domain, if it has one.
	ID network.RequestID
	// Partial says that its Body leaves something out, such as a file.
	Partial bool
	// Tab is the number of the one that it is from, and Page that tab's address. A shared worker's has neither.
	Tab  int
	Page string
	// CanWait says that it goes nowhere while it waits, whatever becomes of this connection.
	CanWait bool
}

// Beacon reports whether its page expects no answer.
func (w Write) Beacon() bool { return w.Type == network.ResourceTypePing }

// SocketMethod is the Method of a [Write] that is a WebSocket.
const SocketMethod = "WebSocket"

// WriteRules decide on a session's writes. They are called concurrently.
type WriteRules interface {
	// Restricts reports whether one needs to be allowed.
	Restricts(Write) bool
	// Allow may block until its context ends, as that does when the page gives the request up.
	Allow(context.Context, Write) bool
}

// writeGuard holds writes to their rules at the last place before the network, where a mock's have been
// answered and a driver's have been changed.
//
// Chromium sends on whatever is paused when our session ends. So a second session, which gets each request
// first, gives a write an address at which no server can be reached. Only an approval puts the real one back.
type writeGuard struct {
	part
	// diverter is that session, and path starts the addresses that it gives. No page can learn it.
	diverter target.SessionID
	path     string
	waiting  map[*waitingWrite]bool
}

type waitingWrite struct {
	Write
	tab    *tab
	giveUp context.CancelFunc
}

func newWriteGuard(p part) writeGuard {
	return writeGuard{part: p, path: "/held/" + rand.Text() + "/", waiting: map[*waitingWrite]bool{}}
}

// start attaches to the root's own target, whose later sessions get a request before its earlier ones. If that
// fails, no write can wait, and so each is refused.
func (g *writeGuard) start(ctx context.Context) {
	root := g.tracker.root
	info, err := call(ctx, g.conn, root, target.GetTargetInfo, target.GetTargetInfoParams{})
	if err != nil || info.TargetInfo == nil {
		return
	}
	attached, err := call(ctx, g.conn, root, target.AttachToTarget, flat(info.TargetInfo.TargetID))
	g.conn.locked(func() {
		if route := g.conn.routes[attached.SessionID]; err == nil && route != nil {
			route.listener, g.diverter = g, attached.SessionID
		}
	})
}

// patterns fit the requests that any rules may restrict.
func (g *writeGuard) patterns() (patterns []string) {
	for _, rules := range g.tracker.interceptor.rules {
		patterns = append(patterns, rules.WritePatterns...)
	}
	return patterns
}

// intercept has the diverter see those, and returns the patterns that the root needs.
func (g *writeGuard) intercept() []string {
	patterns := g.patterns()
	if g.diverter != "" {
		g.tracker.interceptor.pause(g.diverter, slices.Compact(slices.Sorted(slices.Values(patterns))))
	}
	if patterns == nil {
		return nil
	}
	return append(patterns, "*"+g.path+"*")
}

// onEvent is the diverter's.
func (g *writeGuard) onEvent(event *message) {
	e := new(paused)
	if event.Method != fetch.RequestPaused.Method || decode(event.Params, e) != nil {
		return
	}
	key, w, rules := pausedKey{event.Session, e.ID}, e.write(), g.rulesFor(e)
	g.tracker.interceptor.checks.Go(func() {
		answer := key.pass(nil)
		if parking := parkingFor(w.URL); parking != nil && restrictedBy(rules, w) != nil {
			parking.Path, parking.RawQuery = g.path, url.Values{"to": {w.URL + e.Request.Fragment}}.Encode()
			answer = key.sendTo(parking.String())
		}
		g.conn.locked(func() { g.conn.answer(answer) })
	})
}

// undivert gives a request's event its real address back, and returns that if it was diverted.
func (g *writeGuard) undivert(e *paused) (original string) {
	if u, err := url.Parse(e.Request.URL); err == nil && u.Path == g.path && u.Port() == parkingPort {
		original = u.Query().Get("to")
		e.Request.URL, _, _ = strings.Cut(original, "#")
	}
	return original
}

// rulesFor returns the rules of everyone whom a request may be for. It returns none if it only reads, or if it
// is a service worker's and one of them has no rules: all the writes of the person's own tabs may go through that.
func (g *writeGuard) rulesFor(e *paused) (all []WriteRules) {
	if m := e.Request.Method; m == http.MethodGet || m == http.MethodHead || m == http.MethodOptions {
		return nil
	}
	for _, s := range g.tracker.interceptor.askers(e.Frame) {
		if rules := g.tracker.interceptor.rulesOf(s).Writes; rules != nil {
			all = append(all, rules)
		} else if g.tracker.workers[target.ID(e.Frame)].Type == "service_worker" {
			return nil
		}
	}
	return all
}

// restrictedBy returns the first rules that restrict a write, or nil.
func restrictedBy(all []WriteRules, w Write) WriteRules {
	for _, rules := range all {
		if rules.Restricts(w) {
			return rules
		}
	}
	return nil
}

// judge returns what answers a request that has reached the root, and that nothing else refuses. That runs
// without conn.mu, and may wait for the person. original is what undivert returned.
func (g *writeGuard) judge(key pausedKey, e *paused, original string) (answer func() message) {
	w, rules, t := e.write(), g.rulesFor(e), g.tracker.tabWith(e.Frame)
	_, isWorker := g.tracker.workers[target.ID(e.Frame)]
	w.CanWait = original != "" && (t != nil || isWorker)
	witness := g.tracker.leavers.witness(e)
	return func() message {
		restricting := restrictedBy(rules, w)
		if restricting == nil && witness != nil {
			witness()
		}
		switch allowed := restricting == nil || g.allow(restricting, t, w); {
		case !allowed && w.Type == network.ResourceTypeDocument: // the form stays, in place of an error's page
			return key.fail("Aborted")
		case !allowed:
			return key.fail("BlockedByClient")
		case original != "":
			return key.sendTo(original)
		}
		return key.pass(nil)
	}
}

// allow takes the lock itself. t may be nil.
func (g *writeGuard) allow(rules WriteRules, t *tab, w Write) bool {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	waiting := &waitingWrite{w, t, cancel}
	g.conn.locked(func() {
		if g.waiting[waiting] = true; t != nil {
			w.Tab, w.Page, w.CanWait = t.claim.Number, t.info.URL, w.CanWait && !t.closing
		}
	})
	defer g.conn.locked(func() { delete(g.waiting, waiting) })
	g.tracker.interceptor.checks.Go(func() {
		_, _ = waitOn(ctx, g.conn, chan struct{}(nil))
		cancel()
	})
	return rules.Allow(ctx, w) && ctx.Err() == nil
}

// onPageEvent stops asking about the writes that a tab has called off, or has left behind. A beacon outlives its page.
func (g *writeGuard) onPageEvent(t *tab, event *message) {
	if len(g.waiting) == 0 || event.Method != network.LoadingFailed.Method && event.Method != "Page.frameNavigated" {
		return
	}
	var e struct {
		ID    network.RequestID `json:"requestId"`
		Frame struct {
			ID protocol.FrameID `json:"id"`
		} `json:"frame"`
	}
	_ = decode(event.Params, &e) // else it names nothing
	left := string(e.Frame.ID) == string(t.info.TargetID)
	for w := range g.waiting {
		if w.tab == t && !w.Beacon() && (left || e.ID != "" && e.ID == w.ID) {
			w.giveUp()
		}
	}
}

func (g *writeGuard) onClosing(t *tab) {
	for w := range g.waiting {
		if w.tab == t {
			w.giveUp()
		}
	}
}
