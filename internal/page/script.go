package page

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// helpers declares the functions that run in our world of a frame.
//
//go:embed helpers.js
var helpers string

//go:embed banner.js
var banner string

//go:embed tree.js
var tree string

// elsewhere has the source of each function that is not in helpers.
var elsewhere = map[string]string{"showBanner": banner, "closeBanner": banner, "prepareTree": tree, "revealSkipped": tree}

// frame is one frame and the process that runs it.
type frame struct {
	id      string
	process cdp.Process
}

func (p *Page) mainFrame() frame { return frame{p.tab.Top().Frame, p.tab.Top()} }

type remote struct {
	ID    string          `json:"objectId"`
	Value json.RawMessage `json:"value"`
	// Unserializable holds the spelling of NaN, a BigInt and the like.
	Unserializable string `json:"unserializableValue"`
	Description    string `json:"description"`
}

type evaluation struct {
	Result    remote `json:"result"`
	Exception *struct {
		Text   string `json:"text"`
		Thrown remote `json:"exception"`
	} `json:"exceptionDetails"`
}

// world returns the ID of our JavaScript context in a frame.
func (p *Page) world(ctx context.Context, f frame) (int, error) {
	var r struct {
		ID int `json:"executionContextId"`
	}
	err := p.post(f.process, "Page.createIsolatedWorld", object{"frameId": f.id, "worldName": worldName})(ctx, &r)
	return r.ID, err
}

// help runs one of the helpers in a frame, with the element first if there is one.
func (p *Page) help(ctx context.Context, f frame, element, name string, result any, args ...any) error {
	source := cmp.Or(elsewhere[name], helpers)
	params := object{
		"functionDeclaration": "function (...args) { " + source + "\nreturn " + name + "(...args) }",
		"awaitPromise":        true, "returnByValue": true,
	}
	var arguments []object
	if element != "" {
		params["objectId"], arguments = element, []object{{"objectId": element}}
	} else {
		world, err := p.world(ctx, f)
		if err != nil {
			return err
		}
		params["executionContextId"] = world
	}
	for _, arg := range args {
		arguments = append(arguments, object{"value": arg})
	}
	params["arguments"] = arguments

	var r evaluation
	if err := p.post(f.process, "Runtime.callFunctionOn", params)(ctx, &r); err != nil {
		return err
	}
	if r.Exception != nil {
		return fault.New(fault.ActionFailed, "%s", r.thrown()).Advise("Check the page and the arguments, then try again.")
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(r.Result.Value, result)
}

// thrown describes an exception without its stack.
func (e evaluation) thrown() string {
	message, _, _ := strings.Cut(cmp.Or(e.Exception.Thrown.Description, string(e.Exception.Thrown.Value), e.Exception.Text), "\n    at ")
	return text.Line(message, maxReason)
}

// Script is JavaScript for the page's own world.
type Script struct {
	Source string
	// Plain says that it is statements. Otherwise it is a function, which is given Args.
	Plain bool
	Args  []Element
}

// Evaluate runs a script, and returns its result as one line of JSON, or "undefined".
func (p *Page) Evaluate(ctx context.Context, script Script) (string, error) {
	const stringify = "async function (...args) { return JSON.stringify(await (\n%s\n)(...args)) }"
	function := strings.TrimRight(script.Source, "; \t\r\n")
	params := object{"awaitPromise": true, "userGesture": true, "objectGroup": group}
	method, process := "Runtime.evaluate", p.tab.Top()
	switch {
	case script.Plain:
		params["expression"] = script.Source
	case script.Args == nil:
		params["expression"] = "(" + fmt.Sprintf(stringify, function) + ")()"
	default:
		var arguments []object
		for _, e := range script.Args {
			if e.doc != script.Args[0].doc {
				return "", fault.New(fault.InvalidArguments, "the elements are in different frames").Advise("Run a script for each frame.")
			}
			id, err := p.handle(ctx, e, 0)
			if err != nil {
				return "", err
			}
			arguments = append(arguments, object{"objectId": id})
		}
		method, process = "Runtime.callFunctionOn", script.Args[0].doc.process
		params["functionDeclaration"], params["objectId"], params["arguments"] = fmt.Sprintf(stringify, function), arguments[0]["objectId"], arguments
	}

	p.used[process] = true
	var r evaluation
	err := p.post(process, method, params)(ctx, &r)
	if id := r.Result.ID; err == nil && script.Plain && r.Exception == nil && id != "" {
		r, script.Plain = evaluation{}, false
		err = p.call(ctx, "Runtime.callFunctionOn", object{
			"functionDeclaration": "value => JSON.stringify(value)", "objectId": id, "arguments": []object{{"objectId": id}},
		}, &r)
	}
	switch {
	case refused(err):
		return "", fault.New(fault.ActionFailed, "the page went away before the script had finished").Advise("It may have taken effect. Return before navigating.")
	case err != nil:
		return "", err
	case r.Exception != nil:
		return "", fault.New(fault.ActionFailed, "the script failed: %s", r.thrown()).
			Advise(`Fix it and run it again. function takes a function, such as "() => document.title".`)
	}
	return r.Result.asJSON(!script.Plain), nil
}

// asJSON trusts nothing, since a page can replace JSON.stringify.
func (r remote) asJSON(stringified bool) string {
	value := []byte(r.Value)
	var inner string
	if stringified && json.Unmarshal(value, &inner) == nil && json.Valid([]byte(inner)) {
		value = []byte(inner)
	}
	var line bytes.Buffer
	if json.Compact(&line, value) != nil {
		return cmp.Or(text.Line(r.Unserializable, maxReason), "undefined")
	}
	return text.JSON(line.String())
}

// Interrupt ends whatever script is keeping the page busy.
func (p *Page) Interrupt() { p.post(p.tab.Top(), "Runtime.terminateExecution", nil) }
