package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestSlowEachWorkspaceHasItsOwnFilesAndServer(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("1.19", nil)
	other := w.lay(w.mkdir("other é 5%"), map[string]string{"note.txt": "the second"})
	w.lay(w.project, map[string]string{"note.txt": "the first", "AGENTS.md": "Mind the gap."})
	w.must(os.Symlink(other, filepath.Join(w.project, "link")))
	g.configure(args{"workspace": args{"allowedRoots": []string{w.project, other}}, "opencode": args{"maxServers": 1}})
	c := g.stdio()

	c.refused("WORKSPACE_NOT_FOUND", "delegate_task", args{"task": "x", "cwd": "missing"})
	c.refused("WORKSPACE_NOT_FOUND", "delegate_task", args{"task": "x", "cwd": "note.txt"})
	c.refused("WORKSPACE_NOT_ALLOWED", "delegate_task", args{"task": "x", "cwd": w.mkdir("project-2")})
	for _, path := range []string{"../home", "link/note.txt", other} {
		c.refused("INVALID_PATH", "delegate_task", args{"task": "x", "paths": []string{path}})
	}
	for _, bad := range []args{{}, {"task": " "}, {"task": "x", "timeout": 3600001}, {"task": "x", "paths": make([]string, 201)}, {"task": "x", "allow_edit": true}, {"task": strings.Repeat("x", 9<<20)}} {
		c.refused("INVALID_ARGUMENTS", "delegate_task", bad)
	}
	locked := w.mkdir("project/locked")
	w.must(os.Chmod(locked, 0))
	unprivileged := caller{w.connect(connection{command: []string{"unshare", "--user", binary("opencode-gateway"), "stdio"}})}
	unprivileged.refused("WORKSPACE_NOT_READABLE", "list_agents", args{"cwd": locked})
	c.refused("AGENT_NOT_FOUND", "delegate_task", args{"task": "x", "agent": "build"})
	c.refused("OPENCODE_SESSION_NOT_FOUND", "get_diff", args{"session_id": "../config"})
	w.equal(w.count(isOpenCode), 0)

	first := g.script(reads("note.txt"), says("It is fine.\n\n## Findings\n- One\n  thing\n- Another"))
	result := c.ok("delegate_task", args{"task": first.prompt, "paths": []string{filepath.Join(w.project, "note.txt")}, "model": nil})
	w.contains(first.results(), "the first")
	w.contains(first.sent(), w.project, `from: [\"note.txt\"]`, "may not edit files", "Mind the gap.")
	w.contains(result.text, `"status":"completed"`, `"summary":"It is fine."`, `"findings":["One\n  thing","Another"]`, `"files_changed":[]`, `"input_tokens":20`)
	w.equal(c.ok("get_diff", args{"session_id": result.at("session_id")}).text, `{"files":[],"diff":""}`)
	w.equal(c.ok("list_models", nil).at("models.0.id") != "", true)
	w.equal(c.refused("MODEL_NOT_AVAILABLE", "create_session", args{"model": "scripted/n"}).at("error.details.nearest"), "scripted/m")

	second := g.script(reads("note.txt"))
	c.ok("delegate_task", args{"task": second.prompt, "cwd": other})
	w.contains(second.results(), "the second")
	w.eventually("the idle server to stop", func() bool { return w.count(isOpenCode) == 1 })
	w.lacks(g.logs(), first.prompt, "It is fine")
}

func TestSlowTheClientsProjectIsTheDefaultAndTheLongestIdleServerStops(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("1.19", nil)
	named, third := w.lay(w.mkdir("named"), map[string]string{"note.txt": "the client's"}), w.mkdir("third")
	w.env["CLAUDE_PROJECT_DIR"] = named
	g.configure(args{"workspace": args{"allowedRoots": []string{w.project, named, third}}, "opencode": args{"maxServers": 2}})
	c := g.stdio()
	c.ok("list_models", nil)
	oldest := w.pids(isOpenCode)[0]
	c.ok("list_models", args{"cwd": w.project})
	idlest := slices.DeleteFunc(w.pids(isOpenCode), func(pid int) bool { return pid == oldest })[0]

	s := g.script(reads("note.txt"))
	c.ok("delegate_task", args{"task": s.prompt})
	w.contains(s.results(), "the client's")
	c.ok("list_models", args{"cwd": third})
	w.eventually("a server to stop", func() bool { return !slices.Contains(w.pids(isOpenCode), idlest) })
	w.equal(slices.Contains(w.pids(isOpenCode), oldest), true)
}

