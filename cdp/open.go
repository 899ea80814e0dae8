package cdp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Placement says where a new tab goes.
type Placement struct {
	// Context names one of the session's isolated contexts, which is created if
	// need be. Empty means the shared profile.
	Context string
	// Seed, if set, fills that context when it is created.
	Seed Seed
	// OwnWindow keeps the session's tabs in a window of their own.
	OwnWindow bool
	// Covered puts a page of ours in front if the tab would be alone in a shared
	// window. On Linux, Chromium takes the keyboard focus at any click in the tab
	// that a window shows, and at none in the others.
	Covered bool
}

const (
	coverURL = "data:text/html,<title>Agents</title><meta name=color-scheme content='light dark'>" +
		"<body style='font:1.1em/1.5 system-ui;max-width:34em;margin:20vh auto'><h2>Your agents work in the tabs beside this one</h2>" +
		"<p>Open a tab of your own to sign in, and every agent is signed in." +
		"<p>Select one of theirs to watch it. While you do, its clicks bring this window forward."
	// tabTimeout gives up on a page that is too busy to open a tab, or to close.
	tabTimeout = 3 * time.Second
)

// Open gives the session a blank background tab, or fails with [ownership.ErrFull].
func (o Owner) Open(ctx context.Context, where Placement) (Tab, error) {
	k, s := o.tracker, o.session
	holding := k.owners.Holding(s)
	if holding.Limit > 0 && len(holding.Tabs) >= holding.Limit {
		return Tab{}, ownership.ErrFull
	}
	params := target.CreateTargetParams{URL: openingURL, Background: new(true)}
	if where.Context != "" {
		id, err := k.contexts.obtain(ctx, s, where.Context, where.Seed)
		if err != nil {
			return Tab{}, fmt.Errorf("creating an isolated context: %w", err)
		}
		params.BrowserContextID = protocol.BrowserContextID(id)
	}
	if where.OwnWindow {
		if t, ok := o.openBeside(ctx, where.Context); ok {
			return t, nil
		}
		params.NewWindow = new(true)
	}
	opened, err := await(ctx, k.conn, func(finish func(Tab, error)) {
		if where.Covered && !where.OwnWindow && k.vacant(params.BrowserContextID) {
			cover := params
			cover.URL = coverURL
			post(k.conn, k.root, target.CreateTarget, cover, nil)
		}
		k.opening[params.BrowserContextID]++
		post(k.conn, k.root, target.CreateTarget, params, func(r target.CreateTargetResult, err error) {
			if k.opening[params.BrowserContextID]--; k.opening[params.BrowserContextID] == 0 {
				delete(k.opening, params.BrowserContextID)
			}
			t := k.tabs[r.TargetID]
			switch {
			case err != nil:
			case t == nil:
				err = ErrNoTab
			case ctx.Err() != nil:
				k.closer.close(t) // the session may be gone by now
				err = context.Cause(ctx)
			default:
				err = k.claims.claim(t, s, "")
			}
			if err != nil {
				finish(Tab{}, err)
				return
			}
			finish(t.state(), nil)
		})
	})
	if err != nil {
		return Tab{}, err
	}
	return opened, k.until(ctx, func() bool { return k.jar.busy == 0 })
}

// openBeside has one of the session's pages follow a link into a new tab: no
// command can choose a tab's window.
func (o Owner) openBeside(ctx context.Context, contextName string) (opened Tab, ok bool) {
	k, s := o.tracker, o.session
	var tabs []Tab
	k.conn.locked(func() { tabs = k.tabsOf(s) })
	i := slices.IndexFunc(tabs, func(t Tab) bool { return t.Context == contextName && t.Dialog == nil && !t.Crashed })
	if i < 0 {
		return Tab{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	from, url := o.Tab(tabs[i].Target), openingURL+rand.Text()
	params := page.CreateIsolatedWorldParams{FrameID: protocol.FrameID(from.id), WorldName: worldName}
	world, err := onTab(ctx, from, page.CreateIsolatedWorld, params)
	if err == nil {
		_, err = onTab(ctx, from, runtime.Evaluate, runtime.EvaluateParams{
			Expression: `Object.assign(document.createElementNS("http://www.w3.org/1999/xhtml", "a"), {href: "` + url + `", rel: "noreferrer"})
				.dispatchEvent(new MouseEvent("click", {button: 1}))`,
			ContextID: world.ExecutionContextID, UserGesture: new(true),
		})
	}
	ok = err == nil && k.until(ctx, func() bool {
		for _, t := range k.tabs {
			if t.owner == s && t.info.URL == url {
				opened = t.state()
				return true
			}
		}
		return false
	}) == nil
	return opened, ok
}

// openingURL marks the blank tabs that we open: they are not popups, and if a
// broker dies before it has claimed one, they are not the person's.
const openingURL = "about:blank#opening"

func (t *tab) fresh() bool { return strings.HasPrefix(t.info.URL, openingURL) }

// inhabited reports whether a context ("" for the shared one) has a tab that is not closing.
func (k *tracker) inhabited(context protocol.BrowserContextID) bool {
	for _, t := range k.tabs {
		if !t.closing && t.info.BrowserContextID == cmp.Or(context, k.shared) {
			return true
		}
	}
	return false
}

// vacant reports whether a context has no tab, nor one on its way.
func (k *tracker) vacant(context protocol.BrowserContextID) bool {
	return !k.inhabited(context) && k.opening[context] == 0
}

// uncover closes the covers that have nothing left behind them.
func (z *closer) uncover() {
	needed := map[protocol.BrowserContextID]bool{}
	for _, t := range z.tracker.tabs {
		needed[t.info.BrowserContextID] = needed[t.info.BrowserContextID] || t.owner != ""
	}
	z.closeAll(func(t *tab) bool { return t.cover() && !needed[t.info.BrowserContextID] && len(z.tracker.opening) == 0 })
}
