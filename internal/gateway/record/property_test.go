package record

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// hand makes random changes to a workspace, and remembers all that it writes.
type hand struct {
	*bench
	*rand.Rand
	// written counts the contents, each of which is new.
	written int
}

func (h *hand) pick(from ...string) string { return from[h.IntN(len(from))] }

// act makes a few changes. One that cannot be made is no change.
func (h *hand) act(person bool) (script string) {
	name := func() string {
		return h.pick("a", "b", "d/c", "d/e.local", "f.local", ".env", "d/.env", "data/g", "data/h/i")
	}
	branch := func() string { return h.pick("main", "one", "two") }
	for range 1 + h.IntN(4) {
		h.written++
		path, content := name(), fmt.Sprintf("TOKEN=text-%d-text", h.written)
		write := fmt.Sprintf("mkdir -p $(dirname %s); echo %s > %[1]s", path, content)
		options := []string{
			write, write, write, "rm -rf " + h.pick(path, path, "d", "data"), "mv " + path + " " + name(), "cp " + path + " " + name(),
			"printf '%s\\n' " + h.pick(".env '*.local' data", "d", "a .env", "x", "data b") + " > " + h.pick(".gitignore", "d/.gitignore", ".git/info/exclude"),
			"git branch " + h.pick("-D ", "-f ", "") + branch(), "git stash " + h.pick("", "-u", "-a", "drop", "clear", "pop"), "git checkout " + branch(),
		}
		if person {
			options = append(options, write+"; git add -A; git commit -m "+content, write+"; git add -A; git commit -m "+content)
		} else {
			options = append(options, "git clean -fdx", "git reset --hard HEAD~"+h.pick("0", "1"), "git checkout --detach HEAD~1",
				"git reflog expire --expire=now --expire-unreachable=now HEAD refs/heads/"+branch()+"; git gc --prune=now", h.pick("rm -rf .git", "true"))
		}
		script += h.pick(options...) + "\n"
	}
	h.Logf("person: %v\n%s", person, script)
	h.sh("set +e\n" + script + "true")
	return script
}

// state is the files, and each commit that a branch, a stash or HEAD leads to.
type state struct {
	files   map[string]string
	commits []string
}

func (h *hand) state() state {
	commits := h.sh("set +e; export GIT_CEILING_DIRECTORIES=$PWD/..; { git rev-list --all $(git stash list --format=%H); } 2>/dev/null; true")
	return state{files(h.w.Dir), sorted(strings.Fields(commits))}
}

func (h *hand) keeps(all, earlier state) {
	h.Helper()
	h.equal(all.files, earlier.files)
	h.equal(where(earlier.commits, func(commit string) bool { return !among(all.commits, commit) }), "[]")
}

// A restore brings back all that was there before a run, and keeps the commits made since. Its undo brings back all that was there before it.
func TestNothingThatARunOrThePersonWroteIsLost(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := &hand{bench: newBench(t, "git init -qb main; echo 0 > a; git add .; git commit -qm first"), Rand: rand.New(rand.NewPCG(seed, 1))}
			for range 3 {
				h.act(true)
			}
			before := h.state()
			h.must(h.Begin(t.Context(), h.w, "s", "m", true))
			activity := commanding(h.act(false))
			if h.IntN(2) == 0 {
				h.act(true)
			}
			activity.Commands = append(activity.Commands, Command{Text: h.act(false)})
			ending, err := h.End(t.Context(), h.w, "s", "m", activity)
			h.must(err)
			h.equal(fmt.Sprint(ending.Lost, ending.Unkept), "[]")
			ended := h.state()
			if h.IntN(2) == 0 {
				h.act(true)
			}
			h.must(h.Tidy(t.Context(), h.w.Rules, Limits{time.Hour, 0, 1 << 30}))

			latest := h.state()
			_, undo := h.restore("s", 0)
			// What the run left alone stays as the person has it now.
			want := state{maps.Clone(latest.files), before.commits}
			for _, name := range sorted(slices.Collect(maps.Keys(before.files)), slices.Collect(maps.Keys(ended.files))) {
				if was, existed := before.files[name]; was != ended.files[name] {
					if want.files[name] = was; !existed {
						delete(want.files, name)
					}
				}
			}
			if !slices.Equal(ended.commits, latest.commits) { // the person may have dropped some themselves
				want.commits = where(before.commits, func(commit string) bool { return !among(ended.commits, commit) || among(latest.commits, commit) })
			}
			h.keeps(h.state(), want)
			if undo != "" {
				h.must(h.Tidy(t.Context(), h.w.Rules, Limits{time.Hour, 1 << 30, 1 << 30}))
				h.sh("git gc -q --prune=now 2>&1 || true")
				h.restore(undo, 0)
				h.keeps(h.state(), latest)
			}
		})
	}
}

var seeds = flag.Int("seeds", 12, "how many seeds the test of random runs tries")
