package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

type args = map[string]any

// demo keeps the first error, after which every step does nothing.
type demo struct {
	ctx context.Context
	err error
}

func (d *demo) say(line string) {
	if d.err == nil {
		fmt.Printf("\n%s\n", line)
	}
}

// run prints a command and its output, which must have some words. Its exit status is a part of what it shows.
func (d *demo) run(cmd *exec.Cmd, want string) {
	if d.err != nil {
		return
	}
	out, _ := cmd.CombinedOutput()
	fmt.Printf("  $ %s\n     %s\n", strings.Join(cmd.Args, " "), strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", "\n     "))
	if !strings.Contains(string(out), want) {
		d.err = fmt.Errorf("the command should have said %q", want)
	}
}

// agent is an MCP client with an adapter of its own.
type agent struct {
	*demo
	name    string
	session *mcp.ClientSession
}

func (d *demo) connect(name string, adapter *exec.Cmd) *agent {
	a := &agent{demo: d, name: name}
	if d.err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "demo", Version: version.Number}, nil)
		a.session, d.err = client.Connect(d.ctx, &mcp.CommandTransport{Command: adapter}, nil)
	}
	return a
}

func (a *agent) leave() {
	if a.session != nil {
		_ = a.session.Close()
	}
}

// call runs an action, prints the exchange, and checks the reply against a pattern.
func (a *agent) call(action string, arguments args, want string) (reply string) {
	if a.err != nil {
		return ""
	}
	shown, _ := json.Marshal(arguments)
	fmt.Printf("  %s> %s\n", a.name, strings.TrimSuffix(action+" "+string(shown), " null"))
	result, err := a.session.CallTool(a.ctx, &mcp.CallToolParams{Name: "dispatch", Arguments: args{"action": action, "args": arguments}})
	if err != nil {
		a.err = err
		return ""
	}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			reply += text.Text
		}
	}
	fmt.Println("    ", strings.ReplaceAll(reply, "\n", "\n     "))
	if !regexp.MustCompile(want).MatchString(reply) {
		a.err = fmt.Errorf("the reply to %s should have matched %s", action, want)
	}
	return reply
}
