// Package command gives our command lines the same help, errors and exit statuses.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
)

// Exit is a failure that the command has described already, and the status to exit with.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// ErrReported is one that has no status of its own.
const ErrReported = Exit(1)

// Misused is the status for a mistake in the command line.
const Misused = 2

// Actions is the group of the commands that act in a page.
const Actions = "actions"

type misuse struct{ error }

// Misuse marks an error in the command line that the parser could not see.
func Misuse(err error) error { return misuse{err} }

// FlagError puts the parser's complaint into a user's words.
func FlagError(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s cannot be %q", invalid.GetFlag().Name, invalid.GetValue())
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("-%s is no flag; put -- before a value that starts with a minus", unknown.GetSpecifiedShortnames())
	}
	return err
}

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
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return FlagError(err) })
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(commands...)
	if slices.ContainsFunc(commands, func(cmd *cobra.Command) bool { return cmd.GroupID == Actions }) {
		root.AddGroup(&cobra.Group{ID: Actions, Title: "Browsing:"})
	}
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(version.Number) },
	})

	refuseUnknownTopics(root)

	cmd, err := root.ExecuteContextC(ctx)
	status, reported := errors.AsType[Exit](err)
	switch {
	case err == nil:
		return 0
	case reported:
		return int(status)
	case understood && !errors.As(err, new(misuse)):
		fmt.Fprintln(os.Stderr, fault.Plain(err))
		return 1
	default:
		if strings.Contains(err.Error(), " arg(s)") { // which names none of them
			err = fmt.Errorf("the command is: %s", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		fmt.Fprintf(os.Stderr, "%v\nRun `%s --help` for usage.\n", err, cmd.CommandPath())
		return Misused
	}
}

// refuseUnknownTopics makes a wrong word after help or completion a misuse. Cobra's own commands would print their usage, and succeed.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				found, rest, err := root.Find(topic)
				return cmp.Or(err, cobra.NoArgs(found, rest))
			}
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // only one that runs has its arguments checked
		}
	}
}
