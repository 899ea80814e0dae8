package cdp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Driver is what a view needs to serve a library such as Playwright, which drives a session by itself.
type Driver struct {
	// Placement is for the tabs that it opens. It chooses their contexts.
	Placement Placement
	// Held reports whether commands that read or use a page must wait, and Admit waits until one may go on.
	Held  func() bool
	Admit func(context.Context) error
	// Deliver copies a download to where the library asked for it.
	Deliver func(from, to string) error
}

// NewDriverView returns a view that shows all of the session's tabs, with their titles, and lets its
// clients emulate, and open and close tabs and isolated contexts.
// The session's [Rules] also judge the addresses and files that they name.
func (o Owner) NewDriverView(d Driver) *View {
	v := o.NewView()
	v.driver = &d
	return v
}

// driving serves the commands that only a driver's client has, and keeps what that has made. Its methods need conn.mu.
type driving struct {
	part
	*Driver
	client *client
	owner  Owner

	tabs []ownership.Target
	// contexts are the names of those that end with it.
	contexts   []string
	deliveries map[ownership.Context]delivery
	// lastHeld is closed once the last command that was held has gone on. It belongs to the client's reader.
	lastHeld chan struct{}
}

// showToDrivers shows a tab once it has left the blank page with which we open it.
func (k *tracker) showToDrivers(t *tab) {
	for c := range k.clients {
		if v := c.view; v.driver != nil && !t.fresh() && !t.closing && k.owned(v.session, t.info.TargetID) != nil {
			v.show(t)
		}
	}
}

// later answers a command with the result of work that waits, and so runs without conn.mu.
func (cmd *command) later(work func(context.Context) (any, error)) {
	c := cmd.client
	c.work.Go(func() {
		result, err := work(c.life)
		c.conn.locked(func() {
			if err != nil {
				cmd.fail(refusal(err))
				return
			}
			// The client must first have heard of the tabs that it is being attached to.
			post(c.conn, c.root, browser.GetVersion, protocol.Empty{}, func(browser.GetVersionResult, error) { cmd.succeed(result) })
		})
	})
}

func refusal(err error) *protocolError {
	if own, ok := errors.AsType[*protocolError](err); ok {
		return own
	}
	return &protocolError{-32000, strings.ReplaceAll(err.Error(), "\n", ". ")}
}

// contextName returns the name of the session's context that a command is for, or "" for the shared one.
func (d *driving) contextName(cmd *command) (name string, ok bool) {
	k := d.tracker
	var id protocol.BrowserContextID
	if decode(cmd.scope.Context, &id) != nil {
		return "", false
	} else if t := k.tabOf(cmd.Session); id == "" && t != nil {
		id = t.info.BrowserContextID
	}
	for name, own := range k.owners.Holding(d.owner.session).Contexts {
		if string(own) == string(id) {
			return name, true
		}
	}
	return "", id == "" || id == k.shared
}

func (d *driving) openTab(cmd *command) {
	var params withURL
	k, where := d.tracker, d.Placement
	where.Context, _ = d.contextName(cmd)
	if decode(cmd.Params, &params) != nil || params.URL != "" && !navigable(params.URL) {
		refuse(cmd)
		return
	}
	cmd.later(func(ctx context.Context) (any, error) {
		t, err := d.owner.Open(ctx, where)
		if errors.Is(err, ownership.ErrFull) {
			held := k.owners.Holding(d.owner.session).Tabs
			return nil, fmt.Errorf("PAGE_LIMIT: the session has %d tabs, the most that maxPages allows", len(held))
		} else if err != nil {
			return nil, err
		}
		ref, id := d.owner.Tab(t.Target), target.ID(t.Target)
		d.conn.locked(func() { d.tabs = append(d.tabs, t.Target) })
		if err = ref.Ping(ctx); err == nil {
			_, err = onTab(ctx, ref, page.Navigate, page.NavigateParams{URL: "about:blank"})
		}
		if err == nil {
			err = k.until(ctx, func() bool { return d.client.view.shown[id] || k.tabs[id] == nil })
		}
		if err != nil {
			_ = ref.Close(ctx)
			return nil, err
		}
		d.conn.locked(func() {
			if opened := k.tabs[id]; opened != nil && params.URL != "" && params.URL != "about:blank" {
				post(d.conn, opened.session, page.Navigate, page.NavigateParams{URL: params.URL}, nil)
			}
		})
		return target.CreateTargetResult{TargetID: id}, nil
	})
}

