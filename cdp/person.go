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
	return b.openUnowned(ctx, "", url)
}

func (b *Browser) openUnowned(ctx context.Context, in ownership.Context, url string) error {
	if b.tracker.windowless { // its first script may open a dialog
		defer b.ExpectPopups()()
	}
	_, err := call(ctx, b.conn, b.root, target.CreateTarget, target.CreateTargetParams{URL: url, BrowserContextID: protocol.BrowserContextID(in)})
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
func (b *Browser) Attend(s ownership.Session) (done func()) {
	k := b.tracker
	k.conn.locked(func() { k.watcher.attended[s]++ })
	return func() {
		k.conn.locked(func() {
			if k.watcher.attended[s]--; k.watcher.attended[s] == 0 {
				delete(k.watcher.attended, s)
			}
		})
	}
}

// Picture returns what a tab shows, as a JPEG. It changes nothing there. A tab of the [Person] needs [Options.Windowless].
func (b *Browser) Picture(ctx context.Context, s ownership.Session, id ownership.Target, quality int64) ([]byte, error) {
	if b.tracker.guest {
		var painted func()
		b.conn.locked(func() { painted = b.tracker.paint(b.tracker.owned(s, target.ID(id))) })
		defer b.conn.locked(painted)
	}
	r, err := onTab(ctx, b, s, id, page.CaptureScreenshot, quickJPEG(quality))
	return r.Data, err
}

// Picture is [Browser.Picture] at the size that this attachment emulates, if any. It is for [Attachment.Work].
func (a *Attachment) Picture(ctx context.Context, quality int64) ([]byte, error) {
	r, err := Call(ctx, a.Top(), page.CaptureScreenshot, quickJPEG(quality))
	return r.Data, err
}

func quickJPEG(quality int64) page.CaptureScreenshotParams {
	return page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: &quality, OptimizeForSpeed: new(true)}
}
