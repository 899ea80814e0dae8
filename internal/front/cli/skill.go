package cli

import (
	_ "embed"
	"fmt"

	"github.com/spf13/cobra"
)

//go:embed skill.md
var skill string

func skillCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "skill",
		Short: "Print the guide for an agent that has only a shell",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Print(skill) },
	}
}
