package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type args = map[string]any

// agent is one session of an MCP client that runs a real adapter.
type agent struct {
	*world
	client  *mcp.ClientSession
	adapter *exec.Cmd
	// id is sent with each call, as the plugin would; "" for an unrouted client.
	id string
}

// connection says how a client differs from the plainest.
type connection struct {
	flags    []string
	dir      string
	roots    []string
	protocol string
	// command runs the adapter in place of the plain binary.
	command []string
	options mcp.ClientOptions
	// prepare is called before the client connects.
	prepare func(*mcp.Client)
}

func (w *world) connect(c connection) *agent {
	w.Helper()
	if c.command == nil {
		c.command = []string{binary("opencode-browser-mcp")}
	}
	cmd := w.command(c.command[0], slices.Concat(c.command[1:], c.flags)...)
	if c.dir != "" {
		cmd.Dir = c.dir
	}
	if c.roots == nil {
		c.options.Capabilities = &mcp.ClientCapabilities{}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, &c.options)
	for _, root := range c.roots {
		client.AddRoots(&mcp.Root{URI: "file://" + root})
	}
	if c.prepare != nil {
		c.prepare(client)
	}
	if c.protocol == "" {
		c.protocol = "2025-11-25"
	}
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: c.protocol})
	w.must(err)
	a := &agent{world: w, client: session, adapter: cmd}
	w.Cleanup(a.leave)
	return a
}

// agent starts a client whose connection is its session.
func (w *world) agent() *agent { return w.connect(connection{}) }

// routed starts a client as the plugin does, and returns one of its sessions.
func (w *world) routed(id string) *agent {
	return w.connect(connection{flags: []string{"--routed"}}).as(id)
}

// as returns another session on the same connection.
func (a *agent) as(id string) *agent {
	other := *a
	other.id = id
	return &other
}

func (a *agent) leave() { _ = a.client.Close() }

type reply struct {
	text   string
	images []*mcp.ImageContent
	failed bool
}

// code returns the error's code, or "" for a success.
func (r reply) code() string {
	if !r.failed {
		return ""
	}
	code, _, _ := strings.Cut(r.text, ":")
	return code
}

// send calls a tool. It may be used from any goroutine.
func (a *agent) send(ctx context.Context, params *mcp.CallToolParams) reply {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	if fields, ok := params.Arguments.(args); ok && a.id != "" {
		fields = maps.Clone(fields)
		fields["_session"], params.Arguments = a.id, fields
	}
	result, err := a.client.CallTool(ctx, params)
	if err != nil {
		return reply{text: "PROTOCOL: " + err.Error(), failed: true}
	}
	r := reply{failed: result.IsError}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			r.text += content.Text
		case *mcp.ImageContent:
			r.images = append(r.images, content)
		}
	}
	return r
}

func (a *agent) tool(name string, arguments any) reply {
	return a.send(context.Background(), &mcp.CallToolParams{Name: name, Arguments: arguments})
}

func (a *agent) try(action string, arguments any) reply {
	return a.tool("dispatch", args{"action": action, "args": arguments})
}

// start runs an action in the background.
func (a *agent) start(action string, arguments any) <-chan reply {
	done := make(chan reply, 1)
	go func() { done <- a.try(action, arguments) }()
	return done
}

// do runs an action that must succeed.
func (a *agent) do(action string, arguments any) string {
	a.Helper()
	r := a.try(action, arguments)
	if r.failed {
		a.Fatalf("%s %.300v:\n%s", action, arguments, r.text)
	}
	return r.text
}

// fails runs an action that must fail with this code.
func (a *agent) fails(code, action string, arguments any) string {
	a.Helper()
	return a.coded(code, a.try(action, arguments))
}

// coded checks that a reply is an error with this code and says what to do.
func (w *world) coded(code string, r reply) string {
	w.Helper()
	if r.code() != code || !strings.Contains(r.text, "\n") {
		w.Errorf("want %s and advice, got:\n%.2000s", code, r.text)
	}
	return r.text
}

