package cli

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

func serveCommand() *cobra.Command {
	var detach, detached bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker (adapters do this for you)",
		Long:  "Run the broker in the foreground. It exits when no client has been connected for a few seconds.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if detach {
				return ipc.Detach("serve", "--detached")
			}
			b, err := openBroker()
			switch {
			case err != nil && !detached:
				return err
			case errors.Is(err, ipc.ErrLocked):
				return nil // the client will find the broker that won
			case err != nil:
				ipc.ReportFailure(err)
				return nil
			case detached:
				err = b.LogFile().Follow(ipc.ReportReady)
			}
			b.Serve(cmd.Context())
			return err
		},
	}
	cmd.Flags().BoolVar(&detach, "detach", false, "run in the background")
	cmd.Flags().BoolVar(&detached, "detached", false, "")
	cmd.Flags().Lookup("detached").Hidden = true
	return cmd
}

func openBroker() (*broker.Broker, error) {
	cfg, err := locate()
	if err != nil {
		return nil, err
	}
	// The broker outlives the project it was started in, and must not pin its disk.
	if err := os.Chdir("/"); err != nil {
		return nil, err
	}
	debug.SetGCPercent(40) // it runs for weeks, and has little to collect
	return broker.Open(cfg)
}
