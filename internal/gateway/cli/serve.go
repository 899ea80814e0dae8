package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/remote"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

func serveCommand() *cobra.Command {
	var address, dir string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve one workspace to remote clients that have a credential",
		Example: "  opencode-gateway credential add ci read\n  opencode-gateway serve --workspace ~/src/app",
		Args:    cobra.NoArgs,
		RunE: withSettings(func(ctx context.Context, s *settings.Settings, _ []string) error {
			dir, err := filepath.Abs(s.Expand(dir))
			if err != nil {
				return err
			}
			w, err := workspace.At(s, dir)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return fmt.Errorf("%w; give --listen a free HOST:PORT", err)
			}
			defer func() { _ = listener.Close() }()
			gateway, err := remote.Open(ctx, s, w)
			if err != nil {
				return err
			}
			defer gateway.Close()
			if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
				fmt.Fprintln(os.Stderr, "This address is not loopback, and the gateway has no TLS: let only your proxy reach it.")
			}
			fmt.Printf("Serving %s at http://%s/mcp\n", w.Dir, listener.Addr())
			return gateway.Serve(listener)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:8787", "the address to listen on; port 0 picks a free one")
	cmd.Flags().StringVar(&dir, "workspace", "", "the project's directory (required)")
	_ = cmd.MarkFlagRequired("workspace")
	return cmd
}
