package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// gateway is a machine on which opencode-gateway can find OpenCode and a scripted model.
type gateway struct {
	*opencode
	// own is the gateway's program.
	own string
}

// gateway takes OpenCode's release and settings.
func (w *world) gateway(release string, settings args) gateway {
	all := args{"plugin": []string{}}
	maps.Copy(all, settings)
	g := gateway{w.opencode(release, all), binary("opencode-gateway")}
	w.env["OPENCODE_BIN"] = g.program
	return g
}

// configure writes the gateway's own settings.
func (g gateway) configure(settings args) {
	data, err := json.Marshal(settings)
	g.must(err)
	g.write(filepath.Join(g.env["HOME"], ".config", "opencode-gateway", "config.json"), string(data))
}

// lay writes files, by their paths from a directory.
func (w *world) lay(dir string, files map[string]string) string {
	for path, content := range files {
		w.write(filepath.Join(dir, path), content)
	}
	return dir
}

func (w *world) git(arguments ...string) string {
	w.Helper()
	out, err := w.command("git", arguments...).CombinedOutput()
	if err != nil {
		w.Fatalf("git %v: %v\n%s", arguments, err, out)
	}
	return string(out)
}

// commit makes the project a repository that holds these files.
func (w *world) commit(files map[string]string) {
	w.lay(w.project, files)
	w.write(filepath.Join(w.env["HOME"], ".gitconfig"), "[user]\nname = test\nemail = test@localhost\n")
	w.git("init", "-q")
	w.git("add", ".")
	w.git("commit", "-qm", "Start", "--allow-empty")
}

func (w *world) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(w.project, path))
	return err == nil
}

// onOpenCode runs a test on the release that -opencode names. `make test` takes version 2, and `make test-slow` version 1.
func onOpenCode(t *testing.T, test func(t *testing.T, release string)) {
	t.Parallel()
	t.Run(*gatewayRelease, func(t *testing.T) { test(t, *gatewayRelease) })
}

// offered checks a request's tools, which are given in version 1's words.
func (g gateway) offered(s *script, tools string) {
	g.Helper()
	if g.two {
		tools = strings.NewReplacer("bash", "shell", "todowrite", "", "webfetch", "webfetch websearch").Replace(tools)
	}
	g.equal(fmt.Sprint(slices.Sorted(slices.Values(s.request().tools()))), fmt.Sprint(slices.Sorted(strings.FieldsSeq(tools))))
}

// person runs opencode-gateway with this input, and returns what it printed and whether it succeeded.
func (g gateway) person(input string, arguments ...string) (string, bool) {
	cmd := g.command(binary("opencode-gateway"), arguments...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func isOpenCode(command string) bool {
	return strings.Contains(command, "/opencode serve") && !strings.Contains(command, "keeper")
}

// external starts a server for opencode.url, as the docs say to, and returns its settings.
func (g gateway) external() args {
	g.Helper()
	port := freePort(g.world)
	settings := args{"url": "http://127.0.0.1:" + port, "password": "secret"}
	cmd := g.command("sh", "-c", `eval "$("$0" env)" && exec "$1" serve --port "$2" > "$3"`, binary("opencode-gateway"), g.program, port, filepath.Join(g.dir, "served"))
	g.write(filepath.Join(g.dir, "served"), "")
	g.spawn(cmd)
	g.eventually("OpenCode to listen", func() bool { return strings.Contains(g.read(filepath.Join(g.dir, "served")), "listening on") })
	return settings
}

// logs returns all that the gateway has logged.
func (g gateway) logs() (all string) {
	paths, _ := filepath.Glob(filepath.Join(g.env["HOME"], ".local", "state", "opencode-gateway", "*.*l*"))
	for _, path := range paths {
		all += g.read(path)
	}
	return all
}

// caller is an MCP client of the gateway.
type caller struct{ *agent }

func (g gateway) stdio() caller { return g.stdioWith(mcp.ClientOptions{}) }

func (g gateway) stdioWith(options mcp.ClientOptions) caller {
	g.Helper()
	return caller{g.connect(connection{command: []string{g.own, "stdio"}, options: options})}
}

// answer is a tool's reply, which is JSON.
type answer struct{ reply }

// at returns the value at a path such as error.code: a string as it is, anything else as JSON.
func (a answer) at(path string) string {
	var value any
	_ = json.Unmarshal([]byte(a.text), &value)
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok {
			if i, _ := strconv.Atoi(key); i < len(list) {
				value = list[i]
				continue
			}
		}
		fields, _ := value.(args)
		value = fields[key]
	}
	if s, ok := value.(string); ok {
		return s
	}
	data, _ := json.Marshal(value)
	return string(data)
}

// ok calls a tool that must succeed.
func (c caller) ok(tool string, arguments args) answer {
	c.Helper()
	r := c.tool(tool, arguments)
	if r.failed {
		c.Fatalf("%s %.300v:\n%s", tool, arguments, r.text)
	}
	return answer{r}
}

// refused calls a tool that must fail with this code.
func (c caller) refused(code, tool string, arguments args) answer {
	c.Helper()
	return c.failedWith(code, c.tool(tool, arguments))
}

func (c caller) failedWith(code string, r reply) answer {
	c.Helper()
	a := answer{r}
	if !r.failed || a.at("error.code") != code || len(a.at("error.request_id")) != 10 {
		c.Errorf("want %s, got %.1000s", code, r.text)
	}
	return a
}

// begin calls a tool in the background.
func (c caller) begin(ctx context.Context, tool string, arguments args) <-chan reply {
	done := make(chan reply, 1)
	go func() { done <- c.send(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments}) }()
	return done
}

func reads(path string) move { return uses("read", args{"filePath": path}) }

func writes(path, content string) move {
	return uses("write", args{"filePath": path, "content": content})
}

func runs(command string) move { return uses("bash", args{"command": command, "description": "Run"}) }

// atOnce makes the moves in one step.
func atOnce(moves ...move) move {
	return func(r chatRequest) (calls []toolCall) {
		for _, m := range moves {
			calls = append(calls, m(r)...)
		}
		return calls
	}
}

// sent returns all that the model was last sent.
func (s *script) sent() string { return fmt.Sprintf("%s", s.request().Messages) }
