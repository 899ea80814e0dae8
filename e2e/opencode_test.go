package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// opencode is a real OpenCode with our plugin and a scripted model.
type opencode struct {
	*world
	*model
	program string
}

// opencode installs the given release. Settings are added to its configuration.
func (w *world) opencode(release string, settings args) *opencode {
	w.Helper()
	o := &opencode{world: w, model: w.model()}
	o.program = filepath.Join(repo, "e2e", "node_modules", "opencode-"+release+"-"+runtime.GOARCH, "bin", "opencode")
	configuration := args{
		"plugin": []any{install},
		"model":  "scripted/m",
		"share":  "disabled",
		"agent":  args{"title": args{"disable": true}},
		"provider": args{"scripted": args{
			"npm":     "@ai-sdk/openai-compatible",
			"options": args{"baseURL": o.url, "apiKey": "none"},
			"models":  args{"m": args{"tool_call": true}},
		}},
	}
	maps.Copy(configuration, settings)
	data, err := json.Marshal(configuration)
	w.must(err)
	dir := filepath.Join(w.env["HOME"], ".config", "opencode")
	w.write(filepath.Join(dir, "opencode.json"), string(data))
	// With these it does not try to install its plugin library from the network.
	w.must(os.MkdirAll(filepath.Join(dir, "node_modules"), 0o700))
	w.write(filepath.Join(dir, "package-lock.json"), `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
	for _, name := range []string{"MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"} {
		w.env["OPENCODE_DISABLE_"+name] = "1"
	}
	w.env["TMPDIR"] = w.mkdir("opencode-tmp") // it leaves files of its own there
	return o
}

func (o *opencode) cmd(arguments ...string) *exec.Cmd { return o.command(o.program, arguments...) }

// run plays a script in a process of its own.
func (o *opencode) run(s *script, flags ...string) {
	o.Helper()
	out, err := o.cmd(append([]string{"run", s.prompt}, flags...)...).CombinedOutput()
	if err != nil {
		o.Fatalf("opencode run: %v\n%s", err, out)
	}
}

// server is a running `opencode serve`.
type server struct {
	*opencode
	address string
	process *exec.Cmd
}

func (o *opencode) serve() *server {
	o.Helper()
	output, err := os.CreateTemp(o.dir, "serve-")
	o.must(err)
	defer func() { _ = output.Close() }()
	s := &server{opencode: o, process: o.cmd("serve", "--hostname", "127.0.0.1", "--port", freePort(o.world))}
	s.process.Stdout, s.process.Stderr = output, output
	o.spawn(s.process)
	o.eventually("OpenCode to listen", func() bool { return strings.Contains(o.read(output.Name()), "listening on") })
	s.address = o.match(`listening on (\S+)`, o.read(output.Name()))
	return s
}

func (s *server) exit() {
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	_ = s.process.Wait()
}

func (s *server) api(method, path string, body any) []byte {
	s.Helper()
	data, err := json.Marshal(body)
	s.must(err)
	request, err := http.NewRequest(method, s.address+path, bytes.NewReader(data))
	s.must(err)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := (&http.Client{Timeout: 2 * patience}).Do(request)
	s.must(err)
	defer func() { _ = response.Body.Close() }()
	data, err = io.ReadAll(response.Body)
	s.must(err)
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s %s: %s: %s", method, path, response.Status, data)
	}
	return data
}

func (s *server) conversation() string {
	s.Helper()
	var session struct{ ID string }
	s.must(json.Unmarshal(s.api(http.MethodPost, "/session", args{}), &session))
	return session.ID
}

// say plays the moves as one turn of a conversation.
func (s *server) say(conversation string, moves ...move) *script {
	s.Helper()
	script := s.script(moves...)
	s.api(http.MethodPost, "/session/"+conversation+"/message", args{"parts": []args{{"type": "text", "text": script.prompt}}})
	return script
}
