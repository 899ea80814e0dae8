package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/opencode-browser-mcp/opencode-browser-mcp/"

// groups are the folders of internal, from the bottom up. No package imports one from a group above its own.
var groups = strings.Fields("base policy action ipc page formats chrome broker front gateway")

// floorOf returns -1 for a package that is in none of them.
func floorOf(path string) int {
	group, _, _ := strings.Cut(strings.TrimPrefix(path, module+"internal/"), "/")
	return slices.Index(groups, group)
}

// leaves may be imported by any package but the first three of importRules.
var leaves = strings.Fields("atomicfile effect fault har jsonc logfile loopback proc routine secret sourcemap stdio text turn version writes")

// importRules says which of our packages each may import, beside the leaves, and why no more.
// The names are without their folders, but for the gateway's and the commands'.
var importRules = []struct{ packages, may, why string }{
	{"ownership", "", "it is pure"},
	{"persistence", "ownership atomicfile", "it stores ownership and nothing of the browser's"},
	{"cdp", "ownership", "it is usable without the rest"},
	{strings.Join(leaves, " ") + " command config", "", "everything else depends on it"},

	{"action", "", "listing tools must start nothing"},
	{"snapshot markdown picture pdf sheet", "", "it only renders"},
	{"capture desktop emulate", "cdp", "it knows one tab's events or commands, and no wording"},
	{"flow", "action emulate snapshot", "it only reads and writes"},
	{"journal", "ipc", "the adapter links it"},
	{"report", "journal", "it only renders"},
	{"outbox", "capture journal", "it only gathers"},
	{"storage", "cdp ownership", "it needs only a context of the browser's"},
	{"mock", "cdp", "it reads no file"},
	{"output", "config reply", "it writes what it is given, and never speaks to the browser"},
	{"page", "cdp snapshot", "it knows one tab, and no sessions, replies or workers"},
	{"read screenshot", "cdp markdown page snapshot", "it gives no input"},
	{"source", "cdp capture page", "it gives no input, and opens no file itself"},
	{"input", "cdp desktop page", "it reads no tree"},
	{"form takeover", "cdp ownership desktop input page snapshot", "it reads no tree"},
	{"reply", "capture emulate ipc mock outbox source", "it words data, and never speaks to the browser"},
	{"tab", "cdp ownership config capture desktop emulate form input outbox page read reply snapshot storage takeover", "it knows no actions"},
	{"worker", "config", "a worker is never given the browser"},
	{"devtools", "cdp ownership action config emulate reply tab worker", "it does no everyday action"},
	{"guard", "config", "its verdicts depend on settings alone"},
	{"identity", "config storage", "it knows files, and no session"},
	{"vault", "config guard", "it is never given the browser"},
	{"handler", "cdp action capture config devtools emulate flow guard identity input journal markdown mock output page pdf picture read reply screenshot sheet snapshot source storage tab takeover vault", "it knows no queues, sockets or other sessions"},
	{"session", "cdp ownership persistence action config devtools flow guard handler ipc journal mock outbox output reply tab takeover vault", "it never works in a page itself"},
	{"browser", "cdp ownership persistence config", "it knows no sessions"},
	{"dashboard", "cdp ownership guard ipc journal takeover", "it reaches sessions only through its backend"},
	{"broker", "cdp ownership persistence action browser config dashboard devtools guard identity ipc journal session storage tab takeover worker", "it leaves actions to sessions"},
	{"clients", "config", "it knows other programs' settings, and no broker"},
	{"ipc", "config", "the adapter links it"},
	{"adapter", "action config ipc journal", "it must start at once and stay small"},
	{"cli", "action broker browser clients command config flow guard identity ipc journal report", "it reaches a running broker only through the socket"},

	{"gateway/git gateway/problem gateway/wildcard", "", "it is a leaf of the gateway"},
	{"gateway/handle gateway/opencode", "gateway/problem", "it knows no policy"},
	{"gateway/settings", "config gateway/problem", "the rest of the gateway depends on it"},
	{"gateway/workspace", "config gateway/git gateway/problem gateway/settings gateway/wildcard", "it knows directories, and no agents"},
	{"gateway/shell", "config", "it only reads commands"},
	{"gateway/record", "config gateway/git gateway/problem gateway/shell gateway/workspace", "it knows files, and no OpenCode"},
	{"gateway/profile", "config gateway/git gateway/opencode gateway/problem gateway/wildcard gateway/workspace", "it only makes rules"},
	{"gateway/credential", "gateway/problem gateway/profile", "it runs nothing"},
	{"gateway/engine", "config gateway/git gateway/opencode gateway/problem gateway/profile gateway/record gateway/settings gateway/workspace", "it serves both fronts"},
	{"gateway/tool", "gateway/engine gateway/problem", "both fronts share it"},
	{"gateway/local", `config gateway/engine gateway/git gateway/opencode gateway/problem gateway/profile gateway/record gateway/settings
		gateway/tool gateway/workspace`, "it has no credentials or handles"},
	{"gateway/remote", `gateway/credential gateway/engine gateway/handle gateway/opencode gateway/problem gateway/profile
		gateway/record gateway/settings gateway/tool gateway/wildcard gateway/workspace`, "it shares nothing with the local front but the engine"},
	{"gateway/cli", `command config gateway/credential gateway/engine gateway/git gateway/local gateway/opencode gateway/problem
		gateway/profile gateway/record gateway/remote gateway/settings gateway/shell gateway/workspace`, "it only wires the gateway together"},

	{"cmd/adapter", "adapter config", "it is only a main"},
	{"cmd/broker", "cli", "it is only a main"},
	{"cmd/gateway", "gateway/cli", "it is only a main"},
	{"demo pack testenv widgets", "config", "it uses the programs from outside"},
	{"cdptest", "cdp ownership", "it only plays a browser"},
	{"bench e2e", "ipc journal testenv widgets", "it uses the programs from outside"},
}

