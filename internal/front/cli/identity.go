package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/identity"
)

func identityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "identity",
		Short: "Keep named sign-ins, which sessions can open tabs as",
		Long: "Keep named sign-ins, which sessions can open tabs as. Make one with `open --identity NAME URL` and then `identity save NAME`,\n" +
			"or import it. FILE is Playwright's storage state.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		identityVerb("import NAME FILE", "Make or replace one from a file", importIdentity),
		identityVerb("export NAME FILE", "Write one to a file that only you can read", func(_ *cobra.Command, store identity.Store, args []string) (string, error) {
			held, err := store.Export(args[0], args[1])
			return fmt.Sprintf("Exported %s: %s.", args[0], identity.Describe(held)), err
		}),
		identityVerb("save NAME", "Keep what you have signed in to since `open --identity NAME`", func(cmd *cobra.Command, _ identity.Store, args []string) (string, error) {
			return "", say(cmd.Context(), config.Load, ipc.Request{Op: ipc.OpSave, Identity: args[0]})
		}),
		identityVerb("list", "Print their names", func(_ *cobra.Command, store identity.Store, _ []string) (string, error) {
			return strings.Join(store.Names(), "\n"), nil
		}),
		identityVerb("remove NAME", "Delete one", func(_ *cobra.Command, store identity.Store, args []string) (string, error) {
			return "Removed " + args[0] + ". Sessions that have opened it keep their copies.", store.Remove(args[0])
		}),
	)
	return cmd
}

func identityVerb(use, summary string, do func(*cobra.Command, identity.Store, []string) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: summary,
		Args:  cobra.ExactArgs(strings.Count(use, " ")),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := configBy(config.Read)
			if err != nil {
				return err
			}
			return printed(do(cmd, identity.Store(cfg.Identities()), args))
		},
	}
}

func importIdentity(_ *cobra.Command, store identity.Store, args []string) (string, error) {
	held, left, err := identity.Read(args[1])
	if err == nil {
		err = store.Save(args[0], held)
	}
	return fmt.Sprintf("Imported %s: %s.%s", args[0], identity.Describe(held), identity.Omissions(left)), err
}
