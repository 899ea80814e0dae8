package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Check OpenCode, its providers and a workspace, and print the client configuration",
		Long:  "Check OpenCode, its providers and a workspace, and print the client configuration.\nIt changes no file of yours, and calls no model.",
		Args:  cobra.MaximumNArgs(1),
		RunE: withSettings(func(ctx context.Context, s *settings.Settings, args []string) error {
			if err := check(ctx, s, cmp.Or(args...)); err != nil {
				return err
			}
			program, err := os.Executable()
			entry := map[string]any{"mcpServers": map[string]any{"opencode": map[string]any{"command": program, "args": []string{"stdio"}}}}
			fmt.Printf("\nFor Claude Code:\n  claude mcp add --scope user opencode -- %s stdio\nFor other clients:\n  %s\n", shellquote.Join(program), text.Marshal(entry))
			return err
		}),
	}
}

// check prints a line for each thing that is in order, up to the first that is not.
func check(ctx context.Context, s *settings.Settings, cwd string) error {
	ok := func(what, detail string) { fmt.Printf("ok  %-10s %s\n", what, text.Line(detail, 500)) }
	if _, err := os.Stat(s.File); err != nil {
		ok("settings", "the defaults; there is no "+s.File)
	} else {
		ok("settings", s.File)
	}
	w, err := workspace.Choose(s, cwd)
	if err != nil {
		return err
	}
	agent, err := profile.Find(s.AgentsDir(), w, cmp.Or(s.Defaults.Agent, profile.Default))
	if err != nil {
		return err
	}
	ok("workspace", w.Dir)

	e := engine.New(s, engine.BrowserReads, slog.New(slog.DiscardHandler))
	defer e.Close()
	server, release, err := e.Acquire(ctx, w)
	if err != nil {
		return err
	}
	defer release()
	binary, _ := s.Binary()
	ok("OpenCode", cmp.Or(s.OpenCode.URL, binary))

	models, err := server.Catalog.Models(ctx)
	model := cmp.Or(agent.Model, s.Defaults.Model)
	if err = cmp.Or(err, server.Catalog.CheckModel(ctx, model)); err != nil {
		return err
	}
	if len(models) == 0 {
		return problem.New(problem.ModelNotAvailable, "OpenCode has no provider; run `opencode auth login`")
	}
	ok("models", fmt.Sprintf("%d; the default is %s", len(models), cmp.Or(model, "OpenCode's")))
	fmt.Println(destination(models, model))
	return nil
}

// hosted is OpenCode's own provider. Its free models are there with no login, so having a model proves no choice of the user's.
const hosted = "opencode"

// destination is the line that says who would be sent the workspace's code. chosen may be "".
func destination(models []opencode.Model, chosen string) string {
	var providers []string
	for _, m := range models {
		if provider, _, _ := strings.Cut(m.ID, "/"); chosen == "" || m.ID == chosen {
			providers = append(providers, text.Line(provider, 60))
		}
	}
	switch providers = slices.Compact(providers); {
	case len(providers) > 1:
		named := strings.Replace(strings.Join(providers, ", ")+",", hosted+",", hosted+" (OpenCode's hosted models),", 1)
		return "ok  your code  goes to one of " + named + " as OpenCode chooses; defaults.model fixes which"
	case providers[0] != hosted:
		return "ok  your code  goes to " + providers[0]
	}
	return "!   your code  would go to OpenCode's hosted models, which are its free ones unless you have signed in there.\n" +
		"               To use a provider of your own, run `opencode auth login`, and set defaults.model."
}
