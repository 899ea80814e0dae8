package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

func load(t *testing.T, content string) (*Settings, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	t.Setenv("HOME", "/nowhere")
	t.Setenv("OPENCODE_GATEWAY_CONFIG", path)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load()
}

func TestAFileAsPeopleWriteIt(t *testing.T) {
	s, err := load(t, "\ufeff{\r\n// Mine\r\n\"workspace\": {\"allowedRoots\": [\" ~/src/ \",],}, \"opencode\": {\"url\": null}} // end")
	if err != nil || s.Workspace.AllowedRoots[0] != "/nowhere/src" || s.OpenCode.MaxServers != 4 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		``:                                      "empty",
		"{\n\"a\" 1}":                           "line 2",
		`[]`:                                    "must be an object",
		`{"version": 2}`:                        "version is 2",
		`{"workspace": {"allowedroots": []}}`:   `"workspace.allowedroots"`,
		`{"security": {}, "security": {}}`:      "security is given twice",
		`{"workspace": {"allowedRoots": "/a"}}`: "workspace.allowedRoots must be a list",
		`{"workspace": {"allowedRoots": ["src"]}}`:              "must start with /",
		`{"opencode": {"maxServers": 0}}`:                       "from 1 to 64",
		`{"opencode": {"url": "http://ada:hush@localhost"}}`:    "no user or password",
		`{"security": {"extraProtectedPatterns": ["*.{a,b}"]}}`: "no wildcards but",
	} {
		if _, err := load(t, content); !problem.Has(err, problem.ConfigInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
