package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// recorded is a session that the person has named.
type recorded struct {
	record.Session
	store *record.Store
	// workspace is the one that a worktree is a copy of, if the session has one.
	workspace *workspace.Workspace
}

func openSession(id string) (r recorded, err error) {
	s, err := settings.Load()
	if err != nil {
		return r, err
	}
	r.store = record.New(s.RecordDir(), s.WorktreesDir())
	if r.Session, err = r.store.Session(id); err != nil {
		return r, err
	} else if r.Dir == "" {
		return r, fmt.Errorf("there is no record of %s; give a session_id, or the session of an audit line, that has had a run in the last 30 days", text.Quote(id, 80))
	}
	dir := r.Dir
	if r.Worktree != nil {
		dir = r.Worktree.Home
	}
	r.workspace, err = workspace.At(s, dir)
	return r, err
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore SESSION [PATH...]",
		Short: "Put back the files that a session changed, as they were before; it shows them and asks first",
		Args:  cobra.MinimumNArgs(1),
	}
	run := cmd.Flags().Int("run", 0, "only what this run changed, counted from 1")
	yes := cmd.Flags().Bool("yes", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("run") && *run < 1 {
			return command.Misuse(errors.New("--run counts from 1"))
		}
		r, err := openSession(args[0])
		if err != nil {
			return err
		}
		w := r.workspace.At(r.Dir)
		plan, err := r.store.Restore(cmd.Context(), w, r.Session, *run, fromWorkspace(w, args[1:]))
		if err != nil {
			return err
		} else if len(plan.Files)+len(plan.Left) == 0 {
			fmt.Println("There is nothing to put back.")
			return nil
		}
		patch, err := plan.Patch(cmd.Context())
		if err != nil {
			return err
		}
		if fmt.Print(printable(patch)); slices.ContainsFunc(r.Runs, record.Run.Open) {
			fmt.Println("A run's end was never recorded, so this may also take back what has been changed since.")
		}
		if slices.ContainsFunc(r.Runs, func(run record.Run) bool { return run.Overlapped }) {
			fmt.Println("Another run overlapped this session, so this may also take back some of its changes.")
		}
		return carry(cmd.Context(), plan, *yes)
	}
	return cmd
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

func applyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply SESSION",
		Short: "Bring the changes in a session's worktree home, or change nothing and name the conflicts",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := openSession(args[0])
			if err != nil {
				return err
			} else if r.Worktree == nil {
				return fmt.Errorf("the session has no worktree, so its changes are in %s already", r.Dir)
			}
			plan, err := r.store.Apply(cmd.Context(), r.workspace, args[0], r.Session)
			if err != nil {
				return err
			} else if len(plan.Files)+len(plan.Left)+len(plan.Conflicts) == 0 {
				fmt.Println("There is nothing to bring home.")
				return nil
			}
			if err = carry(cmd.Context(), plan, true); err != nil {
				fmt.Println("The worktree is", r.Dir)
			}
			return err
		},
	}
}

func list(heading string, paths []string) {
	if len(paths) > 0 {
		fmt.Println(heading)
	}
	for _, path := range paths {
		fmt.Println(" ", text.Line(path, 4096))
	}
}

// carry describes a plan and makes its change. It fails if any of it is left undone.
func carry(ctx context.Context, plan *record.Plan, agreed bool) error {
	if list("These files are in conflict:", plan.Conflicts); plan.Conflicts != nil {
		return errors.New("nothing was changed")
	}
	var lines []string
	for _, f := range plan.Files {
		lines = append(lines, map[string]string{"added": "create ", "deleted": "delete ", "modified": "change "}[f.Status]+f.Path)
	}
	list("In "+plan.Dir()+":", lines)
	list("Someone else has changed these since, and that is lost too:", plan.Since)
	list("These are left as they are, since the content of a secret, an ignored file or a very large one is not recorded:", plan.Left)
	if len(lines) > 0 {
		if !agreed && !confirm(ctx) {
			return errors.New("nothing was changed; answer y, or give --yes")
		}
		undo, err := plan.Carry(ctx)
		if undo != "" {
			fmt.Println("To undo this: opencode-gateway restore", undo)
		}
		if err != nil {
			return err
		}
	}
	if len(plan.Left) > 0 {
		return fmt.Errorf("%d file(s) were changed, and %d left as they are", len(lines), len(plan.Left))
	}
	return nil
}

// confirm leaves its reader behind if a signal comes first, since the program then ends.
func confirm(ctx context.Context) bool {
	fmt.Print("Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
