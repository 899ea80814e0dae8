package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// maxDiff is the size of a diff's text. Files past it are listed without theirs.
const maxDiff = 256 << 10

// Diff is what a session changed.
type Diff struct {
	Files []FileChange `json:"files"`
	More  int          `json:"more_files,omitzero"`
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
	// Omitted says what of the file the diff's text lacks, if anything.
	Omitted string `json:"omitted,omitempty"`
}

// revision is a file before and after one or more runs.
type revision struct {
	path, before, after string
	added, deleted      bool
	omitted             string
	// cutShort says that a step which changed it never ended, and so was not recorded.
	cutShort bool
}

const unrecorded = "no change is recorded: it is as it was, is ignored by git, or is very large"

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

// revisions are oldest first. behind says that OpenCode may be yet to record the session's
// last step. The plugin has had it record the others.
func (s *Server) revisions(ctx context.Context, session string) (all []revision, behind bool, err error) {
	changed := map[string]bool{} // whether it was cut short
	var last *opencode.Message
	for m, err := range s.client.Messages(ctx, session, pageSize) {
		if err != nil {
			return nil, false, err
		}
		if m.Info.Role == "assistant" {
			finished := m.Finished()
			for _, path := range s.changedIn(m) {
				changed[path] = changed[path] || !finished
			}
			if last == nil && finished {
				last = m
			}
			continue
		}
		diffs := map[string]opencode.FileDiff{}
		for _, d := range m.Diffs() {
			diffs[filepath.Join(s.worktree, d.File)] = d
		}
		for path, cutShort := range changed {
			r := s.revisionOf(path, diffs)
			r.cutShort = cutShort
			all = append(all, r)
		}
		if last != nil && last.Info.ParentID == m.Info.ID {
			behind = s.lacks(diffs, last)
		}
		clear(changed)
	}
	slices.Reverse(all)
	return all, behind, nil
}

// lacks reports whether a step has only just ended, and its files are not as the diffs have them.
func (s *Server) lacks(diffs map[string]opencode.FileDiff, step *opencode.Message) bool {
	if ended := step.Info.Time.Completed; ended != 0 && time.Since(time.UnixMilli(ended)) > settleTimeout {
		return false
	}
	return slices.ContainsFunc(s.changedIn(step), func(path string) bool {
		r := s.revisionOf(path, diffs)
		now, err := s.Workspace.Read(path)
		return r.omitted == unrecorded || err == nil && r.omitted == "" && now != r.after
	})
}

// revisionOf takes the diffs by their files' full paths.
func (s *Server) revisionOf(path string, diffs map[string]opencode.FileDiff) revision {
	d, recorded := diffs[filepath.Join(s.Workspace.Dir, path)]
	r := revision{path: path, added: d.Status == "added", deleted: d.Status == "deleted"}
	switch r.before, r.after = sides(d.Patch); {
	case !recorded:
		r.omitted = unrecorded
	case d.Patch == "":
		r.omitted = "it is binary"
	case strings.ContainsRune(d.Patch, utf8.RuneError):
		r.omitted = "it is not UTF-8"
	case d.Status == "modified" && r.before == r.after:
		r.omitted = "only its mode changed"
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
		if n := len(joined) - 1; n >= 0 && joined[n].path == r.path && joined[n].after == r.before && joined[n].omitted == r.omitted && !joined[n].cutShort && !r.cutShort {
			joined[n].after, joined[n].deleted = r.after, r.deleted
		} else {
			joined = append(joined, r)
		}
	}
	return slices.DeleteFunc(joined, func(r revision) bool {
		return r.added && r.deleted || r.omitted == "" && !r.cutShort && r.added == r.deleted && r.before == r.after
	})
}

func (s *Server) render(revisions []revision) *Diff {
	revisions = join(revisions)
	diff := &Diff{Files: []FileChange{}, More: max(0, len(revisions)-maxFiles)}
	for _, r := range revisions[:len(revisions)-diff.More] {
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
		if r.cutShort {
			file.Omitted = "what was done to it in a step that is still running or was cut short; read the file"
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
