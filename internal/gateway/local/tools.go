package local

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

type whereInput struct {
	Cwd string `json:"cwd,omitempty" max:"4096" jsonschema:"The project's directory; by default the client's"`
}

type agentInput struct {
	whereInput
	Agent    string `json:"agent,omitempty" max:"64" jsonschema:"researcher (the default) and reviewer only read, reviewer also git's diffs and log; coder edits and has a shell; tester has a shell; browser has the user's signed-in browser. list_agents has any others"`
	Model    string `json:"model,omitempty" max:"256" jsonschema:"provider/model, from list_models"`
	Worktree bool   `json:"worktree,omitempty" jsonschema:"Work in a private copy of the project as it is now; the user brings the changes home with opencode-gateway apply"`
	profile.Overrides
}

type runInput struct {
	Background bool `json:"background,omitempty" jsonschema:"Return at once; get_session then waits for the result"`
	Timeout    int  `json:"timeout,omitempty" min:"1" max:"3600000" jsonschema:"Milliseconds after which the run is aborted"`
}

type delegateInput struct {
	Task string `json:"task" max:"100000" jsonschema:"All that the agent needs to know"`
	agentInput
	Paths []string `json:"paths,omitempty" max:"200,4096" jsonschema:"Files or directories in the project to start from"`
	runInput
}

type createInput struct {
	agentInput
	Title string `json:"title,omitempty" max:"160"`
}

type sessionInput struct {
	SessionID string `json:"session_id" max:"100"`
}

type messageInput struct {
	sessionInput
	Message string `json:"message" max:"100000"`
	runInput
	profile.Overrides
}

type waitInput struct {
	sessionInput
	Wait int `json:"wait,omitempty" min:"0" max:"3600000" jsonschema:"Milliseconds to wait for its run to end"`
}

type listInput struct {
	whereInput
	Limit int `json:"limit,omitempty" min:"1" max:"100" jsonschema:"By default 20, and any with work to apply"`
}

type diffInput struct {
	sessionInput
	Path   string `json:"path,omitempty" max:"4096" jsonschema:"Only this file or directory"`
	Run    int    `json:"run,omitempty" min:"1" max:"1000000" jsonschema:"Only this run, counted from 1"`
	Cursor string `json:"cursor,omitempty" max:"100" jsonschema:"From the last part, for the next"`
}

func (f *front) addTools(set tool.Set) {
	reads, harmless := &mcp.ToolAnnotations{ReadOnlyHint: true}, &mcp.ToolAnnotations{DestructiveHint: new(false)}
	tool.Add(set, &mcp.Tool{Name: "delegate_task", Description: "Have an OpenCode agent do a task, and wait for its summary, findings, changed files and screenshots."}, f.delegate)
	tool.Add(set, &mcp.Tool{Name: "create_session", Description: "Begin a conversation with an agent, for send_message.", Annotations: harmless}, f.createSession)
	tool.Add(set, &mcp.Tool{Name: "send_message", Description: "Go on with a session, which remembers all before, and wait. allow_* hold for this message only."}, f.sendMessage)
	tool.Add(set, &mcp.Tool{Name: "get_session", Description: "Show a session's settings, whether it is running, and the whole result of its last run.", Annotations: reads}, f.getSession)
	tool.Add(set, &mcp.Tool{Name: "list_sessions", Description: "List the project's sessions, the newest first.", Annotations: reads}, f.listSessions)
	tool.Add(set, &mcp.Tool{Name: "get_diff", Description: "Show what a session changed, as a patch for git apply, without what was uncommitted before. A cursor says that there is more.", Annotations: reads}, f.getDiff)
	tool.Add(set, &mcp.Tool{Name: "abort_session", Description: "End a session's run, if it has one, and close its browser tabs. Its changes stay.", Annotations: harmless}, f.abortSession)
	tool.Add(set, &mcp.Tool{Name: "list_agents", Description: "List the agents and what each may do.", Annotations: reads}, f.listAgents)
	tool.Add(set, &mcp.Tool{Name: "list_models", Description: "List the models that OpenCode can use.", Annotations: reads}, f.listModels)
}

type object = map[string]any

func (f *front) listAgents(_ context.Context, _ tool.Call, in whereInput) (object, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	return object{"agents": profile.List(f.settings.AgentsDir(), w), "default": cmp.Or(f.settings.Defaults.Agent, profile.Default)}, nil
}

func (f *front) listModels(ctx context.Context, _ tool.Call, in whereInput) (object, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (object, error) {
		models, err := s.Catalog.Models(ctx)
		return object{"models": models}, err
	})
}
