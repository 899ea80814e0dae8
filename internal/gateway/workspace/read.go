package workspace

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// MaxFile is the size of the largest file that Read returns.
const MaxFile = 256 << 10

// Read returns a text file, by its path from the workspace.
func (w *Workspace) Read(path string) (string, error) {
	refuse := func(reason string) (string, error) {
		return "", problem.New(problem.InvalidPath, "%s %s", text.Quote(path, maxQuoted), reason)
	}
	f, ok := w.open(path)
	if !ok {
		return refuse("is not a file in the workspace that may be read") // the same for a secret, so as not to reveal it
	}
	defer func() { _ = f.Close() }()
	switch data, err := io.ReadAll(io.LimitReader(f, MaxFile+1)); {
	case err != nil:
		return refuse("cannot be read")
	case len(data) > MaxFile:
		return refuse("is over 256 KiB")
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return refuse("is not UTF-8 text")
	default:
		return string(data), nil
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
