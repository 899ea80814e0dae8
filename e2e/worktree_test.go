package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGateway_AResetIsReportedAndCanBeUndone(t *testing.T) {
	onOpenCode(t, testAResetIsReportedAndCanBeUndone)
}

func testAResetIsReportedAndCanBeUndone(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"AGENTS.md": "Mind the top.", "app/AGENTS.md": "Mind the app.", "app/a.txt": "one\n"})
	app := w.lay(filepath.Join(w.project, "app"), map[string]string{"a.txt": "a day's work\n"})
	c := g.stdio()
	s := g.script(runs("git reset --hard"), runs("seq 9000 > long.txt; exit 3"))
	result := c.ok("delegate_task", args{"task": s.prompt, "agent": "coder", "cwd": "app"})
	id := result.at("session_id")
	w.contains(s.sent(), "Mind the top.", "Mind the app.")
	w.contains(result.text, `"discarded":["a.txt"]`, "opencode-gateway restore r-", `"git_root":"`+w.project+`"`,
		`"commands":[{"command":"git reset --hard","exit_code":0},{"command":"seq 9000 > long.txt; exit 3","exit_code":3}]`)

	patch, parts := "", 0
	for next := (args{"session_id": id}); next["cursor"] != "null"; parts++ {
		part := c.ok("get_diff", next)
		patch, next["cursor"] = patch+part.at("diff"), part.at("cursor")
	}
	w.equal(parts > 1, true)

	said, ok := g.person("n\n", "restore", id)
	w.contains(said, "+a day's work", "delete long.txt", "nothing was changed")
	w.equal(ok || !w.exists("app/long.txt"), false)
	said, ok = g.person("y\n", "restore", w.match(`restore (r-\w+)`, result.text), "--run", "1", "app/a.txt")
	w.equal(ok && w.exists("app/long.txt") && w.read(app+"/a.txt") == "a day's work\n", true)
	g.person("", "restore", w.match(`undo this: opencode-gateway restore (\S+)`, said), "--yes")
	w.equal(w.read(app+"/a.txt"), "one\n")

	g.person("", "restore", id, "--yes")
	w.write(filepath.Join(w.dir, "patch"), patch)
	w.git("-C", "app", "apply", filepath.Join(w.dir, "patch"))
	w.equal(w.read(app+"/a.txt") == "one\n" && strings.HasSuffix(w.read(app+"/long.txt"), "\n9000\n"), true)
	said, _ = g.person("", "restore", "ses_none")
	w.contains(said, "there is no record")
	said, _ = g.person("", "restore", id, "a.text")
	w.contains(said, `no change to "a.text"`)
}

func TestGateway_ADiffAppliesWhateverARunChanged(t *testing.T) {
	onOpenCode(t, testADiffAppliesWhateverARunChanged)
}

func testADiffAppliesWhateverARunChanged(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"run.sh": "true\n", "old": "moves\n", "marked": "\ufeffone\r\n", `a "b"`: "one\n", "latin": "caf\xe9\n", "kept.log": "one\n"})
	w.sh(`echo '*.log' > .gitignore; git init -q ../lib; echo one > ../lib/f; git -C ../lib add f; git -C ../lib commit -qm x
		git -c protocol.file.allow=always submodule -q add ../lib lib; cp -a . ../before`)
	const changes = `touch empty; chmod +x run.sh; ln -s run.sh link; mv old new; printf 'two\r\n' >> marked; echo two >> 'a "b"'
		printf 'caf\350\n' > latin; echo two >> kept.log; echo two >> lib/f`
	c := g.stdio()
	result := c.ok("delegate_task", args{"task": g.script(runs(changes)).prompt, "agent": "coder"})
	w.equal(result.at("files_changed"), `["a \"b\"","empty","kept.log","latin","lib/f","link","marked","new","old","run.sh"]`)
	patch := c.ok("get_diff", args{"session_id": result.at("session_id")}).at("diff")
	w.contains(patch, "rename from old", `-caf\xe9`, `+caf\xe8`)
	w.write(filepath.Join(w.dir, "patch"), patch)
	w.sh(`git -C ../before apply ../patch; diff -r --no-dereference -x .git . ../before; test -x ../before/run.sh`)
}

