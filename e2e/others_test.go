//go:build slow

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

// otherClient is a real MCP client, with a scripted model that speaks its vendor's protocol.
type otherClient struct {
	// binary is a pattern for its path under clients/node_modules/NAME-ARCH.
	binary string
	// offline points it at the model, and at nothing else. It returns the arguments that run a prompt.
	offline func(w *world, model string) []string
	// result is the type of a tool's result in a request.
	result string
	// prelude is what a model must ask before it is shown our tools.
	prelude []args
	// events answer a request with a call of dispatch, or if arguments is "" with the end.
	events func(id, arguments string) []args
}

var otherClients = map[string]otherClient{
	"codex": {
		binary: "vendor/*/bin/codex", result: "function_call_output",
		offline: func(w *world, model string) []string {
			w.write(filepath.Join(w.env["HOME"], ".codex", "config.toml"), fmt.Sprintf(`# mine
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
`, model))
			return []string{"exec", "--skip-git-repo-check", "Browse."}
		},
		events: func(id, arguments string) []args {
			item := args{"type": "function_call", "call_id": id, "namespace": "mcp__browser", "name": "dispatch", "arguments": arguments}
			if arguments == "" {
				item = args{"type": "message", "role": "assistant", "content": []args{{"type": "output_text", "text": "Done"}}}
			}
			return []args{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": args{"id": id}}}
		},
	},
	"claude": {
		binary: "claude", result: "tool_result", prelude: []args{{"query": "select:mcp__browser__dispatch"}},
		offline: func(w *world, model string) []string {
			w.env["ANTHROPIC_BASE_URL"], w.env["ANTHROPIC_API_KEY"], w.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = model, "none", "1"
			return []string{"--print", "Browse.", "--allowedTools", "mcp__browser"}
		},
		events: func(id, arguments string) []args {
			block, delta, reason := args{"type": "tool_use", "id": id, "name": "mcp__browser__dispatch", "input": args{}}, args{"type": "input_json_delta", "partial_json": arguments}, "tool_use"
			if id == "call_0" {
				block["name"] = "ToolSearch"
			}
			if arguments == "" {
				block, delta, reason = args{"type": "text", "text": ""}, args{"type": "text_delta", "text": "Done"}, "end_turn"
			}
			usage := args{"input_tokens": 1, "output_tokens": 1}
			return []args{
				{"type": "message_start", "message": args{"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []args{}, "usage": usage}},
				{"type": "content_block_start", "index": 0, "content_block": block}, {"type": "content_block_delta", "index": 0, "delta": delta},
				{"type": "content_block_stop", "index": 0}, {"type": "message_delta", "delta": args{"stop_reason": reason}, "usage": usage}, {"type": "message_stop"},
			}
		},
	},
}

// otherClient puts one on the PATH. Its model makes the calls in turn, and play returns the last that it was sent.
func (w *world) otherClient(name string, calls ...args) (play func() string) {
	c := otherClients[name]
	calls = slices.Concat(c.prelude, calls)
	programs, _ := filepath.Glob(filepath.Join(repo, "e2e", "clients", "node_modules", name+"-"+runtime.GOARCH, c.binary))
	if programs == nil {
		w.Fatalf("%s is not installed; run make test-slow", name)
	}
	w.must(os.Symlink(programs[0], filepath.Join(w.dir, "bin", name)))

	var mu sync.Mutex
	var last string
	model := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || r.URL.IsAbs() { // as the proxy, it lets nothing out
			http.NotFound(rw, r)
			return
		}
		played, arguments := strings.Count(string(body), `"type":"`+c.result+`"`), []byte(nil)
		if strings.Contains(string(body), "mcp__browser") {
			mu.Lock()
			last = string(body)
			mu.Unlock()
			if played < len(calls) {
				arguments, _ = json.Marshal(calls[played])
			}
		}
		rw.Header().Set("Content-Type", "text/event-stream")
		for _, event := range c.events(fmt.Sprint("call_", played), string(arguments)) {
			data, _ := json.Marshal(event)
			_, _ = fmt.Fprintf(rw, "event: %s\ndata: %s\n\n", event["type"], data)
		}
	}))
	w.Cleanup(model.Close)
	w.env["HTTPS_PROXY"], w.env["HTTP_PROXY"], w.env["NO_PROXY"] = model.URL, model.URL, "127.0.0.1,localhost"
	w.env["TMPDIR"], w.env["XDG_RUNTIME_DIR"] = w.mkdir("client-tmp"), w.mkdir("client-run") // they leave files of their own
	arguments := c.offline(w, model.URL)

	return func() string {
		ctx, cancel := context.WithTimeout(w.Context(), 4*patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, programs[0], arguments...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, config.Env(w.env).List(), time.Second
		out, err := cmd.CombinedOutput()
		if err != nil {
			w.Fatalf("%s: %v\n%s", name, err, out)
		}
		mu.Lock()
		defer mu.Unlock()
		_, results, _ := strings.Cut(last, `"type":"`+c.result+`"`)
		return cmp.Or(results, "no tool was used: "+string(out))
	}
}

func dispatched(action string, arguments args) args { return args{"action": action, "args": arguments} }

func TestSlowOtherClientsShareTheBrowserAndItsRules(t *testing.T) {
	for name := range otherClients {
		t.Run(name, func(t *testing.T) {
			w := newHeadless(t, "BLOCKED_HOSTS=localhost")
			url, hits := w.signal()
			w.env["XDG_CONFIG_HOME"] = w.mkdir("settings")
			w.write(w.config().File, `{"maxPages": 1}`)
			play := w.otherClient(name,
				dispatched("navigate_page", args{"url": w.url + "/account"}), dispatched("take_screenshot", nil),
				dispatched("navigate_page", args{"url": crossSite(url)}), dispatched("new_page", args{"url": w.url}),
			)
			w.contains(w.cli("install", name), "Added")
			w.contains(w.cli("install", name), "already")
			w.agent().open(w.url + "/login?user=ada")

			w.contains(play(), "Signed in as ada", "image/png", "URL_DENIED", "PAGE_LIMIT")
			w.equal(hits.Load(), int64(0))
			w.eventually("its session to end", func() bool { return len(w.status().Sessions) == 1 })

			w.contains(w.cli("uninstall", name), "Removed")
			w.contains(w.cli("uninstall", name), "has no server")
			if name == "codex" {
				kept := w.read(filepath.Join(w.env["HOME"], ".codex", "config.toml"))
				w.contains(kept, "# mine", "[model_providers.scripted]")
				w.lacks(kept, "browser")
			}
		})
	}
}
