package clients

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// home gives the test a home and a PATH of its own, and returns the adapter in it.
func home(t *testing.T) (adapter string) {
	dir := t.TempDir()
	for _, name := range []string{"HOME", "PATH", "XDG_CONFIG_HOME"} {
		t.Setenv(name, dir)
	}
	return write(t, Adapter, "")
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(os.Getenv("HOME"), name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o750)); err != nil {
		t.Fatal(err)
	}
	return path
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileKeepsAllElseThroughInstallAndUninstall(t *testing.T) {
	for before, after := range map[string]string{
		`{"mcpServers": {}}`: `{"mcpServers": {"browser": @}}`,
		"\ufeff{ // mine\r\n \"mcpServers\": {\r\n  // theirs\r\n  \"x\": {\"url\": \"u\"}, /* end */\r\n }\r\n}": "\ufeff{ // mine\r\n \"mcpServers\": {\r\n  \"browser\": @,\r\n  // theirs\r\n  \"x\": {\"url\": \"u\"}, /* end */\r\n }\r\n}",
	} {
		adapter := home(t)
		path := write(t, ".cursor/mcp.json", before)
		for range 2 {
			if _, err := Install(t.Context(), "cursor", adapter, Options{}); err != nil {
				t.Fatal(err)
			}
			holds(t, path, strings.Replace(after, "@", `{"type": "stdio", "command": "`+adapter+`"}`, 1))
		}
		for range 2 {
			if _, err := Uninstall(t.Context(), "cursor"); err != nil {
				t.Fatal(err)
			}
			holds(t, path, before)
		}
	}
}

func TestWhatIsNotOursOrNotUnderstoodIsLeftAlone(t *testing.T) {
	for _, content := range []string{`{"mcpServers": {"browser": {"command": "theirs"}}}`, `{"mcpServers": {"browser": 1}}`, `{"mcpServers": []}`, `{"mcpServers": `} {
		adapter := home(t)
		path := write(t, ".cursor/mcp.json", content)
		_, adding := Install(t.Context(), "cursor", adapter, Options{})
		_, removing := Uninstall(t.Context(), "cursor")
		if holds(t, path, content); adding == nil || removing == nil {
			t.Errorf("%s: got %v and %v", content, adding, removing)
		}
	}
}

func TestAnEntryThatLeadsNowhereGetsANewCommandAndKeepsTheRest(t *testing.T) {
	const entry = `{"browser": {"command": "@", /* mine */ "env": {"OPENCODE_BROWSER_PROFILE": "apart"}}}}`
	adapter := home(t)
	for old, want := range map[string]string{"/gone/" + Adapter: adapter, "${userHome}/" + Adapter: "${userHome}/" + Adapter} {
		path := write(t, "Code/User/mcp.json", `{"servers": `+strings.Replace(entry, "@", old, 1))
		if _, err := Install(t.Context(), "vscode", adapter, Options{}); err != nil {
			t.Fatal(err)
		}
		holds(t, path, `{"servers": `+strings.Replace(entry, "@", want, 1))
	}

	write(t, ".claude.json", `{"mcpServers": `+strings.Replace(entry, "@", "/gone/"+Adapter, 1))
	if _, err := Install(t.Context(), "claude", adapter, Options{}); err == nil || !strings.Contains(err.Error(), "settings of yours") {
		t.Errorf("got %v", err)
	}

	const table = "[mcp_servers.x]\ncommand = 'x'\n[mcp_servers.browser]\ncommand = @ # mine\nargs = []\n"
	path := write(t, "config.toml", strings.Replace(table, "@", "'/gone'", 1))
	if err := codex(path).repoint(t.Context(), "/new/$1"); err != nil {
		t.Fatal(err)
	}
	holds(t, path, strings.Replace(table, "@", `"/new/$1"`, 1))
}

