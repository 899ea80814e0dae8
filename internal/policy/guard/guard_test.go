package guard

import (
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestAddressesAreCompleted(t *testing.T) {
	for given, want := range map[string]string{
		"example.com/a?b":    "https://example.com/a?b",
		" localhost:3000 ":   "http://localhost:3000",
		"app.localhost":      "http://app.localhost",
		"web:8080/x":         "http://web:8080/x",
		"10.0.0.1":           "http://10.0.0.1",
		"[::1]:80":           "http://[::1]:80",
		"about:blank":        "about:blank",
		"HTTP://example.com": "HTTP://example.com",
		"two words":          "",
		"/etc/hosts":         "",
	} {
		if got, err := Complete(given); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestHostRules(t *testing.T) {
	g := Guard{Dashboard: "4321", Limits: config.Limits{
		AllowedHosts: [][]string{{"Example.com", "*.example.com", "bücher.de", "localhost:3000", "[::1]"}, {"*"}},
		BlockedHosts: []string{"admin.example.com"},
	}}
	for address, allowed := range map[string]bool{
		"https://example.com/%zz?q": true, "https://a.b.EXAMPLE.com./": true, "https://xn--bcher-kva.de": true, "http://localhost:3000": true,
		"http://[0::1]:80/": true, "data:text/html,x": true, "about:blank#x": true,
		"https://admin.example.com./": false, "https://notexample.com": false, "https://example.com@evil.com": false, "https://evil.com\\@example.com": false,
		"http://localhost:3001": false, "view-source:https://evil.com": false, "blob:https://evil.com/1": false, "http://[::1]:4321/": false,
		"chrome://password-manager": false, "about:settings": false, "chrome-extension://a/b": false, "file:///etc/passwd": false,
	} {
		if err := g.Allows(address); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
