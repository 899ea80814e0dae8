package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// choiceKey is where in a session's metadata its last choice is. That needs no proof, since it can only narrow.
const choiceKey = "gatewayChoice"

// choice is who answers.
type choice struct {
	Agent string `json:"agent,omitempty" max:"64" jsonschema:"From catalog_get; it holds for the session's later messages too"`
	Model string `json:"model,omitempty" max:"256" jsonschema:"Likewise"`
}

func choiceOf(session *opencode.Session) (c choice) {
	_ = json.Unmarshal(session.Metadata[choiceKey], &c) // there may be none
	return c
}

func (c choice) or(last choice) choice {
	return choice{cmp.Or(c.Agent, last.Agent), cmp.Or(c.Model, last.Model)}
}

// grantsOf returns what an agent may do for a credential. One with no name is the policy's own.
func grantsOf(agent profile.Agent, rights credential.Rights) profile.Grants {
	most := rights.Grants()
	if agent.Name == "" {
		return most
	}
	most.History = rights.Policy == credential.Full // history holds files that the read policy never showed
	return most.Within(agent.Grants)
}

// catalog is the agents and the models that callers can choose.
type catalog struct {
	settings  *settings.Settings
	workspace *workspace.Workspace
	engine    *engine.Engine
}

// agents lists a caller's. A project's are its files, so they need the read policy.
func (l catalog) agents(c caller) []profile.Agent {
	project := l.workspace
	if c.Policy < credential.Read {
		project = nil
	}
	return slices.DeleteFunc(profile.List(l.settings.AgentsDir(), project), func(a profile.Agent) bool { return a.Problem != "" })
}

// agentOf fails unless the catalog has what is chosen.
func (l catalog) agentOf(ctx context.Context, chosen choice) (none profile.Agent, err error) {
	if chosen.Model != "" {
		models, err := l.models(ctx)
		if err != nil {
			return none, err
		} else if !slices.ContainsFunc(models, func(m opencode.Model) bool { return m.ID == chosen.Model }) {
			return none, problem.New(problem.InvalidArguments, "catalog_get lists no such model")
		}
	}
	if chosen.Agent == "" {
		return none, nil
	}
	for _, agent := range l.agents(callerOf(ctx)) {
		if agent.Name == chosen.Agent {
			return agent, nil
		}
	}
	return none, problem.New(problem.InvalidArguments, "catalog_get lists no such agent")
}

func (l catalog) models(ctx context.Context) ([]opencode.Model, error) {
	return engine.With(ctx, l.engine, l.workspace, func(s *engine.Server) ([]opencode.Model, error) { return s.Catalog.Models(ctx) })
}

func (l catalog) get(ctx context.Context, _ tool.Call, _ struct{}) (map[string]any, error) {
	c, limits := callerOf(ctx), l.settings.Serve.Limits
	agents := l.agents(c)
	for i, agent := range agents {
		agents[i].Grants = grantsOf(agent, c.Rights)
	}
	models, _ := l.models(ctx) // with no server there are none
	return map[string]any{
		"agents": agents, "models": append([]opencode.Model{}, models...),
		"credential": c.Name, "policy": c.Policy, "browser": c.Browser, "agent": c.Grants(), "model": cmp.Or(l.settings.Defaults.Model, "OpenCode's default"),
		"limits": map[string]any{"requestsPerSecond": limits.RequestsPerSecond, "requests": limits.Requests, "jobs": limits.Jobs, "jobTimeout": l.settings.Serve.JobTimeout},
	}, nil
}
