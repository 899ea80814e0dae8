package record

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Begin records the start of a run. It reads the files only for one that may change them, and
// if it cannot, the run is Lost.
func (s *Store) Begin(ctx context.Context, w *workspace.Workspace, session, message string, mayChange bool) error {
	run := Run{Message: message, Began: time.Now(), Sub: w.Sub}
	add := func(rec *Session) {
		if rec.Dir, rec.Runs = w.Dir, append(rec.Runs, run); run.Open() {
			s.mark(session, w.Dir, w.Above(run.Sub).Dir)
		}
	}
	if !mayChange {
		return s.Update(ctx, session, add)
	}
	if rec, _ := s.Session(session); rec.Worktree != nil { // Update tells of an error
		run.Sub = rec.Worktree.Sub
	}
	_, err := holding(ctx, s, func() (_ any, err error) {
		head := make(chan string)
		go func() { head <- headOf(ctx, w.Dir) }()
		run.Before, err = s.snapshot(ctx, w, scope{sub: run.Sub})
		if run.Head = <-head; err != nil {
			run.Lost = err.Error()
		}
		return nil, s.Update(ctx, session, add)
	})
	return err
}

// headOf returns "" outside a repository, and before its first commit.
func headOf(ctx context.Context, dir string) string {
	head, _ := git.Output(git.Command(ctx, dir, "rev-parse", "--verify", "HEAD"))
	return strings.TrimSpace(head)
}

// Forget takes back the Begin of a run that never began.
func (s *Store) Forget(ctx context.Context, session, message string) error {
	return s.Update(ctx, session, func(rec *Session) {
		rec.Runs = slices.DeleteFunc(rec.Runs, func(r Run) bool { return r.Message == message })
		s.unmark(session)
	})
}

// Deeds are what a run is known to have done.
type Deeds struct {
	// Edited are paths from the workspace, and Attempted those of edits that may not have been made.
	Edited, Attempted []string
	Commands          []string
	// Unknown says that there may be more.
	Unknown bool
	// Witnessed says that the caller has followed the run to its end.
	Witnessed bool
}

// Ending is a run that is over.
type Ending struct {
	Run
	// Number counts the session's runs from 1. It is 0 for a run that began elsewhere.
	Number int
	// Files are those that it changed, in order.
	Files []string
	// Unkept counts those of them whose content before is not kept.
	Unkept int
}

