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

// nextInput settles at the next input, and half a second after its start at the soonest.
const nextInput = `new Promise(resolve => setTimeout(() => {
	const listening = new AbortController();
	for (const type of ["pointerdown", "keydown", "wheel"]) {
		addEventListener(type, e => e.isTrusted && (listening.abort(), resolve(true)), {capture: true, passive: true, signal: listening.signal});
	}
}, globalThis.noticed ? 500 : (globalThis.noticed = true, 0)))`

// noticeInput keeps the tab's time of last input current while a frame's document
// lasts. It waits on a promise because a binding would need Runtime.enable, which
// pages can detect and which would bring us every console message.
func (k *tracker) noticeInput(t *tab, session target.SessionID, frame protocol.FrameID) {
	params := page.CreateIsolatedWorldParams{FrameID: frame, WorldName: worldName}
	post(k.conn, session, page.CreateIsolatedWorld, params, func(world page.CreateIsolatedWorldResult, err error) {
		if err == nil {
			k.awaitInput(t, session, world.ExecutionContextID)
		}
	})
}

func (k *tracker) awaitInput(t *tab, session target.SessionID, world runtime.ExecutionContextID) {
	params := runtime.EvaluateParams{Expression: nextInput, ContextID: world, AwaitPromise: new(true)}
	post(k.conn, session, runtime.Evaluate, params, func(r runtime.EvaluateResult, err error) {
		if err == nil && r.Result != nil && r.Result.Type == "boolean" {
			t.touched = time.Now()
			k.awaitInput(t, session, world)
		}
	})
}
