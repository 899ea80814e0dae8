package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// sh runs a script in the project, as the person.
func (w *world) sh(script string) string {
	w.Helper()
	out, err := w.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// does runs opencode-gateway, which must succeed.
func (g gateway) does(arguments ...string) string {
	g.Helper()
	said, ok := g.person("", arguments...)
	if !ok {
		g.Fatalf("%v: %s", arguments, said)
	}
	return said
}

func (c caller) codes(g gateway, more args, moves ...move) answer {
	c.Helper()
	more["task"], more["agent"] = g.script(moves...).prompt, "coder"
	return c.ok("delegate_task", more)
}

func TestGateway_WhatARunDestroysComesBack(t *testing.T) {
	onOpenCode(t, testWhatARunDestroysComesBack)
}

func testWhatARunDestroysComesBack(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n", ".gitignore": ".env\n*.sqlite\n*.local\nnode_modules\n", ".gitattributes": "* text eol=crlf\n", "b.txt": "b\r\n"})
	w.sh(`echo API_KEY=Qzx7-4-2-Qzx7 > .env; chmod 600 .env; echo rows > dev.sqlite; echo notes > notes.local; echo db > db.local
		mkdir node_modules; touch node_modules/m.js; git branch feature; git commit -qm Second --allow-empty; echo 2 > a.txt; git stash -q`)
	const state = "git for-each-ref; git stash list; git status --short; cat .env *.local dev.sqlite; stat -c %a .env"
	was, c := w.sh(state), g.stdio()
	undone := func(result answer) {
		w.Helper()
		g.does("restore", result.at("session_id"), "--yes")
		w.equal(w.sh(state), was)
	}

	result := c.codes(g, args{}, runs("cp .env env.bak; grep API .env >> a.txt; echo .env > .gitignore; echo more >> notes.local; mv db.local db.txt; rm b.txt"))
	diff := c.ok("get_diff", args{"session_id": result.at("session_id")}).text
	w.contains(diff, "it is a copy of a secret", "it holds a value from a secret", "-node_modules")
	w.lacks(diff+result.text, "Qzx7", `"discarded"`)
	undone(result)

	result = c.codes(g, args{}, runs("git clean -fdx; git stash drop; git branch -D feature; git reset --hard HEAD~1; echo x > ../elsewhere"))
	w.contains(result.text, `"discarded":[".env","db.local","dev.sqlite","notes.local"]`, `"branch feature"`, `"stash `, `"unrecoverable":["../elsewhere"]`)
	w.contains(result.at("warnings"), "deleted or moved back", `removed \"node_modules\"`)
	said, _ := g.person("", "restore", result.at("session_id"), "--yes")
	w.contains(said, "create .env", "create branch feature", "create stash", "move branch", "left as they are", "../elsewhere")
	w.equal(w.sh(state), was)

	result = c.codes(g, args{}, runs("rm -rf .git"))
	w.contains(result.at("discarded_refs"), "branch feature", "stash")
	undone(result)

	// The person edits a file while the shell runs, and another after a tool has.
	gate := filepath.Join(w.dir, "go")
	s := g.script(writes("tool.txt", "x"), writes("both.txt", "x"), runs("echo x > shell.txt; until [ -e "+gate+" ]; do sleep 0.1; done"))
	running := c.begin(t.Context(), "delegate_task", args{"task": s.prompt, "agent": "coder"})
	w.awaitFile(filepath.Join(w.project, "shell.txt"))
	w.sh("sleep 0.1; echo mine | tee a.txt > both.txt; touch " + gate)
	id := answer{<-running}.at("session_id")
	said, _ = g.person("n\n", "restore", id)
	w.contains(said, "change a.txt (may not be the run's)", "delete shell.txt\n", "delete tool.txt\n", "your own work, in a.txt, both.txt. Go ahead?")
	said = g.does("restore", id, "--yes")
	w.contains(said, "may have been your own work:\n  a.txt\n  both.txt\n")
	g.does("restore", w.match(`undo this: opencode-gateway restore (\S+)`, said), "a.txt", "--yes")
	w.equal(w.sh("cat a.txt"), "mine\n")
	w.lacks(g.logs()+g.does("list"), "Qzx7")

	w.sh("for i in $(seq 110); do truncate -s 10000000 big$i; done")
	refusal := c.refused("WORKSPACE_NOT_RECORDED", "delegate_task", args{"task": g.script(runs("touch ran")).prompt, "agent": "coder"})
	w.contains(refusal.text, "the limit is 1024 MB", ".gitignore")
	w.equal(w.exists("ran"), false)
	c.ok("delegate_task", args{"task": g.script(reads("a.txt")).prompt})
}

func TestGateway_AWorktreesWorkIsKeptAndCanBeUndone(t *testing.T) {
	onOpenCode(t, testAWorktreesWorkIsKeptAndCanBeUndone)
}

func testAWorktreesWorkIsKeptAndCanBeUndone(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n", "docs/d.txt": "docs\n", "sparse/s.txt": "s\n"})
	w.sh(`git sparse-checkout set docs; ln -s "$PWD/docs" link`)
	c := g.stdio()
	s := g.script(runs("git status --short | wc -l; echo two > a.txt; echo new > new.txt"))
	id := c.ok("delegate_task", args{"task": s.prompt, "agent": "coder", "worktree": true}).at("session_id")
	w.equal(strings.Fields(s.results())[0], "1")

	escape := c.ok("send_message", args{"session_id": id, "message": g.script(runs("echo x > link/d.txt; echo y > " + w.project + "/stray")).prompt})
	w.contains(escape.text, `"project_files_changed":["docs/d.txt","stray"]`, "left its worktree")
	g.does(append(strings.Fields(w.match(`opencode-gateway (restore \S+ --run 2 --project)`, escape.text)), "--yes")...)
	w.equal(w.git("status", "--short"), "?? link\n")
	c.leave()

	records, _ := filepath.Glob(filepath.Join(w.env["HOME"], ".local/state/opencode-gateway/*/sessions/r-*.json"))
	for _, path := range records {
		w.must(os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -31)))
	}
	c = g.stdio()
	c.ok("list_agents", nil)
	w.eventually("the record of the restore to expire", func() bool { return !strings.Contains(g.does("list"), "(a restore)") })
	w.equal(c.ok("list_sessions", nil).at("sessions.0.unapplied_files"), "2")
	w.contains(g.does("list"), id, "has 2 file(s) to apply: opencode-gateway apply "+id)

	w.sh("echo mine > a.txt")
	said, _ := g.person("", "apply", id)
	w.sh(w.match(`(cp .*)#`, said))
	g.does("apply", id)
	w.equal(w.sh("cat a.txt new.txt"), "mine\nnew\n")
	w.contains(g.does("list"), "has nothing to apply", "opencode-gateway restore "+id)
	g.does("restore", id, "--yes")
	w.equal(w.exists("new.txt"), false)

	said, ok := g.person("n\n", "drop", id)
	w.contains(fmt.Sprint(ok, said), "false", "will be lost:", "new.txt")
	g.does("drop", id, "--yes")
	w.equal(c.ok("list_sessions", nil).at("sessions.0.unapplied_files"), "null")
	said, _ = g.person("", "apply", id)
	w.contains(said, "has been removed")
}

