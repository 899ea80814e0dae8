// Package cli is the opencode-browser command.
//
// It reaches a running broker the way adapters do, and prints nothing of a page's
// or a client's that could drive a terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/version"
)

// Main runs the command in os.Args and returns its exit status: 1 for a failure
// and 2 for misuse.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var understood bool
	root := &cobra.Command{
		Use:              "opencode-browser",
		Short:            "See and control the browser that your agents share",
		Version:          version.Number,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(statusCommand(), releaseCommand(), stopCommand(), serveCommand(), versionCommand())

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case understood:
		fmt.Fprintln(os.Stderr, err)
		return 1
	default:
		fmt.Fprintf(os.Stderr, "%v\nRun `%s --help` for usage.\n", err, cmd.CommandPath())
		return 2
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(version.Number) },
	}
}

func loadConfig() (*config.Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return config.Load(config.ParseEnv(os.Environ()), dir)
}

// ask sends one request to the running broker, whose pid it also returns. That is
// 0 if none is running.
func ask(ctx context.Context, request ipc.Request) (response ipc.Response, pid int, err error) {
	cfg, err := loadConfig()
	if fault.Has(err, fault.BrowserNotFound) {
		return response, 0, nil
	}
	if err != nil {
		return response, 0, err
	}
	connect := ipc.Dial
	if request.Op == ipc.OpStop && browser.Stranded(cfg, nil) != nil {
		connect = ipc.Connect // only a broker can close it properly
	}
	client, err := connect(ctx, cfg, ipc.Hello{})
	if errors.Is(err, ipc.ErrNoBroker) {
		return response, 0, nil
	}
	if err != nil {
		return response, 0, err
	}
	defer client.Close()
	response = client.Send(request)(ctx)
	switch {
	case response.Error == nil:
		return response, client.PID, nil
	case response.Error.Code == fault.BrokerLost && client.Dismissed():
		return ipc.Response{}, 0, nil // it was on its way out
	default:
		return response, client.PID, response.Error
	}
}
