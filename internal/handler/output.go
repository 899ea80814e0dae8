package handler

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/secret"
)

// Output is how a session saves files.
type Output struct {
	// Dir is for those that the model did not name.
	Dir string
	// Mask hides its secrets in those that are text.
	Mask *secret.Mask
	// Typed hides, in requests alone, what the person has typed in a take-over. It may be a common word, and in a page that would give it away.
	Typed *secret.Mask
}

// Path names a new file or directory in Dir.
func (o Output) Path(kind, extension string) string {
	return filepath.Join(config.Canonical(o.Dir), kind+time.Now().Format("-20060102-150405-")+strings.ToLower(rand.Text()[:4])+extension)
}

// SaveText keeps a reply that was too long, and returns its path.
func (o Output) SaveText(content string) (string, error) {
	saved, err := save(o.Path("output", ".txt"), []byte(content))
	return string(saved), err
}

func (o Output) saveMasked(path, content string) (reply.Saved, error) {
	return save(path, []byte(o.Mask.Hide(content)))
}

func save(path string, data []byte) (reply.Saved, error) {
	if err := atomicfile.Replace(path, bytes.NewReader(data)); err != nil {
		return "", fileFailed(err)
	}
	return reply.Saved(path), nil
}

func fileFailed(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fault.New(fault.ActionFailed, "No space: %v", err).Advise("A file that was there is as it was. Make room, or give a path on another disk.")
	}
	return fault.New(fault.ActionFailed, "%v", err).Advise("Give another path.")
}

// stage is a directory of the session's in which the worker writes what is then moved to a path. Given the model's
// own, it would change the extension and so overwrite a file that nobody named, and destroy the old file before it had the new.
type stage struct {
	dir, path string
	// isDir says that the path is a directory for several files.
	isDir bool
	mask  *secret.Mask
}

// given is the path for the worker.
func (s stage) given() string {
	_ = os.MkdirAll(s.dir, 0o700) // or the worker says why not
	if s.isDir {
		return s.dir
	}
	return filepath.Join(s.dir, "file"+filepath.Ext(s.path))
}

// finish moves the files, unless the worker has failed.
func (s stage) finish(result reply.Result, err error) (reply.Result, error) {
	defer func() { _ = os.RemoveAll(s.dir) }()
	files, _ := os.ReadDir(s.dir)
	if err != nil || len(files) == 0 {
		return result, err
	}
	report := result.String()
	for _, file := range files {
		from, to := filepath.Join(s.dir, file.Name()), s.path
		if s.isDir {
			to = filepath.Join(s.path, file.Name())
		}
		if err := CopyFile(from, to, s.mask); err != nil {
			return nil, fileFailed(err)
		}
		report = strings.ReplaceAll(report, from, to)
	}
	return reply.Report(report), nil
}

func (o Output) staged(path string, isDir bool, write func(path string) (reply.Result, error)) (reply.Result, error) {
	if path == "" {
		return write("")
	}
	s := stage{o.Path("stage", ""), path, isDir, o.Mask}
	return s.finish(write(s.given()))
}

// CopyFile replaces a file with another, whose secrets it hides. mask may be nil.
func CopyFile(from, to string, mask *secret.Mask) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	r, w := io.Pipe()
	defer func() { _ = r.Close() }() // which ends the goroutine
	go func() { w.CloseWithError(mask.Copy(w, f, from)) }()
	return atomicfile.Replace(to, r)
}
