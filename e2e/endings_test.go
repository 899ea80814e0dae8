package e2e

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGateway_EveryRunEnds(t *testing.T) { onOpenCode(t, testEveryRunEnds) }

func testEveryRunEnds(t *testing.T, release string) {
	w := newHeadless(t)
	g := w.gateway(release, args{"permission": args{"bash": args{"touch *": "ask"}}})
	w.commit(nil)
	c := g.stdio()
	session := args{"session_id": c.ok("create_session", args{"agent": "coder"}).at("session_id")}
	message := func(moves ...move) args {
		return args{"session_id": session["session_id"], "message": g.script(moves...).prompt}
	}
	var waiting atomic.Int64
	await := func(n int64) {
		t.Helper()
		w.eventually("the model's request", func() bool { return waiting.Load() == n })
	}

	asked := c.ok("send_message", message(runs("touch asked"), says("I could not.")))
	w.contains(asked.text, `"status":"completed"`, `"rejected":["bash touch asked"]`, "I could not.")
	w.equal(w.exists("asked"), false)

	if again := reads("asked"); !g.two { // which lets an agent repeat itself
		w.contains(c.ok("send_message", message(atOnce(again, again, again))).text, `"status":"blocked"`, `"rejected":["doom_loop read"]`)
	}

	late := message(stalls(&waiting))
	late["timeout"] = 1500
	w.equal(c.refused("AGENT_TIMEOUT", "send_message", late).at("error.details.session_id"), session["session_id"])
	await(0)

	ctx, cancel := context.WithCancel(t.Context())
	c.begin(ctx, "send_message", message(stalls(&waiting)))
	await(1)
	cancel()
	await(0)
	w.eventually("the record", func() bool { return c.ok("get_session", session).at("status") == "idle" })
	w.equal(c.ok("get_session", session).at("last_run.result"), "AGENT_ABORTED")

	running, second := c.begin(t.Context(), "send_message", message(writes("kept.txt", "x"), runs("echo y > cut.txt; sleep 600"))), g.stdio()
	w.eventually("the command", func() bool { return w.exists("cut.txt") })
	w.equal(second.ok("get_session", session).at("status"), "running")
	second.refused("SESSION_BUSY", "send_message", message())
	w.equal(second.ok("abort_session", session).at("aborted"), "true")
	w.equal(c.failedWith("AGENT_ABORTED", <-running).at("error.details.files_changed"), `["cut.txt","kept.txt"]`)
	diff := second.ok("get_diff", session)
	w.contains(diff.at("diff"), "+++ b/cut.txt", "+++ b/kept.txt")
	second.leave()

	for _, retryAfter := range []string{"0", "3600"} {
		limited := c.refused("AGENT_EXECUTION_FAILED", "send_message", message(refuses(429, retryAfter, "Slow down")))
		w.contains(limited.text, "Slow down", `"provider_status":429`, `"retryable":true`)
	}
	denied := c.refused("AGENT_EXECUTION_FAILED", "send_message", message(refuses(401, "", "Wrong key sk-0123456789abcdef")))
	w.contains(denied.text, "Wrong key <redacted>", `"provider_status":401`, `"retryable":false`)

	running = c.begin(t.Context(), "send_message", message(writes("last.txt", "first"), writes("last.txt", "second"), stalls(&waiting)))
	await(1)
	w.kill(w.pids(isOpenCode)[0])
	w.equal(c.failedWith("OPENCODE_UNAVAILABLE", <-running).at("error.details.files_changed"), `["last.txt"]`)
	w.contains(c.ok("get_diff", session).at("diff"), "+++ b/last.txt\n@@ -0,0 +1 @@\n+second")
	w.equal(c.ok("send_message", message(says("Back."))).at("summary"), "Back.")
}

func TestGateway_NoOpenCodeOutlivesAKilledGateway(t *testing.T) {
	onOpenCode(t, testNoOpenCodeOutlivesAKilledGateway)
}

func testNoOpenCodeOutlivesAKilledGateway(t *testing.T, release string) {
	for name, reached := range map[string]string{"as it starts": "/opencode serve", "during a command": "sleep 600"} {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t)
			g := w.gateway(release, nil)
			w.env["OPENCODE_BIN"] = w.program("wrapper", g.program+` "$@"; exit`) // as npm's is
			c := g.stdio()
			c.begin(t.Context(), "delegate_task", args{"task": g.script(runs("nohup sleep 599 > /dev/null 2>&1 &"), runs("sleep 600")).prompt, "agent": "tester"})
			w.eventually(reached, func() bool {
				return w.count(func(command string) bool { return strings.Contains(command, reached) }) > 0
			})
			w.kill(c.adapter.Process.Pid)
			w.eventually("every process to end", func() bool { return len(w.processes()) == 0 })
		})
	}
}

