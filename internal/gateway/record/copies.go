package record

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
)

// Private copies are of the files that no diff may show: secrets, the files that git ignores, and large ones. They
// are plain files, named by their sums, and only a restore and the search for a secret's values ever read them.

const (
	// maxCopySize is that of the largest file that gets one.
	maxCopySize = 100 << 20
	// maxCopies is how many bytes of one workspace do.
	maxCopies = 500 << 20
)

// copies keeps the files that no tree may hold: secrets, ignored files and large ones.
type copies struct {
	root  root
	trees *trees
}

func (s *copies) path(sum string) string { return s.root.path("copies", sum) }

func (s *copies) has(sum string) bool {
	_, err := os.Lstat(s.path(sum))
	return err == nil
}

func (s *copies) save(sum string, content []byte) error {
	if s.has(sum) {
		return nil
	}
	return atomicfile.Write(s.path(sum), content)
}

// kept reports whether a file can be made as an entry has it.
func (s *copies) kept(e entry) bool { return e.mode != standIn || s.has(e.sum()) }

// copiesOf returns those that are needed to make some changes, or to take them back.
func copiesOf(changes []change) (sums []string) {
	for _, c := range changes {
		for _, e := range []entry{c.before, c.after} {
			if e.mode == standIn {
				sums = append(sums, e.sum())
			}
		}
	}
	return sorted(sums)
}

// each hands use the content of each of some entries, in no order.
func (s *copies) each(ctx context.Context, all []entry, use func(i int, content []byte) error) error {
	var places []int
	var ids []string
	for i, e := range all {
		if e.mode != standIn {
			places, ids = append(places, i), append(ids, e.id)
			continue
		}
		content, err := os.ReadFile(s.path(e.sum()))
		if err != nil {
			return err
		}
		if err := use(i, content); err != nil {
			return err
		}
	}
	if ids == nil {
		return nil
	}
	return s.trees.contents(ctx, ids, func(i int, content []byte) error { return use(places[i], content) })
}

// checkOut removes files first, since one may stand where a directory is to be, or be another spelling of a new one.
func (s *copies) checkOut(ctx context.Context, dir string, changes []change) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var paths []string
	var contents []entry
	for _, c := range changes {
		if c.after.exists() {
			paths, contents = append(paths, c.path), append(contents, c.after)
			continue
		}
		if err := root.Remove(c.path); err != nil {
			return err
		}
		for empty := path.Dir(c.path); empty != "." && root.Remove(empty) == nil; {
			empty = path.Dir(empty)
		}
	}
	return s.each(ctx, contents, func(i int, content []byte) error { return replace(root, paths[i], contents[i], content) })
}

// replace gives a file from a private copy the permissions that it had. Any other keeps its own, but for whether it can be run.
func replace(root *os.Root, name string, e entry, content []byte) error {
	temporary := path.Join(path.Dir(name), ".restoring-"+strings.ToLower(rand.Text()))
	defer func() { _ = root.Remove(temporary) }()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	permissions := fs.FileMode(0o666)
	old, err := root.Lstat(name)
	exact := err == nil && old.Mode().IsRegular()
	if exact {
		permissions = old.Mode().Perm() &^ 0o111
	} else if err == nil && old.IsDir() { // it holds no file by now
		_ = root.RemoveAll(name)
	}
	switch e.mode {
	case executable:
		permissions |= permissions & 0o444 >> 2
	case standIn:
		permissions, exact = fs.FileMode(e.fileMode()).Perm(), true
	}
	if e.gitMode() == link {
		err = root.Symlink(string(content), temporary)
	} else if err = root.WriteFile(temporary, content, permissions); err == nil && exact {
		_ = root.Chmod(temporary, permissions) // past the umask; some file systems have no permissions
	}
	if err != nil {
		return err
	}
	return root.Rename(temporary, name)
}
