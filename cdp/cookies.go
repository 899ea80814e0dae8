package cdp

import (
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"
)

// cookies go back as they came, with whatever fields this browser gives them.
type cookies struct {
	List []map[string]any `json:"cookies"`
}

var (
	getCookies = protocol.Command[protocol.Empty, cookies]{Method: storage.GetCookies.Method}
	setCookies = protocol.Command[cookies, protocol.Empty]{Method: storage.SetCookies.Method}
)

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
		k.jar.kept = append(k.jar.kept, slices.DeleteFunc(all.List, func(c map[string]any) bool { return c["session"] != true })...)
		k.returnCookies()
		k.jar.busy--
		k.signal()
	})
}

// returnCookies puts back what was kept, once the profile has a window again.
func (k *tracker) returnCookies() {
	if len(k.jar.kept) == 0 || !k.inhabited("") {
		return
	}
	for one := range slices.Chunk(k.jar.kept, 1) { // or one that is refused would cost the rest
		k.jar.busy++
		post(k.conn, k.root, setCookies, cookies{one}, func(protocol.Empty, error) {
			k.jar.busy--
			k.signal()
		})
	}
	k.jar.kept = nil
}
