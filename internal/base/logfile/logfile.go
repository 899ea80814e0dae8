// Package logfile appends to a private file that never grows past a limit.
package logfile

import (
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// MaxSize is the size at which a file is renamed to end in .1 and another begun.
const MaxSize = 5_000_000

// File is safe for concurrent use, and several processes may share its path.
type File struct {
	path string

	mu     sync.Mutex
	file   *os.File
	opened func(*os.File) error
}

// Open creates the file and its directory if need be.
func Open(path string) (*File, error) {
	f := &File{path: path}
	return f, f.open()
}

func (f *File) open() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if f.file != nil {
		_ = f.file.Close()
	}
	f.file = file
	if f.opened != nil {
		return f.opened(file)
	}
	return nil
}

// Follow calls opened with the current file, and with each that replaces it.
func (f *File) Follow(opened func(*os.File) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.opened = opened
	return opened(f.file)
}

// Write puts all of p in one file.
func (f *File) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if size, current := f.named(); !current {
		_ = f.open() // another process has begun a new one
	} else if size+int64(len(p)) > MaxSize {
		f.rotate()
		_ = f.open() // failing that, the old file is better than none
	}
	return f.file.Write(p)
}

// rotate renames the open file, unless another process has. That one's new file would otherwise replace the full one.
func (f *File) rotate() {
	fd := int(f.file.Fd())
	if unix.Flock(fd, unix.LOCK_EX) == nil {
		defer func() { _ = unix.Flock(fd, unix.LOCK_UN) }()
	}
	if _, current := f.named(); current {
		_ = os.Rename(f.path, f.path+".1")
	}
}

// named returns the size of the file at the path, and whether that is the open one.
func (f *File) named() (size int64, current bool) {
	named, err := os.Stat(f.path)
	open, _ := f.file.Stat()
	if err != nil || !os.SameFile(named, open) {
		return 0, false
	}
	return named.Size(), true
}

// Close closes the current file.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Close()
}
