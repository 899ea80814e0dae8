package guard

import "testing"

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
		if got, err := URL(given); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}
