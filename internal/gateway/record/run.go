package record

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Begin records the start of a run. It reads the files only for one that may change them, and fails if it cannot.
func (s *Store) Begin(ctx context.Context, w *workspace.Workspace, session, message string, mayChange bool) error {
	run := Run{Message: message, Began: time.Now(), Sub: w.Sub}
	add := func(rec *Session) {
		rec.Dir, rec.Runs = w.Dir, append(rec.Runs, run)
		s.Sessions.mark(session, run, w)
	}
	if !mayChange {
		return s.Sessions.Update(ctx, session, add)
	}
	rec, _ := s.Sessions.Get(session) // Update tells of an error
	_, err := holding(ctx, s, func() (_ any, err error) {
		if t := rec.Worktree; t != nil {
			home := Home{Run: Run{Message: message, Began: run.Began}, Dir: w.At(t.Home).Above(t.Sub).Dir}
			if home.Run, err = s.open(ctx, w.At(home.Dir), home.Run); err != nil {
				return nil, err
			}
			run.Sub, run.Home = t.Sub, &home
		}
		if run, err = s.open(ctx, w, run); err != nil {
			return nil, err
		}
		return nil, s.Sessions.Update(ctx, session, add)
	})
	return err
}

// open gives a run its start. The refs of a private copy are nobody's work.
func (s *Store) open(ctx context.Context, w *workspace.Workspace, run Run) (Run, error) {
	root := git.Root(w.Dir)
	var own Repository
	var failure error
	var reading sync.WaitGroup
	reading.Go(func() {
		if run.Head = headOf(ctx, w.Dir); root != "" && run.Home == nil {
			own, failure = s.histories.keepRepository(ctx, root)
		}
	})
	before, err := s.scanner.snapshot(ctx, w, scope{sub: run.Sub})
	if reading.Wait(); err != nil || failure != nil {
		return run, cmp.Or(err, failure)
	}
	run.Before, run.Secrets, run.Whole = before.tree, before.secrets, true
	if run.Home != nil {
		run.Secrets = sorted(run.Secrets, run.Home.Secrets)
		return run, nil
	}
	all := []Repository{own}
	for _, dir := range where(before.repositories, func(dir string) bool { return dir != root }) {
		inner, err := s.histories.keepRepository(ctx, dir)
		if err != nil {
			return run, err
		}
		all = append(all, inner)
	}
	run.Repositories = where(all, func(r Repository) bool { return r.Refs != nil })
	return run, nil
}

// headOf returns "" outside a repository, and before its first commit.
func headOf(ctx context.Context, dir string) string {
	head, _ := git.Output(git.Command(ctx, dir, "rev-parse", "--verify", "HEAD"))
	return strings.TrimSpace(head)
}

// Ending is a run that is over.
type Ending struct {
	Run
	// Number counts the session's runs from 1. It is 0 for a run that began elsewhere.
	Number int
	// Files are those that it changed, in order.
	Files []string
	// Unkept are those of them, and the directories, that cannot be brought back.
	Unkept []string
}

// End records the end of a run. Only the first call for a run does, and the others tell the same.
func (s *Store) End(ctx context.Context, w *workspace.Workspace, session, message string, activity Activity) (Ending, error) {
	rec, err := s.Sessions.Get(session)
	i := rec.Find(message)
	if i < 0 {
		return Ending{Files: activity.edited()}, err
	}
	ending := Ending{Run: rec.Runs[i], Number: i + 1}
	if ending.Before == "" {
		if ending.Files = sorted(activity.edited(), ending.Unseen); readMarker(s.Sessions.markerFile(session)).Message == message {
			ending.Run, err = s.Sessions.finish(ctx, session, ending.Run, activity)
		}
		return ending, err
	}
	return holding(ctx, s, func() (_ Ending, err error) {
		var changes []change
		if ending.Open() {
			ending.Run, changes, err = s.close(ctx, w, session, ending.Run, activity)
		} else {
			changes, err = s.trees.changesOf(ctx, ending.Run)
		}
		changes = where(changes, ending.lists)
		ending.Files = sorted(pathsOf(changes), ending.Unseen)
		ending.Unkept = sorted(pathsOf(where(changes, func(c change) bool { return !s.copies.kept(c.before) })), ending.Unseen, ending.Outside)
		return ending, err
	})
}

