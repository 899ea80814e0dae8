package vault

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func vaultOf(t *testing.T, s config.Secret) Vault {
	t.Helper()
	return Vault{Client: &config.Config{
		File: filepath.Join(t.TempDir(), "config.json"), Env: config.Env{"PATH": os.Getenv("PATH")}, Secrets: map[string]config.Secret{"s": s},
	}}
}

func TestAFileGivesItsValueHoweverItWasSaved(t *testing.T) {
	for saved, want := range map[string]string{
		"pä ss ": "pä ss ", "pass\n\n": "pass", "\ufeffpass\r\n": "pass", "\xff\xfep\x00a\x00s\x00\r\x00\n\x00": "pas", "key\r\nlines\r\n": "key\nlines",
		"p\xe4ss": "not UTF-8", "p\x00a\x00s\x00": "not UTF-8", " \n": "is empty", strings.Repeat("x", maxBytes+1): "over 16 KiB",
	} {
		path := filepath.Join(t.TempDir(), "password")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := vaultOf(t, config.Secret{File: path}).Fetch(t.Context(), "s")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %q, %v; want %q", saved, got, err, want)
		}
	}
}

func TestOnlyAListedOriginGetsIt(t *testing.T) {
	v := vaultOf(t, config.Secret{Hosts: []string{"example.com:443", "*.dev.example", "localhost:3000"}, Command: []string{"echo", "pass"}})
	for origin, want := range map[string]bool{
		"https://example.com": true, "http://a.dev.example:8080": true, "http://localhost:3000": true,
		"http://example.com": false, "https://example.com.evil.test": false, "https://notexample.com": false, "https://dev.example": false,
		"http://localhost:3001": false, "null": false, "": false, "file://": false, "chrome-extension://a.dev.example": false,
	} {
		if got, err := v.For(t.Context(), "s", origin); (got == "pass") != want || fault.Has(err, fault.SecretDenied) == want {
			t.Errorf("%q got %q, %v", origin, got, err)
		}
	}
}

func TestACommandThatMisbehavesIsEnded(t *testing.T) {
	for want, command := range map[string][]string{"over 16 KiB": {"yes"}, "not a program": {"no-such-manager"}, "is empty": {"true"}, "exit status 1": {"false"}} {
		if _, err := vaultOf(t, config.Secret{Command: command}).Fetch(t.Context(), "s"); !fault.Has(err, fault.SecretDenied) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", command, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := vaultOf(t, config.Secret{Command: []string{"sleep", "600"}}).Fetch(ctx, "s"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled fetch gave %v", err)
	}
}
