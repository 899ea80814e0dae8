package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

func (a *agent) tools() map[string]*mcp.Tool {
	a.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range a.client.Tools(a.Context(), nil) {
		a.must(err)
		tools[tool.Name] = tool
	}
	return tools
}

func TestTheDefinitionsStayUnder400Tokens(t *testing.T) {
	a := newHeadless(t).agent()
	words := a.client.InitializeResult().Instructions
	for _, tool := range a.tools() {
		definition, err := json.Marshal(args{"name": tool.Name, "description": tool.Description, "parameters": tool.InputSchema})
		a.must(err)
		words += string(definition)
	}
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	a.must(err)
	if n, err := codec.Count(words); err != nil || n >= 400 {
		t.Errorf("they take %d (%v)", n, err)
	}
}

func TestListingToolsAndHelpStartNothing(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	w.equal(len(a.tools()), 2)
	index := a.tool("help", nil).text
	for _, act := range action.All() {
		w.contains(index, act.Name+"{")
	}
	w.contains(a.tool("help", args{"action": "fill"}).text, `"values":{`, `"target":{`, "Example: ")
	w.contains(w.coded("UNKNOWN_ACTION", a.tool("help", args{"action": "fil"})), "Did you mean fill?")
	a.fails("INVALID_ARGUMENTS", "click", nil)
	w.equal(len(w.processes()), 1)
}

func TestDirectTools(t *testing.T) {
	w := newShared(t)
	a := w.connect(connection{flags: []string{"--direct"}})
	tools := a.tools()
	w.equal(len(tools), len(action.All()))
	w.equal(tools["dispatch"], (*mcp.Tool)(nil))
	w.equal(tools["list_pages"].Annotations.ReadOnlyHint, true)
	w.equal(*tools["click"].Annotations.DestructiveHint, true)
	w.contains(a.tool("navigate_page", args{"url": w.url + "/account"}).text, "Signed out")
	w.picture(a.tool("take_screenshot", nil))
	w.contains(w.coded("INVALID_ARGUMENTS", a.tool("click", args{"id": "e1"})), "did you mean uid?")
}

func TestNearMissesAreCoerced(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	url := w.page(form)
	w.contains(a.do("navigate_page", `{"url":"`+url+`","timeout":"30000"}`), `t1 "Form"`)
	w.contains(a.tool("dispatch", `{"action":"list_pages"}`).text, `t1 "Form"`)
	w.contains(a.tool("dispatch", args{"action": "select_page", "page": 1}).text, "Selected t1")
	a.do("resize_page", args{"width": "500", "height": 400.0})
	w.equal(a.eval("innerWidth"), "500")
	a.do("wait_for", args{"text": "Order", "visible": "true"})

	name := a.uid(`textbox "Name"`)
	a.do("fill_form", args{"elements": `{"uid":"[` + name + `]","value":12345678901234567890}`})
	w.equal(a.eval("who.value"), "12345678901234567890")
	for _, text := range []string{`{"a": [1]}`, `"quoted"`, "007", "null"} {
		a.do("fill", args{"uid": name, "value": text})
		w.equal(a.eval("who.value === "+fmt.Sprintf("%q", text)), "true")
	}
}

func TestMisspellingsAreFixedOnTheSecondTry(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	arguments := args{"ulr": w.url + "/account"}
	unknown := a.fails("UNKNOWN_ACTION", "navigate", arguments)
	w.contains(unknown, `Example: {"url":`)
	name := w.match(`Did you mean (\w+)\?`, unknown)
	invalid := a.fails("INVALID_ARGUMENTS", name, arguments)
	w.lacks(invalid, `"type":"string"`)
	w.contains(a.do(name, args{w.match(`did you mean (\w+)\?`, invalid): arguments["ulr"]}), "Signed out")
}

func TestPathsResolveInTheCallersProject(t *testing.T) {
	w := newShared(t)
	url := w.page(form)
	projects := []string{w.mkdir("a"), w.mkdir("b b"), w.mkdir("c")}
	agents := []*agent{
		w.connect(connection{dir: projects[0]}),
		w.connect(connection{roots: []string{strings.ReplaceAll(projects[1], " ", "%20")}}),
		w.connect(connection{roots: projects[2:], protocol: "2026-07-28"}),
	}
	together(agents, func(i int, a *agent) {
		w.write(filepath.Join(projects[i], "f.txt"), projects[i])
		a.open(url)
		a.do("upload_file", args{"uid": a.uid(`button "Attachment"`), "filePaths": []string{"./f.txt"}})
		w.equal(a.eval("file.files[0].text()"), projects[i])
		saved := filepath.Join(projects[i], "s.png")
		w.equal(a.do("take_screenshot", args{"filePath": "./s.png"}), "Saved to "+saved)
		w.contains(w.read(saved), "PNG")
	})
	w.equal(len(files(w.project)), 0)
}

