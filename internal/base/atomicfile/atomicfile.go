// Package atomicfile replaces files so that a reader, or a crash of the writer,
// finds either the old content or the new and never a part of one.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// Write replaces path with a file that only its owner can read. It does not
// wait for the disk, so a power cut may lose the write.
func Write(path string, data []byte) error { return write(path, bytes.NewReader(data), 0o600, false) }

// Replace is Write for a file of the user's. It keeps the file's mode, writes through a link,
// and makes the directory if need be.
func Replace(path string, content io.Reader) error { return replace(path, content, fs.ModePerm) }

// ReplacePrivately is Replace for a file that only its owner may read.
func ReplacePrivately(path string, data []byte) error {
	return replace(path, bytes.NewReader(data), 0o600)
}

func replace(path string, content io.Reader, most fs.FileMode) error {
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return &fs.PathError{Op: "write", Path: path, Err: fmt.Errorf("it is a link to %s, which is not there", target)}
	}
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode() & most; unix.Access(path, unix.W_OK) != nil {
			return &fs.PathError{Op: "write", Path: path, Err: fs.ErrPermission}
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err := write(path, content, mode, false)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: failed.Err} // and not the temporary file's name
	}
	return err
}

// WriteDurably is Write for what must not be lost, and waits for the disk.
func WriteDurably(path string, data []byte) error {
	if err := write(path, bytes.NewReader(data), 0o600, true); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = dir.Sync() // not every file system can
	return dir.Close()
}

// Lock waits until no other holder, in any process, is changing path. It makes
// path's directory if need be.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

func write(path string, content io.Reader, mode fs.FileMode, sync bool) error {
	f, err := os.CreateTemp(filepath.Dir(path), fmt.Sprintf(".%.40s-*", filepath.Base(path)))
	if err != nil {
		return err
	}
	_ = f.Chmod(mode) // not every file system can
	if old := new(unix.Stat_t); os.Geteuid() == 0 && unix.Lstat(path, old) == nil {
		_ = f.Chown(int(old.Uid), int(old.Gid)) // as in a container, with a user's project mounted
	}
	if _, err = io.Copy(f, content); err == nil && sync {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
