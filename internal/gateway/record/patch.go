package record

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

// maxBinaryPatch is the longest that a diff has unasked. No model can read one.
const maxBinaryPatch = 16 << 10

const patchStart, binaryPatch = "diff --git ", "\nGIT binary patch\n"

// patches gives the pager git's patch for each change.
func (r renderer) patches(ctx context.Context, changes []change, prefix string) error {
	if len(changes) == 0 {
		return nil
	}
	diff, err := r.trees.diffCommand(ctx, changes, prefix)
	if err != nil {
		return err
	}
	listed, err := git.Output(r.trees.git(ctx, slices.Concat(diff, []string{"-z", "--name-status"})...))
	if err != nil {
		return err
	}
	byName := map[string]change{}
	for _, c := range changes {
		byName[prefix+c.path] = c
	}
	return r.trees.stream(ctx, "", slices.Concat(diff, []string{"--binary"}), func(output *bufio.Reader) error {
		for fields := git.Fields(listed); len(fields) > 0; {
			status, count := fields[0][0], 1
			if status == 'R' {
				count = 2
			}
			names := fields[1 : 1+count]
			fields = fields[1+count:]
			from, to := byName[names[0]], byName[names[count-1]]
			file := FileChange{Path: to.path, Status: statuses[status]}
			if status == 'R' {
				file.From = from.path
			}
			if r.diff.Cursor != "" {
				r.add(file, "")
				continue
			}
			patch, err := nextPatch(output, status == 'T')
			if err != nil {
				return err
			}
			if file.Additions, file.Deletions = countLines(patch); r.wants() {
				if patch, file.Omitted, err = r.presentable(ctx, patch, slices.Concat(diff, []string{"--binary", "--"}, names), from, to); err != nil {
					return err
				}
			}
			r.add(file, patch)
		}
		return nil
	})
}

// presentable returns a patch as a client may have it, and what that omits. again is git's arguments for it alone.
func (r renderer) presentable(ctx context.Context, patch string, again []string, from, to change) (shown, omitted string, err error) {
	shown = patch
	switch {
	case !utf8.ValidString(patch) || strings.ContainsRune(patch, 0):
		asBinary := []string{"-c", "core.attributesFile=" + r.trees.root.path("git/info/as-binary")}
		exact, err := git.Output(r.trees.git(ctx, append(asBinary, again...)...))
		if err != nil {
			return "", "", err
		}
		if shown = escaped(patch); utf8.ValidString(exact) {
			shown += exact
		} else { // a link's target, to which attributes do not apply
			omitted = "it is not UTF-8, so it is only a comment"
		}
	case len(patch) > maxBinaryPatch && to.path != r.named && strings.Contains(patch, binaryPatch):
		return "", "it is binary and large; ask for its path", nil
	}
	if leaks, err := r.copies.leaks(ctx, r.secrets, shown, from.before, to.after); leaks || err != nil {
		return "", "it holds a value from a secret", err
	}
	return shown, omitted, nil
}

var statuses = map[byte]string{'A': "added", 'D': "deleted", 'M': "modified", 'T': "modified", 'R': "renamed"}

// diffCommand returns git's arguments for a diff of these changes alone.
func (s *trees) diffCommand(ctx context.Context, changes []change, prefix string) ([]string, error) {
	oddNames := slices.ContainsFunc(changes, func(c change) bool { return !utf8.ValidString(c.path) })
	renames := "--find-renames"
	for _, gone := range changes {
		if gone.before.mode == link && slices.ContainsFunc(changes, func(c change) bool { return strings.HasPrefix(c.path, gone.path+"/") }) {
			renames = "--no-renames" // git apply does not see that a link which is renamed makes way for a directory
		}
	}
	before, after, err := s.sides(ctx, changes, prefix)
	return []string{"-c", fmt.Sprint("core.quotePath=", oddNames), "diff-tree", "-r", renames, before, after}, err
}

// nextPatch reads one file's. A file that has become a link, or the reverse, has two.
func nextPatch(r *bufio.Reader, double bool) (string, error) {
	var patch strings.Builder
	for {
		line, err := r.ReadString('\n')
		if err != nil {
			return "", fmt.Errorf("git's diff ended early: %w", err)
		}
		patch.WriteString(line)
		if next, err := r.Peek(len(patchStart)); len(next) == 0 && err == io.EOF || string(next) == patchStart && !double {
			return patch.String(), nil
		} else if string(next) == patchStart {
			double = false
		}
	}
}

func countLines(patch string) (additions, deletions int) {
	for part := range strings.SplitSeq(patch, "\n"+patchStart) {
		_, hunks, _ := strings.Cut(part, "\n@@")
		additions, deletions = additions+strings.Count(hunks, "\n+"), deletions+strings.Count(hunks, "\n-")
	}
	return additions, deletions
}

// escaped returns a patch that JSON cannot carry as a comment, which git apply passes over.
func escaped(patch string) string {
	var b strings.Builder
	b.WriteString("# This file is not UTF-8. Here is its change with other bytes as \\xNN, and then as a binary patch.\n")
	for line := range strings.Lines(patch) {
		for b.WriteString("# "); line != ""; {
			r, size := utf8.DecodeRuneInString(line)
			if r == 0 || r == utf8.RuneError && size == 1 {
				fmt.Fprintf(&b, `\x%02x`, line[0])
			} else {
				b.WriteRune(r)
			}
			line = line[size:]
		}
	}
	return b.String()
}
