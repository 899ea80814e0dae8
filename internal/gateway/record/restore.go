package record

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Plan is a change to a workspace that is yet to be made.
type Plan struct {
	// Files says what becomes of each.
	Files []FileChange
	// Since are those of them that someone else has changed since a run, and that would lose that.
	Since []string
	// Left are files that would belong in it, but whose content is not kept.
	Left []string
	// Conflicts are the files that keep it from being made.
	Conflicts []string

	store     *Store
	workspace *workspace.Workspace
	changes   []change
	applies   *applied                    // nil for a restore
	done      func(context.Context) error // may be nil
}

// Restore plans to put back what was there before one run, or before all of them, in the files that they changed.
func (s *Store) Restore(ctx context.Context, w *workspace.Workspace, rec Session, number int, paths []string) (*Plan, error) {
	return holding(ctx, s, func() (*Plan, error) {
		changes, unseen, err := s.chosen(ctx, w, rec.Runs, number, paths...)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if !slices.ContainsFunc(slices.Concat(pathsOf(changes), unseen), func(file string) bool { return under(file, path) }) {
				return nil, fmt.Errorf("no change to %q is recorded, so nothing was done", path)
			}
		}
		sub := ""
		if slices.ContainsFunc(changes, func(c change) bool { return !filepath.IsLocal(c.path) }) {
			sub = slices.MaxFunc(rec.Runs, func(a, b Run) int { return len(a.Sub) - len(b.Sub) }).Sub
		}
		whole, interrupted := map[string]change{}, map[string]bool{}
		for _, c := range changes {
			c.path = path.Join(sub, c.path)
			if last, again := whole[c.path]; again {
				interrupted[c.path], c.before = interrupted[c.path] || last.after != c.before, last.before
			}
			whole[c.path] = c
		}
		p := &Plan{Left: unseen, store: s, workspace: w.Above(sub)}
		if rec.Applied != nil {
			p.done = s.rebasing(*rec.Applied)
		}
		changed := slices.Sorted(maps.Keys(whole))
		now, err := s.present(ctx, p.workspace, changed)
		if err != nil {
			return nil, err
		}
		for _, name := range changed {
			if c := whole[name]; p.add(change{name, now[name], c.before}) && (now[name] != c.after || interrupted[name]) {
				p.Since = append(p.Since, name)
			}
		}
		return p, p.findObstacles()
	})
}

// Dir is where the plan's paths start.
func (p *Plan) Dir() string { return p.workspace.Dir }

// record takes a snapshot unless an agent is at work.
func (s *Store) record(ctx context.Context, w *workspace.Workspace, sc scope) (string, error) {
	if len(s.running(w.Dir)) > 0 {
		return "", fmt.Errorf("an agent is at work in %s; wait for its run to end, or abort it", w.Dir)
	}
	return s.snapshot(ctx, w, sc)
}

// present returns files as they are now, even if git ignores them.
func (s *Store) present(ctx context.Context, w *workspace.Workspace, paths []string) (map[string]entry, error) {
	tree, err := s.record(ctx, w, scope{also: paths})
	if err != nil {
		return nil, err
	}
	return s.entries(ctx, tree, paths)
}

// add reports whether the change is one to make.
func (p *Plan) add(c change) bool {
	switch {
	case c.before == c.after:
		return false
	case !c.kept() || p.workspace.Protects(c.path):
		p.Left = append(p.Left, c.path)
		return false
	}
	p.changes, p.Files = append(p.changes, c), append(p.Files, FileChange{Path: c.path, Status: c.status()})
	return true
}

