// Package shell reads an agent's shell commands, for what they would commit and write.
//
// It runs none of them. It cannot see into a program or a script's file, so it is never what keeps a file safe.
package shell

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for what only running the script would tell.
const unknown = "\ue000"

// maxDepth bounds scripts that run scripts.
const maxDepth = 8

// Script is the simple commands of one, in order, with those of the scripts that it hands to a shell.
type Script []command

type command struct {
	// words have no quotes. There are none if it is a compound command's redirection.
	words []string
	dir   string
	// outputs are the files to which it is redirected.
	outputs []string
}

// Parse reads a script that starts in a directory.
func Parse(script, dir string) (Script, error) {
	home, _ := os.UserHomeDir()
	r := reader{variables: map[string]string{"HOME": home, "PWD": dir, "IFS": " \t\n"}}
	err := r.read(script, 0)
	return r.script, err
}

type reader struct {
	script    Script
	variables map[string]string
}

func (r *reader) read(script string, depth int) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || depth == maxDepth {
		return err
	}
	outer := r.variables
	r.variables = maps.Clone(outer)
	defer func() { r.variables = outer }()

	var texts []string
	readsInput := false
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			dir := r.variables["PWD"]
			for _, statement := range node.Stmts {
				syntax.Walk(statement, visit)
			}
			r.variables["PWD"] = dir
			return false
		case *syntax.Stmt:
			c, given := r.statement(node)
			inner, fromInput := c.innerScript()
			r.script, texts, readsInput = append(r.script, c), append(texts, given...), readsInput || fromInput
			r.readInner(inner, depth)
		}
		return true
	}
	syntax.Walk(file, visit)
	if readsInput {
		for _, text := range texts {
			r.readInner(text, depth)
		}
	}
	return nil
}

func (r *reader) readInner(script string, depth int) {
	if script != "" {
		_ = r.read(script, depth+1) // it may be no script after all
	}
}

// statement also returns the texts that it could give to a shell's input.
func (r *reader) statement(s *syntax.Stmt) (c command, texts []string) {
	c.dir = r.variables["PWD"]
	for _, redirect := range s.Redirs {
		switch target := strings.Join(r.fields(redirect.Word), " "); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			text, _ := expand.Document(r.config(), redirect.Hdoc)
			texts = append(texts, text)
		case syntax.WordHdoc:
			texts = append(texts, target)
		case syntax.RdrIn, syntax.DplIn:
		default:
			if !noFile.MatchString(target) {
				c.outputs = append(c.outputs, target)
			}
		}
	}
	if declaration, ok := s.Cmd.(*syntax.DeclClause); ok {
		r.assign(declaration.Args)
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return c, texts
	}
	for _, word := range call.Args {
		c.words = append(c.words, r.fields(word)...)
	}
	switch {
	case len(c.words) == 0:
		r.assign(call.Assigns)
	case len(c.words) == 2 && (c.words[0] == "cd" || c.words[0] == "pushd"):
		r.variables["PWD"] = c.resolve(c.words[1])
	case c.words[0] == "echo" || c.words[0] == "printf":
		texts = append(texts, strings.Join(c.words[1:], " "))
	}
	return c, texts
}

func (r *reader) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name != nil && !a.Naked {
			r.variables[a.Name.Value], _ = expand.Literal(r.config(), a.Value)
		}
	}
}

var noFile = regexp.MustCompile(`^(\d|-|/dev/(null|stdout|stderr))$`)

func (r *reader) fields(word *syntax.Word) []string {
	fields, err := expand.Fields(r.config(), word)
	if err != nil {
		return []string{unknown}
	}
	return fields
}

// config reads no directory, so a pattern stays as it is.
func (r *reader) config() *expand.Config {
	return &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if value, set := r.variables[name]; set {
				return value
			}
			return unknown
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
}

func (c command) resolve(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, unknown) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// onlyMention are the programs whose arguments are never a command.
var onlyMention = strings.Fields(": true echo printf grep egrep fgrep rg ag man which type whereis help ls cat test [ git")

// calls returns the arguments at each place where a command names a program. Any place counts, since there is no end
// to the programs that run another, as timeout and xargs do.
func (c command) calls(programs ...string) (all [][]string) {
	for i, word := range c.words {
		if slices.Contains(programs, filepath.Base(word)) {
			all = append(all, c.words[i+1:])
		}
		if i == 0 && slices.Contains(onlyMention, filepath.Base(word)) {
			break
		}
	}
	return all
}

var (
	scriptOption = regexp.MustCompile(`^-[a-zA-Z]*c$`)
	// shellOption matches what follows a shell's -o, and its input by name.
	shellOption = regexp.MustCompile(`^(pipefail|errexit|errtrace|nounset|xtrace|noglob|posix|extglob|/dev/stdin)$`)
)

// innerScript returns the script that a command hands to a shell, or reports that it starts one which reads its input.
func (c command) innerScript() (script string, fromInput bool) {
	for _, args := range c.calls("sh", "bash", "zsh", "dash", "ksh", "su", "flock", "script") {
		if i := slices.IndexFunc(args, scriptOption.MatchString); i >= 0 {
			return strings.Join(operands(args[i:]), "\n"), false
		}
		namesFile := slices.ContainsFunc(operands(args), func(arg string) bool { return !shellOption.MatchString(arg) })
		fromInput = fromInput || !namesFile || slices.Contains(args, "-s")
	}
	for _, args := range c.calls("eval", "trap", "watch") {
		return strings.Join(args, " "), fromInput
	}
	for _, args := range c.calls("env") {
		if i := slices.Index(args, "-S"); i >= 0 {
			return strings.Join(args[i+1:], " "), fromInput
		}
	}
	return "", fromInput
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}