func TestGateway_NoCopyOfASecretReachesARemoteClient(t *testing.T) {
	onOpenCode(t, testNoCopyOfASecretReachesARemoteClient)
}

func testNoCopyOfASecretReachesARemoteClient(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n", ".gitignore": ".env\n"})
	w.sh("echo API_KEY=Qzx7-4-2-Qzx7 > .env")
	key := g.credential("add", "ci", "full")
	remote := g.listen().as(key)
	job := remote.plays("completed", "", g.script(runs("cp .env env.bak; grep API .env >> a.txt; rm .env; echo plain > b.txt")))
	diff := remote.ok("session_get", args{"session": job.at("session"), "include": []string{"diff"}}).text
	w.contains(diff, "+plain", "env.bak")
	w.lacks(job.text+diff+g.logs(), "Qzx7")
}

func TestGateway_APartialCloneWithLongHashesIsLikeAnyOther(t *testing.T) {
	onOpenCode(t, testAPartialCloneWithLongHashesIsLikeAnyOther)
}

func testAPartialCloneWithLongHashesIsLikeAnyOther(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.env["GIT_DEFAULT_HASH"] = "sha256"
	w.commit(map[string]string{"a.txt": "one\n", "b.txt": "b\n"})
	w.sh(`echo two > a.txt; git commit -qam Second; git config uploadpack.allowFilter true; mv .git ../remote
		git clone -q --filter=blob:none --no-checkout "file://$PWD/../remote" ../clone; mv ../clone/.git .; git reset -q --hard`)
	w.equal(w.git("rev-parse", "--show-object-format"), "sha256\n")
	c := g.stdio()

	s := g.script(runs("git status --short; git show HEAD~:a.txt; cat a.txt"))
	c.ok("delegate_task", args{"task": s.prompt, "agent": "coder", "worktree": true})
	w.equal(strings.TrimSpace(s.results())[:7], "one\ntwo")

	result := c.codes(g, args{}, runs("echo three > a.txt; rm b.txt"))
	w.equal(result.at("files_changed")+result.at("discarded"), `["a.txt","b.txt"]null`)
	g.does("restore", result.at("session_id"), "--yes")
	w.equal(w.git("status", "--short"), "")
}

