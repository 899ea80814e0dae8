package record

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// closeHome records what a worktree's run may have done to the real project. The person is likely at work
// there, so a change counts only if the run named the file, or had a command running at the time.
func (s *Store) closeHome(ctx context.Context, w *workspace.Workspace, home Home, did conduct) *Home {
	home.Commanded = true
	changes, err := s.scanner.look(ctx, w, &home.Run)
	if home.Commanded = false; err != nil {
		home.After, home.Lost = "", err.Error()
	}
	own := func(path string) bool { return did.wroteLast(filepath.Join(w.Dir, path)) }
	home.Own = sorted(where(pathsOf(changes), own))
	home.Reached = home.Own != nil || did.reaches(w.Dir) || slices.ContainsFunc(home.Unseen, own)
	suspect := func(path string) bool {
		return own(path) || did.commanding(filepath.Join(w.Dir, path))
	}
	changes = where(changes, func(c change) bool {
		routine := !home.Reached && c.after.is(ignoredFile) && (!c.before.exists() || path.Ext(c.path) == ".log") // as a server's are
		return suspect(c.path) && !routine
	})
	home.Edited, home.Copies = sorted(pathsOf(changes)), copiesOf(changes)
	home.Unseen = where(home.Unseen, func(path string) bool { return home.Reached && suspect(path) })
	home.Repositories = lostRefs(ctx, home.Repositories, home.Reached || slices.Contains(home.Edited, ".git/config"), did)
	return &home
}

// Undoing is one thing that `restore` can take back for a session.
type Undoing struct {
	Workspace *workspace.Workspace
	Session
	// Number is that of the run in it, or 0 for all.
	Number int
}

// Undoings returns what to take back, in order, for one of a session's runs or for all. For all of a worktree that has been
// applied, that is the applies. It includes what the runs are known to have done to the real project.
func (s *Store) Undoings(w *workspace.Workspace, session string, rec Session, number int) []Undoing {
	own := Undoing{w.At(rec.Dir), rec, number}
	if rec.Worktree == nil {
		return []Undoing{own}
	}
	home := rec.AtHome(w, number, true)
	all, _ := s.Sessions() // one that cannot be read cannot be undone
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
