package page

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// bundle is made from js/main.js by `make generate`. It is one script, since a page's policy can forbid modules.
//
//go:embed js/bundle.min.js
var bundle string

// world is our JavaScript context in one document.
type world struct {
	commit  int
	context runtime.ExecutionContextID
	// helpers names its process too, so it can never mean an object of another document.
	helpers runtime.RemoteObjectID
	// document is an object of the page's own world, once that has been needed.
	document runtime.RemoteObjectID
}

// world returns that of the frame's document, and installs the helpers if it is new.
func (f Frame) world(ctx context.Context) (*world, error) {
	commit := f.commits()
	if w, ok := f.page.worlds[f]; ok && w.commit == commit {
		return w, nil
	}
	created, err := cdp.Call(ctx, f.Process, cdppage.CreateIsolatedWorld, cdppage.CreateIsolatedWorldParams{FrameID: f.ID, WorldName: worldName})
	if err != nil {
		return nil, err
	}
	r, err := cdp.Call(ctx, f.Process, runtime.Evaluate, runtime.EvaluateParams{Expression: bundle, ContextID: created.ExecutionContextID})
	switch {
	case err != nil:
		return nil, err
	case r.ExceptionDetails != nil:
		return nil, scriptFailed(r.ExceptionDetails)
	case f.commits() != commit: // the context's number may have meant another in the next document
		return nil, errNavigated
	}
	f.page.worlds[f] = &world{commit: commit, context: created.ExecutionContextID, helpers: r.Result.ObjectID}
	return f.page.worlds[f], nil
}

var (
	errNavigated = fmt.Errorf("the page navigated: %w", cdp.ErrCommand)
	errDetached  = fmt.Errorf("the element has left the page: %w", cdp.ErrCommand)
)

// A page's text may hold lone surrogates.
var lenient = jsonv2.AllowInvalidUTF8(true)

// Call is a call of a helper that has not been made yet. R is its result.
//
// Each helper has one Go function that returns its Call, in the helpers.go of the package that uses it.
type Call[R any] struct {
	in Frame
	// on is the first argument, if the helper is about an element.
	on Element
	// entry is the function of js/main.js that runs it.
	entry, name string
	args        []any
}

// In is a call in a frame. An argument is plain data, an [Element] or a pointer to one, or a slice of those that
// stands for as many as are in that frame.
func In[R any](f Frame, name string, args ...any) Call[R] {
	return Call[R]{in: f, entry: "call", name: name, args: args}
}

// On is a call whose first argument is an element. It fails with [Stale] if that has gone.
func On[R any](e Element, name string, args ...any) Call[R] {
	return Call[R]{in: e.Doc.Frame, on: e, entry: "call", name: name, args: append([]any{e}, args...)}
}

// WithNodes is for a result that holds any [Node].
func (c Call[R]) WithNodes() Call[R] {
	c.entry = "pick"
	return c
}

// Element returns the one that the call is on.
func (c Call[R]) Element() Element { return c.on }

// Run makes the call.
func (c Call[R]) Run(ctx context.Context) (R, error) { return c.Start(ctx)(ctx) }

// Do is Run for a result of no interest.
func (c Call[R]) Do(ctx context.Context) error { return c.Start(ctx).Wait(ctx) }

// Post makes a call with plain arguments and does not wait, if the frame has the helpers.
func (c Call[R]) Post() {
	if w, ok := c.in.page.worlds[c.in]; ok {
		_, _ = c.send(context.Background(), w)
	}
}

// Start sends the call, whose result can be waited for later.
func (c Call[R]) Start(ctx context.Context) cdp.Pending[R] {
	var reply cdp.Pending[runtime.CallFunctionOnResult]
	w, unsent := c.in.world(ctx)
	if unsent == nil {
		reply, unsent = c.send(ctx, w)
	}
	return func(ctx context.Context) (result R, err error) {
		if err = unsent; err == nil {
			err = c.receive(ctx, reply, &result)
		}
		if Refused(err) && c.on != (Element{}) {
			return result, Stale(c.on.UID)
		}
		return result, err
	}
}

func (c Call[R]) send(ctx context.Context, w *world) (cdp.Pending[runtime.CallFunctionOnResult], error) {
	params := runtime.CallFunctionOnParams{
		FunctionDeclaration: "function (...args) { return this." + c.entry + "(...args) }", ObjectID: w.helpers, AwaitPromise: new(true),
	}
	for _, arg := range append([]any{c.name, c.on.Era}, c.args...) {
		more, err := c.in.arguments(ctx, w, arg)
		if err != nil {
			return nil, err
		}
		params.Arguments = append(params.Arguments, more...)
	}
	if c.entry == "pick" {
		c.in.page.used[c.in.Process], params.ObjectGroup = true, group
		params.SerializationOptions = &runtime.SerializationOptions{Serialization: runtime.SerializationOptionsSerializationDeep}
	} else {
		params.ReturnByValue = new(true)
	}
	return cdp.Send(c.in.Process, runtime.CallFunctionOn, params), nil
}

func (f Frame) arguments(ctx context.Context, w *world, arg any) (list []*runtime.CallArgument, err error) {
	if e, ok := arg.(*Element); ok && e != nil {
		arg = *e
	}
	switch arg := arg.(type) {
	case Element:
		handle, err := arg.handle(ctx, w)
		return []*runtime.CallArgument{{ObjectID: handle}}, err
	case []Element:
		Prefetch(ctx, arg...)
		for _, e := range arg {
			if handle := f.page.handles[e.Ref]; e.Doc.Frame == f && handle != "" {
				list = append(list, &runtime.CallArgument{ObjectID: handle})
			}
		}
		return list, nil
	}
	value, err := jsonv2.Marshal(arg, lenient)
	return []*runtime.CallArgument{{Value: value}}, err
}

func (c Call[R]) receive(ctx context.Context, reply cdp.Pending[runtime.CallFunctionOnResult], result *R) error {
	r, err := reply(ctx)
	switch {
	case Refused(err):
		delete(c.in.page.worlds, c.in) // document.open, for one, replaces a context with no navigation
		return err
	case err != nil:
		return err
	case r.ExceptionDetails != nil:
		return scriptFailed(r.ExceptionDetails)
	case r.Result.Type == runtime.RemoteObjectTypeUndefined:
		return errDetached
	case r.Result.DeepSerializedValue != nil:
		return unpick(r.Result.DeepSerializedValue.Value, result)
	}
	return jsonv2.Unmarshal(r.Result.Value, result, lenient)
}

// Each calls a helper on each of some elements, in one exchange for each document. One that has gone gives nil.
func Each[R any](ctx context.Context, elements []Element, helper func(Element) Call[R]) []*R {
	Prefetch(ctx, elements...)
	results, places := make([]*R, len(elements)), map[Document][]int{}
	for i, e := range elements {
		if e.Held() {
			places[e.Doc] = append(places[e.Doc], i)
		}
	}
	for d, indexes := range places {
		all := Call[[]*R]{in: d.Frame, entry: "each", name: helper(elements[indexes[0]]).name}
		for _, i := range indexes {
			all.args = append(all.args, elements[i])
		}
		found, _ := all.Run(ctx)
		for j, result := range found {
			results[indexes[j]] = result
		}
	}
	return results
}

// Relatives runs a helper that finds elements from one, and returns them under that one's name.
func Relatives(ctx context.Context, c Call[[]Node]) ([]Element, error) {
	nodes, err := c.Run(ctx)
	found := make([]Element, len(nodes))
	for i, node := range nodes {
		found[i] = c.on.Doc.Element(node.ID, c.on.UID)
	}
	return found, err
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
