// Package cli is the opencode-gateway command. It only wires the others together.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/local"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	return command.Run("opencode-gateway", "Hand whole tasks to OpenCode agents that can use the shared browser",
		initCommand(), stdioCommand(), serveCommand(), listSessionsCommand(), restoreCommand(), applyCommand(), dropCommand(),
		agentCommand(), credentialCommand(), oauthCommand(), envCommand(), readCommand(), endRunsCommand())
}

func stdioCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stdio",
		Short: "Be the MCP server of a local client, which starts this command",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A write to a client that has gone must not end us before its runs are aborted.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return local.Serve(cmd.Context(), os.Stdin, os.Stdout)
		},
	}
}

func envCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "env",
		Short:   "Print the variables for an OpenCode server that you run yourself, for opencode.url",
		Example: `  eval "$(opencode-gateway env)" && opencode serve`,
		Args:    cobra.NoArgs,
		RunE: withSettings(func(_ context.Context, s *settings.Settings, _ []string) error {
			env, err := engine.ServerEnv(s)
			for _, variable := range env {
				name, value, _ := strings.Cut(variable, "=")
				fmt.Printf("export %s=%s\n", name, shellquote.Join(value))
			}
			return err
		}),
	}
}

// group is a command that only has others.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// withSettings makes a command's RunE of a function that needs the settings.
func withSettings(run func(ctx context.Context, s *settings.Settings, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := settings.Load()
		if err != nil {
			return err
		}
		return run(cmd.Context(), s, args)
	}
}