// together runs tasks that each copy a.txt to a name of their own and wait for the others, and returns their sessions.
func (g gateway) together(c caller, n int, worktree bool) (results []answer) {
	gate := g.TempDir()
	for i := range n {
		s := g.script(runs(fmt.Sprintf("cp a.txt %t%d; G=%s; touch $G/%[2]d; until [ $(ls $G | wc -l) = %[4]d ]; do sleep 0.1; done", worktree, i, gate, n)))
		results = append(results, c.ok("delegate_task", args{"task": s.prompt, "agent": "coder", "worktree": worktree, "background": true}))
		g.equal(results[i].at("status"), "running")
	}
	for i, r := range results {
		results[i] = c.ok("get_session", args{"session_id": r.at("session_id"), "wait": patience.Milliseconds()})
	}
	return results
}

func TestGateway_TasksAtOnceKeepTheirChangesApart(t *testing.T) {
	onOpenCode(t, testTasksAtOnceKeepTheirChangesApart)
}

func testTasksAtOnceKeepTheirChangesApart(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n"})
	w.lay(w.project, map[string]string{"a.txt": "uncommitted\n"})
	c := g.stdio()
	for i, r := range g.together(c, 2, true) {
		name := fmt.Sprint("true", i)
		w.equal(r.at("last_run.files_changed")+r.at("last_run.overlapped")+r.at("last_run.summary"), `["`+name+`"]nullDone`)
		w.equal(c.ok("get_diff", args{"session_id": r.at("session_id")}).at("files"), `[{"additions":1,"deletions":0,"path":"`+name+`","status":"added"}]`)
		w.equal(w.exists(name), false)
		w.lay(w.project, map[string]string{name: "mine"})
		said, ok := g.person("", "apply", r.at("session_id"))
		w.contains(fmt.Sprint(ok, said), "false", "in conflict:\n  "+name, r.at("worktree"))
		w.must(os.Remove(filepath.Join(w.project, name)))
		_, ok = g.person("", "apply", r.at("session_id"))
		w.equal(ok && w.read(filepath.Join(w.project, name)) == "uncommitted\n", true)
	}
	shared := g.together(c, 2, false)
	for _, r := range shared {
		w.contains(r.at("last_run"), `"overlapped":true`, "Another run overlapped")
	}
	listed := c.ok("list_sessions", args{"limit": 3})
	w.equal(listed.at("sessions.0.session_id")+listed.at("sessions.0.status")+listed.at("sessions.3"), shared[1].at("session_id")+"idlenull")
	w.equal(w.git("branch", "--list", "--format=x")+w.git("stash", "list")+w.git("diff", "--cached"), "x\n")
}

func TestGateway_ABackgroundRunEndsWithItsGateway(t *testing.T) {
	onOpenCode(t, testABackgroundRunEndsWithItsGateway)
}

func testABackgroundRunEndsWithItsGateway(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	c := g.stdio()
	session := args{"session_id": c.ok("create_session", args{"agent": "coder"}).at("session_id")}
	begin := func(moves ...move) {
		c.ok("send_message", args{"session_id": session["session_id"], "message": g.script(moves...).prompt, "background": true})
	}
	begin(refuses(429, "9", "Slow down"))
	w.eventually("word of the retry", func() bool { return c.ok("get_session", session).at("current_run.retry.message") == "Slow down" })
	c.ok("abort_session", session)

	for name, end := range map[string]func(){"left": func() { c.leave() }, "killed": func() { w.kill(c.adapter.Process.Pid) }} {
		var waiting atomic.Int64
		begin(runs("touch "+name+"; nohup sleep 600 > /dev/null 2>&1 &"), stalls(&waiting))
		w.eventually("the second step", func() bool { return waiting.Load() == 1 })
		w.equal(c.ok("get_session", args{"session_id": session["session_id"], "wait": 1}).at("status"), "running")
		end()
		w.eventually("every process to end", func() bool { return len(w.processes()) == 0 })
		c = g.stdio()
		w.equal(c.ok("list_sessions", nil).at("sessions.0.last_result"), "AGENT_ABORTED")
		got := c.ok("get_session", session)
		w.equal(got.at("status")+got.at("last_run.result")+got.at("last_run.files_changed"), `idleAGENT_ABORTED["`+name+`"]`)
		w.equal(strings.Contains(got.text, "the gateway died"), name == "killed")
		w.lacks(got.text, "some time after", "cancelled")
	}
}
