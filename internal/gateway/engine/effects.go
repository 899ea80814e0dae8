package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
)

// maxFiles bounds a list of changed files, of which one command can make thousands.
const maxFiles = 200

// Effects are what a run did to the workspace.
type Effects struct {
	// Run counts the session's from 1.
	Run int `json:"run,omitzero"`
	// Files are from the workspace.
	Files []string `json:"files_changed"`
	More  int      `json:"more_files,omitzero"`
	// Commands are the latest, and MoreCommands counts those before.
	Commands     []opencode.Command `json:"commands"`
	MoreCommands int                `json:"more_commands,omitzero"`
	Overlapped   bool               `json:"overlapped,omitzero"`
	Discarded    []string           `json:"discarded,omitempty"`
	// Warnings say in words what the caller must not miss.
	Warnings []string `json:"warnings,omitempty"`
}

// NoEffects are those of a run that never began.
func NoEffects() Effects { return Effects{Files: []string{}, Commands: []opencode.Command{}} }

// effects records the run's end, if nobody has. unknown says that there may be more steps.
func (r *Run) effects(ctx context.Context, steps []*opencode.Message, unknown bool) (Effects, error) {
	s, e := r.server, NoEffects()
	deeds := s.deeds(steps)
	deeds.Unknown, deeds.Witnessed = unknown, r.witnessed.Load()
	ending, err := s.store.End(ctx, s.Workspace, r.Session, r.Message, deeds)
	if ctx.Err() != nil {
		return e, context.Cause(ctx)
	}
	s.open.Delete(r)
	files := ending.Files
	if ending.Number == 0 {
		files = s.snapshotFiles(steps)
	}
	e.Run, e.Overlapped, e.Discarded = ending.Number, ending.Overlapped, ending.Discarded[:min(len(ending.Discarded), maxFiles)]
	e.Files, e.More = append(e.Files, files[:min(len(files), maxFiles)]...), max(0, len(files)-maxFiles)

	warn := func(when bool, format string, args ...any) {
		if when {
			e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
		}
	}
	warn(e.Discarded != nil, "The run threw away uncommitted work in %d file(s), listed under discarded. The user can bring it back with: opencode-gateway restore %s --run %d",
		len(ending.Discarded), record.Label(r.Session), e.Run)
	warn(ending.Unkept > 0, "The run changed or removed %d secret or very large file(s), which cannot be restored.", ending.Unkept)
	warn(e.Overlapped, "Another run overlapped this one in the workspace, so these changes may include some of its own.")
	warn(ending.Late, "The files were recorded some time after the run, so these changes may include later ones.")
	warn(err != nil || ending.Lost != "" || ending.Number == 0 && deeds.Commands != nil && !steps[0].Snapshot.Taken,
		"The files were not recorded, so files_changed lacks what commands changed, and nothing can be restored.")
	return e, nil
}

func (s *Server) deeds(steps []*opencode.Message) (d record.Deeds) {
	for _, step := range steps {
		for _, path := range step.Edited {
			d.Edited = append(d.Edited, s.through(path))
		}
		for _, path := range step.Attempted {
			d.Attempted = append(d.Attempted, s.through(path))
		}
		for _, c := range step.Commands {
			d.Commands = append(d.Commands, c.Text)
		}
	}
	return d
}

// through returns the file that a tool uses when it is given a path, which may be a link's, from the workspace.
func (s *Server) through(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Workspace.Dir, path)
	}
	relative, _ := filepath.Rel(s.Workspace.Dir, config.Canonical(path)) // both are absolute
	return relative
}

// abandon records the end of a run whose server can no longer tell of it.
func (r *Run) abandon(ctx context.Context) *Outcome {
	effects, _ := r.effects(context.WithoutCancel(ctx), nil, true) // only the context's end is an error
	return &Outcome{Failure: errGone, Effects: effects}
}

// runs returns a session's, those that are over with their ends, and those that this record has not seen.
func (s *Server) runs(ctx context.Context, session string) ([]record.Run, error) {
	rec, err := s.store.Session(session)
	if i := slices.IndexFunc(rec.Runs, record.Run.Open); i >= 0 {
		if _, err := s.Run(session, rec.Runs[i].Message).Look(ctx); err != nil {
			return nil, err
		}
		rec, err = s.store.Session(session)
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
	return s.store.Update(ctx, session, func(rec *record.Session) {
		rec.Runs = append(rec.Runs, slices.DeleteFunc(runs, func(r record.Run) bool { return rec.Find(r.Message) >= 0 })...)
	})
}
