package record

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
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
		chosen, each, err := s.scanner.chosen(ctx, w, runs, q.Run)
		if err != nil {
			return nil, err
		}
		var changes []change
		var unseen []string
		for i, run := range chosen {
			changes = append(changes, where(each[i], func(c change) bool { return run.lists(c) && under(c.path, q.Path) })...)
			unseen = sorted(unseen, where(run.Unseen, func(path string) bool { return under(path, q.Path) }))
		}
		// A stand-in's ID comes from its content, so no cursor may.
		p, err := newPager(config.Key(fmt.Sprint(where(changes, change.inGit), pathsOf(changes), unseen)), q)
		if err != nil {
			return nil, err
		}
		known, err := s.scanner.secretsOf(ctx, w, runs)
		if err != nil {
			return nil, err
		}
		return p.diff, renderer{s.trees, s.copies, w, known, q.Path, p}.render(ctx, changes, unseen)
	})
	if _, coded := errors.AsType[*problem.Error](err); err != nil && !coded && ctx.Err() == nil {
		return nil, problem.New(problem.DiffUnavailable, "the record cannot be read: %v", err)
	}
	return diff, err
}

// chosen returns one run or all, oldest first, and the changes of each. One whose end is not recorded ends now.
func (s *scanner) chosen(ctx context.Context, w *workspace.Workspace, all []Run, number int) (runs []Run, changes [][]change, err error) {
	if number > len(all) {
		return nil, nil, problem.New(problem.InvalidArguments, "there is no run %d; the session has had %d", number, len(all))
	}
	for i, run := range all {
		var own []change
		switch {
		case number != 0 && number != i+1:
			continue
		case run.Before == "" && run.Lost != "":
			return nil, nil, problem.New(problem.DiffUnavailable, "there is no record of run %d: %s; ask for the other runs one by one", i+1, run.Lost)
		case run.Before != "" && run.After == "":
			if run.Commanded = true; run.Open() {
				run.Repositories = lostRefs(ctx, run.Repositories, true, conduct{})
			}
			own, err = s.look(ctx, w, &run)
		default:
			own, err = s.trees.changesOf(ctx, run)
		}
		if err != nil {
			return nil, nil, err
		}
		runs, changes = append(runs, run), append(changes, own)
	}
	return runs, changes, nil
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
		case same(changes[i-1].after, c.before):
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

// renderer gives a pager the files of a diff.
type renderer struct {
	trees   *trees
	copies  *copies
	w       *workspace.Workspace
	secrets secrets
	// named is the path that was asked for.
	named string
	*pager
}

func (r renderer) render(ctx context.Context, changes []change, unseen []string) error {
	prefix := ""
	if root := git.Root(r.w.Dir); root != "" && root != r.w.Dir {
		prefix = r.w.Dir[len(root)+1:] + "/" // or git apply would pass over them
	}
	ignored := map[string]bool{} // so that one which is moved stays out of sight
	for _, c := range changes {
		ignored[c.before.sum()] = ignored[c.before.sum()] || c.before.is(ignoredFile)
	}
	for _, layer := range layers(changes) {
		var shown []change
		for _, c := range where(layer, func(c change) bool { return !same(c.before, c.after) && !c.before.skipped() }) {
			if why := r.withheld(c, ignored[c.after.sum()] && !c.before.exists()); why != "" {
				r.omit(FileChange{Path: c.path, Status: c.status()}, why)
			} else {
				shown = append(shown, c)
			}
		}
		if err := r.patches(ctx, shown, prefix); err != nil {
			return err
		}
	}
	for _, path := range unseen {
		if filepath.IsLocal(path) {
			r.omit(FileChange{Path: path}, "its change is not recorded; read it")
		} else {
			r.omit(FileChange{Path: path}, "it is outside the workspace")
		}
	}
	return nil
}

// withheld says why a change has no patch, or returns "".
func (r renderer) withheld(c change, wasIgnored bool) string {
	switch {
	case !filepath.IsLocal(c.path):
		return "it is outside the workspace"
	case r.w.Protects(c.path):
		return "it is a secret"
	case c.before.is(secretFile) || c.after.is(secretFile) || r.secrets.copiedBy(c):
		return "it is a copy of a secret"
	case c.before.is(ignoredFile) || c.after.is(ignoredFile) || wasIgnored:
		return "git ignores it, or did; read it"
	case !c.inGit():
		return fmt.Sprintf("it was a secret, is over %d MB, or cannot be read", maxFileSize>>20)
	}
	return ""
}
