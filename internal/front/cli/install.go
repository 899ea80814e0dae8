package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/front/clients"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func installCommand() *cobra.Command {
	var options clients.Options
	cmd := clientCommand("install", "Give an MCP client this browser", func(ctx context.Context, client string) (string, error) {
		if options.NoApprovals && client != "codex" {
			return "", command.Misuse(fmt.Errorf("--no-approvals is only for codex; leave it out, and allow the tools in %s itself", client))
		}
		adapter, err := findAdapter()
		if err != nil {
			return "", err
		}
		return clients.Install(ctx, client, adapter, options)
	})
	cmd.Flags().BoolVar(&options.NoApprovals, "no-approvals", false, "have Codex run browser actions without asking you")
	return cmd
}

func uninstallCommand() *cobra.Command {
	return clientCommand("uninstall", "Take this browser out of an MCP client", clients.Uninstall)
}

func clientCommand(name, summary string, do func(ctx context.Context, client string) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:       name + " " + strings.Join(clients.Names, "|"),
		Short:     summary,
		Long:      summary + ", for all your projects. The rest of its settings are kept.",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: clients.Names,
		RunE: func(cmd *cobra.Command, args []string) error {
			return printed(do(cmd.Context(), args[0]))
		},
	}
}

// findAdapter returns the one beside this program, by its link on the PATH if it has one: that outlasts an upgrade.
func findAdapter() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	beside := filepath.Join(filepath.Dir(config.Canonical(self)), clients.Adapter)
	if link, err := exec.LookPath(clients.Adapter); err == nil && config.Canonical(link) == beside {
		return link, nil
	}
	return exec.LookPath(beside)
}
