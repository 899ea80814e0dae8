package engine

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
)

// Diff returns a part of what a session changed. It holds nothing of what was uncommitted before.
func (s *Server) Diff(ctx context.Context, session string, q record.Query) (*record.Diff, error) {
	runs, err := s.runs(ctx, session)
	if problem.Has(err, problem.OpenCodeError) {
		return nil, problem.New(problem.DiffUnavailable, "%s", problem.From(err).Message)
	} else if err != nil {
		return nil, err
	}
	if len(runs) > 0 && git.Root(s.Workspace.Dir) == "" && !slices.ContainsFunc(runs, func(r record.Run) bool { return r.Lost != notKept }) {
		return nil, problem.New(problem.NotGitRepository, "the session is not in the gateway's record, and OpenCode keeps none outside a git repository")
	}
	return s.store.Diff(ctx, s.Workspace, runs, q)
}

// runs returns a session's, those that are over with their ends, and those that this record has not seen.
func (s *Server) runs(ctx context.Context, session string) ([]record.Run, error) {
	rec, err := s.store.Sessions.Get(session)
	if i := slices.IndexFunc(rec.Runs, record.Run.Open); i >= 0 {
		if _, err := s.Run(session, rec.Runs[i].Message).Look(ctx); err != nil {
			return nil, err
		}
		rec, err = s.store.Sessions.Get(session)
	}
	if err != nil {
		return nil, err
	}
	unseen, err := s.importRuns(ctx, session, rec)
	return append(rec.Runs, unseen...), err
}

// catchUp completes an idle session's record, so that the next run gets the right number.
func (s *Server) catchUp(ctx context.Context, session string) error {
	var fresh bool
	if s.monitor.with(session, func(w *watched) { fresh, w.fresh = w.fresh, false }); fresh {
		return nil
	}
	s.monitor.outdate(session)
	runs, err := s.runs(ctx, session)
	if err != nil {
		return err
	}
	return s.store.Sessions.Update(ctx, session, func(rec *record.Session) {
		rec.Runs = append(rec.Runs, slices.DeleteFunc(runs, func(r record.Run) bool { return rec.Find(r.Message) >= 0 })...)
	})
}

// The rest of this file is for runs that are not in our record: those of the first release, and those
// of a gateway elsewhere that shares opencode.url. OpenCode 1's own snapshots stand in.

const notKept = "it is too old, or another machine's gateway ran it"

// importRuns returns the runs that have followed those of rec, oldest first.
func (s *Server) importRuns(ctx context.Context, session string, rec record.Session) (runs []record.Run, err error) {
	var messages []*opencode.Message
	for m, err := range s.Client.Messages(ctx, session) {
		if err != nil {
			return nil, err
		} else if m.Ours() && rec.Find(m.ID) >= 0 {
			break
		}
		// A fork's messages are not ours, and the record of one that we made has their runs.
		if messages = append(messages, m); m.Ours() || m.FromUser && m.Text != "" && rec.Version == 0 {
			slices.Reverse(messages)
			run, err := s.importRun(ctx, messages)
			if err != nil {
				return nil, err
			}
			runs, messages = append(runs, run), nil
		}
	}
	slices.Reverse(runs)
	return runs, nil
}

// importRun takes a user's message, and all up to the next.
func (s *Server) importRun(ctx context.Context, messages []*opencode.Message) (record.Run, error) {
	run := record.Run{Message: messages[0].ID, Began: messages[0].Created}
	activity := s.activityIn(messages)
	if len(activity.Edited) == 0 && activity.Attempted == nil && activity.Commands == nil {
		return run, nil
	} else if !slices.ContainsFunc(messages, func(m *opencode.Message) bool { return m.Snapshot.Taken }) {
		run.Lost = notKept
		return run, nil
	}
	changed := s.snapshotFiles(messages)
	before, after, shown := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, m := range messages {
		for _, d := range m.Snapshot.Diffs {
			path, _ := filepath.Rel(s.Workspace.Dir, filepath.Join(s.place.Worktree, d.File))
			isText := d.Patch != "" && !strings.ContainsRune(d.Patch, utf8.RuneError)
			if !isText || !slices.Contains(changed, path) || !filepath.IsLocal(path) || s.Workspace.Protects(path) {
				continue
			}
			old, current := sides(d.Patch)
			if !shown[path] && d.Status != "added" {
				before[path] = old
			}
			after[path], shown[path] = current, true
			if d.Status == "deleted" {
				delete(after, path)
			}
		}
	}
	cutShort := s.snapshotFiles(slices.DeleteFunc(slices.Clone(messages), func(m *opencode.Message) bool { return m.Snapshot.Finished }))
	run.Unseen = slices.DeleteFunc(changed, func(path string) bool {
		old, existed := before[path]
		current, exists := after[path]
		return shown[path] && !slices.Contains(cutShort, path) && (!existed || !exists || old != current)
	})
	return s.store.Import(ctx, run, before, after)
}

// snapshotFiles returns the files that steps changed. OpenCode's own list has whatever anyone
// changed meanwhile, so it counts only if a step ran a command, or an edit was cut short.
func (s *Server) snapshotFiles(steps []*opencode.Message) []string {
	files := slices.Collect(maps.Keys(s.activityIn(steps).Edited))
	for _, step := range steps {
		for _, path := range step.Snapshot.Files {
			if relative, err := filepath.Rel(s.Workspace.Dir, path); err == nil && (step.Commands != nil || step.Attempted != nil) {
				files = append(files, relative)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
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
