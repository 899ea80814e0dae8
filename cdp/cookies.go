package cdp

import (
	"context"
	"slices"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"
)

// The pauses between looks at the jar double from the first to the last. On macOS the cookies are never deleted.
const minCookiePause, maxCookiePause = 20 * time.Millisecond, 20 * time.Second

// cookies go back as they came, with whatever fields this browser gives them.
type cookies struct {
	List []map[string]any `json:"cookies"`
}

var (
	getCookies = protocol.Command[protocol.Empty, cookies]{Method: storage.GetCookies.Method}
	setCookies = protocol.Command[cookies, protocol.Empty]{Method: storage.SetCookies.Method}
)

// lasting reports whether a cookie has an expiry, and so outlasts the browser.
func lasting(cookie map[string]any) bool { return cookie["session"] != true }

// HoldsSessionCookies reports whether the profile has cookies with no expiry, which end with the browser.
func (b *Browser) HoldsSessionCookies(ctx context.Context) bool {
	var kept bool
	err := b.until(ctx, func() bool {
		kept = len(b.tracker.jar.kept) > 0
		return b.tracker.jar.busy == 0
	})
	if err != nil || kept {
		return kept
	}
	all, _ := call(ctx, b.conn, b.root, getCookies, protocol.Empty{})
	return len(slices.DeleteFunc(all.List, lasting)) > 0
}

// jar holds the profile's cookies with no expiry while it has no tab. Chromium deletes
// them when its last window closes, which would sign everybody out whenever the
// sessions happen to be between tabs.
type jar struct {
	kept []map[string]any
	// busy counts the commands that are under way.
	busy int
}

// keepCookies is called before a tab closes.
func (k *tracker) keepCookies(closing *tab) {
	if closing.info.BrowserContextID != k.shared || !k.vacant("") {
		return
	}
	k.jar.busy++
	post(k.conn, k.root, getCookies, protocol.Empty{}, func(all cookies, _ error) {
		k.jar.kept = append(k.jar.kept, slices.DeleteFunc(all.List, lasting)...)
		k.returnCookies()
		k.replaceCookies(minCookiePause)
		k.jar.busy--
		k.signal()
	})
}

// returnCookies puts back what was kept, once the profile has a window again.
func (k *tracker) returnCookies() {
	if k.inhabited("") {
		k.setKeptCookies()
		k.jar.kept = nil
	}
}

// replaceCookies waits for Chromium to delete the cookies, which no event tells, and puts
// them straight back so that they outlast this program too.
func (k *tracker) replaceCookies(pause time.Duration) {
	if len(k.jar.kept) == 0 || pause > maxCookiePause {
		return
	}
	post(k.conn, k.root, getCookies, protocol.Empty{}, func(all cookies, err error) {
		if err == nil && len(slices.DeleteFunc(all.List, lasting)) == 0 {
			k.setKeptCookies()
		} else {
			k.after(pause, func() { k.replaceCookies(2 * pause) })
		}
	})
}

func (k *tracker) setKeptCookies() {
	for one := range slices.Chunk(k.jar.kept, 1) { // or one that is refused would cost the rest
		k.jar.busy++
		post(k.conn, k.root, setCookies, cookies{one}, func(protocol.Empty, error) {
			k.jar.busy--
			k.signal()
		})
	}
}
