package record

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

// Repository is a git repository in or around a workspace.
type Repository struct {
	Dir string `json:"dir"`
	// Refs are its branches, tags and stashes at the start of a run that is open.
	Refs refs `json:"refs,omitempty"`
	// Moves are those of them that a run took away, once it is over.
	Moves []Move `json:"moves,omitempty"`
	// Packs are the private copies that hold its commits. There are none if those are too large.
	Packs []string `json:"packs,omitempty"`
	// Unkept says that they are, and that the repository has lost them.
	Unkept bool `json:"unkept,omitzero"`

	// NeedsRepair says, in a plan, that it has gone or has lost objects.
	NeedsRepair bool `json:"-"`
}

// refs has each one's commit by its full name. HEAD has a branch's full name instead, unless it is detached.
// A stash is named by stashPrefix and its commit, and has its time and its message.
type refs map[string]string

const head, stashPrefix, remotePrefix = "HEAD", "stash/", "refs/remotes/"

func (all refs) tips() (commits []string) {
	for name, value := range all {
		if commit := commitOf(name, value); commit != "" {
			commits = append(commits, commit)
		}
	}
	return sorted(commits)
}

// Move is a ref before and after. A side is "" if it was not there.
type Move struct {
	Name   string `json:"name"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Own says that a command of the run's accounts for it. Otherwise it may be the person's.
	Own bool `json:"own,omitzero"`
}

// commitOf returns "" if a ref's value is none.
func commitOf(name, value string) string {
	if commit, isStash := strings.CutPrefix(name, stashPrefix); isStash && value != "" {
		return commit
	} else if strings.HasPrefix(value, "refs/") {
		return ""
	}
	return value
}

// Loses reports whether a commit is left behind by it, as none is by a switch from one branch to another.
func (m Move) Loses() bool { return commitOf(m.Name, m.Before) != "" }

// Label names the ref for a person.
func (m Move) Label() string {
	for prefix, word := range map[string]string{"refs/heads/": "branch ", "refs/tags/": "tag "} {
		if name, ok := strings.CutPrefix(m.Name, prefix); ok {
			return word + name
		}
	}
	if commit, isStash := strings.CutPrefix(m.Name, stashPrefix); isStash {
		return "stash " + short(commit)
	}
	return m.Name
}

func short(value string) string {
	if branch, ok := strings.CutPrefix(value, "refs/heads/"); ok {
		return branch
	}
	return value[:min(len(value), 8)]
}

// repo is the directory of one. Git never takes the one around it in its place, and fetches nothing.
type repo string

// isModule reports whether it is where a repository keeps a submodule's.
func (r repo) isModule() bool { return strings.Contains(string(r), "/.git/modules/") }

func (r repo) gitDir() string {
	if r.isModule() {
		return string(r)
	}
	return filepath.Join(string(r), ".git")
}

func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	if r.isModule() { // whose working tree may have gone
		args = append([]string{"--git-dir=.", "--work-tree=."}, args...)
	}
	cmd := git.Command(ctx, string(r), args...)
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(string(r)), "GIT_NO_LAZY_FETCH=1")
	return cmd
}

func (r repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := git.Output(r.command(ctx, args...))
	return strings.TrimSuffix(out, "\n"), err
}

func (r repo) succeeds(ctx context.Context, args ...string) bool {
	_, err := r.run(ctx, args...)
	return err == nil
}

// refs returns nil if it is no repository. What its remotes have comes apart.
func (r repo) refs(ctx context.Context) (own refs, remote []string) {
	listed, err := r.run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(HEAD)")
	if err != nil {
		return nil, nil
	}
	own = refs{}
	for line := range strings.Lines(listed) {
		switch f := strings.Fields(line); {
		case strings.HasPrefix(f[1], remotePrefix) || strings.HasPrefix(f[1], "refs/prefetch/"):
			remote = append(remote, f[0])
		case f[1] == "refs/stash":
			for _, stash := range r.stashes(ctx) {
				commit, about, _ := strings.Cut(stash, " ")
				own[stashPrefix+commit] = about
			}
		default:
			if own[f[1]] = f[0]; len(f) == 3 {
				own[head] = f[1]
			}
		}
	}
	if own[head] == "" { // it is detached, or its branch has no commit
		branch, _ := r.run(ctx, "symbolic-ref", "--quiet", head)
		commit, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", head)
		own[head] = cmp.Or(branch, commit)
	}
	return own, remote
}

// stashes returns each one's commit, time and message, the newest first.
func (r repo) stashes(ctx context.Context) []string {
	listed, _ := r.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %ct %gs", "refs/stash", "--") // there may be none
	return strings.FieldsFunc(listed, func(r rune) bool { return r == '\n' })
}

// advances reports whether a ref goes from one value to another with no commit left behind.
func (r repo) advances(ctx context.Context, name, from, to string) bool {
	from, to = commitOf(name, from), commitOf(name, to)
	return from != "" && to != "" && !strings.HasPrefix(name, "refs/tags/") && r.succeeds(ctx, "merge-base", "--is-ancestor", from, to)
}

// lostRefs returns the repositories in which a run may have taken something away. What was added is left out, since
// an agent makes no commits, and a restore must not take the person's.
func lostRefs(ctx context.Context, all []Repository, possible bool, did conduct) (lost []Repository) {
	if !possible {
		return nil
	}
	for _, r := range all {
		at := repo(r.Dir)
		now, _ := at.refs(ctx)
		tips := now.tips()
		kept := where(r.Refs.tips(), func(commit string) bool { return among(tips, commit) })
		if r.Packs != nil && (did.writesIn(filepath.Join(at.gitDir(), "objects")) || at.missing(ctx, kept) != nil) {
			now = nil // a ref is worth nothing without its objects
		}
		for _, name := range slices.Sorted(maps.Keys(r.Refs)) {
			if was := r.Refs[name]; was != now[name] && !at.advances(ctx, name, was, now[name]) {
				r.Moves = append(r.Moves, Move{name, was, now[name], now == nil || did.script.Moves(name)})
				r.Unkept = r.Unkept || r.Packs == nil && !at.has(ctx, commitOf(name, was))
			}
		}
		if r.Refs = nil; r.Moves != nil {
			lost = append(lost, r)
		}
	}
	return lost
}

// has reports whether it holds a commit, which may be "" for none, with all that came before it.
func (r repo) has(ctx context.Context, commit string) bool {
	return commit == "" || r.succeeds(ctx, "rev-list", "--quiet", commit, "--not", "--all")
}

// missing returns those of some objects that it does not hold.
func (r repo) missing(ctx context.Context, ids []string) (missing []string) {
	if len(ids) == 0 {
		return nil
	}
	cmd := r.command(ctx, "cat-file", "--batch-check=%(objectname)")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	listed, _ := git.Output(cmd) // then it holds none
	held := slices.Sorted(strings.SplitSeq(listed, "\n"))
	return where(ids, func(id string) bool { return !among(held, id) })
}
