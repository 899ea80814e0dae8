package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGateway_TheReviewerReadsHistoryAndNoSecret(t *testing.T) {
	onOpenCode(t, testTheReviewerReadsHistoryAndNoSecret)
}

func testTheReviewerReadsHistoryAndNoSecret(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "first\n", ".env": "hush 1\n"})
	w.git("branch", "base")
	w.lay(w.project, map[string]string{"a.txt": "second\n", ".env": "hush 2\n"})
	w.git("commit", "-qam", "Change it")
	w.lay(w.project, map[string]string{"a.txt": "third\n", ".env": "hush 3\n", "new.txt": ""})
	index := w.read(filepath.Join(w.project, ".git", "index"))
	git := func(command, revisions, paths string) move {
		return uses("git", args{"command": command, "revisions": strings.Fields(revisions), "paths": strings.Fields(paths)})
	}
	s := g.script(atOnce(
		git("diff", "", ""), git("diff", "base...HEAD", ""), git("show", "base", ""), git("log", "", ""), git("status", "", ""), git("blame", "HEAD", "a.txt"),
		git("show", "HEAD:.env", ""), git("show", w.git("rev-parse", "HEAD:.env"), ""), git("blame", "", ".env"), git("diff", "--output=made", ""), git("diff", "", "*"), git("reset", "", ""),
	))
	g.stdio().ok("delegate_task", args{"task": s.prompt, "agent": "reviewer"})
	w.contains(s.results(), "-second\n+third", "-first\n+second", "@@ -0,0 +1 @@\n+first", "Change it", "?? new.txt", "1) second", "1 secret file(s) are left out", "takes no options")
	w.lacks(s.results(), "hush")
	w.equal(w.exists("made") || w.read(filepath.Join(w.project, ".git", "index")) != index, false)
}

func TestGateway_AnAgentsFileHoldsAndAnIdleServerSeesChanges(t *testing.T) {
	onOpenCode(t, testAnAgentsFileHoldsAndAnIdleServerSeesChanges)
}

func testAnAgentsFileHoldsAndAnIdleServerSeesChanges(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	port := freePort(w)
	g.configure(args{"opencode": args{"port": json.Number(port)}, "log": args{"level": "error"}})
	path, _ := g.person("", "agent", "new", "my agent.v2")
	said, _ := g.person("", "agent", "new", "my agent.v2")
	w.contains(said, "there already")
	c := g.stdio()
	c.ok("delegate_task", args{"task": "x", "agent": "my agent.v2"})
	first := w.pids(func(command string) bool { return isOpenCode(command) && strings.HasSuffix(command, port) })[0]

	w.write(strings.TrimSpace(path), "---\nallow_bash: true\ntools:\n  write: false\npermission:\n  webfetch: deny\n  read:\n    ./locked: deny\n  bash:\n    'touch *': deny\n---\n")
	w.lay(w.project, map[string]string{"locked/a": "hush"})
	s := g.script(reads("locked/a"), uses("grep", args{"pattern": "hu"}), runs("touch made"), runs("mkdir allowed"))
	w.equal(c.ok("delegate_task", args{"task": s.prompt, "agent": "my agent.v2", "allow_edits": true}).at("git_root"), "null")
	w.lacks(s.results(), "hush")
	g.offered(s, "bash glob grep read skill todowrite")
	w.equal(!w.exists("made") && w.exists("allowed") && w.pids(isOpenCode)[0] == first, true)

	w.commit(nil)
	w.equal(c.ok("delegate_task", args{"task": "x"}).at("git_root"), w.project)
	w.equal(w.pids(isOpenCode)[0] != first, true)
	file := filepath.Join(w.env["HOME"], ".config", "opencode", "opencode.json")
	w.must(os.WriteFile(file, []byte(strings.Replace(w.read(file), "scripted/m", "scripted/small", 1)), 0o600))
	w.equal(c.ok("delegate_task", args{"task": "x"}).at("usage.model"), "scripted/small")
	w.equal(g.logs(), "")
}

func TestGateway_AnApproverSeesTheWholeCommand(t *testing.T) {
	onOpenCode(t, testAnApproverSeesTheWholeCommand)
}

func testAnApproverSeesTheWholeCommand(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, args{"permission": args{"bash": "ask"}})
	w.lay(w.project, map[string]string{"sub/kept": "kept"})
	c := g.listen().as(g.credential("add", "ci", "full"))
	const command = "cd .. && python3 - <<END\nprint('hidden')\nEND"
	s := g.script(uses("bash", args{"command": command, "workdir": "sub", "description": "Run"}), runs("> sub/kept"), runs(`x="$(cd . > sub/kept)"`), asks("Which?"))
	job := c.plays("input_required", "", s)
	w.equal(job.at("interactions.0.command")+job.at("interactions.0.directory"), command+"sub")
	for _, want := range []string{"> sub/kept\",\"directory\":\".\"", "cd . > sub/kept", "Which?", `"text":"Done"`} {
		reject := args{"interaction": job.at("interactions.0.interaction"), "decision": "reject", "message": "Try the heron."}
		job = c.until(map[bool]string{false: "input_required", true: "completed"}[strings.Contains(want, "Done")], c.ok("interaction_respond", reject))
		w.contains(job.text, want)
	}
	w.equal(strings.Count(s.results(), "Try the heron."), 4)
	w.equal(w.read(filepath.Join(w.project, "sub/kept"))+job.at("commands.0.exit_code"), "keptnull")

	label := w.match(`"action":"agent_run","verdict":"ok","session":"(r-\w+)"`, g.logs())
	w.contains(g.logs(), `"action":"interaction_respond","verdict":"ok","session":"`+label)
	c.refused("INVALID_HANDLE", "session_get", args{"session": label})
}

func TestGateway_AClientChoosesItsAgentAndWhereToFork(t *testing.T) {
	onOpenCode(t, testAClientChoosesItsAgentAndWhereToFork)
}

func testAClientChoosesItsAgentAndWhereToFork(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	e := g.listen()
	reader, c := e.as(g.credential("add", "reader", "read")), e.as(g.credential("add", "ci", "full"))
	w.contains(reader.ok("catalog_get", nil).text, `"name":"coder"`, `"id":"scripted/small"`)
	s := g.script()
	job := reader.until("completed", reader.ok("agent_run", args{"message": s.prompt, "agent": "coder", "model": "scripted/small"}))
	g.offered(s, "glob grep question read skill todowrite")
	w.contains(s.sent(), "smallest change")
	w.equal(reader.plays("completed", job.at("session"), g.script()).at("usage.model"), "scripted/small")

	session := c.plays("completed", "", g.script(writes("first", "x"), says("A heron."))).at("session")
	c.plays("completed", session, g.script(writes("stork", "x"), says("A stork.")))
	transcript := c.ok("session_get", args{"session": session, "include": []string{"messages"}})
	for _, at := range []string{"messages.1.message", "messages.2.message"} {
		s = g.script()
		fork := c.until("completed", c.ok("session_fork", args{"session": session, "at": transcript.at(at), "message": s.prompt}))
		w.contains(s.sent(), "A heron.")
		w.lacks(s.sent(), "stork")
		w.equal(c.ok("session_get", args{"session": fork.at("session"), "include": []string{"diff"}}).at("diff.files"), `[{"additions":1,"deletions":0,"path":"first","status":"added"}]`)
		c.refused("INVALID_HANDLE", "session_fork", args{"session": fork.at("session"), "at": transcript.at(at)})
	}
}
