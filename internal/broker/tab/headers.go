package tab

import (
	"net/url"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// maxOpened bounds the sites that a tab remembers.
const maxOpened = 100

// NoteOpening is called before the agent loads an address in the tab. Its site then gets the tab's extra headers.
// So do the addresses for which listed is true. It is for work under [Tab.Do].
func (t *Tab) NoteOpening(address string, listed func(*url.URL) bool) {
	if site := emulate.SiteOf(address); site != "" && !slices.Contains(t.opened, site) {
		t.opened = append(t.opened[max(0, len(t.opened)-maxOpened+1):], site)
	}
	t.SendHeaders(listed)
}

// SendHeaders puts the tab's extra headers in force, and returns the sites that get them because it has opened them.
func (t *Tab) SendHeaders(listed func(*url.URL) bool) (sites []string) {
	headers, sites := t.Emulator.Settings().Headers, slices.Clone(t.opened)
	if len(headers) == 0 {
		t.attachment.AddHeaders(nil)
		return nil
	}
	t.attachment.AddHeaders(func(origin string) map[string]string {
		u, err := url.Parse(origin)
		if err == nil && (listed(u) || emulate.OnSite(u, sites)) {
			return headers
		}
		return nil
	})
	return sites
}
