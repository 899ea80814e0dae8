package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
)

const followPoll = 200 * time.Millisecond

func logsCommand() *cobra.Command {
	var follow, audit bool
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Print the broker's log",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := locate()
			if err != nil {
				return err
			}
			if audit {
				return printAudit(cmd.Context(), cfg.Paths, follow)
			}
			return printLog(cmd.Context(), cfg.Paths.Log(), follow)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing what is added")
	cmd.Flags().BoolVar(&audit, "audit", false, "print the audit log: a JSON line for each action")
	return cmd
}

// printLog prints nothing for a log that does not exist yet, and follows one that is rotated.
func printLog(ctx context.Context, path string, follow bool) error {
	var file *os.File
	defer func() { _ = file.Close() }()
	for {
		named, _ := os.Stat(path)
		open, _ := file.Stat()
		if file != nil {
			if _, err := io.Copy(os.Stdout, file); err != nil {
				return err
			}
		}
		if named != nil && (open == nil || !os.SameFile(named, open)) {
			_ = file.Close()
			var err error
			if file, err = os.Open(path); err != nil {
				return err
			}
			continue
		}
		if !follow {
			return nil
		}
		select {
		case <-time.After(followPoll):
		case <-ctx.Done():
			return nil
		}
	}
}