func (a *agent) open(url string) string {
	a.Helper()
	return a.do("navigate_page", args{"url": url})
}

// eval returns an expression's value in the selected tab: a string as it is,
// anything else as JSON.
func (a *agent) eval(expression string) string {
	a.Helper()
	return a.evalIn("", expression)
}

func (a *agent) evalIn(page, expression string) string {
	a.Helper()
	value, _, _ := strings.Cut(a.do("evaluate_script", args{"function": "async () => (" + expression + ")", "waitForStableDom": false, "page": page}), "\n")
	var s string
	if json.Unmarshal([]byte(value), &s) == nil && value != "null" {
		return s
	}
	return value
}

// uid takes a snapshot and returns the uid on the line that goes on with this text.
func (a *agent) uid(line string) string {
	a.Helper()
	return a.match(`\[(e\d+)\] `+regexp.QuoteMeta(line), a.do("take_snapshot", nil))
}

func (a *agent) click(line string) string {
	a.Helper()
	return a.do("click", args{"uid": a.uid(line)})
}

// match returns the first group of a pattern that must match.
func (w *world) match(pattern, text string) string {
	w.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		w.Fatalf("no match for %s in:\n%.3000s", pattern, text)
	}
	return found[1]
}

// hears lists the tabs until the replies, from the given one on, have said each text.
func (a *agent) hears(replies string, wanted ...string) {
	a.Helper()
	for _, want := range wanted {
		if !poll(func() bool {
			if strings.Contains(replies, want) {
				return true
			}
			if next := a.do("list_pages", nil); !strings.HasSuffix(replies, next) {
				replies += "\n" + next
			}
			return false
		}) {
			a.Fatalf("never heard %q in:\n%s", want, replies)
		}
	}
}

// lease gives the session a worker, which sees the selected tab, and returns its pid.
func (a *agent) lease() int {
	a.Helper()
	a.do("set_logpoints", args{"logpoints": []string{}})
	return a.workerOf(a.id)
}

// hang starts a script that never ends, and returns once the page is running it.
func (a *agent) hang() <-chan reply { return a.hangIn("await new Promise(() => {})") }

// freeze is hang with a script that never yields.
func (a *agent) freeze() <-chan reply { return a.hangIn("for (;;);") }

func (a *agent) hangIn(forever string) <-chan reply {
	a.Helper()
	url, hits := a.signal()
	done := a.start("evaluate_script", args{"function": "async () => { " + announce(url) + forever + " }"})
	a.eventually("the script to start", func() bool { return hits.Load() > 0 })
	a.Cleanup(func() { a.equal(hits.Load(), int64(1)) }) // no action runs twice
	return done
}

// announce is JavaScript that requests url, and does not yield until it has.
func announce(url string) string {
	return "{ const r = new XMLHttpRequest(); r.open('GET', '" + url + "', false); r.send() }"
}

// downloaded waits for the session's download, and returns its path.
func (a *agent) downloaded() string {
	a.Helper()
	return a.match(`(?m)^Downloaded .* to "(.*)"$`, a.do("list_downloads", args{"wait": patience.Milliseconds()}))
}

// steps runs actions in one call. Each name may be followed by its arguments.
func (a *agent) steps(list ...any) reply {
	var steps []args
	for _, item := range list {
		if name, ok := item.(string); ok {
			steps = append(steps, args{"action": name})
		} else {
			steps[len(steps)-1]["args"] = item
		}
	}
	return a.tool("dispatch", args{"steps": steps})
}

func target(role, name string) args { return args{"target": args{"role": role, "name": name}} }

func (a *agent) fill(role, name, value string) {
	a.Helper()
	a.do("fill", args{"target": args{"role": role, "name": name}, "value": value})
}

// clickedInVain is the reply to a click that changes nothing that a snapshot shows.
const clickedInVain = "Clicked. Nothing changed in the page's text or controls."
