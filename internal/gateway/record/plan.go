package record

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Plan is a change to a workspace that is yet to be made.
type Plan struct {
	// Files says what becomes of each, and Repositories of their refs.
	Files        []FileChange
	Repositories []Repository
	// Since are those of the files that someone else has changed since a run, and that would lose that.
	Since []string
	// Doubtful are those that changed in a run's time, and perhaps not by its hand.
	Doubtful []string
	// Left are files that would belong in it, but that it cannot or must not change.
	Left []string
	// Conflicts are the files that keep it from being made.
	Conflicts []string

	store     *Store
	workspace *workspace.Workspace
	changes   []change
	secrets   secrets
	// rebase, if set, is the worktree whose Base it changes, and to what.
	rebase *applied
}

// Dir is where the plan's paths start.
func (p *Plan) Dir() string { return p.workspace.Dir }

// Empty reports whether it would change nothing.
func (p *Plan) Empty() bool { return len(p.Files)+len(p.Repositories) == 0 }

// present returns files as they are now, unless an agent is at work.
func (s *Store) present(ctx context.Context, w *workspace.Workspace, paths []string) (map[string]entry, error) {
	if err := s.Sessions.checkIdle(w.Dir); err != nil {
		return nil, err
	}
	now, err := s.scanner.snapshot(ctx, w, scope{also: paths, partial: true})
	if err != nil {
		return nil, err
	}
	found, err := s.trees.entries(ctx, now.tree, paths)
	maps.DeleteFunc(found, func(_ string, e entry) bool { return e.skipped() }) // it is an obstacle
	return found, err
}

// add reports whether the change is one to make. One that could not be undone is not.
func (p *Plan) add(c change) bool {
	switch {
	case same(c.before, c.after):
		return false
	case !p.store.copies.kept(c.before) || !p.store.copies.kept(c.after):
		p.Left = append(p.Left, c.path)
		return false
	}
	p.changes, p.Files = append(p.changes, c), append(p.Files, FileChange{Path: c.path, Status: c.status()})
	return true
}

// findObstacles adds as a conflict each new file whose place is taken by something that the plan does not remove.
func (p *Plan) findObstacles() {
	d := disk(p.workspace.Dir)
	removed, anySpelling := map[string]bool{}, map[string]bool{}
	for _, c := range where(p.changes, func(c change) bool { return !c.after.exists() }) {
		removed[c.path], anySpelling[fold(c.path)] = true, true
	}
	for _, c := range where(p.changes, func(c change) bool { return !c.before.exists() }) {
		blocked := false
		for name := c.path; name != "."; name = path.Dir(name) {
			now := d.stat(name)
			blocked = blocked || now != stamp{} && !now.isDir() && !anySpelling[fold(name)]
		}
		if d.stat(c.path).isDir() {
			_ = filepath.WalkDir(d.path(c.path), func(name string, e fs.DirEntry, err error) error {
				if blocked = blocked || err != nil || !e.IsDir() && !removed[name[len(d)+1:]]; blocked {
					return fs.SkipAll
				}
				return nil
			})
		}
		if blocked {
			p.Conflicts = append(p.Conflicts, c.path)
		}
	}
}

// Patch returns the plan as a diff, for a person to read.
func (p *Plan) Patch(ctx context.Context) (string, error) {
	const ample = 1 << 20
	pager, _ := newPager("", Query{Tokens: ample}) // there is no cursor
	return holding(ctx, p.store, func() (string, error) {
		err := renderer{p.store.trees, p.store.copies, p.workspace, p.secrets, "", pager}.render(ctx, p.changes, nil)
		if pager.diff.Cursor != "" {
			pager.diff.Text += "\n(The rest is too long to show.)\n"
		}
		return pager.diff.Text, err
	})
}

// Carry makes the change, after it has recorded what that replaces under the label that it returns.
func (p *Plan) Carry(ctx context.Context) (undo string, err error) {
	s := p.store
	if len(p.Conflicts) > 0 {
		return "", errors.New("there are conflicts")
	} else if p.Empty() {
		return "", s.Sessions.rebase(ctx, p.rebase)
	}
	return holding(ctx, s, func() (string, error) {
		undo, err := p.record(ctx)
		if err != nil {
			return "", err
		}
		ctx := context.WithoutCancel(ctx) // half of it is worse than all of it
		if err := s.copies.checkOut(ctx, p.workspace.Dir, p.changes); err != nil {
			return undo, err
		}
		for _, r := range p.Repositories {
			err = errors.Join(err, s.histories.move(ctx, r))
		}
		return undo, errors.Join(err, s.Sessions.rebase(ctx, p.rebase))
	})
}

// record stores the plan as a session of one run, unless the files are no longer as it found them.
func (p *Plan) record(ctx context.Context) (label string, err error) {
	s := p.store
	now, err := s.present(ctx, p.workspace, pathsOf(p.changes))
	if err != nil {
		return "", err
	}
	for _, c := range p.changes {
		if !same(now[c.path], c.before) || !s.copies.kept(c.before) || !s.copies.kept(c.after) {
			return "", fmt.Errorf("%q has just changed, so nothing was done; run this again", c.path)
		}
	}
	run := Run{Began: time.Now(), Commanded: true, Whole: true, Copies: copiesOf(p.changes), Secrets: p.secrets.sums}
	if run.Before, run.After, err = s.trees.sides(ctx, p.changes, ""); err != nil {
		return "", err
	}
	for _, r := range p.Repositories {
		kept, err := s.histories.keepRepository(ctx, r.Dir)
		if err != nil {
			return "", err
		}
		run.Repositories = append(run.Repositories, Repository{Dir: r.Dir, Moves: r.Moves, Packs: kept.Packs})
	}
	undoing := Session{Dir: p.workspace.Dir, Runs: []Run{run}}
	if p.rebase != nil {
		if rec, _ := s.Sessions.Get(p.rebase.Session); rec.Worktree != nil { // it may have expired
			undoing.Applied = &applied{Label(p.rebase.Session), rec.Worktree.Base}
		}
	}
	label = Label(rand.Text())
	return label, s.Sessions.Update(ctx, label, func(rec *Session) { *rec = undoing })
}
