package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const installed = "/home/a b/share/" + name

func configure(t *testing.T, file, content string) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	path := filepath.Join(dir, "opencode", file)
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o640)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRegisteringDisturbsNothingAndIsUndone(t *testing.T) {
	for before, after := range map[string]string{
		"{}": `{"plugin": [@]}`,
		"\ufeff{\r\n\t// mine\r\n\t\"model\": \"m\", // best\r\n}\r\n": "\ufeff{\r\n\t\"plugin\": [@],\r\n\t// mine\r\n\t\"model\": \"m\", // best\r\n}\r\n",
		"{\"plugin\": [\n  \"other\" /* keep */\n]}":                   "{\"plugin\": [\n  @,\n  \"other\" /* keep */\n]}",
		`{"plugin": [["x", {"plugin": 1}]], "agent": {"plugin": []}}`:  `{"plugin": [@,["x", {"plugin": 1}]], "agent": {"plugin": []}}`,
	} {
		path := configure(t, "opencode.jsonc", before)
		for _, step := range []struct {
			do   func(string) error
			want string
		}{{register, after}, {register, after}, {unregister, before}} {
			err := step.do(installed)
			got, _ := os.ReadFile(path)
			if want := strings.Replace(step.want, "@", `"`+installed+`"`, 1); err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o640 {
			t.Errorf("got %v, %v", info, err)
		}
	}
}

func TestAFileThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	for _, content := range []string{`{"model": `, `[]`, `{"plugin": "one"}`} {
		path := configure(t, "opencode.json", content)
		err := register(installed)
		if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "yourself") || string(got) != content {
			t.Errorf("%s became %s, with %v", content, got, err)
		}
	}
}

func TestAListInTheOldestFileIsNotShadowed(t *testing.T) {
	path := configure(t, "config.json", `{"plugin": ["theirs"]}`)
	newer := filepath.Join(filepath.Dir(path), "opencode.json")
	err := errors.Join(os.WriteFile(newer, []byte("{}"), 0o600), register(installed))
	got, _ := os.ReadFile(path)
	other, _ := os.ReadFile(newer)
	if err != nil || string(got) != `{"plugin": ["`+installed+`","theirs"]}` || string(other) != "{}" {
		t.Errorf("got %s and %s, with %v", got, other, err)
	}
}
