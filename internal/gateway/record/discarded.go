package record

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

const gitCommand = `\bgit\s+(?:-\S+\s+(?:[^-\s]\S*\s+)??)*`

var (
	usesGit   = regexp.MustCompile(gitCommand)
	reverting = regexp.MustCompile(gitCommand + `(?:reset\b[^;&|\n]*--hard|(?:checkout|switch)\b[^;&|\n]*\s(?:--|\.|-f|--force)(?:\s|$)|restore\s)`)
	checkout  = regexp.MustCompile(gitCommand + `checkout\b[^;&|\n]*`)
)

// discarded returns the files that were not as the last commit had them, and that a run
// has deleted or made so again. After a command that reverts, it may have edited them further.
func discarded(ctx context.Context, dir string, run Run, changes []change, commands []string) (paths []string) {
	if run.Head == "" || len(changes) == 0 {
		return nil
	}
	root, fromRoot := git.Root(dir), pathsOf(changes)
	for i, path := range fromRoot {
		fromRoot[i], _ = filepath.Rel(root, filepath.Join(dir, path)) // it fails only if the repository has gone
	}
	committed, err := entries(func(args ...string) (string, error) { return git.Output(git.Command(ctx, cmp.Or(root, dir), args...)) }, run.Head, fromRoot)
	if err != nil {
		return nil
	}
	moved := map[string]bool{}
	for _, c := range changes {
		moved[c.after.id] = moved[c.after.id] || c.before == entry{}
	}
	script := strings.Join(commands, "\n")
	reverted, checkedOut, reaches := reverting.MatchString(script), checkout.FindAllString(script, -1), usesGit.MatchString(script)
	for i, c := range changes {
		head := committed[fromRoot[i]].id
		uncommitted := c.before.id != "" && c.before.mode != standIn && c.before.id != head && !inSubmodule(c.path, dir)
		named := slices.ContainsFunc(checkedOut, func(command string) bool { return strings.Contains(command, filepath.Base(c.path)) })
		lost := reverted || named || c.after.id == "" || c.after.id == head
		if uncommitted && lost && !moved[c.before.id] && (reaches || filepath.IsLocal(c.path)) {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// inSubmodule reports whether a file belongs to a repository inside the workspace's, whose commits are its own.
func inSubmodule(path, dir string) bool {
	return git.Root(filepath.Join(dir, filepath.Dir(path))) != git.Root(dir)
}