func TestAnOpenCodeThatCannotBeUsedIsExplained(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("2.2", nil)
	w.env["OPENCODE_BIN"] = "missing"
	g.stdio().refused("OPENCODE_NOT_AVAILABLE", "list_models", nil)
	w.env["OPENCODE_BIN"] = w.program("broken", "echo out of luck >&2; exit 3")
	w.contains(g.stdio().refused("OPENCODE_NOT_AVAILABLE", "list_models", nil).text, "out of luck")

	c := g.stdio()
	g.configure(args{"workspace": args{"allowedRoot": "/"}})
	w.contains(c.refused("CONFIG_INVALID", "list_models", nil).text, "allowedRoots")
	g.configure(args{"opencode": args{"binary": w.program("silent", "trap '' TERM; sleep 600"), "startTimeout": 200}})
	c.refused("OPENCODE_START_TIMEOUT", "list_models", nil)
}

func TestAConfiguredServerIsCheckedAndFollowedWithoutEvents(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("1.19", nil)
	server := g.external()
	g.configure(args{"opencode": args{"url": server["url"]}}) // the password is in the environment, and is not for it
	w.contains(g.stdio().refused("OPENCODE_UNAVAILABLE", "list_models", nil).text, "refused the password")
	g.configure(args{"opencode": server, "security": args{"extraProtectedPatterns": []string{"*.db"}}})
	g.stdio().refused("AGENT_NOT_FOUND", "delegate_task", args{"task": "x"})

	upstream, err := url.Parse(server["url"].(string))
	w.must(err)
	var lost atomic.Bool
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: &http.Transport{DisableKeepAlives: true}, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		if r.SetURL(upstream); r.In.URL.Path == "/event" {
			r.Out.Header.Del("Authorization")
		} else if lost.Load() {
			r.Out.Header.Set("X-Opencode-Directory", w.mkdir("elsewhere"))
		}
	}})
	t.Cleanup(proxy.Close)
	server["url"] = proxy.URL
	g.configure(args{"opencode": server})
	w.lay(w.project, map[string]string{"note.txt": "here"})
	s := g.script(reads("note.txt"), says("Read."))
	w.equal(g.stdio().ok("delegate_task", args{"task": s.prompt}).at("summary"), "Read.")
	w.equal(w.count(isOpenCode), 1)

	out, err := w.command(binary("opencode-gateway"), "init").CombinedOutput()
	w.must(err)
	w.contains(string(out), "workspace  "+w.project, proxy.URL, "goes to one of opencode (OpenCode's hosted models), scripted", binary("opencode-gateway")+" stdio")
	lost.Store(true)
	g.stdio().refused("WORKSPACE_MISMATCH", "list_models", nil)
}

func TestAFailureOfOpenCodeOrOfTheGatewayHasItsCode(t *testing.T) {
	w := newHeadless(t)
	g := w.gateway("1.19", nil)
	w.commit(nil)
	server := g.external()
	upstream, err := url.Parse(server["url"].(string))
	w.must(err)
	var broken atomic.Bool
	forward := &httputil.ReverseProxy{Transport: &http.Transport{DisableKeepAlives: true}, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if broken.Load() && (r.Method == http.MethodPost || strings.HasSuffix(r.URL.Path, "/message")) {
			http.Error(reply, "the database is locked", http.StatusInternalServerError)
			return
		}
		forward.ServeHTTP(reply, r)
	}))
	t.Cleanup(proxy.Close)
	server["url"] = proxy.URL
	g.configure(args{"opencode": server})
	c := g.stdio()
	id := c.ok("delegate_task", args{"task": g.script(writes("made.txt", "x")).prompt, "agent": "coder"}).at("session_id")

	broken.Store(true)
	w.contains(c.refused("DIFF_UNAVAILABLE", "get_diff", args{"session_id": id}).text, "the database is locked")
	w.contains(c.refused("OPENCODE_ERROR", "create_session", nil).text, "the database is locked")
	broken.Store(false)
	w.contains(c.ok("get_diff", args{"session_id": id}).text, "+++ b/made.txt")

	locks, _ := filepath.Glob(filepath.Join(w.env["HOME"], ".local", "state", "opencode-gateway", "*", id+".lock"))
	w.must(errors.Join(os.Remove(locks[0]), os.Symlink(locks[0], locks[0]))) // a loop
	failed := c.refused("INTERNAL_ERROR", "send_message", args{"session_id": id, "message": "x"})
	w.contains(g.logs(), failed.at("error.request_id"), "symbolic links")
}