// End records the end of a run. Only the first call for a run does, and the others tell the same.
func (s *Store) End(ctx context.Context, w *workspace.Workspace, session, message string, deeds Deeds) (Ending, error) {
	rec, err := s.Session(session)
	i := rec.Find(message)
	if i < 0 {
		return Ending{Files: sorted(deeds.Edited)}, err
	}
	ending := Ending{Run: rec.Runs[i], Number: i + 1}
	if ending.Before == "" {
		ending.Files = sorted(deeds.Edited, ending.Unseen)
		return ending, nil
	}
	return holding(ctx, s, func() (_ Ending, err error) {
		var changes []change
		if ending.Open() {
			ending.Run, changes, err = s.close(ctx, w, session, ending.Run, deeds)
		} else {
			changes, err = s.changes(ctx, ending.Run)
		}
		ending.Files = sorted(pathsOf(changes), ending.Unseen)
		ending.Unkept = len(slices.DeleteFunc(changes, func(c change) bool { return c.before.mode != standIn }))
		return ending, err
	})
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func (s *Store) close(ctx context.Context, w *workspace.Workspace, session string, run Run, deeds Deeds) (_ Run, changes []change, err error) {
	run.Edited, run.Commanded = sorted(deeds.Edited, deeds.Attempted), deeds.Unknown || deeds.Commands != nil
	if run.After, err = s.snapshot(ctx, w, scope{sub: run.Sub, known: true}); err == nil {
		changes, err = s.changes(ctx, run)
	}
	if older := unignored(w.Dir, run, changes); err == nil && older != nil {
		if run.After, err = s.without(ctx, run, older); err == nil {
			changes, err = s.changes(ctx, run)
		}
	}
	if ctx.Err() != nil {
		return run, nil, context.Cause(ctx)
	} else if err != nil {
		run.After, run.Lost = "", err.Error()
	}
	run.Unseen, run.Discarded = s.unseen(ctx, run, sorted(deeds.Edited), changes), discarded(ctx, w.Dir, run, changes, deeds.Commands)

	ours := run.After
	err = s.Update(ctx, session, func(rec *Session) {
		if i := rec.Find(run.Message); i >= 0 && rec.Runs[i].Open() {
			m := s.unmark(session)
			run.Overlapped, run.Crowded, run.Late = m.Overlapped, m.Crowded, !m.alive() && !deeds.Witnessed
			rec.Runs[i] = run
		} else if i >= 0 {
			run = rec.Runs[i] // another call came first
		}
	})
	if err == nil && (run.After != ours || run.Crowded) {
		changes, err = s.changes(ctx, run)
	}
	return run, changes, err
}

// unignored returns the files that seem added only because a .gitignore has changed. They were there before the run.
func unignored(dir string, run Run, changes []change) (paths []string) {
	if !slices.ContainsFunc(changes, func(c change) bool { return filepath.Base(c.path) == ".gitignore" }) {
		return nil
	}
	d, err := openDisk(dir)
	if err != nil {
		return nil
	}
	defer d.close()
	moved := map[string]bool{} // moving a directory leaves its files' times as they were
	for _, c := range changes {
		moved[c.before.id] = true
	}
	for _, c := range changes {
		if now := d.stat(c.path); c.before == (entry{}) && !moved[c.after.id] && now.isFile() && now.older(run.Began) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// without returns a run's last tree with some files taken out.
func (s *Store) without(ctx context.Context, run Run, paths []string) (string, error) {
	return s.build(ctx, run.After, func(b builder) {
		for _, path := range paths {
			b.set(filepath.Join(run.Sub, path), entry{})
		}
	})
}

// changes returns those of a run that has ended, with paths from its workspace.
func (s *Store) changes(ctx context.Context, run Run) ([]change, error) {
	if run.After == "" {
		return nil, nil
	}
	changes, err := s.compare(ctx, run.Before, run.After)
	for i, c := range changes {
		changes[i].path, _ = filepath.Rel("/"+run.Sub, "/"+c.path) // both are absolute
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		neighbours := run.Crowded && !filepath.IsLocal(c.path) && !slices.Contains(run.Discarded, c.path)
		return (!run.Commanded || neighbours) && !slices.Contains(run.Edited, c.path)
	}), err
}

// unseen returns the edited files that are in neither tree, and are not simply as they were.
func (s *Store) unseen(ctx context.Context, run Run, edited []string, changes []change) []string {
	rest := slices.DeleteFunc(edited, func(path string) bool {
		return slices.ContainsFunc(changes, func(c change) bool { return c.path == path })
	})
	if len(rest) == 0 {
		return nil
	}
	inside := slices.DeleteFunc(slices.Clone(rest), func(path string) bool { return !filepath.IsLocal(path) })
	recorded, _ := s.entries(ctx, run.After+":"+run.Sub, inside) // then all of them are unseen
	return slices.DeleteFunc(rest, func(path string) bool { return recorded[path] != entry{} })
}

func (s *Store) entries(ctx context.Context, tree string, paths []string) (map[string]entry, error) {
	return entries(func(args ...string) (string, error) { return git.Output(s.git(ctx, args...)) }, tree, paths)
}

// Revision is a text file before and after, as another record has it. A side is nil if the file was not there.
type Revision struct {
	Path          string
	Before, After *string
}

// Import gives a run that was recorded elsewhere its trees.
func (s *Store) Import(ctx context.Context, run Run, revisions []Revision) (Run, error) {
	side := func(content func(Revision) *string) (string, error) {
		return s.build(ctx, emptyTree, func(b builder) {
			for _, r := range revisions {
				if content(r) != nil {
					b.write(r.Path, plain, []byte(*content(r)))
				}
			}
		})
	}
	return holding(ctx, s, func() (_ Run, err error) {
		if run.Before, err = side(func(r Revision) *string { return r.Before }); err == nil {
			run.After, err = side(func(r Revision) *string { return r.After })
		}
		run.Commanded = true
		return run, err
	})
}
