// Package guard decides which files and addresses an action may use.
//
// It answers with the exact path or URL to use, so that what was checked is what
// gets opened. Every action and every request of a page comes through here.
package guard

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// Guard is the rules for one session and the client that is calling it. Without a
// client it allows no file.
type Guard struct {
	Limits config.Limits
	Client *config.Config
	// Roots are the client's MCP roots.
	Roots []string
	// ReadOnly and Scriptless say that the client forbids this call to change the project, and to run scripts.
	ReadOnly, Scriptless bool
	// OwnDir is the session's own directory, and Own returns the files that it saved or downloaded.
	OwnDir string
	Own    func() []string
	// Private lists more directories that are never to be used.
	Private []string
	// Dashboard is the port of the person's dashboard, or "".
	Dashboard string
}

// Project is the client's working directory if that is a root or there are none,
// and otherwise its first root.
func (g Guard) Project() string {
	if len(g.Roots) > 0 && !slices.Contains(g.Roots, g.Client.Dir) {
		return g.Roots[0]
	}
	return g.Client.Dir
}

// permit returns the real path of a file, if it may be used in this way.
func (g Guard) permit(path string, want config.Access) (string, error) {
	if g.Client == nil || g.Limits.FileAccess < want {
		return "", denied(path, "is out of bounds").Advise("%sFILE_ACCESS forbids it. Leave out the path, if the action allows.", config.Prefix)
	}
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" && u.Path != "" {
		path = u.Path
	}
	named := g.Client.Env.Abs(g.Project(), path)
	path = config.Canonical(named)
	own := config.Within(path, config.Canonical(g.OwnDir)) || slices.Contains(g.Own(), path)
	projects, home := g.projects(), config.Canonical(g.Client.Env["HOME"])
	roots := slices.DeleteFunc(slices.Clone(projects), func(dir string) bool { return dir == "/" || config.Within(home, dir) })
	tooWide := len(roots) < len(projects)
	inProject := config.Within(path, roots...)
	roots = canonical(append(roots, g.Limits.FileRoots...))
	writes := want == config.WriteAccess

	switch info, err := os.Lstat(path); {
	case secret.Path(named) || secret.Path(path) || !own && withinAnyCase(path, canonical(slices.Concat(g.Client.Private(), g.Private))):
		return "", denied(named, "may hold secrets").Advise("Keys, credentials, .env files, .git and the browser's own files are never used.")
	case err == nil && info.Mode()&fs.ModeSymlink != 0:
		return "", denied(named, "is a link that leads nowhere").Advise("Give another path.")
	case writes && g.ReadOnly && inProject && !config.Within(path, config.Canonical(g.OwnDir)):
		return "", denied(path, "is in the project, which your client does not let you edit").
			Advise("Leave out the path, or give one in %s.", text.Quote(config.Canonical(g.OwnDir), 400))
	case own || config.Within(path, roots...), writes && errors.Is(err, fs.ErrNotExist) && g.temporary(path, home):
		return path, nil
	case tooWide:
		return "", denied(path, "is out of bounds, since the home directory, and any above it, is no project").
			Advise("Only your own files, new ones in the temporary directory and the user's fileRoots are open. Use those, or have the client started in a project.")
	}
	return "", denied(path, "is outside the project").
		Advise("Use a path under %s. The user can allow more with %sFILE_ROOTS.", text.Quote(strings.Join(roots, ", "), 400), config.Prefix)
}

// projects returns the directories in which the client says that it works.
func (g Guard) projects() []string {
	if len(g.Roots) > 0 {
		return canonical(slices.Clone(g.Roots))
	}
	return canonical([]string{g.Client.Dir})
}

// temporary reports whether a path is in a temporary directory, and not in a home that lies there.
func (g Guard) temporary(path, home string) bool {
	return slices.ContainsFunc(canonical([]string{cmp.Or(g.Client.Env["TMPDIR"], "/tmp"), "/tmp"}), func(dir string) bool {
		return config.Within(path, dir) && (dir == home || !config.Within(home, dir) || !config.Within(path, home))
	})
}

// NoScripts returns why the agent's JavaScript may not run, or nil.
func (g Guard) NoScripts() error {
	if !g.Limits.NoScripts && !g.Scriptless {
		return nil
	}
	return fault.New(fault.ScriptDenied, "the user's rules do not let you put a script in a page this way").
		Advise("Use take_snapshot, read_page, click, fill and wait_for's other conditions, and mock only data.")
}

// withinAnyCase is for what is refused, since the file system may ignore case, as macOS's does.
func withinAnyCase(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return config.Within(strings.ToLower(path), strings.ToLower(dir)) })
}

func canonical(paths []string) []string {
	for i, path := range paths {
		paths[i] = config.Canonical(path)
	}
	return paths
}

func denied(path, problem string) *fault.Error {
	return fault.New(fault.PathDenied, "%s %s", text.Quote(path, 400), problem)
}

// Input returns the full path of a file to read.
func (g Guard) Input(path string) (string, error) {
	path, err := g.permit(path, config.ReadAccess)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return "", g.invalid(path, "does not exist")
	case err != nil:
		return "", g.invalid(path, "cannot be read: "+errors.Unwrap(err).Error())
	case !info.Mode().IsRegular():
		return "", g.invalid(path, "is not a file")
	}
	return path, nil
}

// Output returns the full path of a file to write.
func (g Guard) Output(given string) (string, error) {
	path, err := g.permit(given, config.WriteAccess)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); strings.HasSuffix(given, "/") || err == nil && !info.Mode().IsRegular() {
		return "", g.invalid(path, "is not a file")
	}
	return path, nil
}

// OutputDir returns the full path of a directory in which to write the named files.
func (g Guard) OutputDir(given string, names ...string) (dir string, err error) {
	for _, name := range names {
		path, err := g.Output(filepath.Join(given, name))
		if err != nil {
			return "", err
		}
		if filepath.Base(path) != name || dir != "" && dir != filepath.Dir(path) {
			return "", denied(filepath.Join(given, name), "is a link").Advise("Give another directory.")
		}
		dir = filepath.Dir(path)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return "", g.invalid(dir, "is not a directory")
	}
	return dir, nil
}

func (g Guard) invalid(path, problem string) error {
	return fault.New(fault.InvalidArguments, "%s %s", text.Quote(path, 400), problem).
		Advise("Give another path. A relative one starts at %s.", text.Quote(g.Project(), 400))
}