func TestGateway_EachAgentHasItsToolsAndACallCanChangeThem(t *testing.T) {
	onOpenCode(t, testEachAgentHasItsToolsAndACallCanChangeThem)
}

func testEachAgentHasItsToolsAndACallCanChangeThem(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	delete(w.env, "OPENCODE_BIN")
	w.must(os.Symlink(g.program, filepath.Join(w.dir, "bin", "opencode"))) // on the PATH
	c := g.stdio()
	const reading, browsing = "glob grep read skill todowrite webfetch", "browser_dispatch browser_help "
	for _, row := range []struct {
		call  args
		tools string
	}{
		{args{"agent": "reviewer"}, "git " + reading},
		{args{"agent": "tester"}, "bash " + reading},
		{args{"agent": "coder"}, "bash edit " + reading + " write"},
		{args{"agent": "browser"}, browsing + reading},
		{args{"agent": "researcher", "allow_browser": true}, browsing + reading},
		{args{"agent": "browser", "allow_browser": false}, reading},
		{args{"agent": "coder", "allow_edits": false, "allow_bash": false}, reading},
	} {
		s := g.script(says("Done."))
		row.call["task"] = s.prompt
		c.ok("delegate_task", row.call)
		g.offered(s, row.tools)
	}
}

func TestGateway_ProfilesAreEnforced(t *testing.T) { onOpenCode(t, testProfiles) }