func TestWhoIsTheSession(t *testing.T) {
	w := newHeadless(t)
	routed := w.routed("ses_a")
	routed.as("").fails("SESSION_REQUIRED", "list_pages", nil)
	routed.as("two\nlines").fails("SESSION_REQUIRED", "list_pages", nil)
	routed.open(w.url + "/account")

	// An ID is the broker's, not the connection's; and _meta names one too.
	w.contains(w.routed("ses_a").do("list_pages", nil), "t1 ")
	plain := w.agent()
	w.contains(plain.send(t.Context(), &mcp.CallToolParams{
		Name: "dispatch", Arguments: args{"action": "list_pages"}, Meta: mcp.Meta{"ai.opencode/sessionID": "ses_a"},
	}).text, "t1 ")
	w.contains(plain.as("ses_a").fails("INVALID_ARGUMENTS", "list_pages", nil), "_session")

	plain.open(w.url + "/account")
	w.equal(len(w.status().Sessions), 2)
	plain.leave()
	w.eventually("the connection's session to end", func() bool { return len(w.status().Sessions) == 1 })
}

func TestUIDsNeverNameAnotherElement(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	url := w.page(`<button id=go onclick="clicked = true">Go</button>`)
	a.open(url)
	first := a.uid("button")
	a.do("navigate_page", args{"type": "reload"})
	a.fails("STALE_ELEMENT", "click", args{"uid": first})
	second := a.uid("button")
	a.fails("STALE_ELEMENT", "click", args{"uid": first})

	a.do("new_page", args{"url": url})
	w.contains(a.fails("STALE_ELEMENT", "click", args{"uid": second}), "in t1")
	third := a.uid("button")
	a.eval("go.replaceWith(go.cloneNode(true))")
	w.contains(a.fails("STALE_ELEMENT", "click", args{"uid": third}), third)
	w.equal(a.evalIn("t1", "typeof clicked")+a.evalIn("t2", "typeof clicked"), "undefinedundefined")
}

