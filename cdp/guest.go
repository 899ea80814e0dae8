package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/cdproto/target"
)

// PID returns the ID of the browser's main process, as that knows it.
func (b *Browser) PID(ctx context.Context) (int, error) {
	all, err := call(ctx, b.conn, b.root, systeminfo.GetProcessInfo, protocol.Empty{})
	for _, p := range all.ProcessInfo {
		if p.Type == "browser" {
			return int(p.ID), nil
		}
	}
	return 0, err
}

// Paint has the tab drawn, even in the background, until done is called. A browser
// that lacks our flags takes no screenshot of it otherwise.
func (a *Attachment) Paint() (done func()) {
	var end func()
	a.conn.locked(func() { end = a.tracker.paint(a.tracker.tabs[a.target]) })
	return func() { a.conn.locked(end) }
}

// paint films the tab, at the smallest size and with nobody watching. t may be nil.
func (k *tracker) paint(t *tab) (done func()) {
	if !k.guest || t == nil || t.session == "" {
		return func() {}
	}
	if t.painters++; t.painters == 1 {
		post(k.conn, t.session, page.StartScreencast, page.StartScreencastParams{MaxWidth: 1, MaxHeight: 1}, nil)
	}
	return func() {
		if t.painters--; t.painters == 0 {
			post(k.conn, t.session, page.StopScreencast, protocol.Empty{}, nil)
		}
	}
}

func screenshot(c *client, cmd *command) {
	k := c.view.browser.tracker
	done := k.paint(k.tabOf(cmd.Session))
	c.send(cmd, cmd.Params, func(reply *message) {
		done()
		c.reply(cmd, reply)
	})
}

// keepOpen is called before a tab closes. The person's browser would quit with its last one.
func (k *tracker) keepOpen(closing *tab) {
	if closing.info.BrowserContextID == k.shared && k.vacant("") {
		post(k.conn, k.root, target.CreateTarget, target.CreateTargetParams{URL: "chrome://newtab", Background: new(true)}, nil)
	}
}
