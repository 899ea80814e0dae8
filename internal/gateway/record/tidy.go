package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Limits bound a store.
type Limits struct {
	// Age is how long a session is kept after its last run, and a private copy after the run that needs it.
	Age time.Duration
	// Size is in bytes. Past it the oldest sessions go, but for those that have a worktree or a run.
	Size int64
	// Copies is the same for the private copies, of which those of the oldest runs go.
	Copies int64
}

// maxPacks is how many files of objects may gather. Each snapshot with a change adds one, and each slows git.
const maxPacks = 100

// sweepAfter is how long a private copy may stay that no run needs.
const sweepAfter = 24 * time.Hour

// tidier is one pass that brings a store within its limits.
type tidier struct {
	*Store
	limits Limits
}

// tidied is when trees or copies were last removed.
func (s root) tidied() time.Time {
	if info, err := os.Stat(s.path("git", "packed-refs")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// oldestFirst lists a directory.
func oldestFirst(dir string) (infos []fs.FileInfo) {
	files, _ := os.ReadDir(dir)
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return infos
}

func sizeOf(files []fs.FileInfo) (size int64) {
	for _, f := range files {
		size += f.Size()
	}
	return size
}

func (s root) packs() (count int, size int64) {
	files := oldestFirst(s.path("git", "objects", "pack"))
	return len(files) / 2, sizeOf(files) // each has an index
}

// Tidy brings the store within its limits, if it is time to. It never removes a worktree that has changes to apply.
func (s *Store) Tidy(ctx context.Context, rules *workspace.Rules, limits Limits) error {
	t := tidier{s, limits}
	expired := t.expired(ctx, rules)
	count, size := s.root.packs()
	copies := oldestFirst(s.root.path("copies"))
	repack := count > maxPacks || size > limits.Size || expired != nil
	sweep := sizeOf(copies) > limits.Copies || len(copies) > 0 && min(time.Since(copies[0].ModTime()), time.Since(s.root.tidied())) > sweepAfter
	if !repack && !sweep {
		return nil
	}
	unlock, err := s.root.lock(ctx, "trees", (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()

	for _, old := range expired {
		if info, err := os.Stat(s.Sessions.file(old.Label)); err == nil && info.ModTime().Equal(old.Changed) { // else it has just run
			t.drop(old)
		}
	}
	for _, dir := range []string{"indexes", "histories"} {
		for _, f := range oldestFirst(s.root.path(dir)) {
			if time.Since(f.ModTime()) > limits.Age || dir == "indexes" && size > limits.Size {
				_ = os.Remove(s.root.path(dir, f.Name())) // or else the next time
			}
		}
	}
	for {
		all, err := s.Sessions.List()
		if err != nil {
			return err // its trees must stay
		}
		if err := errors.Join(t.collect(ctx, all, repack), t.sweep(ctx, all)); err != nil {
			return err
		}
		spare := where(all, func(rec Stored) bool { return rec.Worktree == nil && !s.Sessions.Running(rec.Label) })
		if _, size = s.root.packs(); size <= limits.Size || len(spare) < 2 {
			return nil
		}
		for _, rec := range spare[:len(spare)/2] {
			t.drop(rec)
		}
	}
}

// expired returns the sessions that are past the age. One whose worktree may have changes to apply starts that time anew.
func (s tidier) expired(ctx context.Context, rules *workspace.Rules) (expired []Stored) {
	for _, f := range oldestFirst(s.root.path("sessions")) {
		if time.Since(f.ModTime()) <= s.limits.Age {
			break
		}
		label := strings.TrimSuffix(f.Name(), ".json")
		rec, err := s.Sessions.Get(label)
		if err != nil {
			continue
		}
		if files, err := s.Unapplied(ctx, rules, rec); err == nil && files == nil {
			expired = append(expired, Stored{rec, label, f.ModTime()})
		} else {
			_ = os.Chtimes(s.Sessions.file(label), time.Time{}, time.Now()) // or it is looked at again
		}
	}
	return expired
}

func (s tidier) drop(rec Stored) {
	if rec.Worktree == nil || rec.Worktree.Remove() == nil {
		s.Sessions.remove(rec.Label)
	}
}

// runsOf returns all in some sessions, and those in their homes.
func runsOf(all []Stored) (runs []Run) {
	for _, rec := range all {
		for _, run := range rec.Runs {
			if runs = append(runs, run); run.Home != nil {
				runs = append(runs, run.Home.Run)
			}
		}
	}
	return runs
}

// collect says which trees are in use, and if asked removes the objects that none of them has.
func (s tidier) collect(ctx context.Context, all []Stored, repack bool) error {
	var trees []string
	for _, run := range runsOf(all) {
		trees = append(trees, run.Before, run.After)
	}
	for _, rec := range all {
		if rec.Applied != nil {
			trees = append(trees, rec.Applied.Base)
		}
		if rec.Worktree != nil {
			trees = append(trees, rec.Worktree.Base)
		}
	}
	for _, f := range oldestFirst(s.root.path("indexes")) {
		var x index
		x.load(s.root.path("indexes", f.Name()))
		trees = append(trees, x.Tree)
	}
	var refs strings.Builder
	for _, tree := range sorted(trees) {
		if tree != "" {
			refs.WriteString(tree + " refs/kept/" + tree + "\n")
		}
	}
	if err := atomicfile.Write(s.root.path("git", "packed-refs"), []byte(refs.String())); err != nil || !repack {
		return err
	}
	if _, err := git.Output(s.trees.git(ctx, "repack", "-a", "-d", "-q", "--window=0")); err != nil {
		return err
	}
	_, err := git.Output(s.trees.git(ctx, "prune"))
	return err
}

// sweep removes the private copies that no run needs, and past the limits those of the oldest runs.
func (s tidier) sweep(ctx context.Context, all []Stored) (err error) {
	spare := map[string]int64{}
	for _, f := range oldestFirst(s.root.path("copies")) {
		spare[f.Name()] = f.Size()
	}
	runs := where(runsOf(all), func(run Run) bool { return time.Since(run.Began) <= s.limits.Age })
	slices.SortStableFunc(runs, func(a, b Run) int { return b.Began.Compare(a.Began) })
	room := s.limits.Copies
	for _, run := range runs {
		needed, err := s.needs(ctx, run)
		if err != nil {
			return err
		}
		for _, sum := range needed {
			if size := spare[sum]; size <= room || run.Open() {
				room -= size
				delete(spare, sum)
			}
		}
	}
	for sum := range spare {
		err = errors.Join(err, os.RemoveAll(s.copies.path(sum)))
	}
	return err
}

// needs returns a run's private copies. Until its end is recorded, that is all those of its start.
func (s tidier) needs(ctx context.Context, run Run) ([]string, error) {
	sums := slices.Concat(run.Secrets, run.Copies)
	for _, r := range run.Repositories {
		sums = append(sums, r.Packs...)
	}
	if run.Before == "" || run.After != "" {
		return sums, nil
	}
	all, err := s.trees.compare(ctx, run.Before, emptyTree)
	return append(sums, copiesOf(all)...), err
}
