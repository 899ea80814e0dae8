package workspace

import (
	"bufio"
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/wildcard"
)

const (
	searchTimeout = 5 * time.Second
	maxMatchText  = 240
	// maxLine bounds a search's memory. A longer line ends the search of its file.
	maxLine = 1 << 20
)

// Match is a file, or a line of one.
type Match struct {
	Path   string `json:"path"`
	Line   int    `json:"line,omitzero"`
	Text   string `json:"text,omitempty"`
	Symbol string `json:"symbol,omitempty"`
}

// Found is the result of a search.
type Found struct {
	Matches []Match `json:"matches"`
	// Truncated says that there may be more: the search met its limit, or ran out of time.
	Truncated bool `json:"truncated"`
	// Skipped counts the secrets that it passed over, whether or not they would have matched.
	Skipped int `json:"skipped,omitzero"`
}

// Search finds a text, in any case, in the paths ("files"), the lines ("text") or the
// declared names ("symbols") of the files that may be read. A path may have wildcards.
// OpenCode's own search stops at ten matches, reads secrets and finds no symbols.
func (w *Workspace) Search(ctx context.Context, mode, query string, limit int) Found {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	found := Found{Matches: []Match{}}
	for path := range w.files(ctx) {
		if w.Protects(path) {
			found.Skipped++
			continue
		}
		for match := range w.matches(ctx, path, mode, strings.ToLower(query)) {
			if found.Truncated = len(found.Matches) == limit; found.Truncated {
				return found
			}
			found.Matches = append(found.Matches, match)
		}
	}
	found.Truncated = ctx.Err() != nil
	return found
}

func (w *Workspace) matches(ctx context.Context, path, mode, query string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		if mode == "files" {
			if w.hasName(path, query) {
				yield(Match{Path: path})
			}
			return
		}
		number, grouped := 0, false
		for line := range w.lines(ctx, path) {
			number, grouped = number+1, mode == "symbols" && inGroup(grouped, line)
			if !strings.Contains(strings.ToLower(line), query) {
				continue
			}
			match := Match{Path: path, Line: number, Text: excerpt(line, query)}
			if mode == "symbols" {
				if match.Symbol = declared(line, grouped); !strings.Contains(strings.ToLower(match.Symbol), query) {
					continue
				}
			}
			if !yield(match) {
				return
			}
		}
	}
}

// lines yields a text file's lines until ctx ends. One that may not be read has none.
func (w *Workspace) lines(ctx context.Context, path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		f, ok := w.open(path)
		if !ok {
			return
		}
		defer func() { _ = f.Close() }()
		r := bufio.NewReader(f)
		if head, _ := r.Peek(r.Size()); slices.Contains(head, 0) {
			return // it is binary
		}
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxLine)
		for lines.Scan() {
			if ctx.Err() != nil || !yield(strings.ToValidUTF8(lines.Text(), "\uFFFD")) {
				return
			}
		}
	}
}

// excerpt returns a line, or the part of a long one that has the query.
func excerpt(line, query string) string {
	before, _, _ := strings.Cut(strings.ToLower(line), query)
	at := utf8.RuneCountInString(before) // a change of case keeps the number of characters, though not of bytes
	if lead := maxMatchText / 6; len(line) > maxMatchText && at > lead {
		line = "…" + string([]rune(line)[at-lead:])
	}
	return text.Line(line, maxMatchText)
}

func (w *Workspace) hasName(path, query string) bool {
	pattern := "*" + strings.ReplaceAll(query, "**/", "*")
	if !strings.ContainsAny(query, "*?") {
		pattern += "*"
	}
	if !wildcard.Match(pattern, strings.ToLower(path)) {
		return false
	}
	f, ok := w.open(path)
	return ok && f.Close() == nil
}

// files yields the workspace's paths until ctx ends. In a repository it leaves out what git ignores.
func (w *Workspace) files(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		if listed, _ := w.listWithGit(ctx, "", yield); listed {
			return
		}
		_ = fs.WalkDir(os.DirFS(w.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == ".":
			case entry.IsDir() && (entry.Name() == "node_modules" || w.Protects(path+"/")):
				return fs.SkipDir
			case ctx.Err() != nil || !entry.IsDir() && !yield(path):
				return fs.SkipAll
			}
			return nil
		})
	}
}

// listWithGit goes into submodules and other repositories too. dir is "" or ends in a slash.
func (w *Workspace) listWithGit(ctx context.Context, dir string, yield func(string) bool) (listed, more bool) {
	ctx, cancel := context.WithCancel(ctx)
	list := git.Command(ctx, filepath.Join(w.Dir, dir), "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	defer func() {
		cancel()
		_ = list.Wait()
	}()
	output, err := list.StdoutPipe()
	if err != nil || list.Start() != nil {
		return false, true
	}
	more = true
	for paths := bufio.NewReader(output); more && ctx.Err() == nil; listed = true {
		name, err := paths.ReadString(0)
		if err != nil {
			break
		}
		path := dir + strings.TrimRight(name, "/\x00")
		if info, err := os.Lstat(filepath.Join(w.Dir, path)); err != nil || !info.IsDir() {
			more = yield(path)
		} else if git.IsRoot(filepath.Join(w.Dir, path)) && name != "./\x00" {
			_, more = w.listWithGit(ctx, path+"/", yield)
		}
	}
	return listed, more
}
