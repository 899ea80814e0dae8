// Package adapter is the MCP server that a client starts: it lists the tools,
// checks each call and passes it to the broker.
//
// It answers everything else by itself, so that it starts at once and any
// trouble reaches the user as a tool result. It outlives the broker, never sends
// a call twice, and links no DevTools code.
package adapter

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/stdio"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// progressInterval is well inside the 60 s after which OpenCode gives up on a silent call.
const progressInterval = 5 * time.Second

// Options configure an adapter.
type Options struct {
	// Routed says that each call names its session. Otherwise the connection is one, and so is each agent that shares it.
	Routed bool
	// Direct offers each action as a tool, in place of dispatch and help.
	Direct bool
	// Compact keeps dispatch and help beside the direct tools, for a client that hides one set.
	Compact bool
	Env     config.Env
	Dir     string
}

type adapter struct {
	Options
	// session is the connection's own, or "" if calls are routed.
	session string
	stdio   *stdio.Transport
	broker  *link
	roots   roots
	agents  agents
	flights flights
	// journals has one for each directory, so that a session's refusals share a file.
	journals sync.Map
	// open ends when the client has gone.
	open context.Context
}

// Serve speaks MCP on in and out until in ends or ctx does.
func Serve(ctx context.Context, in io.ReadCloser, out io.Writer, options Options) error {
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
	a := &adapter{Options: options, open: open}
	a.stdio = stdio.New(in, out, hangUp, func(err error) *mcp.CallToolResult { return a.refuse(a.session, "", err) })
	if !a.Routed {
		a.session = "mcp_" + strings.ToLower(rand.Text()[:12])
	}
	a.broker = newLink(open, a.Env, a.Dir, a.session)
	defer a.broker.close()

	capabilities := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}
	capabilities.AddExtension(leaseExtension, nil)
	server := mcp.NewServer(&mcp.Implementation{Name: "opencode-browser-mcp", Version: version.Number}, &mcp.ServerOptions{
		Instructions:            instructions,
		Capabilities:            capabilities,
		RootsListChangedHandler: func(context.Context, *mcp.RootsListChangedRequest) { a.roots.forget() },
	})
	a.addTools(server)
	server.AddReceivingMiddleware(a.answerHooks)
	if err := a.answerLeases(server); err != nil {
		return err
	}
	return a.stdio.Serve(ctx, server)
}

// step is a checked action.
type step struct {
	action *action.Action
	args   action.Args
	leads  bool // as in [ipc.Step]
}

// parser reads a tool's arguments as the actions to run.
type parser func(arguments any) ([]step, error)

// handler returns the handler of a tool that runs an action.
func (a *adapter) handler(parse parser) mcp.ToolHandler {
	return recovering(func(ctx context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
		place := a.stdio.Place(request.ID)
		defer place.Leave()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(a.open, cancel)()

		if request.Params.RequestState != "" {
			place.Leave()
			defer reportProgress(ctx, request, false)()
			return a.resume(ctx, request)
		}
		call, needsRoots, err := a.check(request, parse)
		if err != nil {
			return a.refuse(call.Session, actionOf(request), err)
		}
		defer reportProgress(ctx, request, slices.ContainsFunc(call.Steps, func(s ipc.Step) bool { return s.Action == "request_user" }))()
		if call.Roots = a.roots.last(); needsRoots { // they also decide which files the tabs may show
			var ask *mcp.CallToolResult
			if call.Roots, ask = a.roots.get(ctx, request); ask != nil {
				return ask
			}
		}
		select {
		case <-place.Ready():
		case <-ctx.Done():
		}
		broker, err := a.broker.get(ctx)
		if err != nil {
			return a.refuse(call.Session, call.Steps[0].Action, err)
		}
		call.Variables = a.broker.variables()
		call.Elicits = elicits(request) && a.broker.asks()
		wait := broker.Send(call)
		if place.Leave(); call.Elicits {
			return a.follow(ctx, request, a.takeOff(broker, call.Session, wait))
		}
		return result(wait(ctx))
	})
}

// check turns a tool call into a request for the broker.
func (a *adapter) check(request *mcp.CallToolRequest, parse parser) (call ipc.Request, usesFiles bool, err error) {
	arguments, err := action.Decode(request.Params.Arguments)
	if err != nil {
		return call, false, err
	}
	call, err = a.identify(request.Params.Meta, arguments)
	if err != nil {
		return call, false, err
	}
	if client := request.ClientInfo(); client != nil {
		call.Client = text.Line(cmp.Or(client.Title, client.Name), 40)
	}
	steps, err := parse(arguments)
	if err != nil {
		return call, false, err
	}
	for _, s := range steps {
		args, _ := json.Marshal(s.args) // plain data
		call.Steps = append(call.Steps, ipc.Step{Action: s.action.Name, Args: args, Leads: s.leads})
		usesFiles = usesFiles || s.action.UsesFiles(s.args)
	}
	return call, usesFiles, nil
}

// reportProgress tells the client that the call is alive, until stop returns.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest, needsPerson bool) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	var message string
	if needsPerson {
		message = "Waiting for you in the browser's window, or in `opencode-browser dashboard`"
	}
	return routine.Beside(ctx, func(ctx context.Context) {
		ticks := time.Tick(progressInterval)
		for elapsed := progressInterval; ; elapsed += progressInterval {
			select {
			case <-ticks:
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: elapsed.Seconds(), Message: message})
			case <-ctx.Done():
				return
			}
		}
	})
}

// recovering turns a panic into a result; the SDK would let it end the process.
func recovering(handle func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
		defer func() {
			if cause := recover(); cause != nil {
				result = failure(fmt.Errorf("the adapter failed: %v", cause))
			}
		}()
		return handle(ctx, request), nil
	}
}

func failure(err error) *mcp.CallToolResult { return result(ipc.Response{Error: fault.From(err)}) }

func result(response ipc.Response) *mcp.CallToolResult {
	text := response.Text
	if response.Error != nil {
		text = strings.TrimSpace(response.Error.Error() + "\n" + text)
	}
	r := &mcp.CallToolResult{IsError: response.Error != nil, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	for _, image := range response.Images {
		r.Content = append(r.Content, &mcp.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	}
	return r
}
