package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

func applyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apply SESSION",
		Short: "Bring the changes in a session's worktree home, or change nothing and name the conflicts",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := openWorktree(args[0])
			if err != nil {
				return err
			}
			plan, err := r.store.Apply(cmd.Context(), r.workspace, r.id, r.Session)
			if err != nil {
				return err
			} else if plan.Empty() && len(plan.Left)+len(plan.Conflicts) == 0 {
				fmt.Println("There is nothing to bring home.")
			}
			if err = carry(cmd.Context(), plan, newAsker(true)); err != nil {
				fmt.Println("The worktree is", r.Dir)
			}
			if len(plan.Conflicts) > 0 {
				r.printWayOn(plan.Dir(), plan.Conflicts[0])
			}
			return err
		},
	}
}

// printWayOn shows how to settle one conflict.
func (r recorded) printWayOn(home, name string) {
	ours, theirs := filepath.Join(home, name), filepath.Join(r.workspace.At(r.Dir).Above(r.Worktree.Sub).Dir, name)
	line := func(words ...string) string { return printable(shellquote.Join(words...)) }
	fmt.Printf(`To go on, make each of those files the same in both places, and apply again. For example:
  %s   # compare them, and edit yours as you want it
  %s   # give the worktree yours, or delete its own if you have none
  %s
To give up the worktree instead: %s
`, line("git", "diff", "--no-index", ours, theirs), line("cp", ours, theirs), line("opencode-gateway", "apply", r.id), line("opencode-gateway", "drop", r.id))
}

func dropCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drop SESSION",
		Short: "Delete a session's worktree; it asks first if that has changes which were not applied",
		Args:  cobra.ExactArgs(1),
	}
	yes := cmd.Flags().Bool("yes", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := openWorktree(args[0])
		if err != nil {
			return err
		} else if r.store.Sessions.Running(r.id) {
			return errors.New("an agent is at work in it; wait for its run to end, or abort it")
		}
		files, err := r.store.Unapplied(cmd.Context(), r.workspace.Rules, r.Session)
		if err != nil {
			return err
		}
		list("These changes were not applied, and will be lost:", files)
		if files != nil && !newAsker(*yes)(cmd.Context(), "Delete the worktree?") {
			return errDeclined
		}
		if err := r.Worktree.Remove(); err != nil {
			return err
		}
		fmt.Println("Deleted", r.Dir)
		return nil
	}
	return cmd
}