func TestGateway_AKilledGatewayTakesNoWorkOfThePersons(t *testing.T) {
	onOpenCode(t, testAKilledGatewayTakesNoWorkOfThePersons)
}

func testAKilledGatewayTakesNoWorkOfThePersons(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n", "b.txt": "one\n"})
	var waiting atomic.Int64
	key, e := g.credential("add", "ci", "full"), g.listen()
	job := e.as(key).ok("agent_run", args{"message": g.script(runs("touch made"), stalls(&waiting)).prompt, "waitMs": 0})
	w.eventually("the second step", func() bool { return waiting.Load() == 1 })
	e.stop(syscall.SIGKILL)
	w.eventually("every process to end", func() bool { return len(w.processes()) == 0 })
	w.sh("echo mine | tee a.txt > b.txt; git commit -qm Mine a.txt")

	failed := g.listen().as(key).until("failed", job)
	w.equal(failed.at("error.code")+failed.at("files_changed"), `OPENCODE_UNAVAILABLE["made"]`)
	w.lacks(failed.text, "cancelled")
	g.does("restore", strings.Fields(g.does("list"))[0], "--yes")
	w.equal(w.sh("git log --format=%s; git status --short; cat a.txt b.txt"), "Mine\nStart\n M b.txt\nmine\nmine\n")
}

func TestGateway_InitSaysWhereCodeWouldGo(t *testing.T) { onOpenCode(t, testInitSaysWhereCodeWouldGo) }

func testInitSaysWhereCodeWouldGo(t *testing.T, release string) {
	w := newHeadless(t)
	noLogin := args{"provider": args{}, "model": ""}
	if strings.HasPrefix(release, "2") {
		noLogin = args{"providers": args{}, "plugins": []string{"-opencode.provider.*", "opencode.provider.opencode", "-opencode.websearch.*", "-opencode.wellknown"}}
	}
	g := w.gateway(release, noLogin)
	delete(w.env, "OPENCODE_DISABLE_FREE_MODELS") // init calls no model
	w.contains(g.does("init"), "!   your code  would go to OpenCode's hosted models", "opencode auth login")
}
