package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// settingsAge is how long a server's agents and models are taken to be unchanged.
const settingsAge = time.Minute

// Catalog is what a server's configuration offers: its models, and the rules for our agent. It is safe for concurrent use.
type Catalog struct {
	client  opencode.API
	monitor *monitor
	// description is what our agent's must be, and external says that the server is at opencode.url.
	description string
	external    bool

	inherited memo[[]opencode.Rule]
	models    memo[[]opencode.Model]
}

// inheritedRules returns what the user's configuration lets an agent do. It fails for
// a server without our plugin, as one that has been restarted may be.
func (c *Catalog) inheritedRules(ctx context.Context) ([]opencode.Rule, error) {
	return c.inherited.get(ctx, latest(ago(settingsAge), c.monitor.lastBreak()), func(ctx context.Context) ([]opencode.Rule, error) {
		agents, err := c.client.Agents(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(agents, func(a opencode.Agent) bool { return a.Name == workerAgent && a.Description == c.description })
		switch {
		case i >= 0:
			return agents[i].Permission, nil
		case !c.external:
			return nil, problem.New(problem.AgentNotFound, "OpenCode did not load the gateway's plugin, so its agents are missing; OpenCode's log says why")
		default:
			return nil, problem.New(problem.AgentNotFound,
				"the server at opencode.url lacks the gateway's agents, or has those of other settings; start it after `eval \"$(opencode-gateway env)\"`")
		}
	})
}

// Models lists those that the server can use, by ID.
func (c *Catalog) Models(ctx context.Context) ([]opencode.Model, error) {
	return c.models.get(ctx, ago(settingsAge), func(ctx context.Context) ([]opencode.Model, error) {
		models, err := c.client.Models(ctx)
		slices.SortFunc(models, func(a, b opencode.Model) int { return strings.Compare(a.ID, b.ID) })
		return append([]opencode.Model{}, models...), err
	})
}

// CheckModel fails unless the model can be used. "" stands for OpenCode's choice.
func (c *Catalog) CheckModel(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	models, err := c.Models(ctx)
	var ids []string
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	if err != nil || slices.Contains(ids, id) {
		return err
	}
	refusal := problem.New(problem.ModelNotAvailable, "OpenCode has no model %s; name one as provider/model", text.Quote(id, 200))
	if nearest := text.Nearest(id, ids); nearest != "" {
		refusal = refusal.With("nearest", nearest)
	}
	return refusal
}
