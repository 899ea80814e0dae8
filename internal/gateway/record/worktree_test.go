package record

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// inWorktree gives the session "s" one, and returns a bench for that.
func (b *bench) inWorktree() *bench {
	tree, err := b.Copy(b.Context(), b.w)
	b.must(err)
	b.must(b.Sessions.Update(b.Context(), "s", func(rec *Session) { rec.Dir, rec.Worktree = tree.Dir, tree }))
	return &bench{TB: b.TB, Store: b.Store, w: b.w.At(tree.Dir)}
}

func (b *bench) apply() *Plan {
	b.Helper()
	p, err := b.Apply(b.Context(), b.w, "s", b.recorded("s"))
	b.must(err)
	_, err = p.Carry(b.Context())
	b.must(err)
	return p
}

func (b *bench) unapplied() []string {
	files, err := b.Unapplied(b.Context(), b.w.Rules, b.recorded("s"))
	b.must(err)
	return files
}

func TestAWorktreeIsKeptUntilItIsApplied(t *testing.T) {
	b := newBench(t, project)
	tree := b.inWorktree()
	tree.run("echo 2 > a; echo built > out.local; echo TOKEN=new > .env")
	outlasts := func() bool {
		b.must(os.Chtimes(b.Sessions.file("s"), time.Time{}, time.Now().Add(-2*time.Hour)))
		b.must(b.Tidy(t.Context(), b.w.Rules, Limits{time.Hour, 0, 0}))
		return disk(tree.w.Dir).stat(".").isDir() && b.recorded("s").Worktree != nil
	}
	b.equal(fmt.Sprint(outlasts(), b.unapplied()), "true [.env a]")
	b.equal(b.apply().Left, "[.env]")
	b.equal(fmt.Sprint(outlasts(), b.unapplied(), b.sh("cat a .env")), "true [.env]2\nAPI_KEY=hush-4-2-hush\n")
	b.sh("cp " + tree.w.Dir + "/.env .")
	b.equal(b.apply().Left, "[]")
	tree.run("git stash -q; echo 2 > a")
	b.equal(outlasts(), true)
	tree.run("git stash drop -q")
	b.equal(outlasts(), false)
}

func TestRestoringAnAppliedSessionUndoesTheApply(t *testing.T) {
	b := newBench(t, project)
	tree := b.inWorktree()
	for _, command := range []string{"echo 2 > a", "echo 3 > a; echo b > b"} {
		tree.run(command)
		b.apply()
	}
	_, undo := b.restore("s", 0)
	b.equal(fmt.Sprint(b.sh("git status --short"), tree.sh("cat a"), b.unapplied()), "3\n[a b]")
	b.restore(undo, 0)
	b.equal(fmt.Sprint(b.sh("cat a b"), b.unapplied()), "3\nb\n[]")

	b.must(b.recorded("s").Worktree.Remove())
	_, err := b.Apply(t.Context(), b.w, "s", b.recorded("s"))
	b.equal(strings.Contains(fmt.Sprint(err), "has been removed"), true)
	b.restore("s", 0)
	b.equal(b.sh("git status --short"), "")
}

func TestAWorktreesRunThatReachesHomeIsSeen(t *testing.T) {
	b := newBench(t, project+`mkdir docs; echo 1 > docs/d; ln -s "$PWD/docs" link; git branch side`)
	tree, before := b.inWorktree(), files(b.w.Dir)
	for command, want := range map[string]string{
		"echo 2 > link/d": "[docs/d] 0", "rm " + b.w.Dir + "/.env": "[.env] 0", "git -C " + b.w.Dir + " branch -qD side": "[] 1",
	} {
		ending := tree.run(command)
		b.equal(fmt.Sprint(ending.Home.Reached, ending.Files, ending.Home.Edited, len(ending.Home.Repositories)), "true [] "+want)
		b.restore("s", 0)
		b.equal(files(b.w.Dir), before)
		b.sh("git rev-parse --verify side")
	}

	// The person works on at home.
	quick := Activity{Commands: []Command{{Text: "make", Began: time.Now().Add(-time.Minute), Ended: time.Now().Add(-time.Second)}}}
	b.equal(tree.during(quick, func() { b.sh("echo mine > a; git branch -qD side") }).Home.Touched(), false)
	ending := tree.during(commanding("make"), func() { b.sh("echo mine > docs/d; echo more >> dev.sqlite") })
	b.equal(fmt.Sprint(ending.Home.Reached, ending.Home.Edited), "false [dev.sqlite docs/d]")
	p, _ := b.restore("s", ending.Number)
	b.equal(p.Dir(), tree.w.Dir)
	p, err := b.Restore(t.Context(), b.recorded("s").AtHome(b.w, ending.Number, false), nil)
	b.must(err)
	_, err = p.Carry(t.Context())
	b.equal(fmt.Sprint(err, p.Doubtful, b.sh("cat a docs/d dev.sqlite")), "<nil> [dev.sqlite docs/d]mine\n1\nrows\n")
}

func TestAWorktreeIsAsTheWorkingTreeIs(t *testing.T) {
	const remote = `git init -q ../remote; cd ../remote; git config uploadpack.allowFilter true; mkdir in out; echo 1 | tee in/a > out/b
		git add .; git commit -qm one; echo 2 > in/a; git commit -qam two; cd ../project; `
	for name, start := range map[string]string{
		"sparse":        "git clone -q ../remote .; git sparse-checkout set in",
		"sparse index":  "git clone -q ../remote .; git sparse-checkout set --sparse-index in",
		"partial":       `git clone -q --filter=blob:none "file://$PWD/../remote" .`,
		"both":          `git clone -q --filter=tree:0 --sparse "file://$PWD/../remote" .; git sparse-checkout set in`,
		"shallow":       `git clone -q --depth 1 "file://$PWD/../remote" .`,
		"split index":   "git clone -q ../remote .; git update-index --split-index",
		"linked":        "git -C ../remote worktree add -q ../project; git sparse-checkout set in",
		"its own rules": "git clone -qc core.autocrlf=true ../remote .; echo hidden > .git/info/exclude",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, remote+start+"; echo 3 >> in/a")
			tree := b.inWorktree()
			const view = "touch hidden; git status --short; git log -p --format=%s; git stash -q; git stash pop -q; rm hidden; ls"
			b.equal(tree.sh("exec 2>/dev/null; "+view), b.sh("exec 2>/dev/null; "+view))
		})
	}
}
