// Package atomicfile replaces files so that a reader, or a crash of the writer,
// finds either the old content or the new and never a part of one.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Write replaces path with a file that only its owner can read. It does not
// wait for the disk, so a power cut may lose the write.
func Write(path string, data []byte) error { return write(path, data, false) }

// WriteDurably is Write for what must not be lost, and waits for the disk.
func WriteDurably(path string, data []byte) error {
	if err := write(path, data, true); err != nil {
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

func write(path string, data []byte, sync bool) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && sync {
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
