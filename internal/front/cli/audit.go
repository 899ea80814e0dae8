package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// auditLine is all that the audit log has of a step, which is none of what was typed, run or asked for.
type auditLine struct {
	Version int `json:"version"`
	ipc.Activity
}

// printAudit prints what release 0.1 logged, and then the agents' steps in the journal.
func printAudit(ctx context.Context, paths config.Paths, follow bool) error {
	for _, path := range []string{paths.OldAudit() + ".1", paths.OldAudit()} {
		if err := printLog(ctx, path, false); err != nil {
			return err
		}
	}
	for reader := journal.Open(paths.Journal()).Reader(""); ; {
		var lines []auditLine
		for r := range reader.Next() {
			if r.Error = ""; r.By == journal.Agent || r.Action == journal.Gap {
				lines = append(lines, auditLine{1, r.Activity()})
			}
		}
		slices.SortStableFunc(lines, func(a, b auditLine) int { return a.Time.Compare(b.Time) })
		for _, line := range lines {
			fmt.Println(text.Marshal(line))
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
