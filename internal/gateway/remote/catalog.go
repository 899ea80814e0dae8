package remote

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// These tools work without OpenCode.

type searchInput struct {
	Mode  string `json:"mode" enum:"files,text,symbols" jsonschema:"Look in paths, in lines, or in the names that lines declare"`
	Query string `json:"query" max:"256" jsonschema:"Plain text, in any case; for files, * and ? work too"`
	Limit int    `json:"limit,omitempty" min:"1" max:"200" jsonschema:"50 by default"`
}

func (g *Gateway) workspaceSearch(ctx context.Context, _ tool.Call, in searchInput) (found workspace.Found, err error) {
	done, err := g.searches.take(callerOf(ctx).ID)
	if err != nil {
		return found, err
	}
	defer done()
	return g.workspace.Search(ctx, in.Mode, in.Query, cmp.Or(in.Limit, 50)), nil
}

type readInput struct {
	Path string `json:"path" max:"4096" jsonschema:"From the top of the workspace"`
}

func (g *Gateway) workspaceRead(_ context.Context, _ tool.Call, in readInput) (map[string]string, error) {
	content, err := g.workspace.Read(in.Path)
	return map[string]string{"path": in.Path, "text": content}, err
}

func (g *Gateway) catalogGet(ctx context.Context, _ tool.Call, _ struct{}) (map[string]any, error) {
	c, limits := callerOf(ctx), g.settings.Serve.Limits
	agents := []profile.Agent{}
	for _, r := range g.roles(c) {
		r.Grants = r.within(c.Rights)
		agents = append(agents, r.Agent)
	}
	models, _ := g.models(ctx) // with no server there are none
	return map[string]any{
		"agents": agents, "models": append([]opencode.Model{}, models...),
		"credential": c.Name, "policy": c.Policy, "browser": c.Browser, "agent": c.Grants(), "model": cmp.Or(g.settings.Defaults.Model, "OpenCode's default"),
		"limits": map[string]any{"requestsPerSecond": limits.RequestsPerSecond, "requests": limits.Requests, "jobs": limits.Jobs, "jobTimeout": g.settings.Serve.JobTimeout},
	}, nil
}
