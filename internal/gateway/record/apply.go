package record

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// Unapplied returns the files that have changed in a session's worktree, and have not been brought home.
func (s *Store) Unapplied(ctx context.Context, rules *workspace.Rules, rec Session) ([]string, error) {
	if rec.Worktree == nil || !rec.Worktree.Exists() {
		return nil, nil
	}
	return holding(ctx, s, func() ([]string, error) {
		changes, unseen, err := s.pending(ctx, &workspace.Workspace{Dir: rec.Worktree.Dir, Rules: rules}, rec)
		return sorted(pathsOf(changes), unseen), err
	})
}

// pending returns a worktree's changes since its Base, and the work that the record does not reach: its own commits, and some files that a tool wrote.
// Of the new files that git ignores, only those that a tool wrote are anyone's work. Paths start at its top.
func (s *Store) pending(ctx context.Context, w *workspace.Workspace, rec Session) (changes []change, unseen []string, err error) {
	t := rec.Worktree
	var edited []string
	for _, run := range rec.Runs {
		for _, name := range run.Edited {
			edited = append(edited, filepath.Join(t.Sub, name))
		}
	}
	edited = where(sorted(edited), filepath.IsLocal)
	now, changes, err := s.scanner.since(ctx, w, t.Sub, t.Base)
	if err != nil {
		return nil, nil, err
	}
	there, home := disk(w.Above(t.Sub).Dir), disk(w.At(t.Home).Above(t.Sub).Dir)
	changes = where(changes, func(c change) bool {
		made := !c.before.exists() && c.after.is(ignoredFile) && !among(edited, c.path)
		unchanged := same(c.before, c.after) || c.before.mode == standIn && c.before.sum() == there.stat(c.path).sum()
		return !made && !unchanged && !c.before.skipped() && !c.after.skipped() && !versioning.MatchString(c.path)
	})
	unseen = ownCommits(ctx, repo(there), repo(home))
	if len(edited) == 0 {
		return changes, unseen, nil
	}
	recorded, err := s.trees.entries(ctx, now.tree, edited)
	return changes, append(unseen, where(edited, func(name string) bool {
		return !recorded[name].exists() && there.stat(name).isFile() && !sameFile(there.path(name), home.path(name))
	})...), err
}

// ownCommits names a worktree's stashes and branches whose commits its home lacks.
func ownCommits(ctx context.Context, there, home repo) (labels []string) {
	all, _ := there.refs(ctx)
	missing := home.missing(ctx, all.tips())
	for name, value := range all {
		if among(missing, commitOf(name, value)) {
			labels = append(labels, "its "+Move{Name: name}.Label())
		}
	}
	return labels
}

// sameFile reports whether two paths have the same content.
func sameFile(a, b string) bool {
	first, _ := os.ReadFile(a)
	second, err := os.ReadFile(b)
	return err == nil && bytes.Equal(first, second)
}

// Apply plans to bring home what has changed in a session's worktree. A text file that has
// changed in both places is merged, unless the same lines have. New secrets and ignored files stay where they are.
func (s *Store) Apply(ctx context.Context, home *workspace.Workspace, session string, rec Session) (*Plan, error) {
	t := rec.Worktree
	if !t.Exists() {
		return nil, fmt.Errorf("the session's worktree, %s, has been removed", t.Dir)
	} else if err := s.Sessions.checkIdle(t.Dir); err != nil {
		return nil, err
	}
	return holding(ctx, s, func() (*Plan, error) {
		changes, unseen, err := s.pending(ctx, home.At(t.Dir), rec)
		if err != nil {
			return nil, err
		}
		p := &Plan{Left: unseen, store: s, workspace: home.Above(t.Sub), rebase: &applied{Session: session}}
		now, err := s.present(ctx, p.workspace, pathsOf(changes))
		if err != nil {
			return nil, err
		}
		if p.secrets, err = s.scanner.secretsOf(ctx, home, rec.Runs); err != nil {
			return nil, err
		}
		for _, c := range changes {
			p.bringHome(ctx, c, now[c.path])
		}
		p.Left = sorted(p.Left)
		p.findObstacles()
		p.rebase.Base, err = s.trees.build(ctx, t.Base, func(b builder) {
			brought := where(changes, func(c change) bool { return !among(p.Left, c.path) })
			slices.SortStableFunc(brought, func(a, b change) int { return len(a.after.id) - len(b.after.id) }) // removals first
			for _, c := range brought {
				b.set(c.path, c.after)
			}
		})
		return p, err
	})
}

// bringHome plans a worktree's change to a file that is ours at home.
func (p *Plan) bringHome(ctx context.Context, c change, ours entry) {
	switch {
	case same(ours, c.after):
	case c.after.is(secretFile) || c.after.is(ignoredFile) && !c.before.exists() || p.workspace.Protects(c.path):
		if ours.sum() != c.after.sum() {
			p.Left = append(p.Left, c.path)
		}
	case same(ours, c.before):
		p.add(change{c.path, ours, c.after})
	default:
		if merged, ok := p.store.trees.merge(ctx, c, ours); ok {
			p.add(change{c.path, ours, merged})
		} else {
			p.Conflicts = append(p.Conflicts, c.path)
		}
	}
}

// merge makes a change to a file that has become ours since. It fails if they conflict.
func (s *trees) merge(ctx context.Context, c change, ours entry) (merged entry, ok bool) {
	var ids, files []string
	for _, e := range []entry{ours, c.before, c.after} {
		if ids = append(ids, e.id); e.mode != plain && e.mode != executable {
			return merged, false
		}
	}
	scratch, err := os.MkdirTemp(string(s.root), "merge-")
	if err != nil {
		return merged, false
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	err = s.contents(ctx, ids, func(i int, content []byte) error {
		files = append(files, filepath.Join(scratch, strconv.Itoa(i)))
		return os.WriteFile(files[i], content, 0o600)
	})
	if err != nil {
		return merged, false
	}
	if _, err := git.Output(s.git(ctx, append([]string{"merge-file"}, files...)...)); err != nil {
		return merged, false
	}
	id, err := git.Output(s.git(ctx, "hash-object", "-w", "--no-filters", files[0]))
	if merged = (entry{ours.mode, strings.TrimSpace(id)}); c.after.mode != c.before.mode {
		merged.mode = c.after.mode
	}
	return merged, err == nil
}
