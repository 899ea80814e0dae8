package page

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

//go:embed stringify.js
var stringifyModule string

// stringify is the function that the module exports.
var _, stringify, _ = strings.Cut(stringifyModule, "\nexport ")

// Script is JavaScript for the page's own world.
type Script struct {
	Source string
	// Plain says that it is statements. Otherwise it is a function, which is given Args.
	Plain bool
	Args  []Element
}

// Evaluate runs a script, and returns its result as one line of JSON; or as a word such
// as undefined or NaN.
func (p *Page) Evaluate(ctx context.Context, script Script) (string, error) {
	function := "async function (...args) { return (" + stringify + ")(await (\n" + strings.TrimRight(script.Source, "; \t\r\n") + "\n)(...args)) }"
	var r runtime.CallFunctionOnResult
	var err error
	switch {
	case script.Plain:
		if r, err = p.evaluate(ctx, script.Source); err == nil && r.ExceptionDetails == nil {
			if r.Result.ObjectID == "" {
				return asJSON(r.Result, false), nil
			}
			r, err = p.callWith(ctx, p.top(), stringify, r.Result.ObjectID)
		}
	case script.Args == nil:
		r, err = p.evaluate(ctx, "("+function+")()")
	default:
		var ids []runtime.RemoteObjectID
		if ids, err = p.pageHandles(ctx, script.Args); err != nil {
			return "", err
		}
		r, err = p.callWith(ctx, script.Args[0].doc.process, p.marked(function), ids...)
	}
	switch {
	case refused(err):
		return "", fault.New(fault.ActionFailed, "the page went away before the script had finished").Advise("It may have taken effect. Return before navigating.")
	case err != nil:
		return "", err
	case r.ExceptionDetails != nil:
		return "", fault.New(fault.ActionFailed, "the script failed: %s", thrown(r.ExceptionDetails)).
			Advise(`Fix it and run it again. function takes a function, such as "() => document.title".`)
	}
	return asJSON(r.Result, true), nil
}

// LastScript returns the name under which a debugger knows the agent's latest script.
func (p *Page) LastScript() string { return fmt.Sprint("script-", p.scripts) }

func (p *Page) marked(source string) string {
	p.scripts++
	return source + "\n//# sourceURL=" + p.LastScript() + "\n"
}

func (p *Page) evaluate(ctx context.Context, expression string) (runtime.CallFunctionOnResult, error) {
	p.used[p.top()] = true
	r, err := cdp.Call(ctx, p.top(), runtime.Evaluate, runtime.EvaluateParams{
		Expression: p.marked(expression), AwaitPromise: new(true), UserGesture: new(true), ObjectGroup: group,
	})
	return runtime.CallFunctionOnResult(r), err
}

func (p *Page) callWith(ctx context.Context, process cdp.Process, function string, ids ...runtime.RemoteObjectID) (runtime.CallFunctionOnResult, error) {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: function, ObjectID: ids[0], AwaitPromise: new(true), UserGesture: new(true), ObjectGroup: group}
	for _, id := range ids {
		params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: id})
	}
	return cdp.Call(ctx, process, runtime.CallFunctionOn, params)
}

// pageHandles returns elements of one document as objects of the page's own world.
func (p *Page) pageHandles(ctx context.Context, elements []Element) (ids []runtime.RemoteObjectID, err error) {
	for _, e := range elements {
		if e.doc != elements[0].doc {
			return nil, fault.New(fault.InvalidArguments, "the elements are in different frames").Advise("Run a script for each frame.")
		}
		if err := p.CheckPresent(ctx, e); err != nil {
			return nil, err
		}
		id, err := p.resolve(ctx, e, 0)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// asJSON trusts nothing, since a page can replace JSON.stringify.
func asJSON(r *runtime.RemoteObject, stringified bool) string {
	value := []byte(r.Value)
	var inner string
	if stringified && jsonv2.Unmarshal(value, &inner, lenient) == nil && json.Valid([]byte(inner)) {
		value = []byte(inner)
	}
	var line bytes.Buffer
	if json.Compact(&line, value) != nil {
		return cmp.Or(text.Line(string(r.UnserializableValue), maxReason), "undefined")
	}
	return text.JSON(line.String())
}

// Interrupt ends whatever script is keeping the page busy.
func (p *Page) Interrupt() { cdp.Send(p.top(), runtime.TerminateExecution, protocol.Empty{}) }
