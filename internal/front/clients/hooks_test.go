package clients

import (
	"os"
	"strings"
	"testing"
)

// installedClaude is a home in which the server is there and the hooks are not.
func installedClaude(t *testing.T, settings string) (adapter, path string) {
	adapter = home(t)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	write(t, "claude", "#!/bin/sh\necho {} > \"$HOME/.claude.json\"\n")
	write(t, ".claude.json", `{"mcpServers": {"browser": {"command": "`+adapter+`"}}}`)
	return adapter, write(t, ".claude/settings.json", settings)
}

func TestClaudesSettingsKeepAllElseThroughInstallAndUninstall(t *testing.T) {
	const theirs = `{"matcher": "mcp__browser__.*", "hooks": [{"type": "command", "command": "audit"}]}`
	for _, before := range []string{
		"{}\n",
		`{"permissions": {"deny": ["Bash(rm:*)"]}}`,
		`{"hooks": {"Stop": []}}`,
		"\ufeff{\r\n  \"hooks\": {\r\n    \"PreToolUse\": [\r\n      " + theirs + "\r\n    ]\r\n  }\r\n}\r\n",
	} {
		adapter, path := installedClaude(t, before)
		for _, adds := range []bool{true, false} {
			said, err := Install(t.Context(), "claude", adapter, Options{})
			data, _ := os.ReadFile(path)
			if err != nil || strings.Contains(said, "Added hooks") != adds || strings.Count(string(data), hookTool) != len(hookGroups) {
				t.Errorf("got %s, with %q and %v", data, said, err)
			}
		}
		for range 2 {
			if _, err := Uninstall(t.Context(), "claude"); err != nil {
				t.Fatal(err)
			}
			holds(t, path, before)
		}
	}
}

func TestHooksAreRemovedFromAGroupOfTheUsersAndWithNoServer(t *testing.T) {
	const group = `{"hooks":{"SubagentStop":[{"hooks":[@{"type":"mcp_tool","server":"browser","tool":"theirs"}]}]}}`
	_, path := installedClaude(t, strings.Replace(group, "@", `{"tool":"agent_event","server":"browser","type":"mcp_tool"},`, 1))
	write(t, ".claude.json", "{}")
	if said, err := Uninstall(t.Context(), "claude"); err != nil || !strings.Contains(said, "Removed its hooks") {
		t.Errorf("got %q and %v", said, err)
	}
	holds(t, path, strings.Replace(group, "@", "", 1))
}

func TestSettingsThatAreNotUnderstoodAreLeftAlone(t *testing.T) {
	for _, content := range []string{`{"hooks": `, `[]`, `{"hooks": []}`, `{"hooks": {"PreToolUse": {}}}`, `{"hooks": {}, "hooks": {}}`} {
		adapter, path := installedClaude(t, content)
		if _, err := Install(t.Context(), "claude", adapter, Options{}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", content, err)
		}
		holds(t, path, content)
	}
}

func TestInstallSaysWhenHooksAreTurnedOff(t *testing.T) {
	adapter, _ := installedClaude(t, `{"disableAllHooks": true, "hooks": null}`)
	if said, err := Install(t.Context(), "claude", adapter, Options{}); err != nil || !strings.Contains(said, "disableAllHooks") {
		t.Errorf("got %q and %v", said, err)
	}
}
