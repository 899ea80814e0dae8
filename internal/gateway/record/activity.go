package record

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/shell"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Activity is what a run is known to have done.
type Activity struct {
	// Edited has the paths, from the workspace, that its tools wrote, and when each last ended.
	Edited map[string]time.Time
	// Attempted are those of edits that may not have been made.
	Attempted []string
	Commands  []Command
	// Unknown says that there may be more.
	Unknown bool
	// Witnessed says that the caller has followed the run to its end.
	Witnessed bool

	crashed bool
}

// Command is a call of the shell. Its times are zero if they are not known.
type Command struct {
	// Dir is from the workspace.
	Text, Dir    string
	Began, Ended time.Time
}

func (d Activity) edited() []string { return slices.Sorted(maps.Keys(d.Edited)) }

// conduct is a run's activity with its commands read.
type conduct struct {
	Activity
	dir string
	// writes has what each command is seen to write, with links followed.
	writes []shell.Paths
	script shell.Script
}

func (d Activity) read(dir string) conduct {
	did := conduct{Activity: d, dir: dir}
	for _, c := range d.Commands {
		script, _ := shell.Parse(c.Text, filepath.Join(dir, c.Dir)) // then it is seen to write nothing
		var writes shell.Paths
		for _, path := range script.Writes() {
			writes = append(writes, filepath.Join(config.Canonical(filepath.Dir(path)), filepath.Base(path)))
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				writes = append(writes, config.Canonical(path))
			}
		}
		did.writes, did.script = append(did.writes, slices.Compact(writes)), append(did.script, script...)
	}
	return did
}

// grace allows for the clocks of OpenCode and of the file system.
const grace = 50 * time.Millisecond

// wroteLast reports whether the run wrote an absolute path by name, and nobody has since.
func (did conduct) wroteLast(path string) bool {
	when := time.Unix(0, touched(path))
	_, err := os.Lstat(path)
	by := func(ended time.Time) bool { return err != nil || ended.IsZero() || when.Add(-grace).Before(ended) }
	relative, _ := filepath.Rel(did.dir, path) // both are absolute
	if ended, edited := did.Edited[relative]; edited && by(ended) {
		return true
	}
	for i, c := range did.Commands {
		if did.writes[i].Cover(path) && by(c.Ended) && when.Add(grace).After(c.Began) {
			return true
		}
	}
	return false
}

// own returns the files whose last change is known to be the run's.
func (did conduct) own(changes []change) []string {
	return sorted(where(pathsOf(changes), func(path string) bool { return did.wroteLast(filepath.Join(did.dir, path)) }))
}

// commanding reports whether a command may have been running when an absolute path last changed.
func (did conduct) commanding(path string) bool {
	when := time.Unix(0, touched(path))
	return did.Unknown || slices.ContainsFunc(did.Commands, func(c Command) bool {
		return when.Add(grace).After(c.Began) && (c.Ended.IsZero() || when.Add(-grace).Before(c.Ended))
	})
}

// writesIn reports whether a command is seen to write or remove something in a directory.
func (did conduct) writesIn(dir string) bool {
	return slices.ContainsFunc(slices.Concat(did.writes...), func(path string) bool { return config.Within(path, dir) })
}

// reaches reports whether a command names a directory, or runs git there.
func (did conduct) reaches(dir string) bool {
	return slices.ContainsFunc(did.Commands, func(c Command) bool { return strings.Contains(c.Text, dir) }) ||
		slices.ContainsFunc(did.script.GitDirs(), func(at string) bool { return config.Within(config.Canonical(at), dir) })
}

// written returns, from the workspace, those of some absolute paths that a command names and that have changed since the run began.
func (did conduct) written(run Run, which func(path string) bool) (paths []string) {
	for _, path := range where(sorted(slices.Concat(did.writes...)), which) {
		if relative, err := filepath.Rel(did.dir, path); err == nil && !earlier(touched(path), run.Began) {
			paths = append(paths, relative)
		}
	}
	return paths
}

// outside returns what its commands wrote beyond the record's top.
func (did conduct) outside(run Run, top string) []string {
	return did.written(run, func(path string) bool { return !config.Within(path, top, run.homeDir()) && !scratch(path, top) })
}

// unseen returns what a run's tools wrote where the record does not reach, and what its commands did in a skipped directory.
func (s *Store) unseen(ctx context.Context, w *workspace.Workspace, run Run, did conduct, changes []change) []string {
	top, changed := w.Above(run.Sub).Dir, sorted(pathsOf(changes))
	paths := where(did.edited(), func(path string) bool { return !among(changed, path) })
	inside := where(did.written(run, func(path string) bool { return config.Within(path, top) }), func(path string) bool { return !among(changed, path) })
	if len(paths)+len(inside) == 0 {
		return nil
	}
	recorded, _ := s.trees.entries(ctx, run.After, nil) // then all of them are unseen
	for _, path := range inside {
		for dir := filepath.Join(run.Sub, path); dir != "."; dir = filepath.Dir(dir) {
			switch e := recorded[dir]; {
			case e.skipped() && w.Protects(path) && !versioning.MatchString(path):
				paths = append(paths, path)
			case e.is(crowdedDir):
				paths = append(paths, run.fromWorkspace(dir))
			}
		}
	}
	return where(paths, func(path string) bool {
		e := recorded[filepath.Join(run.Sub, path)]
		return (!e.exists() || e.skipped()) && !config.Within(filepath.Join(w.Dir, path), run.homeDir())
	})
}

// scratch reports whether a path is a device, or in a temporary directory that does not hold the workspace too.
func scratch(path, workspace string) bool {
	return slices.ContainsFunc([]string{"/dev", "/tmp", "/var/tmp", os.TempDir()}, func(dir string) bool {
		dir = config.Canonical(dir)
		return config.Within(path, dir) && !config.Within(workspace, dir)
	})
}
