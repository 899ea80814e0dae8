package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer"
)

type args = map[string]any

var codec = sync.OnceValue(func() tokenizer.Codec { return must(tokenizer.Get(tokenizer.O200kBase)) })

func tokens(texts ...string) (n int) {
	for _, text := range texts {
		n += must(codec().Count(text))
	}
	return n
}

// client is a connection to a tool, which keeps what a model would have written and read.
type client struct {
	*tool
	home, display string
	pid           int
	session       *mcp.ClientSession
	// id is the session that our calls name, if not the connection.
	id          string
	definitions []string

	calls    int
	exchange []string
}

// start runs the tool headless on a new profile, and lists its tools.
func (t *tool) start() *client { return t.startOn(noDisplay) }

// startOn is start with a window.
func (t *tool) startOn(display string) *client {
	return t.join(must(os.MkdirTemp("/tmp", "bench-")), display)
}

// another starts a second client of the same profile.
func (c *client) another() *client { return c.join(c.home, c.display) }

// program is the tool's, on the client's profile and display.
func (c *client) program() *exec.Cmd {
	cmd := c.command(c.home, c.display == noDisplay)
	if c.display != noDisplay {
		cmd.Env = append(cmd.Env, "DISPLAY="+c.display)
	}
	return cmd
}

func (t *tool) join(home, display string) *client {
	c := &client{tool: t, home: home, display: display}
	cmd := c.program()
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	c.session = must(mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, options).
		Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	c.pid, c.definitions = cmd.Process.Pid, []string{c.session.InitializeResult().Instructions}
	for definition, err := range c.session.Tools(context.Background(), nil) {
		check(err == nil, "listing tools: %v", err)
		c.definitions = append(c.definitions, compact(args{"name": definition.Name, "description": definition.Description, "parameters": definition.InputSchema}))
	}
	if t.manual != "" {
		c.definitions = []string{string(must(os.ReadFile(t.manual)))}
	}
	return c
}

func (c *client) close() {
	defer func() { _ = os.RemoveAll(c.home) }()
	defer func() { _ = c.session.Close() }()
	if c.stop != nil && c.calls > 0 {
		c.stop(c)
	}
}

func compact(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	check(encoder.Encode(value) == nil, "cannot encode %v", value)
	return strings.TrimSpace(b.String())
}

// call runs a tool, which must succeed, and returns its text.
func (c *client) call(name string, arguments args) string {
	text, ok := c.try(name, arguments)
	check(ok, "%s: %s failed: %s", c.name, name, text)
	return text
}

func (c *client) try(name string, arguments args) (text string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	params := &mcp.CallToolParams{Name: name, Arguments: arguments}
	if c.id != "" {
		params.Meta = mcp.Meta{"ai.opencode/sessionID": c.id}
	}
	c.calls++
	result := must(c.session.CallTool(ctx, params))
	for _, content := range result.Content {
		if t, ok := content.(*mcp.TextContent); ok {
			text += t.Text
		}
	}
	c.record(name, arguments, text)
	return text, !result.IsError
}

// do runs our actions in one call. Each name is followed by its arguments.
func (c *client) do(list ...any) string {
	var steps []args
	for pair := range slices.Chunk(list, 2) {
		steps = append(steps, args{"action": pair[0], "args": pair[1]})
	}
	if len(steps) == 1 {
		return c.call("dispatch", steps[0])
	}
	return c.call("dispatch", args{"steps": steps})
}

// code runs Playwright statements in one call.
func (c *client) code(statements string) string {
	return c.call("browser_run_code_unsafe", args{"code": "async page=>{" + statements + "}"})
}

// batch runs agent-browser commands in one call of its command line.
func (c *client) batch(commands ...[]string) string {
	arguments := []string{"batch"}
	for _, words := range commands {
		arguments = append(arguments, quote(words, "'", `"`))
	}
	return c.shell(arguments)
}

func (c *client) shell(commands ...[]string) (text string) {
	var typed []string
	for _, arguments := range commands {
		said, ok := c.tryShell(arguments...)
		check(ok, "%v failed: %s", arguments, said)
		text, typed = text+said, append(typed, "agent-browser "+quote(arguments, `"`, "'"))
	}
	c.calls++
	c.record("bash", args{"command": strings.Join(typed, " && ")}, text)
	return text
}

func (c *client) tryShell(arguments ...string) (said string, ok bool) {
	cmd := c.program()
	cmd.Args = append([]string{"agent-browser"}, arguments...)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

// quote joins words as a model would type them: in the first mark that they do not hold.
func quote(words []string, mark, other string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.Contains(word, mark) {
			words[i] = other + word + other
		} else if strings.Contains(word, " ") {
			words[i] = mark + word + mark
		}
	}
	return strings.Join(words, " ")
}

func (c *client) record(name string, arguments args, reply string) {
	c.exchange = append(c.exchange, name, compact(arguments), reply)
	if *show {
		log.Printf("%s> %s %.300s\n%.900s\n", c.name, name, compact(arguments), reply)
	}
}

// find returns the first group of a pattern, which must match.
func find(pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	check(match != nil, "no %s in:\n%.2000s", pattern, text)
	return match[1]
}
