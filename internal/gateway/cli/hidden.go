package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/shell"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

// readCommand tells the plugin whether an agent's shell command may run, and as what.
func readCommand() *cobra.Command {
	return &cobra.Command{
		Use:    engine.ReadCommand + " DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			script := string(given)
			aliases := func(dir, name string) string {
				if _, err := os.Stat(dir); err != nil { // the script may make it, or choose it as it runs
					dir = args[0]
				}
				meaning, _ := git.Output(git.Command(cmd.Context(), dir, "config", "--get", "alias."+name)) // most are none
				return strings.TrimSpace(meaning)
			}
			verdict := map[string]string{"command": shell.ShowRedirections(script)}
			if read, err := shell.Parse(script, args[0]); err != nil && strings.Contains(script, "git") {
				verdict["refusal"] = fmt.Sprintf("This may use git, and cannot be read as a bash command: %v. Correct it, or write it more plainly.", err)
			} else if read.Commits(aliases) {
				verdict["refusal"] = "git commit and git push may not be used, nor what makes commits, such as git merge. " +
					"Leave the changes in the working tree, and write git's subcommands out."
			}
			_, err = fmt.Println(text.Marshal(verdict))
			return err
		},
	}
}

// endRunsCommand records the end of a dead gateway's runs, before the person goes on working in their files.
func endRunsCommand() *cobra.Command {
	return &cobra.Command{
		Use:    engine.EndRunsCommand + " PID DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: withSettings(func(ctx context.Context, s *settings.Settings, args []string) error {
			pid, err := strconv.Atoi(args[0])
			if err != nil {
				return err
			}
			return storeOf(s).EndRuns(ctx, &workspace.Workspace{Dir: args[1], Rules: workspace.NewRules(s)}, pid)
		}),
	}
}
