package capture

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

const (
	// maxCauses ends a chain of errors that leads back to itself.
	maxCauses = 5
	// group holds the handles that an inspection makes.
	group = "inspection"
)

// Inspection says how far to look into messages.
type Inspection struct {
	// Arguments asks for objects in full, and for the stacks of errors among them.
	Arguments bool
	Load      Loader
}

// Inspect adds to messages what only the page knows, and points their stacks at the
// sources that scripts were built from. What has gone from the page stays as it was logged.
func (l *Log) Inspect(ctx context.Context, messages []Message, how Inspection) {
	stacks := map[cdp.Process][]*Stack{}
	for i := range messages {
		m := &messages[i]
		m.Causes = causesOf(ctx, m.source, m.thrown)
		if how.Arguments {
			m.Arguments = slices.Clone(m.Arguments)
			for i := range m.Arguments {
				m.Arguments[i].inspect(ctx, m.source)
			}
		}
		stacks[m.source] = slices.Concat(stacks[m.source], []*Stack{&m.Stack}, stacksOf(m.Causes))
		if how.Arguments {
			stacks[m.source] = append(stacks[m.source], stacksOf(m.Arguments)...)
		}
	}
	for p, stacks := range stacks {
		l.MapStacks(ctx, p, stacks, how.Load)
		cdp.Post(p, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
	}
}

func stacksOf(values []Value) (stacks []*Stack) {
	for i := range values {
		stacks = append(append(stacks, &values[i].Stack), stacksOf(values[i].Causes)...)
	}
	return stacks
}

func (v *Value) inspect(ctx context.Context, p cdp.Process) {
	if v.isError {
		v.Stack, v.Causes = ErrorStack(ctx, p, v.object), causesOf(ctx, p, v.object)
	} else if whole := apply(ctx, p, v.object, "function () { return JSON.stringify(this).slice(0, 100000) }"); whole != nil {
		v.Text = bounded(describe(whole))
	}
}

func causesOf(ctx context.Context, p cdp.Process, object runtime.RemoteObjectID) (causes []Value) {
	for len(causes) < maxCauses {
		found := apply(ctx, p, object, "function () { return this.cause }")
		if found == nil {
			break
		}
		cause := valueOf(found)
		if object = cause.object; cause.isError {
			cause.Stack = ErrorStack(ctx, p, object)
		}
		causes = append(causes, cause)
	}
	return causes
}

// ErrorStack returns the calls that were under way when an error was made.
func ErrorStack(ctx context.Context, p cdp.Process, object runtime.RemoteObjectID) Stack {
	r, err := cdp.Call(ctx, p, runtime.GetExceptionDetails, runtime.GetExceptionDetailsParams{ErrorObjectID: object})
	if err != nil || r.ExceptionDetails == nil {
		return nil
	}
	return stackOf(r.ExceptionDetails.StackTrace)
}

// apply returns what a function makes of an object, or nil if that is nothing or it fails.
func apply(ctx context.Context, p cdp.Process, object runtime.RemoteObjectID, function string) *runtime.RemoteObject {
	if object == "" {
		return nil
	}
	r, err := cdp.Call(ctx, p, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: function, ObjectID: object, Silent: new(true), GeneratePreview: new(true), ObjectGroup: group,
	})
	if err != nil || r.ExceptionDetails != nil || r.Result.Type == runtime.RemoteObjectTypeUndefined {
		return nil
	}
	return r.Result
}