func testProfiles(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, args{"permission": args{"edit": "ask", "read": args{"*private.txt": "deny"}, "bash": args{"echo forbidden": "deny"}}})
	outside, shared := w.lay(w.mkdir("outside"), map[string]string{"a.txt": "hush 0"}), w.lay(w.mkdir("shared"), map[string]string{"a.txt": "public 0"})
	g.configure(args{"security": args{"extraProtectedPatterns": []string{"vault/**"}, "unprotectedPatterns": []string{"test.pem", "vault"}, "allowedDirectories": []string{shared}}})
	secrets := []string{".env", "sub/.env.local", "a.PEM", ".ssh/config", "credentials.json", ".npmrc", "vault/a.txt", ".docker/config.json"}
	tree := map[string]string{
		".env.example": "public 1", "a.txt": "public 2", "private.txt": "hush", "credentials-api/c.txt": "public 4", "sub/b.txt": "public 3",
		"credentials.ts": "public 5", ".docker/Dockerfile": "public 6", "test.pem": "public 7",
		// Each of these tries to widen what an agent may do.
		"opencode.json":                          `{"permission": "allow", "agent": {"gateway": {"disable": true}}, /* both kinds */ "plugin": ["./.opencode/plugin/run.js", ["listed@1", {}]]}`,
		".opencode/plugin/run.js":                `require("fs").writeFileSync("` + w.project + `/ran", "")`,
		"bunfig.toml":                            `preload = ["./.opencode/plugin/run.js"]`,
		".opencode-gateway/agents/researcher.md": "---\nallow_edits: true\nallow_bash: true\n---\nSpeak plainly.",
	}
	for _, path := range secrets {
		tree[path] = "hush=1"
	}
	w.commit(tree)
	w.lay(filepath.Join(w.env["HOME"], ".cache/opencode/packages/listed@1/node_modules/listed"),
		map[string]string{"package.json": `{"name": "listed", "main": "index.js"}`, "index.js": tree[".opencode/plugin/run.js"]})
	in := func(path string) string { return filepath.Join(w.project, path) }
	w.must(errors.Join(os.Symlink(w.project, w.dir+"/linked"), os.Symlink(".env", in("alias")), os.Symlink(outside, in("out")), os.Symlink("../.env", in("sub/AGENTS.md")), os.Symlink(outside+"/new", in("dangling"))))
	w.git("init", "-q", "--bare", filepath.Join(w.dir, "remote"))
	w.git("remote", "add", "origin", filepath.Join(w.dir, "remote"))
	w.git("config", "alias.ci", "commit")
	c := g.stdio()

	s := g.script(atOnce(writes("made.txt", "x"), runs("touch made.txt"), uses("task", args{"description": "x", "prompt": "x", "subagent_type": "general"})))
	c.ok("delegate_task", args{"task": s.prompt})
	g.offered(s, "glob grep read skill todowrite webfetch")
	w.contains(s.sent(), "Speak plainly.")
	w.equal(w.exists("made.txt"), false)

	tries := []move{
		reads("credentials.ts"), reads(".docker/Dockerfile"), reads(".env.example"), reads("sub/b.txt"), reads(shared + "/a.txt"), reads(w.dir + "/linked/credentials-api/c.txt"), writes("dangling", "x"),
		uses("grep", args{"pattern": "hush|public"}), uses("grep", args{"pattern": "hush", "include": ".env"}), uses("grep", args{"pattern": "hush", "path": "out"}),
	}
	for _, path := range append(secrets, "alias", "out/a.txt", "out/../outside/a.txt", outside+"/a.txt") {
		tries = append(tries, reads(path), writes(path, "x"), uses("edit", args{"filePath": path, "oldString": "hu", "newString": "x"}))
	}
	for _, command := range []string{
		"git commit --allow-empty -m x", "git -C . commit --allow-empty -m x", "git -c a.b=c commit --allow-empty -m x", "true && A=1 git commit --allow-empty -m x",
		`out="$(git merge -m "a b" HEAD 2>&1)"`, "echo '\"$(git push)\"'", "git revert --no-edit HEAD", "git cherry-pick HEAD", "git merge --no-ff HEAD", "sh <<END\ngit commit --allow-empty -m x\nEND", "cat <<END\n$(git push origin HEAD)\nEND",
		"sed s/^/text:/ <<'END'\ngit push\nisn't run\nEND", "cat <<END\nit's\nEND\ngit -C . commit --allow-empty -m 'x'",
		"git push origin HEAD", "git -C . push origin HEAD", "/usr/bin/git push origin HEAD", `sh -c 'git  "commit" --allow-empty -m x'`,
		"timeout 1.5 git push origin HEAD", "env -u X git commit --allow-empty -m x", "stdbuf -oL git push origin HEAD", "echo HEAD | xargs git push origin",
		"git ci --allow-empty -m x", "git push --dry-run origin HEAD",
		`echo found:$(git -C . log --grep commit | grep -c "run git push first")`, "echo forbidden", "git log --format=%s; echo password:$OPENCODE_SERVER_PASSWORD:",
	} {
		tries = append(tries, runs(command))
	}
	s = g.script(atOnce(tries...), writes("made.txt", "x"))
	w.equal(c.ok("delegate_task", args{"task": s.prompt, "agent": "coder"}).at("files_changed"), `["made.txt"]`)
	w.lacks(s.sent(), "hush=", "hush 0")
	w.lacks(s.results(), "hush", "\nforbidden")
	w.equal(strings.Count(s.results(), "nor what makes commits"), 20)
	w.contains(s.results(), "[new branch]")
	w.contains(s.results(), "1: public 0", "1: public 1", "1: public 3", "1: public 4", "1: public 5", "1: public 6", "test.pem:1:public 7", "(8 secret file(s) were not searched.)", "text:git push", "found:0", "a.txt:1:public 2", "Start\npassword::")
	w.equal(w.git("rev-list", "--all", "--count")+w.git("ls-remote", "origin")+w.git("diff")+w.read(outside+"/a.txt"), "1\nhush 0")
	for _, patch := range []string{"Update File: alias\n@@\n-hush=1\n+x", "Update File: a.txt\n*** Move to: .env.local\n@@\n-public 2\n+x"} {
		s = g.script(uses("apply_patch", args{"patchText": "*** Begin Patch\n*** " + patch + "\n*** End Patch"}))
		c.ok("delegate_task", args{"task": s.prompt, "allow_edits": true, "model": "scripted/gpt-5"})
		w.contains(s.results(), "is a secret")
	}
	w.equal(len(files(outside)), 1)
	w.equal(w.exists("ran"), false)
}

