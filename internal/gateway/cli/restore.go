package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore SESSION [PATH...]",
		Short: "Put back the files, branches and stashes that a session changed; it shows them and asks first",
		Args:  cobra.MinimumNArgs(1),
	}
	run := cmd.Flags().Int("run", 0, "only what this run changed, counted from 1")
	project := cmd.Flags().Bool("project", false, "only what changed in the real project while a worktree's run had a command running")
	yes := cmd.Flags().Bool("yes", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("run") && *run < 1 {
			return command.Misuse(errors.New("--run counts from 1"))
		}
		r, err := openSession(args[0])
		if err != nil {
			return err
		}
		undoings := r.store.Sessions.Undoings(r.workspace, r.id, r.Session, *run)
		if *project && r.Worktree != nil {
			undoings = []record.Undoing{r.AtHome(r.workspace, *run, false)}
		}
		return r.restore(cmd.Context(), undoings, args[1:], newAsker(*yes))
	}
	return cmd
}

func (r recorded) restore(ctx context.Context, undoings []record.Undoing, paths []string, ask asker) (err error) {
	var plans []*record.Plan
	var unknown error
	for _, u := range undoings {
		plan, err := r.store.Restore(ctx, u, r.pathsIn(u.Workspace, paths))
		switch {
		case errors.Is(err, record.ErrNoChange):
			unknown = err
		case err != nil:
			return err
		case !plan.Empty() || len(plan.Left) > 0:
			plans = append(plans, plan)
		}
	}
	if plans == nil && unknown == nil {
		fmt.Println("There is nothing to put back.")
	} else if plans == nil {
		return unknown
	}
	for _, plan := range plans {
		patch, failure := plan.Patch(ctx)
		if failure != nil {
			return failure
		}
		fmt.Print(printable(patch))
		r.printDoubts()
		err = errors.Join(err, carry(ctx, plan, ask))
	}
	return err
}

func (r recorded) printDoubts() {
	if slices.ContainsFunc(r.Runs, func(run record.Run) bool { return run.Before != "" && (run.After == "" || run.Late) }) {
		fmt.Println("A run's end was not recorded at the time, so this may also take back what has been changed since.")
	}
	if slices.ContainsFunc(r.Runs, func(run record.Run) bool { return run.Overlapped }) {
		fmt.Println("Another run overlapped this session, so this may also take back some of its changes.")
	}
}

// pathsIn returns the paths that the person gave, from a workspace. The project of a worktree may be a folder of that.
func (r recorded) pathsIn(w *workspace.Workspace, given []string) []string {
	if r.Worktree == nil || w.Dir == r.Dir {
		return fromWorkspace(w, given)
	}
	paths := fromWorkspace(r.workspace, given)
	for i := range paths {
		paths[i] = filepath.Join(r.Worktree.Sub, paths[i])
	}
	return paths
}

// fromWorkspace takes paths from the present directory where that leads into the workspace, and else from the workspace.
func fromWorkspace(w *workspace.Workspace, given []string) (paths []string) {
	here, _ := os.Getwd()
	for _, path := range given {
		if near := filepath.Join(config.Canonical(here), path); !filepath.IsAbs(path) && (config.Within(near, w.Dir) || config.Within(config.Canonical(here), w.Dir)) {
			path = near
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(w.Dir, path)
		}
		relative, _ := filepath.Rel(w.Dir, filepath.Join(config.Canonical(filepath.Dir(path)), filepath.Base(path))) // both are absolute
		paths = append(paths, relative)
	}
	return paths
}

// printable keeps what an agent wrote from steering the terminal.
func printable(patch string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(patch, "\r\n", "\n"))
}
