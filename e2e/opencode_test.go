package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// opencode is a real OpenCode with our plugin and a scripted model.
type opencode struct {
	*world
	*model
	program string
	// address is that of the server, if one is running.
	address string
}

// opencode installs the given release. Settings are added to its configuration.
func (w *world) opencode(release string, settings args) *opencode {
	w.Helper()
	o := &opencode{world: w, model: w.model()}
	o.two = strings.HasPrefix(release, "2")
	o.program = opencodeBinary(release)
	configuration := args{
		"plugin": []any{install},
		"model":  "scripted/m",
		"share":  "disabled",
		"agent":  args{"title": args{"disable": true}},
		"provider": args{"scripted": args{
			"npm":     "@ai-sdk/openai-compatible",
			"options": args{"baseURL": o.url, "apiKey": "none"},
			"models": args{
				"m":     args{"tool_call": true, "modalities": args{"input": []string{"text", "image"}, "output": []string{"text"}}},
				"small": args{"tool_call": true, "limit": args{"context": 50000, "output": 1000}},
				"gpt-5": args{"tool_call": true}, // which gets apply_patch
			},
		}},
	}
	if o.two {
		delete(configuration, "provider")
		// Without these it probes local ports.
		configuration["plugins"] = []string{"-opencode.provider.*", "-opencode.websearch.*", "-opencode.wellknown", "-opencode.models.dev"}
		able := args{"tools": true, "input": []string{"text", "image"}, "output": []string{"text"}}
		configuration["providers"] = args{"scripted": args{
			"package":  "@opencode/ai/providers/openai-compatible",
			"settings": args{"baseURL": o.url, "apiKey": "none"},
			"models":   args{"m": args{"capabilities": able}, "gpt-5": args{"capabilities": able}, "small": args{"capabilities": able, "limit": args{"context": 50000, "output": 1000}}},
		}}
	}
	maps.Copy(configuration, settings)
	data, err := json.Marshal(configuration)
	w.must(err)
	dir := filepath.Join(w.env["HOME"], ".config", "opencode")
	w.write(filepath.Join(dir, "opencode.json"), string(data))
	w.offline(dir)
	for _, name := range []string{"MODELS_FETCH", "AUTOUPDATE", "FREE_MODELS", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"} {
		w.env["OPENCODE_DISABLE_"+name] = "1"
	}
	w.env["OPENCODE_SERVER_PASSWORD"], w.env["OPENCODE_PASSWORD"] = "secret", "secret"
	w.env["TMPDIR"] = w.mkdir("opencode-tmp") // it leaves files of its own there
	return o
}

// offline keeps OpenCode from installing its plugin library into a directory of settings.
func (w *world) offline(dir string) {
	w.must(os.MkdirAll(filepath.Join(dir, "node_modules"), 0o700))
	w.write(filepath.Join(dir, "package-lock.json"), `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
}

// cli runs a command in a process of its own, with a server of its own, and returns what that printed.
func (o *opencode) cli(arguments ...string) string {
	o.Helper()
	if o.two {
		arguments = append(arguments, "--standalone")
	}
	return o.output(append(arguments, "--print-logs")...)
}

func (o *opencode) output(arguments ...string) string {
	o.Helper()
	ctx, cancel := context.WithTimeout(o.Context(), 4*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, o.program, arguments...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = o.project, config.Env(o.env).List(), time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		o.Fatalf("opencode %v: %v\n%s", arguments, err, out[max(0, len(out)-3000):])
	}
	return string(out)
}

// run plays the moves in a process of its own.
func (o *opencode) run(moves ...move) *script {
	o.Helper()
	s := o.script(moves...)
	s.printed = o.cli("run", "--title", "A test", s.prompt)
	return s
}

// serve starts a server, which say talks to, and returns the function that ends it.
func (o *opencode) serve() (exit func()) {
	o.Helper()
	output, err := os.CreateTemp(o.dir, "serve-")
	o.must(err)
	defer func() { _ = output.Close() }()
	cmd := o.command(o.program, "serve", "--hostname", "127.0.0.1", "--port", freePort(o.world))
	cmd.Stdout, cmd.Stderr = output, output
	o.spawn(cmd)
	o.eventually("OpenCode to listen", func() bool { return strings.Contains(o.read(output.Name()), "listening on") })
	o.address = o.match(`listening on (\S+)`, o.read(output.Name()))
	return func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
}

// terminal sends a prompt in OpenCode's own interface, and returns the function that
// reads all that it has drawn.
func (o *opencode) terminal(prompt string) (screen func() string) {
	o.Helper()
	drawn := filepath.Join(o.dir, "screen")
	o.write(drawn, "")
	o.env["TERM"] = "xterm-256color"
	cmd := o.command("script", "-qfc", "stty cols 200 rows 50; exec "+o.program+map[bool]string{true: " --standalone"}[o.two]+" --prompt "+prompt, drawn)
	_, err := cmd.StdinPipe() // at its end, script would send an end of file
	o.must(err)
	o.spawn(cmd)
	return func() string { return o.read(drawn) }
}

// say plays the moves as one turn of a conversation on the server; "" begins a new one.
func (o *opencode) say(conversation string, moves ...move) *script {
	o.Helper()
	s := o.script(moves...)
	arguments := []string{"run", "--format", "json", map[bool]string{false: "--attach", true: "--server"}[o.two], o.address, s.prompt, "--title", "A test"}
	if conversation != "" {
		arguments = append(arguments, "--session", conversation)
	}
	s.printed = o.output(arguments...)
	s.conversation = o.match(`"sessionID":"(ses_\w+)"`, s.printed)
	return s
}

// delete removes a conversation from another terminal.
func (o *opencode) delete(conversation string) {
	o.Helper()
	o.cli("session", "delete", conversation)
}

// delegates starts a subagent on each script, all at once.
func (o *opencode) delegates(scripts ...*script) move {
	return func(chatRequest) (calls []toolCall) {
		for _, s := range scripts {
			call := toolCall{"task", args{"description": "Browse", "prompt": s.prompt, "subagent_type": "general"}}
			if o.two {
				call = toolCall{"subagent", args{"description": "Browse", "prompt": s.prompt, "agent": "general"}}
			}
			calls = append(calls, call)
		}
		return calls
	}
}
