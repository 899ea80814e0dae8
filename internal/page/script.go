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

// Scripts runs an agent's.
type Scripts struct {
	Page  *Page
	count int
}

// Evaluate runs a script, and returns its result as one line of JSON; or as a word such
// as undefined or NaN.
func (s *Scripts) Evaluate(ctx context.Context, script Script) (string, error) {
	function := "async function (...args) { return (" + stringify + ")(await (\n" + strings.TrimRight(script.Source, "; \t\r\n") + "\n)(...args)) }"
	var r runtime.CallFunctionOnResult
	var err error
	switch {
	case script.Plain:
		if r, err = s.evaluate(ctx, script.Source); err == nil && r.ExceptionDetails == nil {
			if r.Result.ObjectID == "" {
				return asJSON(r.Result, false), nil
			}
			r, err = callWith(ctx, s.Page.Top(), stringify, r.Result.ObjectID)
		}
	case script.Args == nil:
		r, err = s.evaluate(ctx, "("+function+")()")
	default:
		var ids []runtime.RemoteObjectID
		if ids, err = pageHandles(ctx, script.Args); err != nil {
			return "", err
		}
		r, err = callWith(ctx, script.Args[0].Doc.Process, s.marked(function), ids...)
	}
	switch {
	case Refused(err):
		return "", fault.New(fault.ActionFailed, "the page went away before the script had finished").Advise("It may have taken effect. Return before navigating.")
	case err != nil:
		return "", err
	case r.ExceptionDetails != nil:
		return "", fault.New(fault.ActionFailed, "the script failed: %s", thrown(r.ExceptionDetails)).
			Advise(`Fix it and run it again. Unless format is script, it must be a function, such as "() => document.title".`)
	}
	return asJSON(r.Result, true), nil
}

// Last returns the name under which a debugger knows the agent's latest script.
func (s *Scripts) Last() string { return fmt.Sprint("script-", s.count) }

func (s *Scripts) marked(source string) string {
	s.count++
	return source + "\n//# sourceURL=" + s.Last() + "\n"
}

func (s *Scripts) evaluate(ctx context.Context, expression string) (runtime.CallFunctionOnResult, error) {
	s.Page.used[s.Page.Top()] = true
	r, err := cdp.Call(ctx, s.Page.Top(), runtime.Evaluate, runtime.EvaluateParams{
		Expression: s.marked(expression), AwaitPromise: new(true), UserGesture: new(true), ObjectGroup: group,
	})
	return runtime.CallFunctionOnResult(r), err
}

func callWith(ctx context.Context, process cdp.Process, function string, ids ...runtime.RemoteObjectID) (runtime.CallFunctionOnResult, error) {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: function, ObjectID: ids[0], AwaitPromise: new(true), UserGesture: new(true), ObjectGroup: group}
	for _, id := range ids {
		params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: id})
	}
	return cdp.Call(ctx, process, runtime.CallFunctionOn, params)
}

// pageHandles returns elements of one document as objects of the page's own world.
func pageHandles(ctx context.Context, elements []Element) (ids []runtime.RemoteObjectID, err error) {
	for _, e := range elements {
		if e.Doc != elements[0].Doc {
			return nil, fault.New(fault.InvalidArguments, "the elements are in different frames").Advise("Run a script for each frame.")
		}
		if err := e.CheckPresent(ctx); err != nil {
			return nil, err
		}
		id, err := e.resolve(0)(ctx)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// Apply calls a function of our own on the element in the page's world, where a framework keeps what it knows of it.
// It returns the element and the result, as objects that last for the action.
func (e Element) Apply(ctx context.Context, function string) (element, result runtime.RemoteObjectID, err error) {
	if element, err = e.resolve(0)(ctx); err != nil {
		return "", "", err
	}
	r, err := cdp.Call(ctx, e.Doc.Process, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function, ObjectID: element, Arguments: []*runtime.CallArgument{{ObjectID: element}}, Silent: new(true),
	})
	if err != nil || r.ExceptionDetails != nil {
		return element, "", err
	}
	return element, r.Result.ObjectID, nil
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
func (s *Scripts) Interrupt() { cdp.Send(s.Page.Top(), runtime.TerminateExecution, protocol.Empty{}) }

// Test runs a function or an expression in the page's own world. If that is not true, it returns
// what it is or throws. Only a script that cannot be parsed is an error.
func (s *Scripts) Test(ctx context.Context, source string) (instead string, err error) {
	r, err := s.evaluate(ctx, `(async () => { try {
		const given = (`+"\n"+strings.TrimRight(source, "; \t\r\n")+"\n"+`), value = await (typeof given === "function" ? given() : given);
		return value ? "" : value === "" ? "it gave an empty string" : "it gave " + value;
	} catch (error) { return "it threw " + error } })()`)
	switch {
	case Refused(err):
		return "the page was on its way out", nil
	case err != nil:
		return "", err
	case r.ExceptionDetails != nil:
		return "", fault.New(fault.InvalidArguments, "function: %s", thrown(r.ExceptionDetails)).Advise(`Give a function or an expression, such as "() => window.ready".`)
	}
	_ = jsonv2.Unmarshal(r.Result.Value, &instead, lenient) // it is a string
	return text.Line(instead, maxReason), nil
}
