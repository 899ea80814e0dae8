package cli

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// actionCommands returns one for each action, or only the one that the command line starts with, since making all takes milliseconds.
func actionCommands() (commands []*cobra.Command) {
	all := action.All()
	if i := slices.IndexFunc(all, func(a *action.Action) bool { return len(os.Args) > 1 && os.Args[1] == a.Command() }); i >= 0 {
		all = all[i : i+1]
	}
	for _, a := range all {
		commands = append(commands, actionCommand(formOf(a)))
	}
	return commands
}

func actionCommand(f form) *cobra.Command {
	var c caller
	misused := func(cmd *cobra.Command, err error) error {
		failure := fault.From(err).Advise("Example: %s\n`%s --help` lists its flags.", f.example(), cmd.CommandPath())
		return c.print(ipc.Response{Error: failure}, command.Exit(command.Misused))
	}
	summary, _, _ := strings.Cut(f.Summary, ". ")
	cmd := &cobra.Command{
		Use: f.usage(), Short: strings.TrimSuffix(summary, "."), Long: f.Summary, Example: "  " + f.example(), GroupID: command.Actions,
		RunE: func(cmd *cobra.Command, operands []string) error {
			given, err := f.arguments(cmd.Flags(), operands)
			arguments := text.Marshal(withFormat(f.Action, given))
			if err != nil {
				err = f.Misuse(err)
			} else {
				_, _, err = action.Parse(f.Name, []byte(arguments))
			}
			if err != nil {
				return misused(cmd, err)
			}
			response := f.reword(c.call(cmd.Context(), f.Name, []byte(arguments), false))
			return c.print(response, f.statusOf(response))
		},
		ValidArgsFunction: func(_ *cobra.Command, before []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(f.operands) == 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return completionsOf(f.operands[min(len(before), len(f.operands)-1)])
		},
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		c.asJSON = slices.Contains(os.Args, "--json") // which the parser may not have reached
		return misused(cmd, f.Misuse(command.FlagError(err)))
	})
	if f.Short != "" {
		cmd.Aliases = []string{f.Name}
	}
	if f.target.Name != "" {
		cmd.Long += "\nAn element is a uid from a snapshot, such as e12, or a name. Flags such as --role narrow a name down, or stand for it."
	}
	if f.Action == action.FillForm.Action {
		cmd.Long += "\nGive each element and then its value, as in: fill_form Name Ada Country France"
	}
	f.declare(cmd.Flags())
	for _, p := range f.Params {
		_ = cmd.RegisterFlagCompletionFunc(p.Name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) { return completionsOf(p) })
	}
	return c.addFlags(cmd)
}

func completionsOf(p action.Param) ([]string, cobra.ShellCompDirective) {
	item := cmp.Or(p.Item, &p)
	if slices.Contains([]action.Kind{action.InputFile, action.OutputFile, action.OutputDir}, item.Kind) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return item.Enum, cobra.ShellCompDirectiveNoFileComp
}

var functionStart = regexp.MustCompile(`^\s*(async\b|function\b|(\([^()]*\)|\w+)\s*=>)`)

// withFormat lets eval take an expression or statements, as one types them in a shell.
func withFormat(a *action.Action, given map[string]any) map[string]any {
	if source, ok := given["function"].(string); ok && a == action.EvaluateScript.Action && given["format"] == nil && !functionStart.MatchString(source) {
		given["format"] = "script"
	}
	return given
}
