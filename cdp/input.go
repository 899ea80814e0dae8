package cdp

import (
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// worldName is the JavaScript world in which our scripts run, unseen by the page's.
const worldName = "opencode-browser"

// inputPause is the least time between two notices of input.
const inputPause = 500 * time.Millisecond

// nextInput settles at the next input. It sets no timer, which an action would take for the page's own.
const nextInput = `new Promise(resolve => {
	const listening = new AbortController();
	for (const type of ["pointerdown", "keydown", "wheel"]) {
		addEventListener(type, e => e.isTrusted && (listening.abort(), resolve(true)), {capture: true, passive: true, signal: listening.signal});
	}
})`

// noticeInput keeps the tab's time of last input current while a frame's document
// lasts. It waits on a promise because a binding would need Runtime.enable, which
// pages can detect and which would bring us every console message.
func (w *watcher) noticeInput(t *tab, session target.SessionID, frame protocol.FrameID) {
	params := page.CreateIsolatedWorldParams{FrameID: frame, WorldName: worldName}
	post(w.conn, session, page.CreateIsolatedWorld, params, func(world page.CreateIsolatedWorldResult, err error) {
		if err == nil {
			w.awaitInput(t, session, world.ExecutionContextID)
		}
	})
}

func (w *watcher) awaitInput(t *tab, session target.SessionID, world runtime.ExecutionContextID) {
	params := runtime.EvaluateParams{Expression: nextInput, ContextID: world, AwaitPromise: new(true)}
	post(w.conn, session, runtime.Evaluate, params, func(r runtime.EvaluateResult, err error) {
		if err == nil && r.Result != nil && r.Result.Type == "boolean" {
			t.touched = time.Now()
			w.conn.after(inputPause, func() { w.awaitInput(t, session, world) })
		}
	})
}