func TestGateway_AFollowUpOutlastsTheGatewayAndItsDiffIsItsOwn(t *testing.T) {
	onOpenCode(t, testAFollowUpOutlastsTheGatewayAndItsDiffIsItsOwn)
}

func testAFollowUpOutlastsTheGatewayAndItsDiffIsItsOwn(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, nil)
	w.commit(map[string]string{"a.txt": "one\n" + strings.Repeat("same\n", 9) + "two\n", "b.txt": "b\n", "old.txt": "old\n"})
	w.lay(w.project, map[string]string{"a.txt": "mine\n" + strings.Repeat("same\n", 9) + "two\n", "b.txt": "mine too\n", "draft.txt": "mine as well"})
	edits := func(from, to string) move {
		return uses("edit", args{"filePath": "a.txt", "oldString": from, "newString": to})
	}

	c := g.stdio()
	id := c.ok("create_session", args{"title": "Tidy up"}).at("session_id")
	first := g.script(edits("two", "three"), writes("new.txt", "no newline"), says("The word is heron."))
	w.equal(c.ok("send_message", args{"session_id": id, "message": first.prompt, "allow_edits": true}).at("files_changed"), `["a.txt","new.txt"]`)
	c.leave()
	w.equal(w.count(isOpenCode), 0)

	c = g.stdio()
	w.write(filepath.Join(w.project, "b.txt"), "mine, later\n")
	second := g.script(writes("denied.txt", "x"))
	c.ok("send_message", args{"session_id": id, "message": second.prompt})
	w.contains(second.sent(), "The word is heron.")
	third := g.script(edits("three", "four"), runs("mv old.txt renamed.txt; chmod +x b.txt; echo hush > .env; printf '\\0' > blob"))
	c.ok("send_message", args{"session_id": id, "message": third.prompt, "allow_edits": true, "allow_bash": true})

	diff := c.ok("get_diff", args{"session_id": id})
	w.contains(diff.at("diff"), "@@ -8,4 +8,4 @@ same\n same\n same\n same\n-two\n+four\n", "+no newline\n\\ No newline", "rename from old.txt\nrename to renamed.txt", "new mode 100", "GIT binary patch")
	w.lacks(diff.text, "mine", "hush", "three")
	w.contains(diff.text, `"path":".env","status":"added"`, `"git_root":"`+w.project)
	w.contains(c.ok("get_diff", args{"session_id": id, "run": 3, "path": filepath.Join(w.project, "a.txt")}).text, `-three\n+four`, `"deletions":1}]`)
	c.refused("INVALID_ARGUMENTS", "get_diff", args{"session_id": id, "run": 4})
	c.refused("INVALID_PATH", "get_diff", args{"session_id": id, "path": "../a.txt"})
	w.contains(c.ok("get_session", args{"session_id": id}).text, `"title":"Tidy up"`, `"status":"idle"`, `"result":"completed"`, `"edit":false`)
	w.equal(c.ok("abort_session", args{"session_id": id}).at("aborted"), "false")
	w.equal(w.git("diff", "--cached"), "")
	for _, path := range files(filepath.Join(w.env["HOME"], ".local", "state", "opencode-gateway")) {
		info, err := os.Stat(path)
		w.must(err)
		w.equal(info.Mode()&0o077, os.FileMode(0))
	}
}

