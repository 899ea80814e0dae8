// Package output is the one gate through which a session writes files.
//
// It never replaces a file that the session did not write, or that has changed since, unless the call says so; and
// then it first keeps a copy. Which paths may be used at all is for package guard to say.
package output

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxRemembered is how many of its latest files a session may read back and replace.
const maxRemembered = 1000

// Files are those that one session has written. They are safe for concurrent use.
type Files struct {
	// Dir is for those that the model did not name.
	Dir string

	mu      sync.Mutex
	written []written
}

type written struct {
	path string
	sum  [sha256.Size]byte
}

// Paths returns where they are.
func (f *Files) Paths() (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.written {
		paths = append(paths, w.path)
	}
	return paths
}

// Path names a new file or directory in Dir.
func (f *Files) Path(kind, extension string) string {
	return filepath.Join(config.Canonical(f.Dir), kind+time.Now().Format("-20060102-150405-")+strings.ToLower(rand.Text()[:4])+extension)
}

func (f *Files) remember(w written) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written = slices.DeleteFunc(f.written, func(old written) bool { return old.path == w.path })
	f.written = append(f.written[max(0, len(f.written)-maxRemembered+1):], w)
}

// foreign reports whether a file is there that is not as the session left it.
func (f *Files) foreign(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
	}
	defer func() { _ = file.Close() }()
	if !slices.Contains(f.Paths(), path) {
		return true
	}
	hash := sha256.New()
	_, _ = io.Copy(hash, file) // a part has another sum
	f.mu.Lock()
	defer f.mu.Unlock()
	return !slices.Contains(f.written, written{path, [sha256.Size]byte(hash.Sum(nil))})
}

// Policy says what to do about a file that is not the session's.
type Policy int

// The policies.
const (
	Refuse Policy = iota
	// KeepCopy replaces it, once a copy is among the session's own files.
	KeepCopy
	// Replace is a shell's way.
	Replace
)

// Writer writes the files of one step.
type Writer struct {
	*Files
	Mask   secret.Masker
	Policy Policy
	// Tell gets a line for the reply.
	Tell func(reply.Event)
}

// Check fails if a path could not be written now.
func (g Writer) Check(path string) error {
	if g.Policy == Refuse && g.foreign(path) {
		return fault.New(fault.FileExists, "%s exists, and is not as you wrote it", text.Quote(path, 400)).
			Advise(`Give another path, or add "overwrite":true to replace it.`)
	}
	return nil
}

// SaveResult writes what a reply would have said, masked as that would be.
func (g Writer) SaveResult(path string, result reply.Result, end string) (reply.Saved, error) {
	return g.SaveText(path, result.String()+end, reply.Masked(g.Mask, result)+end)
}

// SaveText writes the masked form of a text, and tells if that differs, since the file is then no true copy.
func (g Writer) SaveText(path, text, masked string) (reply.Saved, error) {
	saved, err := g.SaveMasked(path, []byte(masked))
	if err == nil && masked != text {
		g.Tell(reply.Note("The credentials in " + filepath.Base(path) + " are masked."))
	}
	return saved, err
}

// SaveMasked writes what has been masked field by field, or is no text.
func (g Writer) SaveMasked(path string, data []byte) (reply.Saved, error) {
	return reply.Saved(path), g.write(path, bytes.NewReader(data))
}

// Copy writes a masked copy of a file, which may be huge.
func (g Writer) Copy(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return Failed(err)
	}
	defer func() { _ = f.Close() }()
	r, w := io.Pipe()
	defer func() { _ = r.Close() }() // which ends the goroutine
	go func() { w.CloseWithError(g.Mask.Copy(w, f, from)) }()
	return g.write(to, r)
}

// writers take turns at a path, so that of two sessions with one name for a new file, the second is refused.
var writers [64]turn.Queue

func (g Writer) write(path string, content io.Reader) error {
	place := writers[crc32.ChecksumIEEE([]byte(path))%uint32(len(writers))].Join()
	defer place.Leave()
	<-place.Ready()

	if err := g.Check(path); err != nil {
		return err
	}
	var kept string
	if g.Policy == KeepCopy && g.foreign(path) {
		kept = filepath.Join(g.Path("replaced", ""), filepath.Base(path))
		if err := keep(path, kept); err != nil {
			return fault.From(Failed(err)).At("no copy of the old file could be kept")
		}
	}
	hash := sha256.New()
	if err := atomicfile.Replace(path, io.TeeReader(content, hash)); err != nil {
		return Failed(err)
	}
	g.remember(written{path, [sha256.Size]byte(hash.Sum(nil))})
	if kept != "" {
		g.Tell(reply.Note("The file that was there is kept in " + text.Quote(kept, 1000)))
	}
	return nil
}

func keep(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return atomicfile.Replace(to, f)
}

// Failed gives a code and advice to the failure to read or write a file.
func Failed(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fault.New(fault.ActionFailed, "No space: %s", fault.Plain(err)).Advise("A file that was there is as it was. Make room, or give a path on another disk.")
	}
	return fault.New(fault.ActionFailed, "%s", fault.Plain(err)).Advise("Give another path.")
}
