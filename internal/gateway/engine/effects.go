package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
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
	// DiscardedRefs are the branches, tags and stashes that it deleted or moved back.
	DiscardedRefs []string `json:"discarded_refs,omitempty"`
	// Unrecoverable are the paths that it changed and that no restore can put back.
	Unrecoverable []string `json:"unrecoverable,omitempty"`
	// HomeFiles are those that changed, perhaps by its hand, in the project of which it had a private copy.
	HomeFiles []string `json:"project_files_changed,omitempty"`
	crashed   bool
	// Warnings say in words what the caller must not miss.
	Warnings []string `json:"warnings,omitempty"`
}

// NoEffects are those of a run that never began.
func NoEffects() Effects { return Effects{Files: []string{}, Commands: []opencode.Command{}} }

// effects records the run's end, if nobody has. unknown says that there may be more steps.
func (r *Run) effects(ctx context.Context, steps []*opencode.Message, unknown bool) (Effects, error) {
	s, e := r.server, NoEffects()
	activity := s.activityIn(steps)
	activity.Unknown, activity.Witnessed = unknown, r.witnessed.Load()
	ending, err := s.store.End(ctx, s.Workspace, r.Session, r.Message, activity)
	if ctx.Err() != nil {
		return e, context.Cause(ctx)
	}
	s.open.Delete(r)
	files := ending.Files
	if ending.Number == 0 {
		files = s.snapshotFiles(steps)
	}
	e.Run, e.Overlapped, e.crashed = ending.Number, ending.Overlapped, ending.Crashed
	e.Files, e.More = append(e.Files, first(files)...), max(0, len(files)-maxFiles)
	e.warnOfLosses(ending, fmt.Sprintf("opencode-gateway restore %s --run %d", record.Label(r.Session), e.Run))
	e.warn(e.Overlapped, "Another run overlapped this one in the workspace, so these changes may include some of its own.")
	e.warn(ending.Late && ending.Before != "", "The files were recorded some time after the run, so these changes may include later ones.")
	e.warn(ending.Lost != "", "The run's end could not be recorded, so files_changed lacks what commands changed. A restore can still put back its start.")
	e.warn(err != nil || ending.Number == 0 && activity.Commands != nil && !steps[0].Snapshot.Taken,
		"The files were not recorded, so files_changed lacks what commands changed, and nothing can be restored.")
	return e, nil
}

func first(names []string) []string { return names[:min(len(names), maxFiles)] }

func (e *Effects) warn(when bool, format string, args ...any) {
	if when {
		e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
	}
}

// warnOfLosses takes the command that undoes the run.
func (e *Effects) warnOfLosses(ending record.Ending, restore string) {
	repositories, unkept := ending.Repositories, ending.Unkept
	if home := ending.Home; home.Touched() {
		e.HomeFiles, repositories = first(slices.Concat(home.Edited, home.Unseen)), home.Repositories
		const after = "; see project_files_changed. The user can take that back with: %s --project"
		e.warn(home.Reached, "The run left its worktree, and changed the real project"+after, restore)
		e.warn(!home.Reached, "The real project changed while the run had a command running. That may be the user's own work, or the run's"+after, restore)
	}
	var refs []string
	who := "The run"
	for _, r := range repositories {
		for _, m := range r.Moves {
			if m.Loses() {
				refs = append(refs, m.Label())
			}
			if m.Loses() && !m.Own {
				who = "The run, or the user meanwhile,"
			}
		}
		if r.Unkept {
			unkept = append(unkept, filepath.Base(r.Dir)+"/.git")
		}
	}
	e.Discarded, e.DiscardedRefs, e.Unrecoverable = first(ending.Discarded), first(refs), first(unkept)
	e.warn(len(e.Discarded) > 0, "The run threw away uncommitted work in %d file(s), listed under discarded. The user can bring it back with: %s",
		len(ending.Discarded), restore)
	e.warn(len(refs) > 0, "%s deleted or moved back %s. The user can bring that back with: %s", who, some(refs), restore)
	e.warn(len(unkept) > 0, "The run changed or removed %s, which cannot be restored: that is too large to keep, or is outside what is recorded.", some(unkept))
	e.warn(len(ending.Cleared) > 0, "The run removed %s, which is not recorded, since a tool can rebuild it.", some(ending.Cleared))
}

// some names the first of a list.
func some(names []string) string {
	const most = 5
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, text.Quote(name, 200))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

func (s *Server) activityIn(steps []*opencode.Message) (d record.Activity) {
	d.Edited = map[string]time.Time{}
	for _, step := range steps {
		for _, path := range step.Edited {
			d.Edited[s.through(path)] = step.EditedBy
		}
		for _, path := range step.Attempted {
			d.Attempted = append(d.Attempted, s.through(path))
		}
		for _, c := range step.Commands {
			d.Commands = append(d.Commands, record.Command{Text: c.Text, Dir: s.through(c.Workdir), Began: c.Began, Ended: c.Ended})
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
