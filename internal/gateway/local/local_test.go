package local

import (
	"fmt"
	"os"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

func TestSplitLosesNothing(t *testing.T) {
	for answer, want := range map[string]string{
		"No findings: all is well.":                           `"No findings: all is well." []`,
		"Fine.\n## Findings\nNone.":                           `"Fine.\n## Findings\nNone." []`,
		"Two.\r\n**Findings:**\r\n\r\n1. A\r\n2) B\r\n":       `"Two." ["A" "B"]`,
		"One.\n### findings\n* A\n  - within\n\nThat is all.": `"One.\n\nThat is all." ["A\n  - within"]`,
	} {
		summary, findings := split(answer)
		if got := fmt.Sprintf("%q %q", summary, findings); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheRegistryReadsVersion1AndLeavesOthers(t *testing.T) {
	r := registry(t.TempDir())
	for version, code := range map[int]problem.Code{1: "", 2: problem.ConfigInvalid} {
		stored := fmt.Appendf(nil, `{"version": %d, "session_id": "ses_a", "cwd": "/p", "agent": "coder", "permissions": {"edit": true}}`, version)
		if err := os.WriteFile(r.path("ses_a", ".json"), stored, 0o600); err != nil {
			t.Fatal(err)
		}
		if rec, err := r.load("ses_a"); !problem.Has(err, code) && (code != "" || err != nil || !rec.Grants.Edit || rec.Cwd != "/p") {
			t.Errorf("version %d: got %+v, %v", version, rec, err)
		}
	}
}
