package remote

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/screen"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

// screen fails unless a client's words look ordinary, or the moderator allows them.
func (g *Gateway) screen(ctx context.Context, call tool.Call, message string) error {
	if !screen.Suspicious(message) {
		return nil
	}
	c, settings := callerOf(ctx), g.settings.Serve.Moderator
	done, err := g.moderations.take(c.ID)
	if err != nil {
		return err
	}
	defer done()
	ctx, cancel := context.WithTimeout(ctx, settings.Timeout.Duration())
	defer cancel()
	verdict := screen.Moderate(ctx, message, func(ctx context.Context, instructions, message string) (string, error) {
		answer, err := engine.With(ctx, g.moderators, g.workspace, func(s *engine.Server) (string, error) {
			return s.Classify(ctx, cmp.Or(settings.Model, g.settings.Defaults.Model), instructions, message)
		})
		if err != nil {
			g.log.Warn("the moderator failed", "request", call.ID, "err", loggable(problem.From(err)))
		}
		return answer, err
	})
	g.audit.write(c.entry(call.ID, "moderation", verdict))
	if verdict != screen.Allowed {
		return problem.New(problem.InputRefused, "the text was refused by screening, and nothing was sent") // the same for every reason
	}
	return nil
}
