package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/opencode-browser-mcp/opencode-browser-mcp/"

// helpers are leaves that any internal package may use.
var helpers = []string{"internal/atomicfile", "internal/fault", "internal/key", "internal/logfile", "internal/proc", "internal/routine", "internal/secret", "internal/stdio", "internal/text", "internal/turn", "internal/version"}

func goList(t *testing.T, format, pkg string) []string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", format, module+pkg).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(out))
}

func TestImportRules(t *testing.T) {
	for _, rule := range []struct{ pkg, may, why string }{
		{"ownership", "", "it is pure"},
		{"persistence", "ownership", "it stores ownership and nothing of the browser's"},
		{"cdp", "ownership", "it is usable without the rest"},
		{"internal/config", "", "everything else depends on it"},
		{"internal/action", "", "listing tools must start nothing"},
		{"internal/snapshot", "", "it only renders"},
		{"internal/markdown", "", "it only renders"},
		{"internal/page", "cdp ownership internal/snapshot", "it knows one tab and no sessions"},
		{"internal/guard", "internal/config", "its verdicts depend on settings alone"},
		{"internal/ipc", "internal/config", "the adapter links it"},
		{"internal/worker", "internal/config", "a worker is never given the browser"},
		{"internal/browser", "internal/config cdp ownership persistence", "it knows no sessions"},
		{"internal/gateway/opencode", "internal/gateway/problem", "it knows no policy"},
		{"internal/adapter", "internal/config internal/ipc internal/action", "it must start at once and stay small"},
	} {
		allowed := strings.Fields(rule.may)
		if rule.pkg != "ownership" {
			allowed = append(allowed, helpers...)
		}
		for _, imported := range goList(t, `{{join .Imports " "}}`, rule.pkg) {
			if ours, ok := strings.CutPrefix(imported, module); ok && !slices.Contains(allowed, ours) {
				t.Errorf("%s may not import %s: %s", rule.pkg, ours, rule.why)
			}
		}
	}
}

func TestWhatIsNotLinked(t *testing.T) {
	for _, rule := range []struct{ pkg, unwanted, why string }{
		{"cmd/adapter", "cdp gateway", "it must start at once and stay small"},
		{"cmd/broker", "gateway", "the gateway is optional"},
		{"cmd/gateway", "cdp internal/ipc", "it reaches the browser only through the plugin"},
		{"internal/gateway/engine", "modelcontextprotocol", "it serves both fronts"},
	} {
		deps := goList(t, `{{join .Deps " "}}`, rule.pkg)
		if !slices.Contains(deps, module+"internal/config") {
			t.Fatalf("these are not the dependencies of %s: %v", rule.pkg, deps)
		}
		for _, dep := range deps {
			if slices.ContainsFunc(strings.Fields(rule.unwanted), func(part string) bool { return strings.Contains(dep, part) }) {
				t.Errorf("%s links %s, but %s", rule.pkg, dep, rule.why)
			}
		}
	}
}
