package adapter

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Claude Code's subagents share a connection, and a call does not say which of them made it. So the hooks that
// `install claude` sets up call a tool of ours: before each call, to say whose it is, and when a subagent ends.
const (
	// hookTool is never listed, so Claude Code does not let a model call it.
	hookTool     = "agent_event"
	claudeCallID = "claudecode/toolUseId"
)

// answerHooks takes the calls of hookTool. Its result is empty, since Claude Code would read a decision in any other.
func (a *adapter) answerHooks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, ok := request.(*mcp.CallToolRequest)
		if !ok || call.Params == nil || call.Params.Name != hookTool {
			return next(ctx, method, request)
		}
		a.stdio.Place(call.ID).Leave() // other agents' calls need not wait for it
		var hook struct{ Event, Agent, Call string }
		_ = json.Unmarshal(call.Params.Arguments, &hook) // what is not understood is no event
		switch hook.Event {
		case "call":
			a.agents.note(hook.Call, hook.Agent)
		case "end":
			a.end(ctx, hook.Agent)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{}}, nil
	}
}
