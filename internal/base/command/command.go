// Package command gives our command lines the same help, errors and exit statuses.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

// ErrReported is a failure that the command has described already.
var ErrReported = errors.New("failed")

type misuse struct{ error }

// Misuse marks an error in the command line that the parser could not see.
func Misuse(err error) error { return misuse{err} }

// Run runs the one of commands that os.Args names, with a context that a signal ends.
// It returns the exit status: 1 for a failure and 2 for misuse.
func Run(program, summary string, commands ...*cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	root := &cobra.Command{Use: program, Short: summary, Version: version.Number, SilenceErrors: true, SilenceUsage: true}
	var understood bool
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateRequiredFlags()
		understood = err == nil
		return err
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(commands...)
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(version.Number) },
	})

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrReported):
		return 1
	case understood && !errors.As(err, new(misuse)):
		fmt.Fprintln(os.Stderr, err)
		return 1
	default:
		fmt.Fprintf(os.Stderr, "%v\nRun `%s --help` for usage.\n", err, cmd.CommandPath())
		return 2
	}
}
