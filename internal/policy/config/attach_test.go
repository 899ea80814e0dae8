package config

import (
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

func TestEachBrowserThatIsAttachedToHasABrokerOfItsOwn(t *testing.T) {
	env := machine(t, "chromium")
	seen := map[string]string{load(t, env).Browser.Profile: ""}
	for _, place := range []string{"true", "~/one", "~/two", "http://127.0.0.1:9222", "ws://[::1]:9222/devtools/browser/x", "http://localhost:9223"} {
		b := load(t, env.with("ATTACH="+place)).Browser
		if other, shared := seen[b.Profile]; shared || b.Attach == nil || Within(b.Profile, b.Attach...) {
			t.Errorf("%s has %s, as has %q", place, b.Profile, other)
		}
		seen[b.Profile] = place
	}
	if b := load(t, env.with("ATTACH=true", "PROFILE=~/one")).Browser; seen[b.Profile] != "~/one" {
		t.Errorf("a profile is attached to as %v", b.Attach)
	}
	if b := load(t, env.with("ATTACH=off")).Browser; b.Attach != nil {
		t.Errorf("off attaches to %v", b.Attach)
	}
}

func TestOnlyLoopbackIsAttachedTo(t *testing.T) {
	for _, address := range []string{"http://192.0.2.1:9222", "ws://localhost.example:9222", "http://127.0.0.1@example.com", "https://127.0.0.1", "http://", "localhost:9222", "9222"} {
		if _, err := Load(machine(t, "chromium").with("ATTACH="+address), "/"); !fault.Has(err, fault.ConfigInvalid) {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
