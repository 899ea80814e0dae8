package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// maxDiff is the size of a diff's text. Files past it are listed without theirs.
const maxDiff = 256 << 10

// Diff is what a session changed.
type Diff struct {
	Files []FileChange `json:"files"`
	// Text is a unified diff, with paths from the workspace.
	Text string `json:"diff"`
}

// FileChange is one file of a diff. A file that someone else changed between two of
// the session's runs has one for each.
type FileChange struct {
	Path string `json:"path"`
	// Status is added, modified or deleted, or "" if it is not known.
	Status    string `json:"status,omitempty"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	// Omitted says why the diff's text lacks the file, if it does.
	Omitted string `json:"omitted,omitempty"`
}

// revision is a file before and after one or more runs.
type revision struct {
	path, before, after string
	added, deleted      bool
	omitted             string
}

const unrecorded = "it is ignored by git, is very large, or was changed in a step that has not ended"

// Diff returns what a session changed, from the snapshots that OpenCode takes around
// each step. So it holds nothing of what was uncommitted before.
func (s *Server) Diff(ctx context.Context, session string) (*Diff, error) {
	if s.worktree == "/" {
		return nil, problem.New(problem.NotGitRepository, "%s is not in a git repository, so no diff is kept", s.Workspace.Dir)
	}
	for deadline := time.Now().Add(settleTimeout); ; time.Sleep(5 * settlePause) {
		revisions, behind, err := s.revisions(ctx, session)
		if problem.Has(err, problem.OpenCodeError) {
			return nil, problem.New(problem.DiffUnavailable, "%s", problem.From(err).Message)
		} else if err != nil {
			return nil, err
		}
		if !behind || time.Now().After(deadline) {
			return s.render(revisions), nil
		}
	}
}

// revisions are oldest first. behind says that OpenCode may be yet to record the last.
func (s *Server) revisions(ctx context.Context, session string) (all []revision, behind bool, err error) {
	var changed []string
	var ended time.Time
	for m, err := range s.client.Messages(ctx, session, pageSize) {
		if err != nil {
			return nil, false, err
		}
		if m.Info.Role == "assistant" {
			changed, ended = append(changed, s.changedIn(m)...), latest(ended, time.UnixMilli(m.Info.Time.Completed))
			continue
		}
		diffs := m.Diffs()
		for _, path := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(changed)))) {
			r := s.revisionOf(path, diffs)
			if all = append(all, r); time.Since(ended) < settleTimeout {
				now, err := s.Workspace.Read(path)
				behind = behind || r.omitted == unrecorded || err == nil && now != r.after
			}
		}
		changed, ended = nil, time.Time{}
	}
	slices.Reverse(all)
	return all, behind, nil
}

func (s *Server) revisionOf(path string, diffs []opencode.FileDiff) revision {
	full := filepath.Join(s.Workspace.Dir, path)
	i := slices.IndexFunc(diffs, func(d opencode.FileDiff) bool { return filepath.Join(s.worktree, d.File) == full })
	if i < 0 {
		return revision{path: path, omitted: unrecorded}
	}
	r := revision{path: path, added: diffs[i].Status == "added", deleted: diffs[i].Status == "deleted"}
	if r.before, r.after = sides(diffs[i].Patch); diffs[i].Patch == "" {
		r.omitted = "it is binary"
	}
	return r
}

// sides returns both versions of a file from a patch that has all of it as context.
func sides(patch string) (before, after string) {
	_, hunk, _ := strings.Cut(patch, "\n@@")
	_, hunk, _ = strings.Cut(hunk, "\n")
	var old, current strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(hunk, "\n\\ No newline at end of file\n", "\x00\n")) {
		content := strings.TrimSuffix(line[1:], "\x00\n") // no text file holds a NUL
		if line[0] != '+' {
			old.WriteString(content)
		}
		if line[0] != '-' {
			current.WriteString(content)
		}
	}
	return old.String(), current.String()
}

// join makes one revision of those that follow on from each other, and sorts by path.
func join(revisions []revision) (joined []revision) {
	slices.SortStableFunc(revisions, func(a, b revision) int { return strings.Compare(a.path, b.path) })
	for _, r := range revisions {
		if n := len(joined) - 1; n >= 0 && joined[n].path == r.path && joined[n].after == r.before && joined[n].omitted == r.omitted {
			joined[n].after, joined[n].deleted = r.after, r.deleted
		} else {
			joined = append(joined, r)
		}
	}
	return slices.DeleteFunc(joined, func(r revision) bool {
		return r.added && r.deleted || r.omitted == "" && r.added == r.deleted && r.before == r.after
	})
}

func (s *Server) render(revisions []revision) *Diff {
	diff := &Diff{Files: []FileChange{}}
	for _, r := range join(revisions) {
		file, from, to := FileChange{Path: r.path, Status: "modified", Omitted: r.omitted}, label("a/"+r.path), label("b/"+r.path)
		switch {
		case r.added:
			file.Status, from = "added", "/dev/null"
		case r.deleted:
			file.Status, to = "deleted", "/dev/null"
		case r.omitted == unrecorded:
			file.Status = ""
		}
		if !filepath.IsLocal(r.path) || s.Workspace.Protects(r.path) {
			file.Omitted = "it is a secret, or is outside the workspace"
		}
		if file.Omitted == "" {
			patch := udiff.Unified(from, to, r.before, r.after)
			_, hunks, _ := strings.Cut(patch, "\n@@")
			file.Additions, file.Deletions = strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
			if len(diff.Text)+len(patch) > maxDiff {
				file.Omitted, patch = "the diff would be too long", ""
			}
			diff.Text += patch
		}
		diff.Files = append(diff.Files, file)
	}
	return diff
}

// label quotes a name as git does, so that it cannot begin a line of the diff.
func label(name string) string {
	if quoted := strconv.QuoteToGraphic(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
