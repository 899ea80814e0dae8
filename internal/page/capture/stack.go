package capture

import (
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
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

	script protocol.ScriptID
}

func stackOf(trace *runtime.StackTrace) (stack Stack) {
	for ; trace != nil; trace = trace.Parent {
		for i, call := range trace.CallFrames[:min(len(trace.CallFrames), maxFrames-len(stack))] {
			f := Frame{
				Function: text.Cut(call.FunctionName, maxFunctionName), URL: text.Cut(call.URL, maxScriptURL),
				Line: int(call.LineNumber) + 1, Column: int(call.ColumnNumber) + 1, script: call.ScriptID,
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
