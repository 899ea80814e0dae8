package record

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"strings"
)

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
