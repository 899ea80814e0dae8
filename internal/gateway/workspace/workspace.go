// Package workspace chooses the directory in which an agent works, and says which
// files in it may be used.
//
// It never returns the content of a secret, or of a file outside the workspace.
package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxQuoted is how much of a path an error repeats.
const maxQuoted = 300

// Workspace is a directory that has passed every check.
type Workspace struct {
	// Dir is canonical.
	Dir   string
	Rules *Rules
	// Sub is its path from the top of its repository, with a slash at the end, if that could be a workspace too.
	Sub string
}

// Choose returns the workspace of a call, whose cwd may be "". What the caller or
// its client has named is used or refused, and never passed over.
func Choose(s *settings.Settings, cwd string) (*Workspace, error) {
	here, _ := os.Getwd()
	project := s.Expand(os.Getenv("CLAUDE_PROJECT_DIR"))
	if project != "" && !filepath.IsAbs(project) {
		project = filepath.Join(here, project)
	}
	switch cwd = s.Expand(cwd); {
	case filepath.IsAbs(cwd):
		return At(s, cwd)
	case cwd != "":
		return At(s, cmp.Or(project, here)+"/"+cwd)
	case project != "":
		return At(s, project)
	}
	w, err := At(s, here)
	if err == nil && w.Dir == config.Canonical(s.Expand("~")) { // where a desktop client starts its servers
		w, err = nil, problem.New(problem.WorkspaceNotFound, "the gateway was started in your home directory; give the project's as cwd")
	}
	if err != nil && s.Workspace.DefaultCwd != "" {
		return At(s, s.Workspace.DefaultCwd)
	}
	return w, err
}

// At returns the workspace at an absolute path.
func At(s *settings.Settings, path string) (*Workspace, error) {
	refuse := func(code problem.Code, reason string) error {
		return problem.New(code, "%s %s", text.Quote(path, maxQuoted), reason)
	}
	dir, err := filepath.EvalSymlinks(path + "/.")
	rules := NewRules(s)
	switch roots := s.Workspace.AllowedRoots; {
	case path == "" || err != nil && !errors.Is(err, fs.ErrPermission):
		return nil, refuse(problem.WorkspaceNotFound, "is not a directory")
	case err != nil || unix.Access(dir, unix.R_OK|unix.X_OK) != nil:
		return nil, refuse(problem.WorkspaceNotReadable, "cannot be read")
	case len(roots) > 0 && !config.Within(dir, roots...):
		return nil, refuse(problem.WorkspaceNotAllowed, "is outside workspace.allowedRoots: "+strings.Join(roots, ", "))
	case dir == "/" || config.Within(dir, rules.Private...) || secret.Path(dir+"/"):
		return nil, refuse(problem.WorkspaceNotAllowed, "is too wide or holds secrets; name a project's directory")
	}
	w := &Workspace{Dir: dir, Rules: rules}
	if root := git.Root(dir); root != "" && root != dir && root != config.Canonical(s.Expand("~")) {
		if _, err := At(s, root); err == nil {
			w.Sub = dir[len(root)+1:] + "/"
		}
	}
	return w, nil
}

// At returns a directory that the gateway has chosen itself, under the same rules.
func (w *Workspace) At(dir string) *Workspace { return &Workspace{Dir: dir, Rules: w.Rules} }

// Above returns the directory of which the workspace is sub, which is "" or ends in a slash.
func (w *Workspace) Above(sub string) *Workspace {
	return w.At(filepath.Clean(strings.TrimSuffix(w.Dir+"/", sub)))
}

// Relative returns a path from the workspace, if it stays inside. It need not exist.
func (w *Workspace) Relative(path string) (string, error) {
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(w.Dir, path)
	}
	full = config.Canonical(filepath.Clean(full))
	info, err := os.Lstat(full)
	if dangling := err == nil && info.Mode()&fs.ModeSymlink != 0; dangling || path == "" || strings.ContainsRune(path, 0) || !config.Within(full, w.Dir) {
		return "", problem.New(problem.InvalidPath, "%s is not inside the workspace", text.Quote(path, maxQuoted))
	}
	return filepath.Rel(w.Dir, full)
}

// Protects reports whether a clean path from the workspace is a secret's.
func (w *Workspace) Protects(relative string) bool {
	return w.Rules.protects(relative) || config.Within(filepath.Join(w.Dir, relative), w.Rules.Private...)
}

// Owns reports whether a clean path from the workspace is the gateway's own, OpenCode's or the browser's, as some in a home are.
func (w *Workspace) Owns(relative string) bool {
	path := filepath.Join(w.Dir, relative)
	return slices.ContainsFunc(w.Rules.own, func(own string) bool { return config.Within(path, own) && !config.Within(w.Dir, own) })
}
