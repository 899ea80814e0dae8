package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/local"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

func listSessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show the sessions, their worktrees, and what can be undone, the newest first",
		Args:  cobra.NoArgs,
		RunE: withSettings(func(ctx context.Context, s *settings.Settings, _ []string) error {
			l := lister{storeOf(s), workspace.NewRules(s), local.Names(s)}
			all, err := l.store.Sessions.List()
			if len(all) == 0 && err == nil {
				fmt.Println("No session is on record.")
			}
			for _, rec := range slices.Backward(all) {
				l.print(ctx, rec)
			}
			return err
		}),
	}
}

type lister struct {
	store *record.Store
	rules *workspace.Rules
	names map[string]local.Name
}

func (l lister) name(label string) string { return cmp.Or(l.names[label].ID, label) }

func (l lister) print(ctx context.Context, rec record.Stored) {
	id, title, dir := l.name(rec.Label), cmp.Or(l.names[rec.Label].Title, "(a remote client's)"), rec.Dir
	if len(rec.Runs) == 1 && rec.Runs[0].Message == "" {
		title = "(a restore)"
	}
	if rec.Applied != nil {
		title = "(an apply of " + l.name(record.Label(rec.Applied.Session)) + ", or its undoing)"
	}
	if rec.Worktree != nil {
		dir = rec.Worktree.Home
	}
	when := rec.Changed
	if len(rec.Runs) > 0 {
		when = rec.Runs[len(rec.Runs)-1].Began.Local()
	}
	fmt.Printf("%s  %s  %s\n  in %s\n", id, when.Format("2006-01-02 15:04"), text.Line(title, 80), text.Line(dir, 4096))
	if l.store.Sessions.Running(rec.Label) {
		fmt.Println("  running")
		return
	}
	if t := rec.Worktree; t != nil && t.Exists() {
		switch files, err := l.store.Unapplied(ctx, l.rules, rec.Session); {
		case err != nil:
			fmt.Printf("  worktree %s cannot be read: %v\n", t.Dir, err)
		case files != nil:
			fmt.Printf("  worktree %s has %d file(s) to apply: opencode-gateway apply %s\n", t.Dir, len(files), id)
		default:
			fmt.Printf("  worktree %s has nothing to apply\n", t.Dir)
		}
	}
	for _, u := range l.store.Sessions.Undoings(&workspace.Workspace{Rules: l.rules}, rec.Label, rec.Session, 0) {
		if files, refs := l.store.Extent(ctx, u); files+refs > 0 {
			fmt.Printf("  changed %d file(s) and %d ref(s) in %s: opencode-gateway restore %s\n", files, refs, text.Line(u.Workspace.Dir, 4096), id)
		}
	}
}