// lists reports whether a change is worth a mention. The new files that git ignores are mostly what a build has made.
func (r Run) lists(c change) bool {
	return r.Message == "" || c.before.exists() || !c.after.is(ignoredFile) || among(r.Edited, c.path)
}

func (s *Store) close(ctx context.Context, w *workspace.Workspace, session string, run Run, activity Activity) (_ Run, changes []change, err error) {
	did := activity.read(w.Dir)
	run.Edited, run.Commanded = sorted(activity.edited(), activity.Attempted), activity.Unknown || activity.Commands != nil
	repositories := make(chan []Repository, 1)
	go func(run Run) { repositories <- lostRefs(ctx, run.Repositories, run.Commanded, did) }(run)
	changes, err = s.scanner.look(ctx, w, &run)
	if run.Repositories = <-repositories; run.Home != nil {
		run.Home = s.scanner.closeHome(ctx, w.At(run.Home.Dir), *run.Home, did)
	}
	switch {
	case ctx.Err() != nil:
		return run, nil, context.Cause(ctx)
	case err != nil:
		run.After, run.Lost = "", err.Error()
	default:
		run.Unseen = sorted(run.Unseen, s.unseen(ctx, w, run, did, changes))
	}
	run.Outside = did.outside(run, w.Above(run.Sub).Dir)
	run.Own, run.Discarded = did.own(changes), s.discarded(ctx, w, run, changes, did)

	ours := run.After
	if run, err = s.Sessions.finish(ctx, session, run, activity); err == nil && (run.After != ours || run.Crowded) {
		changes, err = s.trees.changesOf(ctx, run)
	}
	return run, changes, err
}

// changesOf returns those of a run that has ended, with paths from its workspace.
func (s *trees) changesOf(ctx context.Context, run Run) ([]change, error) {
	if run.After == "" {
		return nil, nil
	}
	changes, err := s.compare(ctx, run.Before, run.After)
	return run.credited(changes), err
}

// credited returns those of the changes in its time that may be the run's, with paths from its workspace.
func (r Run) credited(changes []change) (own []change) {
	for _, c := range changes {
		c.path = r.fromWorkspace(c.path)
		neighbours := r.Crowded && !filepath.IsLocal(c.path) && !slices.Contains(r.Discarded, c.path)
		if r.Commanded && !neighbours || among(r.Edited, c.path) {
			own = append(own, c)
		}
	}
	return own
}

func (r Run) fromWorkspace(name string) string {
	path, _ := filepath.Rel("/"+r.Sub, "/"+name) // both are absolute
	return path
}

// EndRuns records the end of the runs that a gateway had in a workspace when it died.
func (s *Store) EndRuns(ctx context.Context, w *workspace.Workspace, pid int) (err error) {
	for _, f := range oldestFirst(s.root.path("running")) {
		if m := readMarker(s.root.path("running", f.Name())); m.Gateway.PID == pid && m.Dir == w.Dir {
			_, failure := s.End(ctx, w, f.Name(), m.Message, Activity{Unknown: true, Witnessed: true, crashed: true})
			err = errors.Join(err, failure)
		}
	}
	return err
}

// closeHome records what a worktree's run may have done to the real project. The person is likely at work
// there, so a change counts only if the run named the file, or had a command running at the time.
func (s *scanner) closeHome(ctx context.Context, w *workspace.Workspace, home Home, did conduct) *Home {
	home.Commanded = true
	changes, err := s.look(ctx, w, &home.Run)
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
