package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Paths are absolute. Each may be a pattern, and stands for what is in it too.
type Paths []string

// Cover reports whether an absolute path is one of them, or is in one.
func (paths Paths) Cover(path string) bool {
	return slices.ContainsFunc(paths, func(pattern string) bool {
		if config.Within(path, pattern) {
			return true
		}
		for outer := path; outer != "/" && strings.ContainsAny(pattern, "*?["); outer = filepath.Dir(outer) {
			if matches, _ := filepath.Match(pattern, outer); matches {
				return true
			}
		}
		return false
	})
}

// known resolves the words that are sure to be paths.
func (c command) known(words []string) (paths Paths) {
	for _, word := range words {
		if path := c.resolve(word); word != "" && !strings.Contains(path, unknown) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Writes returns the paths that it is seen to write or remove: by redirection, or with the usual programs for files.
func (s Script) Writes() (paths Paths) {
	for _, c := range s {
		words := slices.Clone(c.outputs)
		for _, args := range c.calls("rm", "rmdir", "unlink", "shred", "touch", "tee", "truncate", "chmod") {
			words = append(words, operands(args)...)
		}
		for _, args := range c.calls("sed", "perl") {
			if slices.ContainsFunc(args, editsInPlace) {
				words = append(words, operands(args)...)
			}
		}
		for _, args := range c.calls("mv") {
			sources, targets := c.transfer(args)
			words = slices.Concat(words, sources, targets)
		}
		for _, args := range c.calls("cp", "ln") {
			_, targets := c.transfer(args)
			words = append(words, targets...)
		}
		paths = append(paths, c.known(words)...)
	}
	return paths
}

func editsInPlace(arg string) bool {
	return strings.HasPrefix(arg, "-i") || strings.HasPrefix(arg, "-pi") || strings.HasPrefix(arg, "--in-place")
}

// transfer splits the arguments of a command such as mv. What goes into a directory keeps its name there.
func (c command) transfer(args []string) (sources, targets []string) {
	names := operands(args)
	if len(names) < 2 {
		return nil, nil
	}
	sources, last := names[:len(names)-1], names[len(names)-1]
	if len(sources) == 1 && !strings.HasSuffix(last, "/") && !strings.HasSuffix(last, ".") {
		return sources, []string{last}
	}
	for _, source := range sources {
		targets = append(targets, filepath.Join(last, filepath.Base(source)))
	}
	return sources, targets
}

// noCommands are the words that OpenCode does not take for a command.
var noCommands = strings.Fields("cd pushd popd unset [")

// ShowRedirections keeps `> file` alone from emptying a file unasked, since OpenCode asks only about commands.
// It puts before such a script a command that does nothing, and that the rules then judge.
func ShowRedirections(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	unseen := err != nil && strings.Contains(script, ">")
	if err == nil {
		r := reader{variables: map[string]string{}}
		for node := range syntax.Preorder(file) {
			if statement, ok := node.(*syntax.Stmt); ok {
				c, _ := r.statement(statement)
				unseen = unseen || c.outputs != nil && (c.words == nil || slices.Contains(noCommands, c.words[0]))
			}
		}
	}
	if unseen {
		return ": writes-a-file; " + script
	}
	return script
}
