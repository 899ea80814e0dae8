package record

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Worktree is a private copy of a workspace.
type Worktree struct {
	// Home is the workspace that it is a copy of, and Dir that workspace in the copy.
	Home string `json:"home"`
	Dir  string `json:"dir"`
	// Sub is where each is in all that was copied.
	Sub string `json:"sub,omitempty"`
	// Folder holds all of it.
	Folder string `json:"folder"`
	// Base is its tree when it was made, or last applied.
	Base string `json:"base"`
}

// Copy makes a worktree of home, with all of the repository around it.
// Secrets and the files that git ignores are left out.
func (s *Store) Copy(ctx context.Context, home *workspace.Workspace) (*Worktree, error) {
	top := home.Above(home.Sub)
	if err := os.MkdirAll(s.worktrees, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(config.Canonical(s.worktrees), "")
	if err != nil {
		return nil, err
	}
	root := filepath.Join(folder, filepath.Base(top.Dir))
	t := &Worktree{Home: home.Dir, Dir: root + home.Dir[len(top.Dir):], Sub: home.Sub, Folder: folder}
	t.Base, err = holding(ctx, s, func() (string, error) {
		err := errors.Join(os.MkdirAll(t.Dir, 0o777), cloneHistory(ctx, top.Dir, root), s.scanner.copyFiles(ctx, top, t.Sub, root))
		if err != nil {
			return "", err
		}
		base, err := s.scanner.snapshot(ctx, home.At(t.Dir), scope{sub: t.Sub})
		return base.tree, err
	})
	if err != nil {
		return nil, errors.Join(err, t.Remove())
	}
	return t, nil
}

// Remove deletes the worktree.
func (t *Worktree) Remove() error { return os.RemoveAll(t.Folder) }

// Exists reports whether it has not been removed.
func (t *Worktree) Exists() bool { return disk(t.Dir).stat(".").isDir() }

// cloneHistory makes a repository that borrows the objects of another and has its own refs. One
// made by git worktree would share the user's branches and stash.
func cloneHistory(ctx context.Context, from, to string) error {
	if !git.IsRoot(from) {
		return nil
	}
	steps := [][]string{
		{"clone", "--quiet", "--mirror", "--shared", "--template=", "--origin=origin", "--", from, ".git"},
		{"config", "core.bare", "false"},
		{"config", "--remove-section", "remote.origin"},
	}
	for _, args := range append(steps, viewSettings(ctx, repo(from))...) {
		if _, err := git.Output(git.Command(ctx, to, args...)); err != nil {
			return err
		}
	}
	return copyView(ctx, repo(from), to)
}

// viewing matches the settings that decide how git sees a working tree.
var viewing = regexp.MustCompile(`^(core\.(sparsecheckout.*|autocrlf|eol|filemode|excludesfile|attributesfile)|index\.sparse|filter\..*)$`)

// viewSettings returns the commands that give a copy those. A partial clone's also gets the remote that has what it lacks.
func viewSettings(ctx context.Context, from repo) (commands [][]string) {
	listed, _ := from.run(ctx, "config", "--list", "--show-scope", "-z") // then cloning fails too
	settings := map[string]string{}
	for pair := range slices.Chunk(git.Fields(listed), 2) {
		if key, value, _ := strings.Cut(pair[1], "\n"); pair[0] == "local" || pair[0] == "worktree" {
			settings[key] = value
		}
	}
	for key, value := range settings {
		remote, setting := strings.TrimSuffix(key, path.Ext(key)), path.Ext(key)
		promises := settings[remote+".promisor"] == "true" && slices.Contains([]string{".url", ".promisor", ".partialclonefilter"}, setting)
		if viewing.MatchString(key) || promises {
			commands = append(commands, []string{"config", "--", key, value})
		}
	}
	return commands
}

// copyView copies the index, which says what is staged and what a sparse checkout leaves out, and the rules beside it.
func copyView(ctx context.Context, from repo, to string) error {
	shared, _ := from.run(ctx, "rev-parse", "--shared-index-path") // few have one
	for _, name := range []string{"index", filepath.Base(cmp.Or(shared, "index")), "info/exclude", "info/attributes", "info/sparse-checkout"} {
		source, err := from.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
		if err != nil {
			return err
		}
		err = copyFile(config.Canonical(source), filepath.Join(to, ".git", name), stamp{Mode: 0o600})
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (s *scanner) copyFiles(ctx context.Context, from *workspace.Workspace, sub, to string) error {
	v, err := s.survey(ctx, from, sub, nil)
	if err != nil {
		return err
	}
	for _, f := range v.files {
		if !f.ignored && !from.Protects(f.name) {
			if err := cmp.Or(ctx.Err(), copyFile(v.disk.path(f.name), filepath.Join(to, f.name), f.now)); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(from, to string, about stamp) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if about.isLink() {
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	source, err := os.OpenFile(from, os.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(about.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
