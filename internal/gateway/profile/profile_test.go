package profile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestOnlyTheUsersFilesCanWiden(t *testing.T) {
	user, w := t.TempDir(), &workspace.Workspace{Dir: config.Canonical(t.TempDir()), Rules: new(workspace.Rules)}
	project := filepath.Join(w.Dir, ProjectDir)
	errs := []error{os.MkdirAll(project, 0o700), os.Symlink(filepath.Join(user, "mine.md"), filepath.Join(project, "linked.md"))}
	for path, source := range map[string]string{
		filepath.Join(user, "mine.md"):        "---\nallow_edits: yes\n---\nMine.",
		filepath.Join(project, "theirs.md"):   "\ufeff---\r\ndescription: Ours\r\nmodel: a/b\r\nallow_bash: true\r\nmode: subagent\r\n---\r\nTheirs.\r\n---\r\nMore.",
		filepath.Join(project, "coder.md"):    "---\nallow_bash: false\nallow_browser: true\n---\nUse tabs.",
		filepath.Join(project, "broken.md"):   "---\nallow_bash: maybe\n---",
		filepath.Join(project, "misspelt.md"): "---\rallow_edit:\u00a0false\r---",
		filepath.Join(project, "unended.md"):  "---\nallow_bash: false\n",
	} {
		errs = append(errs, os.WriteFile(path, []byte(source), 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	editor := Grants{Read: true, Web: true, Edit: true}
	for name, want := range map[string]Agent{
		"mine":   {Grants: editor, Prompt: "Mine."},
		"theirs": {Grants: reader, Prompt: "Theirs.\n---\nMore.", Model: "a/b"},
		"coder":  {Grants: editor, Prompt: "revert anything.\n\n\nUse tabs."},
	} {
		if got, err := Find(user, w, name); err != nil || got.Grants != want.Grants || got.Model != want.Model || !strings.HasSuffix(got.Prompt, want.Prompt) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, name := range []string{"broken", "misspelt", "unended", "linked"} {
		if _, err := Find(user, w, name); !problem.Has(err, problem.ConfigInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheUsersRulesNarrowAndNeverWiden(t *testing.T) {
	var inherited ruleset
	inherited.add("*", opencode.Allow, "*")
	inherited.add("github_*", opencode.Allow, "*")
	inherited.add("read", opencode.Allow, ".env")
	inherited.add("edit", opencode.Ask, "*")
	inherited.add("bash", opencode.Ask, "rm *")
	inherited.add("webfetch", opencode.Ask, "*")
	inherited.add("glob", opencode.Ask, "*")
	inherited.add("glob", opencode.Allow, "src/*")
	inherited.add("browser_click", opencode.Allow, "*")
	inherited.add("*_script", opencode.Deny, "*")
	files := &workspace.Rules{Names: []string{".env"}}
	all := Grants{Read: true, Web: true, Edit: true, Shell: true, Browser: true}
	attended := all
	attended.Attended = true
	for _, c := range []struct {
		grants           Grants
		permission, with string
		want             opencode.Action
	}{
		{Grants{}, "read", ".env.example", opencode.Deny},
		{reader, "browser_click", "*", opencode.Deny},
		{reader, "bash", "rm x", opencode.Deny},
		{all, "github_merge", "*", opencode.Deny},
		{all, "task", "*", opencode.Deny},
		{all, "question", "*", opencode.Deny},
		{all, "read", ".env", opencode.Deny},
		{all, "browser_evaluate_script", "*", opencode.Deny},
		{all, "browser_hover", "*", opencode.Allow},
		{all, "edit", "a.go", opencode.Allow},
		{all, "bash", "rm x", opencode.Ask},
		{all, "webfetch", "https://example.com", opencode.Ask},
		{attended, "edit", "a.go", opencode.Ask},
		{all, "glob", "docs/a", opencode.Ask},
	} {
		var got opencode.Action
		for _, r := range c.grants.Rules(inherited, files) {
			if wildcard.Match(r.Permission, c.permission) && wildcard.Match(r.Pattern, c.with) {
				got = r.Action
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestARestrictionHoldsOrTheFileIsRefused(t *testing.T) {
	const off = "---\nallow_bash: false\n---\n"
	wide := "\xff\xfe" + strings.Join(strings.Split(off, ""), "\x00") + "\x00"
	for source, want := range map[string]string{
		Template:                             "edit=false shell=false []",
		wide:                                 "edit=true shell=false []",
		"Use these tools: grep.\ntools: few": "edit=true shell=true []",
		"---\npermission: deny\n---":         "edit=false shell=false [{* * deny}]",
		"---\ntools:\n  Write: false\n  bash: true\n---":                       "edit=false shell=true [{edit * deny}]",
		"---\npermission:\n  bash:\n    '*': allow\n    'rm *': ask\n---":      "edit=true shell=true [{bash rm * deny}]",
		"---\npermission:\n  bash:\n    '*': deny\n    'git diff': allow\n---": "line 4 of the front matter: bash is allowed after",
		"---\npermission:\n  edit: never\n---":                                 "must be deny",
		"---\npermission:\n  - edit\n---":                                      "must be deny",
		"---\ntools: Read, Grep\n---":                                          "as a list",
		"---\npermissions:\n  edit: deny\n---":                                 "permissions would not hold",
		"---\ndisallowedTools: Bash\n---":                                      "would not hold",
		"# Coder\n" + off:                                                      "at the very top",
		"# Coder\n---\nmodel: a/b\ntools: x\n---":                              "at the very top",
		"permission:\n  edit: deny\n":                                          "at the very top",
		wide[2:]:                                                               "not UTF-8",
	} {
		user := t.TempDir()
		for _, name := range []string{"coder.md", "my agent.v2.MD"} {
			if err := os.WriteFile(filepath.Join(user, name), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		a, err := Find(user, nil, "coder")
		if got := fmt.Sprintf("edit=%t shell=%t %v", a.Grants.Edit, a.Grants.Shell, a.Denied); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v", source, got, err)
		}
		if _, other := Find(user, nil, "my agent.v2"); (other == nil) != (err == nil) {
			t.Errorf("%q under another name: %v", source, other)
		}
	}
}

func TestADeniedPathHoldsWhereverTheServersPathsStart(t *testing.T) {
	top := config.Canonical(t.TempDir())
	dir := top + "/pkg/app"
	if err := os.Mkdir(top+"/.git", 0o700); err != nil {
		t.Fatal(err)
	}
	for pattern, open := range map[string]bool{
		"locked/*": true, "./locked/**": true, "locked": true, "**/locked/*": true, "pkg/app/locked/*": true, dir + "/locked/*": true, "pkg/*": false, "pkg/app": false,
	} {
		for _, base := range []string{"/", top, dir} {
			denies := func(file string) bool {
				path, _ := filepath.Rel(base, dir+file)
				return slices.ContainsFunc(Anchored([]opencode.Rule{{Permission: "edit", Pattern: pattern}}, dir, base), func(r opencode.Rule) bool { return wildcard.Match(r.Pattern, path) })
			}
			if !denies("/locked/a") || denies("/open/a") == open {
				t.Errorf("%s from %s: %t, %t", pattern, base, denies("/locked/a"), denies("/open/a"))
			}
		}
	}
}
