package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/front/clients"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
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
	var all bool
	cmd := clientCommand("uninstall", "Take this browser out of an MCP client", clients.Uninstall)
	cmd.Flags().BoolVar(&all, "all", false, "undo each install CLIENT, close the browser and end the broker, before you remove the programs")
	checkOne, runOne := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if all {
			return cobra.NoArgs(cmd, args)
		}
		return checkOne(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if all {
			return uninstallAll(cmd.Context())
		}
		return runOne(cmd, args)
	}
	return cmd
}

// uninstallAll goes on after a failure, so that as little as can be is left.
func uninstallAll(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	said, failures := clients.UninstallAll(ctx, filepath.Join(filepath.Dir(config.Canonical(self)), clients.Adapter))
	for _, line := range said {
		fmt.Println(line)
	}
	cfg, err := locate()
	if fault.Has(err, fault.BrowserNotFound) {
		return failures
	} else if err != nil {
		return errors.Join(failures, err)
	}
	for _, each := range append(cfg.Siblings(), cfg) {
		_, pid, err := askAt(ctx, each, ipc.Request{Op: ipc.OpStop, Force: true})
		if err == nil && pid != 0 {
			err = awaitExit(ctx, pid)
		}
		if failures = errors.Join(failures, err); each.Browser.Attach == nil && exists(each.Browser.Profile) {
			fmt.Println("Your profile, with its logins, stays in", each.Browser.Profile)
		}
	}
	for _, kept := range [][2]string{
		{"Your identities, which are logins too, stay in", cfg.Identities()},
		{"Your settings stay in", cfg.File},
		{"The journal and the logs stay under", filepath.Dir(cfg.Paths.Data)},
		{"The browser's cache stays in", filepath.Join(cfg.Env.XDG("XDG_CACHE_HOME", ".cache"), clients.Adapter)},
	} {
		if exists(kept[1]) {
			fmt.Println(kept[0], kept[1])
		}
	}
	fmt.Println("Restart any client that is open, which ends its adapter.")
	return failures
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func clientCommand(name, summary string, do func(ctx context.Context, client string) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:   name + " " + strings.Join(clients.Names, "|"),
		Short: summary,
		Long:  summary + ", for all your projects. The rest of its settings are kept.",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "opencode" {
				return errors.New("OpenCode takes the browser as a plugin, which `make install` adds and `make uninstall` removes")
			}
			return cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs)(cmd, args)
		},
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
