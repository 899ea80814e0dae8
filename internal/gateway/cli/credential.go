package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
)

const browserUsage = "let its agents use the signed-in browser, with every login in it"

func credentialCommand() *cobra.Command {
	return group("credential", "Manage who may use serve; a change holds at once",
		addCommand(), listCommand(), setPolicyCommand(), rotateCommand(), removeCommand(), mapCommand())
}

// changing makes a command's RunE of a change to the credentials.
func changing(do func(set *credential.Set, args []string) error) func(*cobra.Command, []string) error {
	return withSettings(func(_ context.Context, s *settings.Settings, args []string) error {
		return credentialsOf(s).Change(func(set *credential.Set) error { return do(set, args) })
	})
}

func credentialsOf(s *settings.Settings) *credential.Store {
	return &credential.Store{Path: s.Serve.CredentialsFile}
}

// issuing makes a command store a key through do, and print it if it is a new one.
func issuing(cmd *cobra.Command, do func(set *credential.Set, args []string, key string) error) *cobra.Command {
	given := cmd.Flags().Bool("key-stdin", false, "read the key from standard input, rather than make one")
	cmd.RunE = withSettings(func(_ context.Context, s *settings.Settings, args []string) error {
		key := credential.NewKey()
		if *given {
			data, err := io.ReadAll(io.LimitReader(os.Stdin, 4096))
			if key = strings.TrimSpace(string(data)); err != nil {
				return err
			}
		}
		err := credentialsOf(s).Change(func(set *credential.Set) error { return do(set, args, key) })
		if err != nil || *given {
			return err
		}
		_, err = fmt.Println(key)
		return err
	})
	return cmd
}

// nameAndPolicy checks the arguments NAME POLICY, and reads the second into policy.
func nameAndPolicy(policy *credential.Policy) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.ExactArgs(2), func(_ *cobra.Command, args []string) error { return policy.UnmarshalText([]byte(args[1])) })
}

func addCommand() *cobra.Command {
	var rights credential.Rights
	cmd := &cobra.Command{Use: "add NAME chat|read|full", Short: "Add a credential and print its key, which is not stored", Args: nameAndPolicy(&rights.Policy)}
	cmd.Flags().BoolVar(&rights.Browser, "browser", false, browserUsage)
	return issuing(cmd, func(set *credential.Set, args []string, key string) error { return set.Add(args[0], rights, key) })
}

func rotateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rotate NAME", Short: "Replace a credential's key and print the new one; its sessions stay", Args: cobra.ExactArgs(1)}
	return issuing(cmd, func(set *credential.Set, args []string, key string) error { return set.Rotate(args[0], key) })
}

func setPolicyCommand() *cobra.Command {
	var rights credential.Rights
	cmd := &cobra.Command{
		Use:   "set-policy NAME chat|read|full",
		Short: "Set a credential's policy and its grant of the browser; a wider one holds for new sessions only",
		Args:  nameAndPolicy(&rights.Policy),
		RunE: changing(func(set *credential.Set, args []string) error {
			c, err := set.Named(args[0])
			if err == nil {
				c.Rights = rights
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&rights.Browser, "browser", false, browserUsage+"; without this it loses that")
	return cmd
}

func removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a credential; its jobs end, and nobody can use its sessions again",
		Args:  cobra.ExactArgs(1),
		RunE:  changing(func(set *credential.Set, args []string) error { return set.Remove(args[0]) }),
	}
}

func mapCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "map-oauth NAME ISSUER SUBJECT", Short: "Let the tokens of an OAuth subject act as a credential", Args: cobra.ExactArgs(3)}
	remove := cmd.Flags().Bool("remove", false, "undo it")
	cmd.RunE = changing(func(set *credential.Set, args []string) error {
		subject := credential.Subject{Issuer: args[1], Subject: args[2]}
		if *remove {
			return set.Unmap(args[0], subject)
		}
		return set.Map(args[0], subject)
	})
	return cmd
}

func listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the credentials", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = withSettings(func(_ context.Context, s *settings.Settings, _ []string) error {
		set, err := credentialsOf(s).Load()
		if err != nil {
			return err
		}
		if *asJSON {
			list := []map[string]any{}
			for _, c := range set {
				list = append(list, map[string]any{"name": c.Name, "policy": c.Policy, "browser": c.Browser, "created": c.Created, "oauth": append([]credential.Subject{}, c.Subjects...)})
			}
			_, err := fmt.Println(text.Marshal(list))
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(table, "NAME\tPOLICY\tBROWSER\tCREATED\tOAUTH")
		for _, c := range set {
			var subjects []string
			for _, s := range c.Subjects {
				subjects = append(subjects, text.Line(s.Subject+" at "+s.Issuer, 300))
			}
			_, _ = fmt.Fprintf(table, "%s\t%v\t%t\t%s\t%s\n", c.Name, c.Policy, c.Browser, c.Created.Format(time.DateOnly), cmp.Or(strings.Join(subjects, ", "), "-"))
		}
		return table.Flush()
	})
	return cmd
}
