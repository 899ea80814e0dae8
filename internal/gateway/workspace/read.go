package workspace

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// MaxFile is the size of the largest file that Read returns.
const MaxFile = 256 << 10

// Read returns a UTF-8 file exactly, by its path from the workspace.
func (w *Workspace) Read(path string) (string, error) {
	data, err := w.read(path)
	if err == nil && !isText(data) {
		return "", refusal(path, "is not UTF-8 text")
	}
	return string(data), err
}

// ReadSaved returns a file that a person has written, as Decode does.
func (w *Workspace) ReadSaved(path string) (string, error) {
	data, err := w.read(path)
	if err != nil {
		return "", err
	}
	return Decode(data)
}

// Decode returns text as an editor has saved it: in UTF-8, or in what its byte order mark says.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !isText(data) {
		return "", errors.New("it is not UTF-8 text; save it as that")
	}
	return string(data), nil
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

func refusal(path, reason string) error {
	return problem.New(problem.InvalidPath, "%s %s", text.Quote(path, maxQuoted), reason)
}

func (w *Workspace) read(path string) ([]byte, error) {
	f, ok := w.open(path)
	if !ok {
		return nil, refusal(path, "is not a file in the workspace that may be read") // the same for a secret, so as not to reveal it
	}
	defer func() { _ = f.Close() }()
	switch data, err := io.ReadAll(io.LimitReader(f, MaxFile+1)); {
	case err != nil:
		return nil, refusal(path, "cannot be read")
	case len(data) > MaxFile:
		return nil, refusal(path, "is over 256 KiB")
	default:
		return data, nil
	}
}

// open checks the file that it has opened, since a link may change after a look at its path.
func (w *Workspace) open(path string) (*os.File, bool) {
	relative, err := w.Relative(path)
	if err != nil || !filepath.IsLocal(path) || w.Protects(filepath.Clean(path)) {
		return nil, false
	}
	// Opening a pipe would otherwise wait for a writer.
	f, err := os.OpenFile(filepath.Join(w.Dir, relative), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, false
	}
	opened, err := proc.PathOf(f)
	relative, inside := strings.CutPrefix(opened, w.Dir+"/")
	info, statErr := f.Stat()
	// A file that has been deleted since has no path to go by.
	if err != nil || statErr != nil || !inside || w.Protects(relative) || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink == 0 {
		_ = f.Close()
		return nil, false
	}
	return f, true
}
