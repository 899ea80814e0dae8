package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func newSettings(t testing.TB) (s *settings.Settings, home string) {
	t.Helper()
	home = config.Canonical(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "OPENCODE_GATEWAY_CONFIG", "CLAUDE_PROJECT_DIR"} {
		t.Setenv(name, "")
	}
	s, err := settings.Load()
	if err != nil {
		t.Fatal(err)
	}
	return s, home
}

func TestChoose(t *testing.T) {
	s, home := newSettings(t)
	in := func(name string) string { return filepath.Join(home, name) }
	for _, dir := range []string{"src/a/sub", "src/b", "src/default", "src/.ssh", "srcs"} {
		if err := os.MkdirAll(in(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s.Workspace.DefaultCwd = in("src/default")
	t.Chdir(home)
	if w, err := Choose(s, ""); err != nil || w.Dir != s.Workspace.DefaultCwd {
		t.Errorf("at home: got %v, %v", w, err)
	}
	s.Workspace.AllowedRoots = []string{in("src")}
	for _, c := range []struct{ cwd, project, process, want string }{
		{"~/src/a", in("src/b"), "src/b", "src/a"},
		{"sub", in("src/a"), "src/b", "src/a/sub"},
		{"", in("src/a"), "src/b", "src/a"},
		{"", "", "src/b", "src/b"},
		{"", "", "srcs", "src/default"},
		{in("gone"), in("src/a"), "src/b", "WORKSPACE_NOT_FOUND"},
		{"", in("gone"), "src/b", "WORKSPACE_NOT_FOUND"},
		{"../../srcs", "", "src/b", "WORKSPACE_NOT_ALLOWED"},
		{"~/src/.ssh", "", "src/b", "WORKSPACE_NOT_ALLOWED"},
	} {
		t.Setenv("CLAUDE_PROJECT_DIR", c.project)
		t.Chdir(in(c.process))
		if w, err := Choose(s, c.cwd); !problem.Has(err, problem.Code(c.want)) && (err != nil || w.Dir != in(c.want)) {
			t.Errorf("%+v: got %v, %v", c, w, err)
		}
	}
}

// furnished returns a workspace in which only the files that may be read say "public".
func furnished(t testing.TB) *Workspace {
	t.Helper()
	s, home := newSettings(t)
	s.Security.ExtraProtectedPatterns = []string{"**/*.db", "vault/", "/conf/prod.yml"}
	dir := filepath.Join(home, "project")
	var errs []error
	for content, paths := range map[string][]string{
		"public":                       {"a.txt", "sub/b.txt", ".env.example", "conf/dev.yml", "é \n.txt"},
		"hush":                         {"../outside.txt", ".env", "sub/.ENV.local", ".git/config", ".hg/hgrc", "a.db", "sub/vault/a.txt", "conf/prod.yml", ".ssh/.env.example"},
		"\x00":                         {"binary"},
		strings.Repeat("x", MaxFile+1): {"large"},
	} {
		for _, path := range paths {
			path = filepath.Join(dir, path)
			errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		}
	}
	for link, target := range map[string]string{"inside": dir + "/sub", "alias": ".env", "up": "..", "vcs": ".git", "loop": "loop", "a.key": "a.txt"} {
		errs = append(errs, os.Symlink(target, filepath.Join(dir, link)))
	}
	w, err := At(s, dir)
	if err = errors.Join(append(errs, err, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))...); err != nil {
		t.Fatal(err)
	}
	return w
}

var (
	readable   = []string{"a.txt", "./sub//b.txt", "sub/../a.txt", "inside/b.txt", ".env.example", "conf/dev.yml", "é \n.txt"}
	unreadable = []string{
		"", ".", "sub", "missing", "../outside.txt", "up/outside.txt", ".env", "alias", "sub/.ENV.local", "vcs/config", ".hg/hgrc", "a.db", "inside/vault/a.txt",
		"conf/prod.yml", ".ssh/.env.example", "binary", "large", "pipe", "loop", "a.key", "a.txt\x00", "/etc/passwd",
	}
)

func TestRead(t *testing.T) {
	w := furnished(t)
	for _, path := range readable {
		if got, err := w.Read(path); got != "public" {
			t.Errorf("%q: got %q, %v", path, got, err)
		}
	}
	for _, path := range unreadable {
		if got, err := w.Read(path); got != "" || !problem.Has(err, problem.InvalidPath) {
			t.Errorf("%q: got %.20q, %v", path, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	w := furnished(f)
	for _, path := range append(readable, unreadable...) {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if got, err := w.Read(path); err == nil && got != "public" {
			t.Errorf("read %.20q", got)
		}
		if relative, err := w.Relative(path); err == nil && !filepath.IsLocal(relative) {
			t.Errorf("%q is outside", relative)
		}
	})
}
