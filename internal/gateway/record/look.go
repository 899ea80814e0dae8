package record

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// look gives a run its After, as the workspace is now, and returns the changes that may be its own.
func (s *scanner) look(ctx context.Context, w *workspace.Workspace, run *Run) ([]change, error) {
	after, changes, err := s.since(ctx, w, run.Sub, run.Before)
	if err != nil {
		return nil, err
	}
	j := newJudge(disk(w.Above(run.Sub).Dir), *run, changes)
	var actual, apparent []change
	for _, c := range changes {
		v := j.verdict(c)
		if v == changed {
			actual = append(actual, c)
			continue
		}
		apparent = append(apparent, c)
		if path := run.fromWorkspace(c.path); v == cleared && run.Commanded {
			run.Cleared = append(run.Cleared, path)
		} else if v == unrecorded && run.Commanded {
			run.Unseen = append(run.Unseen, path)
		}
	}
	if run.After, err = s.withoutChanges(ctx, after.tree, apparent, actual); err != nil {
		return nil, err
	}
	actual = run.credited(actual)
	run.Secrets, run.Copies = sorted(run.Secrets, after.secrets), copiesOf(actual)
	return actual, nil
}

// since takes a snapshot, and compares an earlier tree with it. That tree's files are looked for even where it would skip them.
func (s *scanner) since(ctx context.Context, w *workspace.Workspace, sub, tree string) (now snapshot, changes []change, err error) {
	for sc := (scope{sub: sub, partial: true}); ; {
		if now, err = s.snapshot(ctx, w, sc); err != nil {
			return now, nil, err
		}
		if changes, err = s.trees.compare(ctx, tree, now.tree); err != nil || sc.also != nil {
			return now, changes, err
		}
		d := disk(w.Above(sub).Dir)
		passedOver := where(changes, func(c change) bool { return !c.after.exists() && !c.before.skipped() && d.stat(c.path).isFile() })
		if sc.also = pathsOf(passedOver); sc.also == nil {
			return now, changes, nil
		}
	}
}

// withoutChanges returns a tree with some changes taken back. A skipped directory stays out where another change is in it.
func (s *scanner) withoutChanges(ctx context.Context, tree string, changes, others []change) (string, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	return s.trees.build(ctx, tree, func(b builder) {
		for _, c := range changes {
			b.set(c.path, c.before)
		}
		for _, c := range others {
			if c.after.exists() {
				b.set(c.path, c.after)
			}
		}
	})
}

// verdict is what a difference between two snapshots comes to.
type verdict int

const (
	changed verdict = iota
	// unchanged is a difference only in how the file was recorded.
	unchanged
	// unrecorded is a change to something that the first snapshot lacks.
	unrecorded
	// cleared is the removal of a directory that a tool can rebuild.
	cleared
)

type judge struct {
	disk disk
	run  Run
	// skipped are the directories that the first snapshot did not enter, and sums those of its files that have changed.
	skipped, sums map[string]bool
	// newRepositories are the directories in which a .git has been made.
	newRepositories []string
}

func newJudge(d disk, run Run, changes []change) judge {
	j := judge{disk: d, run: run, skipped: map[string]bool{}, sums: map[string]bool{}}
	for _, c := range changes {
		j.skipped[c.path], j.sums[c.before.sum()] = c.before.skipped(), true
		if isGitConfig(c.path) && !c.before.exists() {
			j.newRepositories = append(j.newRepositories, path.Dir(c.path)+"/")
		}
	}
	return j
}

func (j judge) verdict(c change) verdict {
	if c.inGit() && c.before.exists() {
		return changed
	}
	switch now := j.disk.stat(c.path); {
	case same(c.before, c.after), c.before.sum() == now.sum():
		return unchanged
	case c.before.is(rebuildableDir) && !now.isDir():
		return cleared
	case c.before.is(crowdedDir):
		return unrecorded
	case c.before.skipped(), c.after.skipped() && !c.before.exists():
		return unchanged
	case !c.before.exists():
		return j.verdictOnNew(c, now)
	}
	return changed
}

// verdictOnNew tells a new file from one that was there and not recorded, which a restore must not delete.
func (j judge) verdictOnNew(c change, now stamp) verdict {
	if slices.ContainsFunc(j.newRepositories, func(dir string) bool { return strings.HasPrefix(c.path, dir) }) {
		return unchanged // the rest of it is not recorded, so a restore leaves it whole
	}
	hidden := !j.run.Whole && c.after.mode == standIn || slices.Contains(rebuildableFiles, path.Ext(c.path))
	for dir := path.Dir(c.path); dir != "."; dir = path.Dir(dir) {
		hidden = hidden || j.skipped[dir]
	}
	made, written := born(j.disk.path(c.path)), !earlier(now.Modified, j.run.Began)
	switch {
	case !earlier(made, j.run.Began) || j.sums[c.after.sum()]:
		return changed
	case hidden && !written:
		return unchanged
	case hidden, made != 0 && !written: // the latter was moved here
		return unrecorded
	}
	return changed
}
