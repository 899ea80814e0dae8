package clients

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// claude rewrites its file of servers as it runs, so only its own command may change that.
type claude struct {
	file
	hooks hooks
}

// pluginOn matches the setting that turns on our plugin for Claude Code.
var pluginOn = regexp.MustCompile(`"shared-browser@` + Adapter + `"\s*:\s*true`)

func (c claude) add(ctx context.Context, adapter string) error {
	if settings, _ := os.ReadFile(string(c.hooks)); pluginOn.Match(settings) {
		return errors.New("claude has this browser already, as the plugin shared-browser; nothing was changed")
	}
	_, err := run(ctx, "claude", "mcp", "add", "--scope", "user", server, "--", adapter)
	return err
}

// repoint has to make the entry anew, so it refuses one with settings.
func (c claude) repoint(ctx context.Context, adapter string) error {
	old, err := c.read()
	if old == nil {
		return err
	}
	if len(old.Args)+len(old.Env) > 0 {
		return fmt.Errorf("the server %q runs %s, which has gone, and has settings of yours; "+
			"quit Claude Code, and change its command in %s to %s", server, text.Line(old.Command, 300), c.path, adapter)
	}
	if err := c.remove(ctx); err != nil {
		return err
	}
	return c.add(ctx, adapter)
}

func (c claude) remove(ctx context.Context) error {
	_, err := run(ctx, "claude", "mcp", "remove", "--scope", "user", server)
	return orByHand(err, c.path)
}
