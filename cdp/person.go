package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// signInRoom is how many popups beyond its limit a session may have while the person is at work in it.
const signInRoom = 5

// OpenUnowned opens a tab for the person, in front.
func (b *Browser) OpenUnowned(ctx context.Context, url string) error {
	return b.tracker.openUnowned(ctx, "", url)
}

// openUnowned takes the lock itself.
func (k *tracker) openUnowned(ctx context.Context, in ownership.Context, url string) error {
	if k.windowless { // its first script may open a dialog
		defer k.popups.expect()()
	}
	params := target.CreateTargetParams{URL: url, BrowserContextID: protocol.BrowserContextID(in)}
	_, err := call(ctx, k.conn, k.root, target.CreateTarget, params)
	return err
}

// tends reports whether we listen for the dialogs of a tab of the person's. One that opens
// while nobody listens can never be answered.
func (w *watcher) tends(t *tab) bool { return w.tracker.windowless && t.personal() && !t.fresh() }

func (w *watcher) tend(session target.SessionID) {
	post(w.conn, session, page.Enable, page.EnableParams{}, nil)
	post(w.conn, session, runtime.RunIfWaitingForDebugger, protocol.Empty{}, nil)
	w.tracker.signal()
}

// Attend says that the person is at work in the session's tabs until done is called. A sign-in's
// popup is then not closed for being one too many.
func (o Owner) Attend() (done func()) {
	k, s := o.tracker, o.session
	k.conn.locked(func() { k.claims.attended[s]++ })
	return func() {
		k.conn.locked(func() {
			if k.claims.attended[s]--; k.claims.attended[s] == 0 {
				delete(k.claims.attended, s)
			}
		})
	}
}

// Picture returns what the tab shows, as a JPEG. It changes nothing there. A tab of the [Person] needs [Options.Windowless].
func (r TabRef) Picture(ctx context.Context, quality int64) ([]byte, error) {
	painted := func() {}
	r.conn.locked(func() {
		if t := r.find(); r.tracker.guest || t != nil && t.claim.Lent { // which was opened without us, and is drawn only in front
			painted = r.tracker.paint(t)
		}
	})
	defer r.conn.locked(painted)
	taken, err := onTab(ctx, r, page.CaptureScreenshot, quickJPEG(quality))
	return taken.Data, err
}

// Picture is [TabRef.Picture] at the size that this attachment emulates, if any. It is for [Attachment.Work].
func (a *Attachment) Picture(ctx context.Context, quality int64) ([]byte, error) {
	r, err := Call(ctx, a.Top(), page.CaptureScreenshot, quickJPEG(quality))
	return r.Data, err
}

func quickJPEG(quality int64) page.CaptureScreenshotParams {
	return page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: &quality, OptimizeForSpeed: new(true)}
}
