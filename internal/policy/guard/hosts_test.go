package guard

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestTwoListsHaveInCommonWhatBothAllow(t *testing.T) {
	hosts := func(names ...string) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			return rapid.SampledFrom(names).Draw(t, "name") + rapid.SampledFrom([]string{"", ":80", ":3000"}).Draw(t, "port")
		})
	}
	names := []string{"a.com", "x.a.com", "y.x.a.com", "xa.com", "b.org"}
	lists := rapid.SliceOfN(hosts(append(names, "*", "*.com", "*.a.com", "*.x.a.com")...), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := lists.Draw(t, "a"), lists.Draw(t, "b")
		var both []string
		for _, r := range common(parseRules(a), parseRules(b)) {
			both = append(both, strings.TrimSuffix(r.name+":"+r.port, ":"))
		}
		u := &url.URL{Scheme: "http", Host: hosts(names...).Draw(t, "host")}
		allows := func(lists ...[]string) bool { return Guard{Limits: config.Limits{AllowedHosts: lists}}.hostAllowed(u) }
		if allows(a, b) != allows(both) {
			t.Errorf("they have %v in common", both)
		}
	})
}

func TestSocketRules(t *testing.T) {
	rules := Guard{Limits: config.Limits{BlockedHosts: []string{"[::1]:80"}, AllowedHosts: [][]string{{"*.Bücher.de"}}}}.Sockets()
	got := fmt.Sprint(slices.DeleteFunc(rules, func(r SocketRule) bool { return strings.HasPrefix(r.Pattern, "wss") }))
	if want := `[{ws://[\:\:1]:80/* true} {ws://*.xn--bcher-kva.de{.}?:*/* false} {ws://*{.}?:*/* true}]`; got != want {
		t.Errorf("got %s", got)
	}
}

// Whatever is allowed as a web address has the one allowed name in it.
func FuzzAddress(f *testing.F) {
	for _, address := range []string{"ok.test/a", "view-source:https://u@ok.test.:1\\@x", "blob:http://OK.test/1", "about:blank#x"} {
		f.Add(address)
	}
	g := Guard{Limits: config.Limits{AllowedHosts: [][]string{{"ok.test"}}}}
	f.Fuzz(func(t *testing.T, given string) {
		address, err := g.URL(given)
		if address = strings.ToLower(address); err == nil && strings.HasPrefix(address, "http") && !strings.Contains(address, "ok.test") {
			t.Errorf("%q is allowed", address)
		}
	})
}
