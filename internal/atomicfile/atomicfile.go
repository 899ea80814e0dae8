// Package atomicfile replaces files so that a reader, or a crash of the writer,
// finds either the old content or the new and never a part of one.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces path with a file that only its owner can read. It does not
// wait for the disk, so a power cut may lose the write.
func Write(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
