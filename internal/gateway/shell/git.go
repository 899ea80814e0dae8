package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// gitCall is git with its own options read.
type gitCall struct {
	dir, verb string
	args      []string
	// settings are those that -c gives, as name=value.
	settings []string
}

var gitOptionsWithValues = strings.Fields("-C -c --git-dir --work-tree --namespace --config-env")

var plainWord = regexp.MustCompile(`^[a-z][a-z-]+$`)

func (s Script) gitCalls() (calls []gitCall) {
	for _, c := range s {
		all := c.calls("git")
		if len(c.words) > 1 && strings.Contains(c.words[0], unknown) && (c.words[1] == "commit" || c.words[1] == "push") {
			all = append(all, c.words[1:]) // as in $(which git) push
		}
		for _, args := range all {
			call := gitCall{dir: c.dir}
			for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
				if len(args) == 1 || !slices.Contains(gitOptionsWithValues, args[0]) {
					continue
				}
				switch args[0] {
				case "-C":
					call.dir = command{dir: call.dir}.resolve(args[1])
				case "-c":
					call.settings = append(call.settings, args[1])
				}
				args = args[1:]
			}
			if len(args) > 0 {
				call.verb, call.args = args[0], args[1:]
			}
			if len(c.calls("xargs")) > 0 && !plainWord.MatchString(call.verb) {
				call.verb = unknown
			}
			calls = append(calls, call)
		}
	}
	return calls
}

// has reports whether one of some options is given, and not as a message or a path.
func (g gitCall) has(options ...string) bool {
	for i, arg := range g.args {
		isValue := i > 0 && (g.args[i-1] == "--message" || !strings.HasPrefix(g.args[i-1], "--") && endsInValueOption(g.args[i-1]))
		if slices.Contains(options, arg) && !isValue {
			return true
		} else if arg == "--" {
			break
		}
	}
	return false
}

// endsInValueOption is for -m, and for such as -am.
func endsInValueOption(arg string) bool {
	return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg[len(arg)-1:], "mFo")
}

// Aliases returns what a git alias stands for in a directory, or "".
type Aliases func(dir, name string) string

// Commits reports whether the script would have git push or make a commit, or runs git in a way that cannot be read.
func (s Script) Commits(aliases Aliases) bool { return s.commits(aliases, 0) }

func (s Script) commits(aliases Aliases, depth int) bool {
	return slices.ContainsFunc(s.gitCalls(), func(g gitCall) bool {
		if g.has("--help", "-h") {
			return false
		}
		var inner string
		switch g.verb {
		case "commit":
			return !g.has("--dry-run") || g.has("--no-dry-run")
		case "push", "send-pack":
			return !g.has("--dry-run", "-n", "-nv", "-vn", "-nu", "-un", "-nf", "-fn") || g.has("--no-dry-run")
		case "merge", "pull", "rebase", "am":
			return !g.has("--abort", "--quit", "--ff-only", "--squash") || g.has("--no-ff", "--ff", "--no-squash")
		case "revert", "cherry-pick":
			return !g.has("--abort", "--quit", "--no-commit", "-n")
		case "subtree", "filter-branch", "filter-repo":
			return true
		case "submodule", "bisect": // which run a command that follows
			inner = strings.Join(g.args, " ")
		default:
			inner = g.expanded(aliases)
		}
		script, _ := Parse(inner, g.dir) // as git would fail
		return strings.Contains(g.verb, unknown) || depth < maxDepth && script.commits(aliases, depth+1)
	})
}

// expanded returns the script that an alias runs, or "".
func (g gitCall) expanded(aliases Aliases) string {
	meaning := aliases(g.dir, g.verb)
	for _, setting := range g.settings {
		if value, ok := strings.CutPrefix(setting, "alias."+g.verb+"="); ok {
			meaning = value
		}
	}
	if meaning == "" {
		return ""
	}
	script, isScript := strings.CutPrefix(meaning, "!")
	if !isScript {
		script = "git " + meaning
	}
	for _, arg := range g.args {
		script += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return script
}

// GitDirs returns the directories in which it runs git.
func (s Script) GitDirs() (dirs []string) {
	for _, g := range s.gitCalls() {
		dirs = append(dirs, g.dir)
	}
	return dirs
}

// Reverts returns the [Paths] that it has git put back as they were committed.
func (s Script) Reverts() (paths Paths) {
	for _, g := range s.gitCalls() {
		switch {
		case g.verb == "reset" && g.has("--hard"), (g.verb == "checkout" || g.verb == "switch") && g.has("-f", "--force", "--discard-changes"):
			paths = append(paths, string(filepath.Separator))
		case g.verb == "checkout" && !g.has("-b", "-B"), g.verb == "restore" && (!g.has("--staged", "-S") || g.has("--worktree", "-W")):
			paths = append(paths, command{dir: g.dir}.known(operands(g.args))...)
		}
	}
	return paths
}

// Moves reports whether it has git delete or move a ref, which is given by its full name or as stash/COMMIT.
func (s Script) Moves(ref string) bool {
	return slices.ContainsFunc(s.gitCalls(), func(g gitCall) bool {
		named := slices.ContainsFunc(g.args, func(arg string) bool { return arg == ref || strings.HasSuffix(ref, "/"+arg) })
		switch {
		case ref == "HEAD":
			return g.verb == "checkout" || g.verb == "switch" || g.verb == "branch" && g.has("-m", "-M")
		case strings.HasPrefix(ref, "stash/"):
			return g.verb == "stash" && g.has("drop", "clear", "pop", "branch") || g.verb == "reflog" && g.has("expire", "delete")
		case g.verb == "reset":
			return strings.HasPrefix(ref, "refs/heads/") && slices.ContainsFunc(operands(g.args), func(arg string) bool { return arg != "HEAD" && arg != "." })
		}
		return named && slices.Contains([]string{"branch", "tag", "update-ref", "checkout", "switch"}, g.verb)
	})
}
