package local

import (
	"cmp"
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// abortTimeout is how long a run gets to end.
const abortTimeout = 15 * time.Second

type whereInput struct {
	Cwd string `json:"cwd,omitempty" max:"4096" jsonschema:"The project's directory; by default the client's"`
}

type agentInput struct {
	whereInput
	Agent string `json:"agent,omitempty" max:"64" jsonschema:"researcher (the default) and reviewer only read; coder edits and has a shell; tester has a shell; browser has the user's signed-in browser. list_agents has any others"`
	Model string `json:"model,omitempty" max:"256" jsonschema:"provider/model, from list_models"`
	profile.Overrides
}

type timeoutInput struct {
	Timeout int `json:"timeout,omitempty" min:"1" max:"3600000" jsonschema:"Milliseconds after which the run is aborted"`
}

type delegateInput struct {
	Task string `json:"task" max:"100000" jsonschema:"All that the agent needs to know"`
	agentInput
	Paths []string `json:"paths,omitempty" max:"200,4096" jsonschema:"Files or directories in the project to start from"`
	timeoutInput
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
	timeoutInput
	profile.Overrides
}

func (f *front) addTools(set tool.Set) {
	reads, harmless := &mcp.ToolAnnotations{ReadOnlyHint: true}, &mcp.ToolAnnotations{DestructiveHint: new(false)}
	tool.Add(set, &mcp.Tool{Name: "delegate_task", Description: "Have an OpenCode agent do a task, and wait for its summary, findings, changed files and screenshots."}, f.delegate)
	tool.Add(set, &mcp.Tool{Name: "create_session", Description: "Begin a conversation with an agent, for send_message.", Annotations: harmless}, f.createSession)
	tool.Add(set, &mcp.Tool{Name: "send_message", Description: "Go on with a session, which remembers all before, and wait. allow_* hold for this message only."}, f.sendMessage)
	tool.Add(set, &mcp.Tool{Name: "get_session", Description: "Show a session's settings, its last run and whether it is running.", Annotations: reads}, f.getSession)
	tool.Add(set, &mcp.Tool{Name: "get_diff", Description: "Show what a session changed, new files included, without what was uncommitted before.", Annotations: reads}, f.getDiff)
	tool.Add(set, &mcp.Tool{Name: "abort_session", Description: "End a session's run, if it has one, and close its browser tabs. Its changes stay.", Annotations: harmless}, f.abortSession)
	tool.Add(set, &mcp.Tool{Name: "list_agents", Description: "List the agents and what each may do.", Annotations: reads}, f.listAgents)
	tool.Add(set, &mcp.Tool{Name: "list_models", Description: "List the models that OpenCode can use.", Annotations: reads}, f.listModels)
}

type object = map[string]any

// find returns a stored session and its workspace, which must still be allowed.
func (f *front) find(id string) (record, *workspace.Workspace, error) {
	rec, err := f.sessions.load(id)
	if err != nil {
		return rec, nil, err
	}
	w, err := workspace.At(f.settings, rec.Cwd)
	return rec, w, err
}

func (f *front) createSession(ctx context.Context, _ tool.Call, in createInput) (object, error) {
	w, err := workspace.Choose(f.settings, in.Cwd)
	if err != nil {
		return nil, err
	}
	rec, err := f.create(ctx, w, in.agentInput, cmp.Or(in.Title, "Delegated session"))
	return object{"session_id": rec.ID, "cwd": rec.Cwd, "agent": rec.Agent, "permissions": rec.Grants}, err
}

func (f *front) create(ctx context.Context, w *workspace.Workspace, in agentInput, title string) (record, error) {
	agent, err := profile.Find(f.settings.AgentsDir(), w, cmp.Or(in.Agent, f.settings.Defaults.Agent, profile.Default))
	if err != nil {
		return record{}, err
	}
	rec := record{
		Version: recordVersion, Title: text.Line(title, 4*160), Cwd: w.Dir, Agent: agent.Name, Created: now(),
		Model: cmp.Or(in.Model, agent.Model, f.settings.Defaults.Model), Grants: agent.Grants.With(in.Overrides),
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (record, error) {
		if err := s.CheckModel(ctx, rec.Model); err != nil {
			return rec, err
		}
		session, err := s.Create(ctx, rec.Title, rec.Grants)
		if err != nil {
			return rec, err
		}
		rec.ID = session.ID
		return rec, f.sessions.save(rec)
	})
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

type sessionState struct {
	record
	Version int    `json:"version,omitzero"` // hides the record's
	Status  string `json:"status"`
}

func (f *front) getSession(ctx context.Context, _ tool.Call, in sessionInput) (sessionState, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil || f.sessions.running(rec.ID) {
		return sessionState{record: rec, Status: "running"}, err
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (sessionState, error) {
		if _, err := s.Session(ctx, rec.ID); err != nil {
			return sessionState{}, err
		}
		busy, err := s.Busy(ctx, rec.ID) // at opencode.url, a run outlives a gateway that is killed
		return sessionState{record: rec, Status: map[bool]string{true: "running", false: "idle"}[busy]}, err
	})
}

func (f *front) getDiff(ctx context.Context, _ tool.Call, in sessionInput) (*engine.Diff, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return nil, err
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (*engine.Diff, error) { return s.Diff(ctx, rec.ID) })
}

func (f *front) abortSession(ctx context.Context, _ tool.Call, in sessionInput) (object, error) {
	rec, w, err := f.find(in.SessionID)
	if err != nil {
		return nil, err
	}
	running := f.sessions.running(rec.ID)
	if running {
		if err := f.sessions.askToAbort(rec.ID); err != nil {
			return nil, err
		}
	}
	unlock, err := f.sessions.lock(ctx, rec.ID, abortTimeout)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if running {
		return object{"session_id": rec.ID, "aborted": true}, nil
	}
	return engine.With(ctx, f.engine, w, func(s *engine.Server) (object, error) {
		busy, err := s.Busy(ctx, rec.ID)
		return object{"session_id": rec.ID, "aborted": busy}, cmp.Or(err, s.Abort(ctx, rec.ID))
	})
}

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
		models, err := s.Models(ctx)
		return object{"models": models}, err
	})
}