// findObstacles adds as a conflict each new file whose place is taken by something that the plan does not remove.
func (p *Plan) findObstacles() error {
	d, err := openDisk(p.workspace.Dir)
	if err != nil {
		return err
	}
	defer d.close()
	removed := map[string]bool{}
	for _, c := range p.changes {
		removed[c.path] = c.after == entry{}
	}
	for _, c := range p.changes {
		blocked := false
		for dir := path.Dir(c.path); dir != "."; dir = path.Dir(dir) {
			blocked = blocked || d.stat(dir) != stamp{} && !d.isDir(dir) && !removed[dir]
		}
		if d.isDir(c.path) {
			_ = fs.WalkDir(os.DirFS(d.root), c.path, func(name string, e fs.DirEntry, err error) error {
				blocked = blocked || err != nil || !e.IsDir() && !removed[name]
				return nil
			})
		}
		if blocked {
			p.Conflicts = append(p.Conflicts, c.path)
		}
	}
	return nil
}

// Patch returns the plan as a diff, for a person to read.
func (p *Plan) Patch(ctx context.Context) (string, error) {
	const ample = 1 << 20
	pager, _ := newPager("", Query{Tokens: ample}) // there is no cursor
	return holding(ctx, p.store, func() (string, error) {
		err := p.store.render(ctx, p.workspace, p.changes, nil, "", pager)
		if pager.diff.Cursor != "" {
			pager.diff.Text += "\n(The rest is too long to show.)\n"
		}
		return pager.diff.Text, err
	})
}

// Carry makes the change, after it has recorded what that replaces under the label that it returns.
func (p *Plan) Carry(ctx context.Context) (undo string, err error) {
	s, paths := p.store, pathsOf(p.changes)
	if len(p.Conflicts) > 0 {
		return "", errors.New("there are conflicts")
	}
	return holding(ctx, s, func() (string, error) {
		now, err := s.present(ctx, p.workspace, paths)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(p.changes, func(c change) bool { return now[c.path] != c.before }); i >= 0 {
			return "", fmt.Errorf("%q has just changed, so nothing was done; run this again", paths[i])
		}
		run := Run{Began: time.Now(), Commanded: true}
		if run.Before, run.After, err = s.sides(ctx, p.changes, ""); err != nil {
			return "", err
		}
		undo := Label(rand.Text())
		if err := s.Update(ctx, undo, func(rec *Session) { rec.Dir, rec.Runs, rec.Applied = p.workspace.Dir, []Run{run}, p.applies }); err != nil {
			return "", err
		}
		ctx := context.WithoutCancel(ctx) // half of it is worse than all of it
		if err := s.checkOut(ctx, p.workspace.Dir, p.changes); err != nil || p.done == nil {
			return undo, err
		}
		return undo, p.done(ctx)
	})
}

// checkOut removes files first, since one may stand where a directory is to be.
func (s *Store) checkOut(ctx context.Context, dir string, changes []change) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var written []change
	var ids []string
	for _, c := range changes {
		if c.after != (entry{}) {
			written, ids = append(written, c), append(ids, c.after.id)
		} else if err := root.Remove(c.path); err != nil {
			return err
		}
		for empty := path.Dir(c.path); c.after == (entry{}) && empty != "." && root.Remove(empty) == nil; {
			empty = path.Dir(empty)
		}
	}
	return s.contents(ctx, ids, func(i int, content []byte) error {
		return replace(root, written[i].path, written[i].after.mode, content)
	})
}

// replace keeps a file's permissions, but for whether it can be run.
func replace(root *os.Root, name, mode string, content []byte) error {
	temporary := path.Join(path.Dir(name), ".restoring-"+strings.ToLower(rand.Text()))
	defer func() { _ = root.Remove(temporary) }()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	permissions := fs.FileMode(0o666)
	old, err := root.Lstat(name)
	existed := err == nil && old.Mode().IsRegular()
	if existed {
		permissions = old.Mode().Perm() &^ 0o111
	} else if err == nil && old.IsDir() { // it holds no file by now
		_ = root.RemoveAll(name)
	}
	if mode == executable {
		permissions |= permissions & 0o444 >> 2
	}
	if mode == link {
		err = root.Symlink(string(content), temporary)
	} else if err = root.WriteFile(temporary, content, permissions); err == nil && existed {
		err = root.Chmod(temporary, permissions) // past the umask
	}
	if err != nil {
		return err
	}
	return root.Rename(temporary, name)
}
