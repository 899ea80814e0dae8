package cdp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
// clients open and close tabs and isolated contexts. The session's [Rules] also judges the addresses and files that they name.
func (b *Browser) NewDriverView(s ownership.Session, d Driver) *View {
	v := b.NewView(s)
	v.driver = &d
	return v
}

// driving is what a driver's client has made.
type driving struct {
	tabs []ownership.Target
	// contexts are the names of those that end with it.
	contexts []string
	// browsers are its sessions with the browser, beside its root.
	browsers   map[target.SessionID]bool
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
func (c *client) later(cmd *command, work func(context.Context) (any, error)) {
	c.work.Go(func() {
		result, err := work(c.life)
		c.conn.locked(func() {
			if err != nil {
				c.fail(cmd, refusal(err))
				return
			}
			// The client must first have heard of the tabs that it is being attached to.
			post(c.conn, c.root, browser.GetVersion, protocol.Empty{}, func(browser.GetVersionResult, error) { c.succeed(cmd, result) })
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
func (c *client) contextName(cmd *command) (name string, ok bool) {
	k := c.view.browser.tracker
	var id protocol.BrowserContextID
	if decode(cmd.scope.Context, &id) != nil {
		return "", false
	} else if t := k.tabOf(cmd.Session); id == "" && t != nil {
		id = t.info.BrowserContextID
	}
	for name, own := range k.owners.Holding(c.view.session).Contexts {
		if string(own) == string(id) {
			return name, true
		}
	}
	return "", id == "" || id == k.shared
}

func (c *client) openTab(cmd *command) {
	var params struct {
		URL string `json:"url"`
	}
	b, s, where := c.view.browser, c.view.session, c.view.driver.Placement
	where.Context, _ = c.contextName(cmd)
	if decode(cmd.Params, &params) != nil || params.URL != "" && !navigable(params.URL) {
		refuse(c, cmd)
		return
	}
	c.later(cmd, func(ctx context.Context) (any, error) {
		t, err := b.Open(ctx, s, where)
		if errors.Is(err, ownership.ErrFull) {
			return nil, fmt.Errorf("PAGE_LIMIT: the session has %d tabs, the most that maxPages allows", len(b.Tabs(s)))
		} else if err != nil {
			return nil, err
		}
		id := target.ID(t.Target)
		c.conn.locked(func() { c.tabs = append(c.tabs, t.Target) })
		if err = b.Ping(ctx, s, t.Target); err == nil {
			_, err = onTab(ctx, b, s, t.Target, page.Navigate, page.NavigateParams{URL: "about:blank"})
		}
		if err == nil {
			err = b.until(ctx, func() bool { return c.view.shown[id] || b.tracker.tabs[id] == nil })
		}
		if err != nil {
			_ = b.CloseTab(ctx, s, t.Target)
			return nil, err
		}
		c.conn.locked(func() {
			if opened := b.tracker.tabs[id]; opened != nil && params.URL != "" && params.URL != "about:blank" {
				post(c.conn, opened.session, page.Navigate, page.NavigateParams{URL: params.URL}, nil)
			}
		})
		return target.CreateTargetResult{TargetID: id}, nil
	})
}

func (c *client) closeTab(cmd *command) {
	b, id := c.view.browser, cmd.scope.Target
	if t := b.tracker.tabOf(cmd.Session); id == "" && t != nil {
		id = t.info.TargetID
	}
	c.later(cmd, func(ctx context.Context) (any, error) {
		return map[string]bool{"success": true}, b.CloseTab(ctx, c.view.session, ownership.Target(id))
	})
}

// closePolitely is for Page.close, at which a page may ask to stay. It asks at a navigation too, and the closing must be ours.
func (c *client) closePolitely(cmd *command) {
	b, t := c.view.browser, c.view.browser.tracker.tabOf(cmd.Session)
	if t == nil || t.claim.Lent {
		c.closeTab(cmd)
		return
	}
	acknowledge(c, cmd)
	post(c.conn, t.session, page.Navigate, page.NavigateParams{URL: "about:blank"}, func(r page.NavigateResult, _ error) {
		if r.ErrorText != Aborted {
			b.tracker.closer.close(t)
		}
	})
}

// quit is for Browser.close. It closes the tabs that the client opened, and then only its connection.
func (c *client) quit(cmd *command) {
	b, opened := c.view.browser, c.tabs
	c.work.Go(func() {
		for _, id := range opened {
			_ = b.CloseTab(c.life, c.view.session, id) // it may have closed
		}
		c.conn.locked(func() {
			acknowledge(c, cmd)
			c.out.finish()
		})
	})
}

func (c *client) createContext(cmd *command) {
	var params target.CreateBrowserContextParams
	if decode(cmd.Params, &params) != nil || params.ProxyServer != "" || params.OriginsWithUniversalNetworkAccess != nil {
		refuse(c, cmd)
		return
	}
	name := "script-" + strings.ToLower(rand.Text()[:6])
	c.contexts = append(c.contexts, name)
	c.later(cmd, func(ctx context.Context) (any, error) {
		id, err := c.view.browser.context(ctx, c.view.session, name, nil)
		return target.CreateBrowserContextResult{BrowserContextID: protocol.BrowserContextID(id)}, err
	})
}

func (c *client) listContexts(cmd *command) {
	ids := []ownership.Context{}
	for _, id := range c.view.browser.tracker.owners.Holding(c.view.session).Contexts {
		ids = append(ids, id)
	}
	c.succeed(cmd, map[string]any{"browserContextIds": ids})
}

func (c *client) disposeContext(cmd *command) {
	name, _ := c.contextName(cmd)
	if name == "" {
		refuse(c, cmd)
		return
	}
	c.later(cmd, func(ctx context.Context) (any, error) { return struct{}{}, c.endContext(ctx, name) })
}

// endContext closes a context's tabs, and then that.
func (c *client) endContext(ctx context.Context, name string) error {
	b, s := c.view.browser, c.view.session
	return b.until(ctx, func() (gone bool) {
		gone = true
		for _, t := range b.tracker.tabs {
			if t.owner == s && t.context == name {
				gone = false
				b.tracker.closer.close(t)
			}
		}
		if gone {
			b.tracker.contexts.dropContext(s, name)
		}
		return gone
	})
}

// endContexts is called, without conn.mu, when the client has left.
func (c *client) endContexts() {
	ctx, cancel := context.WithTimeout(context.Background(), tabTimeout)
	defer cancel()
	for _, name := range c.contexts {
		_ = c.endContext(ctx, name) // failing that, it ends with the session
	}
}

// attachBrowser gives the client another session that is treated as its root is.
func (c *client) attachBrowser(cmd *command) {
	c.send(cmd, nil, func(reply *message) {
		var r target.AttachToBrowserTargetResult
		if reply.into(&r) == nil {
			c.browsers[r.SessionID] = true
		}
		c.reply(cmd, reply)
	})
}