func (d *driving) closeTab(cmd *command) {
	id := cmd.scope.Target
	if t := d.tracker.tabOf(cmd.Session); id == "" && t != nil {
		id = t.info.TargetID
	}
	cmd.later(func(ctx context.Context) (any, error) {
		return map[string]bool{"success": true}, d.owner.Tab(ownership.Target(id)).Close(ctx)
	})
}

// closePolitely is for Page.close, at which a page may ask to stay. It asks at a navigation too, and the closing must be ours.
func (d *driving) closePolitely(cmd *command) {
	t := d.tracker.tabOf(cmd.Session)
	if t == nil || t.claim.Lent {
		d.closeTab(cmd)
		return
	}
	acknowledge(cmd)
	post(d.conn, t.session, page.Navigate, page.NavigateParams{URL: "about:blank"}, func(r page.NavigateResult, _ error) {
		if r.ErrorText != Aborted {
			d.tracker.closer.close(t)
		}
	})
}

// quit is for Browser.close. It closes the tabs that the client opened, and then only its connection.
func (d *driving) quit(cmd *command) {
	opened := d.tabs
	d.client.work.Go(func() {
		for _, id := range opened {
			_ = d.owner.Tab(id).Close(d.client.life) // it may have closed
		}
		d.conn.locked(func() {
			acknowledge(cmd)
			d.client.out.finish()
		})
	})
}

func (d *driving) createContext(cmd *command) {
	var params target.CreateBrowserContextParams
	if decode(cmd.Params, &params) != nil || params.ProxyServer != "" || params.OriginsWithUniversalNetworkAccess != nil {
		refuse(cmd)
		return
	}
	name := "script-" + strings.ToLower(rand.Text()[:6])
	d.contexts = append(d.contexts, name)
	cmd.later(func(ctx context.Context) (any, error) {
		id, err := d.tracker.contexts.obtain(ctx, d.owner.session, name, nil)
		return target.CreateBrowserContextResult{BrowserContextID: protocol.BrowserContextID(id)}, err
	})
}

func (d *driving) listContexts(cmd *command) {
	ids := slices.AppendSeq([]ownership.Context{}, maps.Values(d.tracker.owners.Holding(d.owner.session).Contexts))
	cmd.succeed(map[string]any{"browserContextIds": ids})
}

func (d *driving) disposeContext(cmd *command) {
	name, _ := d.contextName(cmd)
	if name == "" {
		refuse(cmd)
		return
	}
	cmd.later(func(ctx context.Context) (any, error) { return struct{}{}, d.endContext(ctx, name) })
}

// endContext closes a context's tabs, and then that. It takes the lock itself.
func (d *driving) endContext(ctx context.Context, name string) error {
	k, s := d.tracker, d.owner.session
	return k.until(ctx, func() bool {
		gone := k.closer.closeAll(func(t *tab) bool { return t.owner == s && t.context == name })
		if gone {
			k.contexts.dropContext(s, name)
		}
		return gone
	})
}

// endContexts is called, without conn.mu, when the client has left.
func (d *driving) endContexts() {
	ctx, cancel := context.WithTimeout(context.Background(), tabTimeout)
	defer cancel()
	for _, name := range d.contexts {
		_ = d.endContext(ctx, name) // failing that, it ends with the session
	}
}

// attachBrowser gives the client another session that is treated as its root is.
func (d *driving) attachBrowser(cmd *command) {
	cmd.send(nil, func(reply *message) {
		var r target.AttachToBrowserTargetResult
		if reply.into(&r) == nil {
			d.client.browsers[r.SessionID] = true
		}
		cmd.reply(reply)
	})
}
