package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

const (
	// stopTimeout is longer than the broker gives its browser to close.
	stopTimeout = 30 * time.Second

	notRunning = "No broker is running."
)

func releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "release [ID]",
		Short: "Close a session's tabs",
		Long:  "End a session's calls and close its tabs. With no ID, that is the session in which the other commands act.\nIt is harmless to repeat, or to run with no broker.",
		Args:  cobra.MaximumNArgs(1),

		ValidArgsFunction: completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, _, err := ask(cmd.Context(), ipc.Request{Op: ipc.OpRelease, Session: append(args, usualSession())[0]})
			return err
		},
	}
}

func stopCommand() *cobra.Command {
	request := ipc.Request{Op: ipc.OpStop}
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Close the browser and end the broker",
		Long: "Close the browser and end the broker. Logins are kept, and the next action starts both again.\n" +
			"If you have tabs of your own in the browser, only the agents' are closed.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, pid, err := ask(cmd.Context(), request)
			if err != nil {
				return err
			}
			defer warn(pid == 0)
			said := notRunning
			if pid != 0 {
				if said, err = "Stopped.", awaitExit(cmd.Context(), pid); err != nil {
					return err
				}
			}
			if cfg, err := locate(); err == nil {
				switch locked := browser.CheckLock(cfg.Browser.Profile); {
				case cfg.Browser.Attach != nil && pid != 0:
					said += " Your browser stays open."
				case !request.Force && browser.Stranded(cfg, nil) != nil:
					said += " The browser stays open for your own tabs; --force closes it."
				case locked != nil && request.Force:
					return fault.From(locked).At("no broker runs now, but the browser was not closed")
				case locked != nil:
					said += " But " + fault.From(locked).Message + "."
				}
			}
			fmt.Println(said)
			return nil
		},
	}
	cmd.Flags().BoolVar(&request.Force, "force", false, "close your own tabs too")
	return cmd
}

func awaitExit(ctx context.Context, pid int) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fault.New(fault.Timeout, "the broker (pid %d) is still stopping", pid).Advise("Its log says what it is waiting for."))
	defer cancel()
	id, _ := proc.Find(pid)
	return id.Await(ctx)
}
