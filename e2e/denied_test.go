package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The plugin's reading of rules, each of which is TOOL RESOURCE EFFECT and follows OpenCode's default of allowing everything.
func TestWhatThePluginReadsAsDenied(t *testing.T) {
	cases := []struct{ Rules, Tool, want string }{
		{"", "dispatch", ""},
		{"edit * deny", "dispatch", "edits"},
		{"edit * ask", "dispatch", "edits"},
		{"edit *.env deny", "dispatch", "edits"},
		{"edit * deny, edit docs/* allow", "dispatch", "edits"},
		{"edit *.env deny, edit * allow", "dispatch", ""},
		{"edit * deny, * * allow", "dispatch", ""},
		{"* * deny, browser_* * allow", "dispatch", "edits"},
		{"browser * deny, editor * deny", "dispatch", ""},
		{"*_script * deny", "wait_for", "scripts"},
		{"browser_evaluate_script * ask", "wait_for", "scripts"},
		{"browser_evaluate_script * ask", "evaluate_script", ""},
		{"browser_* * ask", "wait_for", "scripts"},
		{"browser_* * ask", "dispatch", ""},
		{"browser_* * ask, browser_dispatch * allow", "dispatch", "scripts"},
		{"* * deny, browser_dispatch * ask", "dispatch", "edits scripts"},
	}
	const script = `const { markDenied } = await import(process.argv[1]);
		for (const { Rules, Tool } of JSON.parse(process.argv[2])) {
			const rules = ["* * allow", ...Rules.split(", ").filter(Boolean)].map((rule) => rule.split(" "));
			const args = { _denied: ["the model's"] };
			markDenied(args, "browser_" + Tool, rules.map(([action, resource, effect]) => ({ action, resource, effect })));
			console.log(args._denied.join(" "));
		}`
	given, _ := json.Marshal(cases)
	out, err := exec.Command("node", "--input-type=module", "-e", script, filepath.Join(repo, "plugin", "rules.js"), string(given)).Output()
	lines := strings.Split(string(out), "\n")
	if err != nil || len(lines) != len(cases)+1 {
		t.Fatalf("got %s and %v", out, err)
	}
	for i, c := range cases {
		if lines[i] != c.want {
			t.Errorf("%s under %q: got %q, want %q", c.Tool, c.Rules, lines[i], c.want)
		}
	}
}
