// Package testenv configures tests that run a real browser or worker inside the
// test's own process. Only tests may import it.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Offline are the browser flags that keep it from reaching anything but loopback.
const Offline = `--disable-background-networking --disable-component-update --disable-sync --disable-quic ` +
	`--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"`

// Config returns the settings of a headless instance in a directory of its own.
func Config(t testing.TB) *config.Config {
	t.Helper()
	home, err := os.MkdirTemp("/tmp", "obm-") // short, for the socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })

	// A test binary is not beside the worker, so a launcher names it.
	_, source, _, _ := runtime.Caller(0)
	worker := filepath.Join(filepath.Dir(source), "..", "..", "node_modules", ".bin", "chrome-devtools-mcp")
	cfg, err := config.Load(config.Env{
		"HOME":                               home,
		"PATH":                               os.Getenv("PATH"),
		config.Prefix + "HOME":               home,
		config.Prefix + "HEADLESS":           "true",
		config.Prefix + "STARTUP_SECONDS":    "60",
		config.Prefix + "ARGS":               Offline,
		config.Prefix + "DOWNSTREAM_COMMAND": shellquote.Join("sh", "-c", `shift; exec "$0" "$@"`, worker),
	}, home)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
