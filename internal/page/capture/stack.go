package capture

import (
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/sourcemap"
)

// These bound a stack.
const maxFrames, maxFunctionName, maxScriptURL = 50, 100, 500

// Stack is a list of calls, innermost first.
type Stack []Frame

// Frame is one call.
type Frame struct {
	Function, URL string
	// Line and Column count from 1.
	Line, Column int
	// After names what came between this call and the one before, such as setTimeout.
	After string
	// Origin is set if URL is the file that a source map names.
	Origin *sourcemap.Place
	Script protocol.ScriptID
}

// InLibrary reports whether the call is in a package that the project has installed.
func (f Frame) InLibrary() bool { return strings.Contains("/"+f.URL, "/node_modules/") }

func stackOf(trace *runtime.StackTrace) (stack Stack) {
	for ; trace != nil; trace = trace.Parent {
		for i, call := range trace.CallFrames[:min(len(trace.CallFrames), maxFrames-len(stack))] {
			f := Frame{
				Function: text.Cut(call.FunctionName, maxFunctionName), URL: text.Cut(call.URL, maxScriptURL),
				Line: int(call.LineNumber) + 1, Column: int(call.ColumnNumber) + 1, Script: call.ScriptID,
			}
			if i == 0 && stack != nil {
				f.After = text.Cut(trace.Description, maxFunctionName)
			}
			stack = append(stack, f)
		}
	}
	return stack
}

func (s Stack) size() (bytes int) {
	for _, f := range s {
		bytes += overhead/2 + len(f.Function) + len(f.URL)
	}
	return bytes
}

// maxInitiator is deep enough to get from a library's fetch to the code that called it.
const maxInitiator = 12

func initiatorOf(i *network.Initiator) Stack {
	switch {
	case i == nil:
		return nil
	case i.Stack == nil && i.URL != "" && i.LineNumber+i.ColumnNumber > 0:
		return Stack{{URL: text.Cut(i.URL, maxScriptURL), Line: int(i.LineNumber) + 1, Column: int(i.ColumnNumber) + 1}}
	}
	stack := stackOf(i.Stack)
	return slices.Clone(stack[:min(len(stack), maxInitiator)])
}
