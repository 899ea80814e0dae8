package record

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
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
// Secrets and the files that git ignores are left out. A session's record must name it, or Tidy removes it.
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
		if err := errors.Join(os.MkdirAll(t.Dir, 0o777), cloneHistory(ctx, top.Dir, root), s.copyFiles(ctx, top, t.Sub, root)); err != nil {
			return "", err
		}
		return s.snapshot(ctx, home.At(t.Dir), scope{sub: t.Sub})
	})
	if err != nil {
		t.Remove()
		return nil, err
	}
	return t, nil
}

// Remove deletes the worktree.
func (t *Worktree) Remove() { _ = os.RemoveAll(t.Folder) } // Tidy tries again

// cloneHistory makes a repository that borrows the objects of another and has its own refs. One
// made by git worktree would share the user's branches and stash.
func cloneHistory(ctx context.Context, from, to string) error {
	if !git.IsRoot(from) {
		return nil
	}
	steps := [][]string{{"clone", "--quiet", "--mirror", "--shared", "--template=", "--origin=origin", "--", from, ".git"}, {"config", "core.bare", "false"}, {"config", "--remove-section", "remote.origin"}}
	if head := headOf(ctx, from); head != "" {
		steps = append(steps, []string{"read-tree", head})
	}
	for _, args := range steps {
		if _, err := git.Output(git.Command(ctx, to, args...)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyFiles(ctx context.Context, from *workspace.Workspace, sub, to string) error {
	d, err := openDisk(from.Dir)
	if err != nil {
		return err
	}
	defer d.close()
	names, err := s.listAll(ctx, from.Dir, sub)
	if err != nil {
		return err
	}
	var failure error
	copied := map[string]bool{}
	err = s.walk(ctx, d, "", names, func(name string) bool { return copied[name] || failure != nil }, func(name string, now stamp) {
		if copied[name] = true; !from.Protects(name) {
			failure = errors.Join(ctx.Err(), copyFile(filepath.Join(from.Dir, name), filepath.Join(to, name), now))
		}
	})
	return errors.Join(err, failure)
}

func copyFile(from, to string, about stamp) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if about.kind() == unix.S_IFLNK {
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

// Apply plans to bring home what has changed in a session's worktree. A text file that has
// changed in both places is merged, unless the same lines have.
func (s *Store) Apply(ctx context.Context, home *workspace.Workspace, session string, rec Session) (*Plan, error) {
	t := rec.Worktree
	home = home.Above(t.Sub)
	return holding(ctx, s, func() (*Plan, error) {
		base, err := s.entries(ctx, t.Base, nil)
		if err != nil {
			return nil, err
		}
		tree, err := s.record(ctx, home.At(t.Dir), scope{sub: t.Sub, also: slices.Collect(maps.Keys(base))})
		if err != nil {
			return nil, err
		}
		changes, err := s.compare(ctx, t.Base, tree)
		if err != nil {
			return nil, err
		}
		now, err := s.present(ctx, home, pathsOf(changes))
		if err != nil {
			return nil, err
		}
		p := &Plan{store: s, workspace: home, applies: &applied{Label(session), t.Base}, done: s.rebasing(applied{session, tree})}
		for _, run := range rec.Runs {
			for _, name := range run.Unseen {
				if name = filepath.Join(t.Sub, name); filepath.IsLocal(name) && !sameFile(filepath.Join(home.Dir, name), filepath.Join(strings.TrimSuffix(t.Dir+"/", t.Sub), name)) {
					p.Left = sorted(p.Left, []string{name})
				}
			}
		}
		for _, c := range changes {
			ours, ok := now[c.path], true
			if c.kept() && ours != c.before && ours != c.after {
				c.after, ok = s.merge(ctx, c, ours)
			}
			if ok {
				p.add(change{c.path, ours, c.after})
			} else {
				p.Conflicts = append(p.Conflicts, c.path)
			}
		}
		return p, p.findObstacles()
	})
}

// sameFile reports whether two paths have the same content, or both have none.
func sameFile(a, b string) bool {
	first, _ := os.ReadFile(a)
	second, _ := os.ReadFile(b)
	return bytes.Equal(first, second)
}

// rebasing returns the function that sets what a session's next apply starts from.
func (s *Store) rebasing(to applied) func(context.Context) error {
	return func(ctx context.Context) error {
		return s.Update(ctx, to.Session, func(rec *Session) {
			if rec.Worktree != nil {
				rec.Worktree.Base = to.Base
			}
		})
	}
}

// merge makes a change to a file that has become ours since. It fails if they conflict.
func (s *Store) merge(ctx context.Context, c change, ours entry) (merged entry, ok bool) {
	var ids, files []string
	for _, e := range []entry{ours, c.before, c.after} {
		if ids = append(ids, e.id); e.mode != plain && e.mode != executable {
			return merged, false
		}
	}
	scratch, err := os.MkdirTemp(s.dir, "merge-")
	if err != nil {
		return merged, false
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	err = s.contents(ctx, ids, func(i int, content []byte) error {
		files = append(files, filepath.Join(scratch, strconv.Itoa(i)))
		return os.WriteFile(files[i], content, 0o600)
	})
	if err != nil {
		return merged, false
	}
	if _, err := git.Output(s.git(ctx, append([]string{"merge-file"}, files...)...)); err != nil {
		return merged, false
	}
	id, err := git.Output(s.git(ctx, "hash-object", "-w", "--no-filters", files[0]))
	if merged = (entry{ours.mode, strings.TrimSpace(id)}); c.after.mode != c.before.mode {
		merged.mode = c.after.mode
	}
	return merged, err == nil
}
