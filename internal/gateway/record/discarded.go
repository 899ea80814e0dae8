package record

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// discarded returns the files that were not as the last commit had them, and that a run
// has deleted or made so again. After a command that reverts, it may have edited them further.
func (s *Store) discarded(ctx context.Context, w *workspace.Workspace, run Run, changes []change, did conduct) []string {
	moved := map[string]bool{}
	for _, c := range changes {
		moved[c.after.sum()] = moved[c.after.sum()] || !c.before.exists()
	}
	root, usesGit := git.Root(w.Dir), did.script.GitDirs() != nil
	changes = where(changes, func(c change) bool {
		return c.before.exists() && s.copies.kept(c.before) && !moved[c.before.sum()] && !versioning.MatchString(c.path) &&
			(usesGit || filepath.IsLocal(c.path))
	})
	deleted := func(c change) bool { return !c.after.exists() }
	r := repositoryFiles{root, w.Dir, s.copies}
	committed, err := r.committed(ctx, run.Head, changes)
	if err != nil { // there is no commit, or it has gone too
		return pathsOf(where(changes, func(c change) bool { return deleted(c) && (run.Head != "" || c.before.mode == standIn) }))
	}
	changes = where(changes, func(c change) bool {
		return c.before.id != committed[c.path].id && (c.before.is(ignoredFile) || git.Root(filepath.Dir(filepath.Join(w.Dir, c.path))) == root)
	})
	tracked := func(c change) bool { return committed[c.path].exists() }
	now, reverts := r.hashes(ctx, root, pathsOf(where(changes, func(c change) bool { return tracked(c) && regular(c.after) }))), did.script.Reverts()
	changes = where(changes, func(c change) bool {
		head := committed[c.path].id
		return deleted(c) || tracked(c) && (c.after.id == head || now[c.path] == head || reverts.Cover(filepath.Join(w.Dir, c.path)))
	})
	before := r.hashesBefore(ctx, run, where(changes, func(c change) bool { return tracked(c) && regular(c.before) }))
	return pathsOf(where(changes, func(c change) bool {
		return !tracked(c) || cmp.Or(before[c.path], r.linkID(ctx, c.before)) != committed[c.path].id
	}))
}

func regular(e entry) bool { return e.exists() && e.gitMode() != link }

// repositoryFiles asks the user's git about files, which it takes and returns by their paths from dir. It alone
// knows the repository's hash, and its rules for line endings and filters.
type repositoryFiles struct {
	root, dir string
	copies    *copies
}

func (r repositoryFiles) fromRoot(path string) string {
	relative, _ := filepath.Rel(r.root, filepath.Join(r.dir, path)) // both are absolute
	return relative
}

func (r repositoryFiles) committed(ctx context.Context, head string, changes []change) (map[string]entry, error) {
	if head == "" || r.root == "" || len(changes) == 0 {
		return nil, fs.ErrNotExist
	}
	var names []string
	for _, c := range changes {
		names = append(names, r.fromRoot(c.path))
	}
	found, err := entries(func(args ...string) (string, error) { return git.Output(git.Command(ctx, r.root, args...)) }, head, names)
	byPath := map[string]entry{}
	for i, c := range changes {
		byPath[c.path] = found[names[i]]
	}
	return byPath, err
}

// hashes returns the IDs that files would be committed under, if top were the repository's.
func (r repositoryFiles) hashes(ctx context.Context, top string, paths []string) map[string]string {
	if len(paths) == 0 {
		return nil
	}
	var input strings.Builder
	for _, path := range paths {
		input.WriteString(`"` + pathEscapes.Replace(r.fromRoot(path)) + "\"\n")
	}
	cmd := git.Command(ctx, top, "--git-dir", filepath.Join(r.root, ".git"), "--work-tree=.", "hash-object", "--stdin-paths")
	cmd.Stdin = strings.NewReader(input.String())
	listed, _ := git.Output(cmd) // then each counts as uncommitted
	ids := map[string]string{}
	for i, id := range strings.Fields(listed) {
		ids[paths[i]] = id
	}
	return ids
}

// hashesBefore is hashes for files as they were, under the attributes that there were.
func (r repositoryFiles) hashesBefore(ctx context.Context, run Run, changes []change) map[string]string {
	if len(changes) == 0 {
		return nil
	}
	scratch, err := os.MkdirTemp(r.copies.root.path("copies"), "scratch-")
	if err != nil {
		return nil
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	var files []change
	all, _ := r.copies.trees.entries(ctx, run.Before, nil) // then there are no attributes
	for name, e := range all {
		if path.Base(name) == ".gitattributes" && r.copies.kept(e) {
			files = append(files, change{path: r.fromRoot(run.fromWorkspace(name)), after: e})
		}
	}
	for _, c := range changes {
		files = append(files, change{path: r.fromRoot(c.path), after: c.before})
	}
	if r.copies.checkOut(ctx, scratch, files) != nil {
		return nil
	}
	return r.hashes(ctx, scratch, pathsOf(changes))
}

// linkID returns the ID that a link would be committed under, or "" for any other entry.
func (r repositoryFiles) linkID(ctx context.Context, e entry) (id string) {
	if e.gitMode() == link {
		_ = r.copies.each(ctx, []entry{e}, func(_ int, target []byte) (err error) { // then it counts as uncommitted
			cmd := git.Command(ctx, r.root, "hash-object", "--stdin")
			cmd.Stdin = bytes.NewReader(target)
			id, err = git.Output(cmd)
			return err
		})
	}
	return strings.TrimSpace(id)
}
