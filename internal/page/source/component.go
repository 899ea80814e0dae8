package source

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

//go:embed component.js
var componentModule string

// componentsOf is the function that the module exports.
var _, componentsOf, _ = strings.Cut(componentModule, "\nexport ")

// These bound what is told of one element.
const maxUses, maxListeners = 3, 8

// Use is where a component has written an element, or the component that holds that.
type Use struct {
	Component string
	// As is set if the element is only a part of what is written there, and names that.
	As    string
	Place Place
}

// Listener is a function that hears of an event on an element.
type Listener struct {
	Event string
	Place Place
}

// facts are what component.js returns. Error and Code are indexes among its objects, or 0.
type facts struct {
	Uses     []use
	Handlers []struct {
		Type string
		// Use is the index of the use in which it was given.
		Code, Use int
	}
}

type use struct {
	// Host is the tag of an element that React has made, and As the name of a component that it has.
	Name, File, Tag, Host, As string
	// Given are the attributes that a Vue component has been given, which replace those in its template.
	Given                     []string
	Line, Column, Error, Code int
}

// inquiry is the asking about one element.
type inquiry struct {
	Finder
	element page.Element
	process cdp.Process
	objects map[int]runtime.RemoteObjectID
}

// Code returns the uses that led to an element, the innermost first, and its own listeners.
func (f Finder) Code(ctx context.Context, e page.Element) (uses []Use, listeners []Listener, err error) {
	handle, result, err := e.Apply(ctx, componentsOf)
	if err != nil {
		return nil, nil, err
	}
	q, native := inquiry{f, e, e.Doc.Process, map[int]runtime.RemoteObjectID{}}, page.Listeners(e.Doc.Frame, handle, false)
	var told facts
	for _, item := range q.properties(ctx, result).Result {
		var text string
		if i, err := strconv.Atoi(item.Name); err != nil || item.Value == nil {
			continue
		} else if q.objects[i] = item.Value.ObjectID; i == 0 && json.Unmarshal(item.Value.Value, &text) == nil {
			_ = json.Unmarshal([]byte(text), &told) // what has another shape is left out
		}
	}

	var first int // where the app has used a library's component, it has given that its listeners
	for i, u := range told.Uses {
		if place := q.place(ctx, u); place.File != "" && !place.inLibrary() {
			if uses = append(uses, Use{Component: q.nameIn(place.File, u.Name), Place: place}); len(uses) == 1 {
				first, uses[0].As = i, q.nameIn(place.File, u.As)
			}
		}
		if len(uses) == maxUses {
			break
		}
	}
	return uses, q.listeners(ctx, told, first, native), context.Cause(ctx)
}

// listeners returns those that were given in one of the uses, and then the element's native ones.
func (q inquiry) listeners(ctx context.Context, told facts, use int, native cdp.Pending[domdebugger.GetEventListenersResult]) (listeners []Listener) {
	var events []string
	var calls []*capture.Stack
	for _, h := range told.Handlers {
		if h.Use == use && len(events) < maxListeners {
			events, calls = append(events, h.Type), append(calls, &capture.Stack{q.start(ctx, h.Code)})
		}
	}
	heard, _ := native(ctx)
	for _, l := range heard.Listeners[:min(len(heard.Listeners), maxListeners)] {
		call := capture.Frame{Script: l.ScriptID, Line: int(l.LineNumber) + 1, Column: int(l.ColumnNumber) + 1}
		events, calls = append(events, l.Type), append(calls, &capture.Stack{call})
	}
	q.Log.MapStacks(ctx, q.process, calls, q.Load)
	for i, event := range events {
		l := Listener{event, q.placeOf((*calls[i])[0])}
		relay := l.Place.inLibrary() && (slices.Contains(events[:i], event) || strings.Contains(l.Place.File, "react-dom")) // by which a framework calls the app's own
		if !relay && len(listeners) < maxListeners {
			listeners = append(listeners, l)
		}
	}
	return listeners
}

// properties gives none for an object that has gone.
func (q inquiry) properties(ctx context.Context, object runtime.RemoteObjectID) (r runtime.GetPropertiesResult) {
	if object != "" {
		r, _ = cdp.Call(ctx, q.process, runtime.GetProperties, runtime.GetPropertiesParams{ObjectID: object, OwnProperties: new(true)})
	}
	return r
}

// start returns where one of the functions begins, or the one to which it is bound.
func (q inquiry) start(ctx context.Context, index int) (call capture.Frame) {
	for object := q.objects[index]; object != "" && call.Script == ""; {
		inner := q.properties(ctx, object).InternalProperties
		object = ""
		for _, p := range inner {
			var at debugger.Location
			if p.Name == "[[TargetFunction]]" {
				object = p.Value.ObjectID
			} else if p.Name == "[[FunctionLocation]]" && json.Unmarshal(p.Value.Value, &at) == nil {
				call = capture.Frame{Script: at.ScriptID, Line: int(at.LineNumber) + 1, Column: int(*cmp.Or(at.ColumnNumber, new(int64))) + 1}
			}
		}
	}
	return call
}

func (q inquiry) place(ctx context.Context, u use) Place {
	if u.Error != 0 {
		return q.callerOf(ctx, q.objects[u.Error])
	}
	file, content := q.open(u.File)
	switch {
	case u.Tag != "":
		return Place{File: file, Lines: linesInTemplate(ctx, content, u, q.element)}
	case u.Line <= 0:
		return Place{File: file}
	case u.Code != 0: // some compilers count lines that they have added themselves, which their maps do not
		written := regexp.MustCompile(fmt.Sprintf(`\{\s*fileName: "[^"]*",\s*lineNumber: %d,\s*columnNumber: %d\b`, u.Line, u.Column))
		call, mapped := q.Log.Search(ctx, q.process, q.start(ctx, u.Code), written, q.Load)
		if call.Origin != nil && (u.Host == "" || strings.Contains(call.Origin.Text(), "<"+u.Host)) {
			return q.placeOf(call)
		} else if mapped { // the element is from before the last change to its file
			return Place{File: file}
		}
	}
	return Place{File: file, Lines: []int{u.Line}}
}

// nameIn returns a component's name as a file has it, or "" for one that only its compiler has made up.
func (q inquiry) nameIn(file, name string) string {
	_, content := q.open(file)
	for _, spelling := range []string{name, strings.TrimRight(name, "0123456789")} {
		if !strings.HasPrefix(name, "_") && (content == "" || strings.Contains(content+file, spelling)) {
			return spelling
		}
	}
	return ""
}

// callerOf returns what called the function of React's that made an error.
func (q inquiry) callerOf(ctx context.Context, thrown runtime.RemoteObjectID) Place {
	stack := capture.ErrorStack(ctx, q.process, thrown)
	if len(stack) < 2 || (Place{File: stack[1].URL}).inLibrary() {
		return Place{}
	}
	stack = stack[1:2]
	q.Log.MapStacks(ctx, q.process, []*capture.Stack{&stack}, q.Load)
	return q.placeOf(stack[0])
}
