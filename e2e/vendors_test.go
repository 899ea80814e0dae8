//go:build slow

package e2e

import (
	"bytes"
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
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// vendor is how to run a real MCP client with the scripted model, in the client's own protocol.
type vendor struct {
	// binary is a pattern for its path under clients/node_modules/NAME-ARCH.
	binary string
	// offline points it at the model, and at nothing else.
	offline func(w *world, model string)
	// command are the arguments before a prompt.
	command []string
	// prelude is what a model must ask before it is shown our tools.
	prelude []move
	// read returns a request's conversation.
	read func(body []byte) []chatMessage
	// events answer a request with some calls, or if there are none with the end.
	events func(id string, calls []toolCall) []args
}

var vendors = map[string]vendor{
	"codex": {
		binary: "vendor/*/bin/codex", command: []string{"exec", "--skip-git-repo-check"}, read: readCodex, events: codexEvents,
		offline: func(w *world, model string) {
			w.write(filepath.Join(w.env["HOME"], ".codex", "config.toml"), fmt.Sprintf(`# mine
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
`, model))
		},
	},
	"claude": {
		binary: "claude", command: []string{"--print"}, read: readClaude, events: claudeEvents,
		prelude: []move{uses("ToolSearch", args{"query": "select:mcp__browser__dispatch"})},
		offline: func(w *world, model string) {
			w.env["ANTHROPIC_BASE_URL"], w.env["ANTHROPIC_API_KEY"], w.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = model, "none", "1"
		},
	},
}

func readCodex(body []byte) (messages []chatMessage) {
	var request struct {
		Input []struct {
			Type, Role      string
			Content, Output json.RawMessage
		}
	}
	_ = json.Unmarshal(body, &request) // no script then matches
	for i, item := range request.Input {
		switch {
		case item.Type == "function_call_output":
			messages = append(messages, chatMessage{Role: "tool", Content: item.Output})
		case item.Type != "function_call":
			messages = append(messages, chatMessage{Role: item.Role, Content: item.Content})
		case request.Input[i-1].Type != "function_call":
			messages = append(messages, chatMessage{Role: "assistant"})
		}
	}
	return messages
}

func codexEvents(id string, calls []toolCall) (events []args) {
	add := func(item args) { events = append(events, args{"type": "response.output_item.done", "item": item}) }
	for i, call := range calls {
		arguments, _ := json.Marshal(call.arguments)
		item := args{"type": "function_call", "call_id": fmt.Sprint(id, "_", i), "name": call.name, "arguments": string(arguments)}
		if namespace, name, ok := strings.Cut(strings.Replace(call.name, "browser_", "mcp__browser.", 1), "."); ok {
			item["namespace"], item["name"] = namespace, name
		}
		add(item)
	}
	if calls == nil {
		add(args{"type": "message", "role": "assistant", "content": []args{{"type": "output_text", "text": "Done"}}})
	}
	return append(events, args{"type": "response.completed", "response": args{"id": id}})
}

func readClaude(body []byte) (messages []chatMessage) {
	var request chatRequest
	_ = json.Unmarshal(body, &request) // no script then matches
	for _, m := range request.Messages {
		var blocks []struct {
			Type          string
			Text, Content json.RawMessage
		}
		if m.Role != "user" || json.Unmarshal(m.Content, &blocks) != nil {
			messages = append(messages, m)
		}
		for _, block := range blocks {
			if block.Type == "tool_result" {
				messages = append(messages, chatMessage{Role: "tool", Content: block.Content})
			} else {
				messages = append(messages, chatMessage{Role: "user", Content: block.Text})
			}
		}
	}
	return messages
}

func claudeEvents(id string, calls []toolCall) []args {
	usage, reason := args{"input_tokens": 1, "output_tokens": 1}, "tool_use"
	message := args{"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []args{}, "usage": usage}
	events := []args{{"type": "message_start", "message": message}}
	add := func(i int, block, delta args) {
		events = append(events, args{"type": "content_block_start", "index": i, "content_block": block},
			args{"type": "content_block_delta", "index": i, "delta": delta}, args{"type": "content_block_stop", "index": i})
	}
	for i, call := range calls {
		arguments, _ := json.Marshal(call.arguments)
		name := strings.Replace(call.name, "browser_", "mcp__browser__", 1)
		add(i, args{"type": "tool_use", "id": fmt.Sprint(id, "_", i), "name": name, "input": args{}},
			args{"type": "input_json_delta", "partial_json": string(arguments)})
	}
	if calls == nil {
		add(0, args{"type": "text", "text": ""}, args{"type": "text_delta", "text": "Done"})
		reason = "end_turn"
	}
	return append(events, args{"type": "message_delta", "delta": args{"stop_reason": reason}, "usage": usage}, args{"type": "message_stop"})
}

// otherClient is a real Codex or Claude Code, with a scripted model.
type otherClient struct {
	*world
	vendor  vendor
	model   *model
	program string
	answers atomic.Int64
	// flags are added to each run.
	flags []string
	// tools starts the names that Claude Code gives ours, if that is not the usual.
	tools string
}

// otherClient puts one on the PATH.
func (w *world) otherClient(name string) *otherClient {
	c := &otherClient{world: w, vendor: vendors[name], model: new(model)}
	programs, _ := filepath.Glob(filepath.Join(repo, "e2e", "clients", "node_modules", name+"-"+runtime.GOARCH, c.vendor.binary))
	if programs == nil {
		w.Fatalf("%s is not installed; run make test-slow", name)
	}
	c.program = programs[0]
	w.must(os.Symlink(c.program, filepath.Join(w.dir, "bin", name)))

	server := httptest.NewServer(c)
	w.Cleanup(server.Close)
	w.env["HTTPS_PROXY"], w.env["HTTP_PROXY"], w.env["NO_PROXY"] = server.URL, server.URL, "127.0.0.1,localhost"
	w.env["TMPDIR"], w.env["XDG_RUNTIME_DIR"] = w.mkdir("client-tmp"), w.mkdir("client-run") // they leave files of their own
	c.vendor.offline(w, server.URL)
	return c
}

func (c *otherClient) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost || r.URL.IsAbs() { // as the proxy, it lets nothing out
		http.NotFound(w, r)
		return
	}
	var calls []toolCall
	request := chatRequest{Messages: c.vendor.read(body)}
	if move := c.model.next(request); move != nil {
		calls = move(request)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range c.vendor.events(fmt.Sprint("call_", c.answers.Add(1)), calls) {
		data, _ := json.Marshal(event)
		if c.tools != "" {
			data = bytes.ReplaceAll(data, []byte("mcp__browser__"), []byte(c.tools))
		}
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}

func (c *otherClient) script(moves ...move) *script {
	return c.model.script(slices.Concat(c.vendor.prelude, moves)...)
}

// run plays the moves in a process of its own.
func (c *otherClient) run(moves ...move) *script {
	c.Helper()
	s := c.script(moves...)
	ctx, cancel := context.WithTimeout(c.Context(), 4*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.program, slices.Concat(c.vendor.command, []string{s.prompt}, c.flags)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.project, config.Env(c.env).List(), time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", c.program, err, out)
	}
	s.printed = string(out)
	return s
}
