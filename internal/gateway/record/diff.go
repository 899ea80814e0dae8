package record

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// Query asks for a part of a session's diff.
type Query struct {
	// Run counts from 1, and is 0 for all of them.
	Run int
	// Path is a file or a directory, or "" for all.
	Path   string
	Cursor string
	// Tokens is the most that the part may cost a model.
	Tokens int
}

// Diff is a part of what a session changed.
type Diff struct {
	Files []FileChange `json:"files"`
	// More counts the files that later parts begin.
	More int `json:"more_files,omitzero"`
	// Text is as git prints it, so its paths start at the top of the repository, if there is one.
	Text   string `json:"diff"`
	Cursor string `json:"cursor,omitempty"`
}

// FileChange is one file of a diff. A file that someone else changed between two of
// the session's runs has one for each.
type FileChange struct {
	// Path and From start at the workspace.
	Path string `json:"path"`
	// Status is added, modified, deleted or renamed, or "" if it is not known.
	Status    string `json:"status,omitempty"`
	From      string `json:"from,omitempty"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	// Omitted says what of the file the diff's text lacks, if anything.
	Omitted string `json:"omitted,omitempty"`
}

// Diff returns what runs changed. For one that is open, that is whatever has changed so far.
func (s *Store) Diff(ctx context.Context, w *workspace.Workspace, runs []Run, q Query) (*Diff, error) {
	diff, err := holding(ctx, s, func() (*Diff, error) {
		changes, unseen, err := s.chosen(ctx, w, runs, q.Run, q.Path)
		if err != nil {
			return nil, err
		}
		p, err := newPager(config.Key(fmt.Sprint(changes, unseen)), q)
		if err != nil {
			return nil, err
		}
		return p.diff, s.render(ctx, w, changes, unseen, q.Path, p)
	})
	if _, coded := errors.AsType[*problem.Error](err); err != nil && !coded && ctx.Err() == nil {
		return nil, problem.New(problem.DiffUnavailable, "the record cannot be read: %v", err)
	}
	return diff, err
}

// chosen returns the changes of one run or of all, oldest first, under any of the paths.
func (s *Store) chosen(ctx context.Context, w *workspace.Workspace, runs []Run, number int, paths ...string) (all []change, unseen []string, err error) {
	if number > len(runs) {
		return nil, nil, problem.New(problem.InvalidArguments, "there is no run %d; the session has had %d", number, len(runs))
	}
	for i, run := range runs {
		switch {
		case number != 0 && number != i+1:
			continue
		case run.Lost != "":
			return nil, nil, problem.New(problem.DiffUnavailable, "there is no record of run %d: %s; ask for the other runs one by one", i+1, run.Lost)
		case run.Open():
			run.Commanded = true
			if run.After, err = s.snapshot(ctx, w, scope{sub: run.Sub, known: true}); err != nil {
				return nil, nil, err
			}
		}
		changes, err := s.changes(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		all, unseen = append(all, changes...), append(unseen, run.Unseen...)
	}
	elsewhere := func(file string) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return under(file, path) })
	}
	return slices.DeleteFunc(all, func(c change) bool { return elsewhere(c.path) }), slices.DeleteFunc(sorted(unseen), elsewhere), nil
}

func under(file, path string) bool {
	return path == "" || path == "." || file == path || strings.HasPrefix(file, path+"/")
}

// layers joins the changes to a file that follow on from each other. What is left of a file that
// someone else changed in between goes into the next layer.
func layers(changes []change) (layered [][]change) {
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, func(a, b change) int { return strings.Compare(a.path, b.path) })
	depth := 0
	for i, c := range changes {
		switch {
		case i == 0 || changes[i-1].path != c.path:
			depth = 0
		case changes[i-1].after == c.before:
			layered[depth][len(layered[depth])-1].after = c.after
			continue
		default:
			depth++
		}
		if depth == len(layered) {
			layered = append(layered, nil)
		}
		layered[depth] = append(layered[depth], c)
	}
	return layered
}

func (s *Store) render(ctx context.Context, w *workspace.Workspace, changes []change, unseen []string, named string, p *pager) error {
	prefix := ""
	if root := git.Root(w.Dir); root != "" && root != w.Dir {
		prefix = w.Dir[len(root)+1:] + "/" // or git apply would pass over them
	}
	for _, layer := range layers(changes) {
		var shown []change
		for _, c := range layer {
			switch file := (FileChange{Path: c.path, Status: c.status()}); {
			case c.before == c.after:
			case !filepath.IsLocal(c.path):
				p.omit(file, "it is outside the workspace")
			case w.Protects(c.path):
				p.omit(file, "it is a secret")
			case !c.kept():
				p.omit(file, fmt.Sprintf("it was a secret, is over %d MB, or cannot be read", maxFileSize>>20))
			default:
				shown = append(shown, c)
			}
		}
		if err := s.patches(ctx, shown, prefix, named, p); err != nil {
			return err
		}
	}
	for _, path := range unseen {
		if filepath.IsLocal(path) {
			p.omit(FileChange{Path: path}, "its change is not recorded, as for a file that git ignores; read it")
		} else {
			p.omit(FileChange{Path: path}, "it is outside the workspace")
		}
	}
	return nil
}

func (c change) status() string {
	switch (entry{}) {
	case c.before:
		return "added"
	case c.after:
		return "deleted"
	}
	return "modified"
}

// pager is given all of a diff's files in order, and keeps those of one part.
type pager struct {
	diff *Diff
	// digest tells a cursor of this diff from one of another.
	digest string
	// skip is the number of files before the part, and offset where in the next it begins.
	skip, offset int
	seen, room   int
}

func newPager(digest string, q Query) (*pager, error) {
	const envelope = 300 // the reply's other fields
	p := &pager{diff: &Diff{Files: []FileChange{}}, digest: digest, room: q.Tokens - envelope}
	if _, err := fmt.Sscanf(q.Cursor, digest+".%d.%d", &p.skip, &p.offset); q.Cursor != "" && (err != nil || p.skip < 0 || p.offset < 0) {
		return nil, problem.New(problem.InvalidArguments, "the cursor is another diff's, or the files have changed since; begin again without one")
	}
	return p, nil
}

// wants reports whether the next file's patch is needed.
func (p *pager) wants() bool { return p.seen >= p.skip && p.diff.Cursor == "" }

func (p *pager) omit(file FileChange, why string) {
	file.Omitted = why
	p.add(file, "")
}

// add splits a patch only if no part could hold all of it.
func (p *pager) add(file FileChange, patch string) {
	defer func() { p.seen++ }()
	if !p.wants() {
		if p.diff.Cursor != "" {
			p.diff.More++
		}
		return
	}
	start := min(p.offset, len(patch))
	patch, p.offset = patch[start:], 0
	_, p.room = fitting(text.Marshal(file), p.room)
	n, left := fitting(patch, p.room)
	if left < 0 && len(p.diff.Files) > 0 {
		p.diff.Cursor, p.diff.More = fmt.Sprintf("%s.%d.0", p.digest, p.seen), 1
		return
	}
	if n < len(patch) {
		if end := strings.LastIndexByte(patch[:n], '\n'); end > n/2 {
			n = end + 1
		}
		file.Omitted, p.diff.Cursor = "the rest is in the next part", fmt.Sprintf("%s.%d.%d", p.digest, p.seen, start+n)
	}
	p.diff.Files, p.diff.Text, p.room = append(p.diff.Files, file), p.diff.Text+patch[:n], left
}

// fitting returns how many bytes of s fit in so many tokens once they are JSON, and the
// tokens left, which are negative if that is not all. No byte is more than a token, and
// lower-case letters and spaces pair up.
func fitting(s string, tokens int) (n, left int) {
	const whole = 10
	left = tokens * whole
	for i, r := range s {
		switch {
		case r == ' ' || r >= 'a' && r <= 'z':
			left -= 6
		case r == '\n' || r == '\t' || r == '\r' || r == '"' || r == '\\':
			left -= 2 * whole
		case r < ' ' || r == '\u2028' || r == '\u2029':
			left -= len(`\u0000`) * whole
		default:
			left -= len(string(r)) * whole
		}
		if left < 0 {
			return i, -1
		}
	}
	return len(s), left / whole
}
