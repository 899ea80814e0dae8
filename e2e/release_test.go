//go:build slow

package e2e

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/testenv"
)

// An adapter starts the broker that is beside it, so whichever comes first chooses.
func TestSlowAnUpgradeCostsNoTabAndNoLogin(t *testing.T) {
	dir := t.TempDir()
	if err := testenv.BuildLastRelease(repo, dir); err != nil {
		t.Fatal(err)
	}
	last := connection{command: []string{filepath.Join(dir, "bin", "opencode-browser-mcp")}, flags: []string{"--routed"}}
	this := connection{flags: []string{"--routed"}}
	brokerIsLasts := func(w *world) bool {
		return w.processes()[w.status().Broker.PID] == filepath.Join(dir, "bin", "opencode-browser")+" serve --detached"
	}

	t.Run("its adapter is told to restart", func(t *testing.T) {
		w := newHeadless(t)
		a := w.connect(this).as("first")
		a.open(w.url + "/login?user=ada")
		broker := w.status().Broker.PID
		w.contains(w.connect(last).as("second").fails("VERSION_MISMATCH", "list_pages", nil), "Restart the client")
		w.equal(a.eval("document.title"), "Signed in as ada")
		w.equal(w.status().Broker.PID, broker)
	})

	t.Run("its broker is stopped", func(t *testing.T) {
		w := newHeadless(t)
		w.connect(last).as("a").open(w.url + "/account")
		said, _ := w.command(binary("opencode-browser"), "status").CombinedOutput()
		w.contains(string(said), "of an older release")
		w.cli("stop")
		w.eventually("the browser to close", func() bool { return w.count(isBrowser) == 0 })
	})

	t.Run("its broker is replaced, while its adapter runs", func(t *testing.T) {
		w := newHeadless(t, "MAX_PAGES=2")
		old := w.connect(last).as("a")
		old.open(w.url + "/login?user=ada")
		old.do("new_page", args{"url": w.page(`<button onclick="console.log(document.cookie)">Go</button>`), "isolatedContext": "guest"})
		old.eval("document.cookie = 'jar=guest'")
		uid := old.uid("button")
		old.evalIn("t1", "document.cookie = 'brief=kept'") // with no expiry
		browser := w.pids(isBrowser)[0]

		w.set("MAX_PAGES=")
		a := w.connect(this).as("a")
		w.contains(a.do("list_pages", nil), `t1 "Signed in as ada"`, `[isolatedContext "guest"] [selected]`, "The broker was replaced")
		w.equal(w.status().Browser.PID, browser)
		w.equal(brokerIsLasts(w), false)
		w.contains(a.evalIn("t1", "document.cookie"), "user=ada", "brief=kept")
		w.contains(old.fails("VERSION_MISMATCH", "list_pages", nil), "Restart the client")
		a.fails("STALE_ELEMENT", "click", args{"uid": uid})
		w.lacks(a.do("take_snapshot", nil), "["+uid+"]")
		a.click("button")
		w.contains(a.do("list_console_messages", nil), "jar=guest")
		w.contains(a.do("list_network_requests", nil), "load was not seen")
		a.fails("PAGE_LIMIT", "new_page", args{"url": w.url})
	})
}

func TestSlowWhatTheLastGatewayMadeStillWorks(t *testing.T) {
	dir := t.TempDir()
	if err := testenv.BuildLastRelease(repo, dir); err != nil {
		t.Fatal(err)
	}
	w := newHeadless(t)
	g := w.gateway("1.19", nil)
	last := gateway{g.opencode, filepath.Join(dir, "bin", "opencode-gateway")}
	w.commit(map[string]string{"a.txt": "one\n", "old.txt": "old\n"})

	c := last.stdio()
	session := args{"session_id": c.ok("delegate_task", args{"task": g.script(writes("a.txt", "two\n"), runs("mv old.txt new.txt; echo hush > .env"), says("A heron.")).prompt, "agent": "coder"}).at("session_id")}
	copied := c.ok("delegate_task", args{"task": g.script(runs("echo far > copied.txt")).prompt, "agent": "coder", "worktree": true}).at("session_id")
	w.sh("echo TOKEN=Qzx7-4-2 > .env.local")
	leaked := c.ok("delegate_task", args{"task": g.script(runs("cp .env.local env.bak")).prompt, "agent": "coder"}).at("session_id")
	c.leave()
	key, e := last.credential("add", "ci", "full"), last.listen()
	job := e.as(key).plays("completed", "", g.script(runs("echo far > far.txt"), says("From afar.")))
	fork := e.as(key).ok("session_fork", args{"session": job.at("session")})
	e.stop(syscall.SIGTERM)

	c = g.stdio()
	w.contains(c.ok("get_session", session).text, `"result":"completed"`, `"files_changed":[".env","a.txt","new.txt","old.txt"]`)
	w.equal(c.ok("list_sessions", nil).at("sessions.2.session_id"), session["session_id"])
	w.lacks(c.ok("get_diff", args{"session_id": leaked}).text, "Qzx7")
	g.does("restore", leaked, "--yes")
	w.sh("test ! -e env.bak; rm .env.local")
	g.does("apply", copied)
	w.equal(w.sh("cat copied.txt"), "far\n")
	g.does("restore", copied, "--yes")
	diff := c.ok("get_diff", session)
	w.contains(diff.text, `-one\n+two`, "rename from old.txt", `"path":".env"`)
	w.lacks(diff.text, "hush")
	s := g.script(writes("a.txt", "three\n"))
	w.equal(c.ok("send_message", args{"session_id": session["session_id"], "message": s.prompt}).at("run"), "2")
	w.contains(s.sent(), "A heron.")
	w.contains(c.ok("get_diff", session).text, `-one\n+three`, "rename from old.txt")
	g.person("", "restore", session["session_id"].(string), "--yes")
	w.equal(w.git("status", "--short"), "?? .env\n?? far.txt\n")

	remote := g.listen().as(key)
	w.contains(remote.ok("job_get", args{"job": job.at("job")}).text, `"text":"From afar."`, `"files_changed":["far.txt"]`)
	for _, handle := range []string{job.at("session"), fork.at("session")} {
		remote.plays("completed", handle, g.script(says("Again.")))
		w.contains(remote.ok("session_get", args{"session": handle, "include": []string{"diff"}}).text, `+far`)
	}
}