func TestACommandThatAddsNothingIsNoSuccess(t *testing.T) {
	adapter := home(t)
	write(t, "code", "#!/bin/sh\necho \"$@\" > \"$HOME/asked\"\n")
	if _, err := Install(t.Context(), "vscode", adapter, Options{}); err == nil || !strings.Contains(err.Error(), "did not take") {
		t.Errorf("got %v", err)
	}
	holds(t, filepath.Join(os.Getenv("HOME"), "asked"), `--add-mcp {"command":"`+adapter+`","name":"browser","type":"stdio"}`+"\n")
	if _, err := Install(t.Context(), "codex", adapter, Options{}); err == nil || !strings.Contains(err.Error(), "not on the PATH") {
		t.Errorf("got %v", err)
	}
}

func TestCodexKeepsTheUsersOwnValues(t *testing.T) {
	home(t)
	path := write(t, "config.toml", "[mcp_servers.browser] # ours\r\n\r\n  enabled = false\r\nenv_vars = [\r\n 'FOO', 'DISPLAY']\r\n[mcp_servers.other]\r\ntool_timeout_sec = 5\r\n")
	said, err := codex(path).complete(Options{})
	data, _ := os.ReadFile(path)
	after := string(data)
	if err != nil || !strings.Contains(said, "Set tool_timeout_sec, more env_vars for") || !strings.Contains(said, "turned off") ||
		!strings.Contains(after, "# ours\r\ntool_timeout_sec = 600\r\n") || !strings.Contains(after, `_HOME", `+"\r\n 'FOO'") || strings.Contains(after, `"DISPLAY"`) {
		t.Errorf("got %q, with %q and %v", after, said, err)
	}
}

func TestCodexAsksUnlessToldNotTo(t *testing.T) {
	home(t)
	for _, c := range []struct {
		before      string
		noApprovals bool
		after, said string
	}{
		{"", false, "", "will ask"},
		{"", true, `"approve"`, "will not ask"},
		{"'prompt'", false, "'prompt'", "will ask"},
		{"'prompt'", true, `"approve"`, "will not ask"},
		{`"approve"`, false, `"approve"`, "take default_tools_approval_mode out"},
	} {
		table := "[mcp_servers.browser]\n"
		if c.before != "" {
			table += approvalKey + " = " + c.before + "\n"
		}
		path := write(t, "config.toml", table)
		said, err := codex(path).complete(Options{NoApprovals: c.noApprovals})
		data, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(data), approvalKey+" = ")
		after, rest, _ := strings.Cut(rest, "\n")
		if err != nil || after != c.after || strings.Contains(rest, approvalKey) || !strings.Contains(said, c.said) {
			t.Errorf("%+v: got %q, with %q and %v", c, data, said, err)
		}
	}
}

func FuzzCodexTable(f *testing.F) {
	f.Add("command = \"x\"\nenv_vars = ['A']")
	f.Fuzz(func(t *testing.T, before string) {
		after, _ := completeCodex(before, "\n", Options{})
		if again, more := completeCodex(after, "\n", Options{}); again != after || len(after) < len(before) {
			t.Errorf("a second time adds %v", more)
		}
	})
}

func TestAnEntryThatCannotBeRemovedIsNamed(t *testing.T) {
	adapter := home(t)
	t.Setenv("CODEX_HOME", "")
	if _, err := UninstallAll(t.Context(), adapter); err != nil {
		t.Errorf("with no client: %v", err)
	}
	settings := write(t, ".codex/config.toml", "[mcp_servers.browser]\ncommand = \""+adapter+"\"\n")
	if _, err := UninstallAll(t.Context(), adapter); err == nil || !strings.Contains(err.Error(), "is still in "+settings) {
		t.Errorf("got %v", err)
	}
}

func TestClaudeCodeGetsNoServerBesideThePlugin(t *testing.T) {
	adapter := home(t)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	write(t, ".claude/settings.json", `{"enabledPlugins": {"shared-browser@opencode-browser-mcp": true}}`)
	if _, err := Install(t.Context(), "claude", adapter, Options{}); err == nil || !strings.Contains(err.Error(), "as the plugin") {
		t.Errorf("got %v", err)
	}
}