func goList(t *testing.T, format, pkg string) string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", format, module+pkg).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportRules(t *testing.T) {
	short := func(path string) (string, bool) {
		name, ours := strings.CutPrefix(path, module)
		if name = strings.TrimPrefix(name, "internal/"); !strings.HasPrefix(name, "gateway/") && !strings.HasPrefix(name, "cmd/") {
			name = filepath.Base(name)
		}
		return name, ours
	}
	for line := range strings.Lines(goList(t, `{{.ImportPath}} {{join .Imports " "}}`, "...")) {
		paths := strings.Fields(line)
		pkg, _ := short(paths[0])
		i := slices.IndexFunc(importRules, func(rule struct{ packages, may, why string }) bool {
			return slices.Contains(strings.Fields(rule.packages), pkg)
		})
		if i < 0 {
			t.Errorf("%s has no rule", pkg)
			continue
		}
		allowed := strings.Fields(importRules[i].may)
		if i >= 3 {
			allowed = append(allowed, leaves...)
		}
		for _, path := range paths[1:] {
			if imported, ours := short(path); ours && !slices.Contains(allowed, imported) {
				t.Errorf("%s may not import %s: %s", pkg, imported, importRules[i].why)
			} else if ours && floorOf(path) > floorOf(paths[0]) && floorOf(paths[0]) >= 0 {
				t.Errorf("%s may not import %s, which is in a group above its own", pkg, imported)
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
		deps := strings.Fields(goList(t, `{{join .Deps " "}}`, rule.pkg))
		if !slices.Contains(deps, module+"internal/policy/config") {
			t.Fatalf("these are not the dependencies of %s: %v", rule.pkg, deps)
		}
		for _, dep := range deps {
			if slices.ContainsFunc(strings.Fields(rule.unwanted), func(part string) bool { return strings.Contains(dep, part) }) {
				t.Errorf("%s links %s, but %s", rule.pkg, dep, rule.why)
			}
		}
	}
}
