// Package tool turns Go functions into MCP tools, for both of the gateway's fronts.
//
// No function is called with input that is out of bounds, no error repeats that
// input, and a panic costs only its own call.
package tool

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// Call is one use of a tool.
type Call struct {
	*mcp.CallToolRequest
	// ID is the one that its error quotes.
	ID string
}

// Set is one server's tools.
type Set struct {
	Server *mcp.Server
	// Around runs every call, by calling run or refusing it, and returns the error to show.
	Around func(ctx context.Context, call Call, run func(context.Context) error) error
}

// Illustrated is a result with pictures, which follow its JSON.
type Illustrated interface {
	Pictures() []engine.Screenshot
}

// Add offers a function as a tool. In is a struct whose fields are the arguments; see schemaOf.
func Add[In, Out any](set Set, t *mcp.Tool, f func(context.Context, Call, In) (Out, error)) {
	input := schemaOf[In]()
	t.InputSchema = input.Schema
	set.Server.AddTool(t, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := Call{request, NewID()}
		var out Out
		err := set.Around(ctx, call, func(ctx context.Context) (err error) {
			defer Recover(&err)
			var in In
			if err = input.decode(request.Params.Arguments, &in); err == nil {
				out, err = f(ctx, call, in)
			}
			return err
		})
		if err != nil {
			return Failure(err, call.ID), nil
		}
		result := resultOf(out)
		if illustrated, ok := any(out).(Illustrated); ok {
			for _, p := range illustrated.Pictures() {
				result.Content = append(result.Content, &mcp.ImageContent{MIMEType: p.MIMEType, Data: p.Data})
			}
		}
		return result, nil
	})
}

// NewID returns a request's ID.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

// Failure is the result of a call that failed.
func Failure(err error, id string) *mcp.CallToolResult {
	p := problem.From(err)
	details := map[string]any{}
	maps.Copy(details, p.Details)
	result := resultOf(map[string]any{"error": map[string]any{"code": p.Code, "message": p.Message, "request_id": id, "details": details}})
	result.IsError = true
	return result
}

func resultOf(value any) *mcp.CallToolResult {
	data := text.Marshal(value)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: data}}, StructuredContent: json.RawMessage(data)}
}