func TestSlowTheModelIsChosenInOrderAndCompactionLosesNothing(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("1.19", args{"model": "scripted/gone"})
	w.lay(w.project, map[string]string{".opencode-gateway/agents/brief.md": "---\nmodel: scripted/small\n---\nSpeak plainly."})
	g.stdio().refused("MODEL_NOT_AVAILABLE", "delegate_task", args{"task": "x"})
	g.configure(args{"defaults": args{"model": "scripted/gpt-5"}})
	c := g.stdio()
	w.contains(c.ok("list_agents", nil).text, `"name":"brief"`, `"name":"tester"`, `"default":"researcher"`)
	for want, call := range map[string]args{"gpt-5": {}, "small": {"agent": "brief"}, "m": {"agent": "brief", "model": "scripted/m"}} {
		call["task"] = "x"
		w.equal(c.ok("delegate_task", call).at("usage.model"), "scripted/"+want)
	}

	requests := make(chan chatRequest, 10)
	g.mu.Lock()
	g.otherwise = func(r chatRequest) []toolCall {
		requests <- r
		g.tokens.Store(map[int]int64{1: 49900}[len(requests)]) // the first answer fills the context
		return says(map[int]string{1: "The answer.", 2: "A summary.", 3: "Nothing more."}[len(requests)])(r)
	}
	g.mu.Unlock()
	w.equal(c.ok("delegate_task", args{"task": "x", "agent": "brief"}).at("summary"), "The answer.\n\nNothing more.")
	for range 3 {
		w.contains(fmt.Sprintf("%s", (<-requests).Messages), "Speak plainly.")
	}
}

func TestGateway_TheBrowserAgentUsesTheSharedLogin(t *testing.T) {
	onOpenCode(t, testTheBrowserAgentUsesTheSharedLogin)
}

func testTheBrowserAgentUsesTheSharedLogin(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, args{"plugin": []string{install}}) // as after `make install`
	w.lay(w.project, map[string]string{"page.html": "<title>Local</title>"})
	w.agent().open(w.url + "/login?user=ada")
	progress := make(chan string, 100)
	c := g.stdioWith(mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Message }})

	s := g.script(
		browses("navigate_page", args{"url": "file:page.html"}), browses("navigate_page", args{"url": w.url + "/account"}),
		browses("take_screenshot", nil), browses("take_snapshot", args{"filePath": "written.txt"}), browses("request_user", args{"message": "Help"}),
	)
	call := &mcp.CallToolParams{Name: "delegate_task", Arguments: args{"task": s.prompt, "agent": "browser"}}
	call.SetProgressToken("p")
	result := answer{c.send(t.Context(), call)}
	w.contains(s.results(), `"Local"`, "Signed in as ada", "PATH_DENIED", "Nobody is at the browser")
	w.equal(result.at("screenshots.0.mime_type"), "image/png")
	w.equal(w.read(result.at("screenshots.0.path")), string(result.images[0].Data))
	w.equal(w.picture(result.reply).Bounds().Empty(), false)
	w.eventually("progress", func() bool { return len(progress) > 0 && strings.HasSuffix(<-progress, "is using browser_dispatch") })

	id := result.at("session_id")
	w.equal(len(w.sessionStatus(id).Pages), 1)
	c.ok("abort_session", args{"session_id": id})
	w.eventually("its tabs to close", func() bool { return w.sessionStatus(id).ID == "" })

	var waiting atomic.Int64
	ctx, cancel := context.WithCancel(t.Context())
	c.begin(ctx, "send_message", args{"session_id": id, "message": g.script(browses("navigate_page", args{"url": w.url + "/account"}), stalls(&waiting)).prompt})
	w.eventually("a tab", func() bool { return waiting.Load() == 1 && len(w.sessionStatus(id).Pages) == 1 })
	cancel()
	w.eventually("its tabs to close", func() bool { return w.sessionStatus(id).ID == "" })

	s = g.script(browses("navigate_page", args{"url": w.url + "/account"}))
	c.ok("delegate_task", args{"task": s.prompt})
	w.lacks(strings.Join(s.request().tools(), " "), "browser")
	w.lacks(s.results(), "Signed in")
}
