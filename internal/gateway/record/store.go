// Package record keeps a workspace's files as they were before and after each run, as
// trees in a git repository of its own. Diffs, restoring and worktrees rest on that.
//
// A secret or an ignored file is never in that repository. It has a private copy, which never leaves but by a restore.
// Nothing else changes a user's files or refs than a [Plan] that the person has asked for. Any number of gateways can
// share a store: each holds a shared lock while it uses trees and copies, and only Tidy, which has the lock alone, removes one.
package record

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
)

const (
	// Version 2 added the private copies and the refs. A record of version 1 is read as it is.
	formatVersion = 2
	lockPause     = 10 * time.Millisecond
)

// Store is a directory. It is safe for concurrent use.
type Store struct {
	Sessions *Sessions

	root root
	// worktrees is elsewhere, since no agent may use the store.
	worktrees string

	trees     *trees
	copies    *copies
	histories *histories
	scanner   *scanner
}

// New makes nothing yet.
func New(dir, worktrees string) *Store {
	r := root(dir)
	s := &Store{Sessions: &Sessions{r}, root: r, worktrees: worktrees, trees: &trees{r}}
	s.copies = &copies{r, s.trees}
	s.histories = &histories{r, s.copies}
	s.scanner = &scanner{root: r, trees: s.trees, copies: s.copies, indexes: map[string]*index{}}
	return s
}

// root is a store's directory.
type root string

func (s root) path(parts ...string) string {
	return filepath.Join(string(s), filepath.Join(parts...))
}

// emptyRepository is the files of one that has no hooks or templates.
var emptyRepository = [][2]string{
	{"config", "[core]\nbare = true\nsharedRepository = 0600\ncompression = 1\nfsync = none\n[fastimport]\nunpackLimit = 0\n[repack]\nwriteBitmaps = false\nupdateServerInfo = false\n"},
	{"info/exclude", "node_modules/\n"}, // for a workspace that is no repository
	{"info/as-binary", "* binary\n"},
	{"HEAD", "ref: refs/heads/none\n"},
}

func (s root) create() error {
	const last = "copies"
	if _, err := os.Stat(s.path(last)); err == nil {
		return nil
	}
	var errs []error
	for _, dir := range []string{"git/objects/pack", "git/refs", "git/info", "indexes", "sessions", "running", "pictures", "histories"} {
		errs = append(errs, os.MkdirAll(s.path(dir), 0o700))
	}
	for _, file := range emptyRepository {
		errs = append(errs, atomicfile.Write(s.path("git", file[0]), []byte(file[1])))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return os.MkdirAll(s.path(last), 0o700)
}

// lock takes one of the store's locks, in the way of try.
func (s root) lock(ctx context.Context, name string, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func(), err error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(name + ".lock"))
	if _, err := try(lock, ctx, lockPause); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// holding runs do while no tree can be removed.
func holding[T any](ctx context.Context, s *Store, do func() (T, error)) (none T, err error) {
	unlock, err := s.root.lock(ctx, "trees", (*flock.Flock).TryRLockContext)
	if err != nil {
		return none, err
	}
	defer unlock()
	return do()
}