func TestFailedNavigationsAreFailures(t *testing.T) {
	w := newWorld(t, "MAX_PAGES=2")
	a := w.agent()
	closed := "http://127.0.0.1:" + freePort(w)
	w.contains(a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": closed}), "ERR_CONNECTION_REFUSED")
	a.fails("NAVIGATION_FAILED", "new_page", args{"url": closed})
	w.contains(a.fails("NAVIGATION_FAILED", "navigate_page", args{"type": "forward"}), "history ends")
	silent := w.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	w.contains(a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": silent, "timeout": 300}), "did not answer")
	a.fails("URL_DENIED", "navigate_page", args{"url": "chrome://settings"})
	a.fails("URL_DENIED", "new_page", args{"url": "javascript:alert(1)"})
	a.fails("INVALID_ARGUMENTS", "navigate_page", args{"url": "two words"})

	a.do("new_page", args{"url": w.url + "/account"})
	a.fails("PAGE_LIMIT", "new_page", args{"url": w.url + "/account"})
	w.equal(a.eval("document.title"), "Signed out")
}

func TestDialogsAreReportedAndAnswered(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<body onkeydown="alert('key'); after = true">`))
	w.contains(a.do("press_key", args{"key": "a"}), `alert "key"`)
	a.fails("DIALOG_OPEN", "evaluate_script", args{"function": "() => 1"})
	a.do("handle_dialog", args{"action": "accept"})
	w.equal(a.eval("after"), "true")

	w.contains(a.open(w.page(`<script>alert('early')</script><title>Loaded</title>`)), `alert "early"`)
	a.do("handle_dialog", args{"action": "accept", "page": "t1"})
	w.equal(a.evalIn("t1", "document.title"), "Loaded")

	a.open(w.page(`<script>onbeforeunload = e => e.preventDefault()</script><button>Edit</button>`))
	a.click("button")
	a.fails("NAVIGATION_FAILED", "navigate_page", args{"url": w.url + "/account", "handleBeforeUnload": "dismiss"})
	w.contains(a.do("navigate_page", args{"url": w.url + "/account", "handleBeforeUnload": "accept"}), "Signed out")
}

func TestCancelledCallFreesItsSession(t *testing.T) {
	w := newShared(t)
	a := w.agent()
	a.open(w.page(`<title>Still here</title>`))
	url, hits := w.signal()
	var progress atomic.Int64
	watcher := w.connect(connection{options: mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { progress.Add(1) },
	}})
	watcher.open(w.page(`<title>Waiting</title>`))

	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan reply)
	go func() {
		params := &mcp.CallToolParams{Name: "dispatch", Arguments: args{
			"action": "evaluate_script", "args": args{"function": "async () => { await fetch('" + url + "'); await new Promise(() => {}) }"},
		}}
		params.SetProgressToken("slow")
		done <- watcher.send(ctx, params)
	}()
	w.eventually("two reports of progress", func() bool { return progress.Load() >= 2 })
	w.equal(a.eval("document.title"), "Still here")
	w.contains(watcher.do("list_pages", nil), "Waiting")
	cancel()
	<-done
	w.equal(watcher.eval("document.title"), "Waiting")
	w.equal(hits.Load(), int64(1))
}

// wire is a client that writes its own lines.
type wire struct {
	*world
	adapter *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Scanner
}

func (w *world) wire() *wire {
	w.Helper()
	cmd := w.command(binary("opencode-browser-mcp"))
	in, err := cmd.StdinPipe()
	w.must(err)
	out, err := cmd.StdoutPipe()
	w.must(err)
	w.spawn(cmd)
	c := &wire{world: w, adapter: cmd, in: in, out: bufio.NewScanner(out)}
	c.line(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"wire","version":"1"}}}`)
	c.next()
	c.line(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

func (c *wire) line(line string) {
	c.Helper()
	_, err := io.WriteString(c.in, line+"\n")
	c.must(err)
}

// call puts the ID last, where a reader that gave up early would miss it.
func (c *wire) call(id int, action, arguments string) {
	c.Helper()
	c.line(fmt.Sprintf(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"dispatch","arguments":{"action":%q,"args":%s}},"id":%d}`, action, arguments, id))
}

func (c *wire) next() string {
	c.Helper()
	if !c.out.Scan() {
		c.Fatal("the adapter hung up")
	}
	return c.out.Text()
}

func TestBadInputLeavesTheConnectionUsable(t *testing.T) {
	w := newShared(t)
	c := w.wire()
	c.line("not JSON")
	w.contains(c.next(), `"code":-32700`)
	c.call(1, "type_text", `{"text":"`+strings.Repeat("x", 9<<20)+`"}`)
	w.contains(c.next(), `"id":1`, `"isError":true`, "INPUT_TOO_LARGE: ")
	c.call(2, "click", strings.Repeat("[", 70)+strings.Repeat("]", 70))
	w.contains(c.next(), `"id":2`, "INPUT_TOO_LARGE: ")
	c.call(3, "click", "7")
	w.contains(c.next(), `"id":3`, "INVALID_ARGUMENTS: ")
	c.call(4, "navigate_page", `{"url":"`+w.url+`/account"}`)
	w.contains(c.next(), `"id":4`, "Signed out")
}

func TestCallsOfOneSessionRunInTheOrderSent(t *testing.T) {
	w := newShared(t)
	c := w.wire()
	c.call(1, "navigate_page", `{"url":"`+w.page(`<script>var seen = []</script>`)+`"}`)
	const calls = 20
	for i := range calls {
		c.call(2+i, "evaluate_script", fmt.Sprintf(`{"function":"() => seen.push(%d)","waitForStableDom":false}`, i))
	}
	for range calls + 1 {
		var response struct {
			ID     int
			Result struct{ Content []struct{ Text string } }
		}
		w.must(json.Unmarshal([]byte(c.next()), &response))
		if response.ID > 1 {
			w.equal(response.Result.Content[0].Text, fmt.Sprint(response.ID-1))
		}
	}
}

func TestClosePageWaitsBehindCallsThatAreOnlySlow(t *testing.T) {
	w := newShared(t)
	c := w.wire()
	url := w.page(`<title>Slow</title>`)
	c.call(1, "navigate_page", `{"url":"`+url+`"}`)
	c.call(2, "wait_for", `{"text":"never","timeout":4000}`)
	c.call(3, "new_page", `{"url":"`+url+`"}`)
	c.call(4, "close_page", `{}`)
	w.contains(c.next()+c.next()+c.next()+c.next(), "TIMEOUT", "Closed t2.")
}
