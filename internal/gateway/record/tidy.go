package record

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

// Limits bound a store.
type Limits struct {
	// Age is how long a session is kept after its last run.
	Age time.Duration
	// Size is in bytes. Past it the oldest sessions go, but for those that have a worktree or a run.
	Size int64
}

// maxPacks is how many files of objects may gather. Each snapshot with a change adds one, and each slows git.
const maxPacks = 100

// tidied is when trees were last removed.
func (s *Store) tidied() time.Time {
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

func (s *Store) packs() (count int, size int64) {
	files := oldestFirst(s.path("git", "objects", "pack"))
	for _, f := range files {
		size += f.Size()
	}
	return len(files) / 2, size // each has an index
}

// Tidy brings the store within its limits, if it is time to.
func (s *Store) Tidy(ctx context.Context, limits Limits) error {
	count, size := s.packs()
	sessions := oldestFirst(s.path("sessions"))
	expired := len(sessions) > 0 && time.Since(sessions[0].ModTime()) > limits.Age
	if count <= maxPacks && size <= limits.Size && !expired {
		return nil
	}
	unlock, err := s.lock(ctx, "trees", (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()

	for _, dir := range []string{"sessions", "indexes"} {
		for _, f := range oldestFirst(s.path(dir)) {
			if time.Since(f.ModTime()) > limits.Age || dir == "indexes" && size > limits.Size {
				s.drop(dir, f.Name())
			}
		}
	}
	for {
		spare, err := s.collect(ctx, limits)
		if _, size = s.packs(); err != nil || size <= limits.Size || len(spare) < 2 {
			return err
		}
		for _, name := range spare[:len(spare)/2] {
			s.drop("sessions", name)
		}
	}
}

func (s *Store) drop(dir, name string) {
	label := strings.TrimSuffix(name, ".json")
	for _, path := range []string{s.path(dir, name), s.path("pictures", label), s.path("running", label)} {
		_ = os.RemoveAll(path) // or else the next time
	}
}

// collect removes the objects and worktrees that nothing names, and returns the sessions that could go, oldest first.
func (s *Store) collect(ctx context.Context, limits Limits) (spare []string, err error) {
	var trees, folders []string
	for _, f := range oldestFirst(s.path("sessions")) {
		name, complete := strings.CutSuffix(f.Name(), ".json")
		rec, err := s.Session(name)
		if complete && err != nil {
			return nil, err // its trees must stay
		}
		for _, run := range rec.Runs {
			trees = append(trees, run.Before, run.After)
		}
		if rec.Applied != nil {
			trees = append(trees, rec.Applied.Base)
		}
		if rec.Worktree != nil {
			trees, folders = append(trees, rec.Worktree.Base), append(folders, filepath.Base(rec.Worktree.Folder))
		} else if complete && !readMarker(s.markerFile(name)).alive() {
			spare = append(spare, f.Name())
		}
	}
	for _, f := range oldestFirst(s.path("indexes")) {
		var x index
		x.load(s.path("indexes", f.Name()))
		trees = append(trees, x.Tree)
	}
	for _, f := range oldestFirst(s.worktrees) {
		if !slices.Contains(folders, f.Name()) && time.Since(f.ModTime()) > limits.Age {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.worktrees, f.Name())))
		}
	}

	var refs strings.Builder
	for _, tree := range sorted(trees) {
		if tree != "" {
			refs.WriteString(tree + " refs/kept/" + tree + "\n")
		}
	}
	if err := atomicfile.Write(s.path("git", "packed-refs"), []byte(refs.String())); err != nil {
		return nil, err
	}
	_, repackErr := git.Output(s.git(ctx, "repack", "-a", "-d", "-q", "--window=0"))
	if repackErr == nil {
		_, repackErr = git.Output(s.git(ctx, "prune"))
	}
	return spare, errors.Join(err, repackErr)
}
