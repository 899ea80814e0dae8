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

const patchStart = "diff --git "

// patches gives the pager git's patch for each change. named is the path that was asked for.
func (s *Store) patches(ctx context.Context, changes []change, prefix, named string, p *pager) error {
	if len(changes) == 0 {
		return nil
	}
	diff, err := s.diffCommand(ctx, changes, prefix)
	if err != nil {
		return err
	}
	listed, err := git.Output(s.git(ctx, slices.Concat(diff, []string{"-z", "--name-status"})...))
	if err != nil {
		return err
	}
	return s.stream(ctx, "", slices.Concat(diff, []string{"--binary"}), func(r *bufio.Reader) error {
		for fields := git.Fields(listed); len(fields) > 0; {
			status, count := fields[0][0], 1
			if status == 'R' {
				count = 2
			}
			names := fields[1 : 1+count]
			fields = fields[1+count:]
			file := FileChange{Path: names[count-1][len(prefix):], Status: statuses[status]}
			if status == 'R' {
				file.From = names[0][len(prefix):]
			}
			if p.diff.Cursor != "" {
				p.add(file, "")
				continue
			}
			patch, err := nextPatch(r, status == 'T')
			if err != nil {
				return err
			}
			file.Additions, file.Deletions = countLines(patch)
			switch {
			case !p.wants():
			case !utf8.ValidString(patch) || strings.ContainsRune(patch, 0):
				exact, err := git.Output(s.git(ctx, slices.Concat([]string{"-c", "core.attributesFile=" + s.path("git/info/as-binary")}, diff, []string{"--binary", "--"}, names)...))
				if err != nil {
					return err
				}
				if patch = escaped(patch); utf8.ValidString(exact) {
					patch += exact
				} else { // a link's target, to which attributes do not apply
					file.Omitted = "it is not UTF-8, so it is only a comment"
				}
			case len(patch) > maxBinaryPatch && file.Path != named && strings.Contains(patch, "\nGIT binary patch\n"):
				file.Omitted, patch = "it is binary and large; ask for its path", ""
			}
			p.add(file, patch)
		}
		return nil
	})
}

var statuses = map[byte]string{'A': "added", 'D': "deleted", 'M': "modified", 'T': "modified", 'R': "renamed"}

// diffCommand returns git's arguments for a diff of these changes alone.
func (s *Store) diffCommand(ctx context.Context, changes []change, prefix string) ([]string, error) {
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
