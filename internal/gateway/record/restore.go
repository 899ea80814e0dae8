package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// ErrNoChange is wrapped by the error for a path that no run changed.
var ErrNoChange = errors.New("so nothing was done")

// Undoing is one thing that `restore` can take back for a session.
type Undoing struct {
	Workspace *workspace.Workspace
	Session
	// Number is that of the run in it, or 0 for all.
	Number int
}

// Undoings returns what to take back, in order, for one of a session's runs or for all. For all of a worktree that has been
// applied, that is the applies. It includes what the runs are known to have done to the real project.
func (s *Sessions) Undoings(w *workspace.Workspace, session string, rec Session, number int) []Undoing {
	own := Undoing{w.At(rec.Dir), rec, number}
	if rec.Worktree == nil {
		return []Undoing{own}
	}
	home := rec.AtHome(w, number, true)
	all, _ := s.List() // one that cannot be read cannot be undone
	for _, other := range all {
		if number == 0 && other.Applied != nil && Label(other.Applied.Session) == Label(session) {
			home.Runs, home.Applied = append(home.Runs, other.Runs...), cmp.Or(home.Applied, other.Applied)
		}
	}
	slices.SortStableFunc(home.Runs, func(a, b Run) int { return a.Began.Compare(b.Began) })
	if home.Applied != nil || !rec.Worktree.Exists() {
		return []Undoing{home}
	}
	return where([]Undoing{home, own}, func(u Undoing) bool { return u.Runs != nil || u.Worktree != nil })
}

// AtHome returns what changed in the real project during one of a worktree's runs, or all. It can leave out
// the runs that are not known to have gone there.
func (s Session) AtHome(w *workspace.Workspace, number int, onlyReached bool) Undoing {
	home := Undoing{Workspace: w.At(s.Worktree.Home).Above(s.Worktree.Sub)}
	for i, run := range s.Runs {
		if (number == 0 || number == i+1) && run.Home.Touched() && (run.Home.Reached || !onlyReached) {
			home.Runs = append(home.Runs, run.Home.Run)
		}
	}
	return home
}

// Touched reports whether there may be anything to take back there.
func (h *Home) Touched() bool {
	return h != nil && (h.After == "" || len(h.Edited)+len(h.Unseen)+len(h.Repositories) > 0)
}

// Restore plans to put back what was there before one run, or before all of them: the files under some
// paths, or with none all that they changed. The refs count as under .git.
func (s *Store) Restore(ctx context.Context, u Undoing, paths []string) (*Plan, error) {
	return holding(ctx, s, func() (*Plan, error) {
		runs, changes, err := s.scanner.chosen(ctx, u.Workspace, u.Runs, u.Number)
		if err != nil {
			return nil, err
		}
		p := &Plan{store: s, workspace: u.Workspace, rebase: u.Applied}
		if p.secrets, err = s.scanner.secretsOf(ctx, u.Workspace, u.Runs); err != nil {
			return nil, err
		}
		wanted := func(file string) bool {
			return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return under(file, path) })
		}
		var known []string
		for i, run := range runs {
			known = slices.Concat(known, pathsOf(changes[i]), run.Unseen)
			changes[i], p.Left = where(changes[i], func(c change) bool { return wanted(c.path) }), sorted(p.Left, where(run.Unseen, wanted), where(run.Outside, wanted))
			runs[i].Repositories = where(run.Repositories, func(r Repository) bool {
				dotGit, _ := filepath.Rel(u.Workspace.Dir, filepath.Join(r.Dir, ".git")) // both are absolute
				known = append(known, dotGit)
				return wanted(dotGit)
			})
		}
		for _, path := range paths {
			if !slices.ContainsFunc(known, func(file string) bool { return under(file, path) }) {
				return nil, fmt.Errorf("no change to %q is recorded, %w", path, ErrNoChange)
			}
		}
		p.planMoves(ctx, runs)
		return p, p.planFiles(ctx, runs, changes)
	})
}

// fate is all that some runs did to one file.
type fate struct {
	change
	// interrupted says that someone else changed it between two of them, and doubtful that one's change may have been theirs too.
	interrupted, doubtful bool
}

// planFiles takes each run's changes. If any is outside the workspace, the plan's paths start at the top of the record.
func (p *Plan) planFiles(ctx context.Context, runs []Run, changes [][]change) error {
	sub := ""
	if slices.ContainsFunc(slices.Concat(changes...), func(c change) bool { return !filepath.IsLocal(c.path) }) {
		sub = slices.MaxFunc(runs, func(a, b Run) int { return len(a.Sub) - len(b.Sub) }).Sub
	}
	p.workspace = p.workspace.Above(sub)
	for i, name := range p.Left {
		p.Left[i] = path.Join(sub, name)
	}
	fates := map[string]fate{}
	for i, run := range runs {
		for _, c := range changes[i] {
			name := path.Join(sub, c.path)
			f, again := fates[name]
			if !again {
				f.change = change{name, c.before, c.before}
			}
			f.interrupted, f.doubtful, f.after = f.interrupted || !same(f.after, c.before), f.doubtful || !run.owns(c.path), c.after
			fates[name] = f
		}
	}
	names := slices.Sorted(maps.Keys(fates))
	now, err := p.store.present(ctx, p.workspace, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		switch f := fates[name]; {
		case f.before.skipped():
		case !f.before.exists() && isGitConfig(name): // a repository is never removed, and needs that
		case f.after.fromVersion1() && !f.before.exists() && now[name].exists(): // it may be all that is left of a secret that was moved
			p.Left = append(p.Left, name)
		case !p.add(change{name, now[name], f.before}):
		case f.interrupted || !same(now[name], f.after):
			p.Since = append(p.Since, name)
		case f.doubtful:
			p.Doubtful = append(p.Doubtful, name)
		}
	}
	p.Left = sorted(p.Left)
	p.findObstacles()
	return nil
}

// Extent counts the files and the refs that some runs changed, whether or not those have been put back.
func (s *Store) Extent(ctx context.Context, u Undoing) (files, refs int) {
	var paths []string
	_, _ = holding(ctx, s, func() (any, error) { // what cannot be read cannot be undone
		runs, changes, err := s.scanner.chosen(ctx, u.Workspace, u.Runs, u.Number)
		for i, run := range runs {
			paths = sorted(paths, pathsOf(where(changes[i], run.lists)))
			for _, r := range run.Repositories {
				refs += len(r.Moves)
			}
		}
		return nil, err
	})
	return len(paths), refs
}
