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

// role is an agent. The zero value is the policy's own, with no prompt.
type role struct {
	profile.Agent
	chosen choice
}

// within returns what it may do for a credential.
func (r role) within(rights credential.Rights) profile.Grants {
	most := rights.Grants()
	if r.Name == "" {
		return most
	}
	most.History = rights.Policy == credential.Full // history holds files that the read policy never showed
	return most.Within(r.Grants)
}

// roles lists those that a caller can choose. A project's are its files, so they need the read policy.
func (g *Gateway) roles(c caller) (roles []role) {
	project := g.workspace
	if c.Policy < credential.Read {
		project = nil
	}
	for _, a := range profile.List(g.settings.AgentsDir(), project) {
		if a.Problem == "" {
			roles = append(roles, role{Agent: a})
		}
	}
	return roles
}

// agentOf fails unless the catalog has what is chosen.
func (g *Gateway) agentOf(ctx context.Context, chosen choice) (r role, err error) {
	if chosen.Model != "" {
		models, err := g.models(ctx)
		if err != nil {
			return r, err
		} else if !slices.ContainsFunc(models, func(m opencode.Model) bool { return m.ID == chosen.Model }) {
			return r, problem.New(problem.InvalidArguments, "catalog_get lists no such model")
		}
	}
	if chosen.Agent == "" {
		return role{chosen: chosen}, nil
	}
	roles := g.roles(callerOf(ctx))
	if i := slices.IndexFunc(roles, func(r role) bool { return r.Name == chosen.Agent }); i >= 0 {
		return role{roles[i].Agent, chosen}, nil
	}
	return r, problem.New(problem.InvalidArguments, "catalog_get lists no such agent")
}

func (g *Gateway) models(ctx context.Context) ([]opencode.Model, error) {
	return engine.With(ctx, g.engine, g.workspace, func(s *engine.Server) ([]opencode.Model, error) { return s.Models(ctx) })
}
