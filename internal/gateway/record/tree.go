package record

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Git takes no path with .git in it, so a repository's own files have another name in a tree.
const hiddenGit = "/.git\x01/"

func toTree(path string) string   { return renamePart(path, "/.git/", hiddenGit) }
func fromTree(path string) string { return renamePart(path, hiddenGit, "/.git/") }

func renamePart(path, from, to string) string {
	return strings.Trim(strings.ReplaceAll("/"+path+"/", from, to), "/")
}

// builder edits a tree through git fast-import, which applies no filter and converts no line ending.
type builder struct{ *bufio.Writer }

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// A builder's errors come out when it is flushed.
func (b builder) printf(format string, args ...any) { _, _ = fmt.Fprintf(b, format, args...) }

func (b builder) set(path string, e entry) {
	if !e.exists() {
		b.printf("D \"%s\"\n", pathEscapes.Replace(toTree(path)))
	} else {
		b.printf("M %s %s \"%s\"\n", e.mode, e.id, pathEscapes.Replace(toTree(path)))
	}
}

func (b builder) write(path, mode string, content []byte) {
	b.printf("M %s inline \"%s\"\ndata %d\n", mode, pathEscapes.Replace(toTree(path)), len(content))
	_, _ = b.Write(content)
}

// trees is the store's git repository, which has each picture of a workspace as a tree.
type trees struct{ root root }

// git runs in our repository, without the user's settings, which could change a diff.
func (s *trees) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := git.Command(ctx, string(s.root), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + s.root.path("git"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1"}
	return cmd
}

// build returns the tree that edit makes of base.
func (s *trees) build(ctx context.Context, base string, edit func(builder)) (string, error) {
	input, output, err := os.Pipe()
	if err != nil {
		return "", err
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		b := builder{bufio.NewWriterSize(output, 64<<10)}
		b.printf("commit refs/draft\ncommitter <> 0 +0000\ndata 0\nM 040000 %s \"\"\n", base)
		edit(b)
		b.printf("ls \"\"\n\nreset refs/draft\ndone\n") // so that no ref is written
		_, _ = b.Flush(), output.Close()                // git fails without the last line
	}()
	cmd := s.git(ctx, "fast-import", "--quiet", "--done", "--depth=0")
	cmd.Stdin = input
	listed, err := git.Output(cmd)
	_ = input.Close()
	<-written
	if fields := strings.Fields(listed); len(fields) == 3 {
		return fields[2], nil
	}
	return emptyTree, err
}

// sides returns two trees that hold nothing but the changes, under a prefix.
func (s *trees) sides(ctx context.Context, changes []change, prefix string) (before, after string, err error) {
	side := func(of func(change) entry) (string, error) {
		return s.build(ctx, emptyTree, func(b builder) {
			for _, c := range changes {
				if of(c).exists() {
					b.set(prefix+c.path, of(c))
				}
			}
		})
	}
	if before, err = side(func(c change) entry { return c.before }); err == nil {
		after, err = side(func(c change) entry { return c.after })
	}
	return before, after, err
}

// compare returns the files in which two trees differ, by path.
func (s *trees) compare(ctx context.Context, before, after string) (changes []change, err error) {
	if before == after {
		return nil, nil
	}
	raw, err := git.Output(s.git(ctx, "diff-tree", "-r", "-z", before, after))
	for pair := range slices.Chunk(git.Fields(raw), 2) {
		f := strings.Fields(pair[0][1:]) // both modes, then both IDs
		changes = append(changes, change{fromTree(pair[1]), entryOf(f[0], f[2]), entryOf(f[1], f[3])})
	}
	return changes, err
}

func entryOf(mode, id string) entry {
	if mode == "000000" {
		return entry{}
	}
	return entry{mode, id}
}

// entries returns the files of the tree that a git ls-tree lists. It may return more than the paths, and for none returns all.
func entries(run func(args ...string) (string, error), tree string, paths []string) (map[string]entry, error) {
	const maxArguments = 200
	if len(paths) > maxArguments {
		paths = nil
	}
	args := []string{"ls-tree", "-r", "-z", tree, "--"}
	for _, path := range paths {
		args = append(args, toTree(path))
	}
	listed, err := run(args...)
	found := map[string]entry{}
	for _, line := range git.Fields(listed) {
		about, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(about)
		found[fromTree(path)] = entry{f[0], f[2]}
	}
	return found, err
}

func (s *trees) entries(ctx context.Context, tree string, paths []string) (map[string]entry, error) {
	return entries(func(args ...string) (string, error) { return git.Output(s.git(ctx, args...)) }, tree, paths)
}

// stream hands a command's output to read, which need not read all of it.
func (s *trees) stream(ctx context.Context, input string, args []string, read func(*bufio.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := s.git(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	r := bufio.NewReader(output)
	err = read(r)
	if _, more := r.Peek(1); more == nil || err != nil {
		cancel()
		_ = cmd.Wait()
		return err
	}
	return cmd.Wait()
}

// contents hands use the content of each blob in turn.
func (s *trees) contents(ctx context.Context, ids []string, use func(i int, content []byte) error) error {
	return s.stream(ctx, strings.Join(ids, "\n"), []string{"cat-file", "--batch=%(objectsize)"}, func(r *bufio.Reader) error {
		for i, id := range ids {
			var size int
			if _, err := fmt.Fscanln(r, &size); err != nil {
				return fmt.Errorf("the record lacks %s: %w", id, err)
			}
			content := make([]byte, size+1) // a line break follows
			if _, err := io.ReadFull(r, content); err != nil {
				return err
			}
			if err := use(i, content[:size]); err != nil {
				return err
			}
		}
		return nil
	})
}
