package page

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// The helpers are the functions that these modules export.
//
//go:embed js/*.js
var modules embed.FS

var (
	moduleSyntax = regexp.MustCompile(`(?m)^(import [^;]*;|export |[ \t]*(//.*|/\*\*([^*]|\*[^/])*\*/)?)`) // comments too, which every document would be sent
	exported     = regexp.MustCompile(`(?m)^export (?:async )?function (\w+)`)
)

// helpers is an expression whose value has every helper. The modules become one scope,
// since a page's policy can forbid loading them.
var helpers = sync.OnceValue(func() string {
	var source, names strings.Builder
	paths, _ := fs.Glob(modules, "js/*.js")
	for _, path := range paths {
		module, _ := modules.ReadFile(path)
		source.Write(moduleSyntax.ReplaceAll(module, nil))
		for _, match := range exported.FindAllSubmatch(module, -1) {
			names.WriteString(string(match[1]) + ",")
		}
	}
	return "(() => {" + source.String() + "return {" + names.String() + "} })()"
})

// frame is one frame and the process that runs it.
type frame struct {
	id      protocol.FrameID
	process cdp.Process
}

func (p *Page) mainFrame() frame { return frame{protocol.FrameID(p.top().Frame), p.top()} }

// world is our JavaScript context in one document.
type world struct {
	commit  int
	context runtime.ExecutionContextID
	// helpers names its process too, so it can never mean an object of another document.
	helpers runtime.RemoteObjectID
}

// world returns that of a frame's document, and installs the helpers if it is new.
func (p *Page) world(ctx context.Context, f frame) (world, error) {
	commit := p.commitOf(f)
	if w, ok := p.worlds[f]; ok && w.commit == commit {
		return w, nil
	}
	created, err := cdp.Call(ctx, f.process, cdppage.CreateIsolatedWorld, cdppage.CreateIsolatedWorldParams{FrameID: f.id, WorldName: worldName})
	if err != nil {
		return world{}, err
	}
	r, err := cdp.Call(ctx, f.process, runtime.Evaluate, runtime.EvaluateParams{Expression: helpers(), ContextID: created.ExecutionContextID})
	switch {
	case err != nil:
		return world{}, err
	case r.ExceptionDetails != nil:
		return world{}, scriptFailed(r.ExceptionDetails)
	case p.commitOf(f) != commit: // the context's number may have meant another in the next document
		return world{}, errNavigated
	}
	p.worlds[f] = world{commit, created.ExecutionContextID, r.Result.ObjectID}
	return p.worlds[f], nil
}

var errNavigated = fmt.Errorf("the page navigated: %w", cdp.ErrCommand)

func (p *Page) commitOf(f frame) int { return read(p, func(s *state) int { return s.commits[f.id] }) }

// A node that has left its document reaches no helper, and gives undefined.
const callHelper = `async function (name, ...args) {
	if (args[0]?.isConnected !== false) return (await this[name](...args)) ?? null
}`

// callParams are those that run a helper. An argument is a value, or an object's ID.
func (w world) callParams(name string, args ...any) runtime.CallFunctionOnParams {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: callHelper, ObjectID: w.helpers, AwaitPromise: new(true), ReturnByValue: new(true)}
	for _, arg := range append([]any{name}, args...) {
		if id, isObject := arg.(runtime.RemoteObjectID); isObject {
			params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: id})
		} else {
			value, _ := jsonv2.Marshal(arg, lenient) // plain data
			params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
		}
	}
	return params
}

// A page's text may hold lone surrogates.
var lenient = jsonv2.AllowInvalidUTF8(true)

var errDetached = fmt.Errorf("the element has left the page: %w", cdp.ErrCommand)

// help runs a helper in a frame, and returns its result.
func help[R any](ctx context.Context, p *Page, f frame, name string, args ...any) (result R, err error) {
	w, err := p.world(ctx, f)
	if err != nil {
		return result, err
	}
	return begin[R](p, f, w.callParams(name, args...))(ctx)
}

// begin sends a call to a helper, whose result can be waited for later.
func begin[R any](p *Page, f frame, params runtime.CallFunctionOnParams) cdp.Pending[R] {
	reply := cdp.Send(f.process, runtime.CallFunctionOn, params)
	return func(ctx context.Context) (result R, err error) {
		r, err := reply(ctx)
		switch {
		case refused(err):
			delete(p.worlds, f) // document.open, for one, replaces a context with no navigation
			return result, err
		case err != nil:
			return result, err
		case r.ExceptionDetails != nil:
			return result, scriptFailed(r.ExceptionDetails)
		case r.Result.Type == runtime.RemoteObjectTypeUndefined:
			return result, errDetached
		case r.Result.DeepSerializedValue != nil:
			return result, jsonv2.Unmarshal(r.Result.DeepSerializedValue.Value, &result, lenient)
		}
		return result, jsonv2.Unmarshal(r.Result.Value, &result, lenient)
	}
}

// run is help for a helper that returns nothing.
func (p *Page) run(ctx context.Context, f frame, name string, args ...any) error {
	_, err := help[any](ctx, p, f, name, args...)
	return err
}

// post runs a helper without waiting, if the frame has them.
func (p *Page) post(f frame, name string) {
	if w, ok := p.worlds[f]; ok {
		cdp.Post(f.process, runtime.CallFunctionOn, w.callParams(name))
	}
}

func scriptFailed(details *runtime.ExceptionDetails) error {
	return fault.New(fault.ActionFailed, "%s", thrown(details)).Advise("Check the page and the arguments, then try again.")
}

// thrown describes an exception without its stack.
func thrown(details *runtime.ExceptionDetails) string {
	message := details.Text
	if e := details.Exception; e != nil {
		message = cmp.Or(e.Description, string(e.Value), message)
	}
	message, _, _ = strings.Cut(message, "\n    at ")
	return text.Line(message, maxReason)
}
