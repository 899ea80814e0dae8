package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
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

// keepOpen is called before a tab closes. The person's browser would quit with its last one.
func (k *tracker) keepOpen(closing *tab) {
	if closing.info.BrowserContextID == k.shared && k.vacant("") {
		post(k.conn, k.root, target.CreateTarget, target.CreateTargetParams{URL: "chrome://newtab", Background: new(true)}, nil)
	}
}

// Guest reports whether the person started the browser, which then has none of our flags.
func (b *Browser) Guest() bool { return b.tracker.guest }
