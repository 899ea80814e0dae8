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
	err := b.tracker.until(ctx, func() bool {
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
	part
	kept []map[string]any
	// busy counts the commands that are under way.
	busy int
}

// keepCookies is called before a tab closes.
func (j *jar) keepCookies(closing *tab) {
	if closing.info.BrowserContextID != j.tracker.shared || !j.tracker.vacant("") {
		return
	}
	j.busy++
	post(j.conn, j.tracker.root, getCookies, protocol.Empty{}, func(all cookies, _ error) {
		j.kept = append(j.kept, slices.DeleteFunc(all.List, lasting)...)
		j.returnCookies()
		j.replaceCookies(minCookiePause)
		j.busy--
		j.tracker.signal()
	})
}

// returnCookies puts back what was kept, once the profile has a window again.
func (j *jar) returnCookies() {
	if j.tracker.inhabited("") {
		j.setKeptCookies()
		j.kept = nil
	}
}

// replaceCookies waits for Chromium to delete the cookies, which no event tells, and puts
// them straight back so that they outlast this program too.
func (j *jar) replaceCookies(pause time.Duration) {
	if len(j.kept) == 0 || pause > maxCookiePause {
		return
	}
	post(j.conn, j.tracker.root, getCookies, protocol.Empty{}, func(all cookies, err error) {
		if err == nil && len(slices.DeleteFunc(all.List, lasting)) == 0 {
			j.setKeptCookies()
		} else {
			j.conn.after(pause, func() { j.replaceCookies(2 * pause) })
		}
	})
}

func (j *jar) setKeptCookies() {
	for one := range slices.Chunk(j.kept, 1) { // or one that is refused would cost the rest
		j.busy++
		post(j.conn, j.tracker.root, setCookies, cookies{one}, func(protocol.Empty, error) {
			j.busy--
			j.tracker.signal()
		})
	}
}
