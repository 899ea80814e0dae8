package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const maxArguments = 8 << 20

// caller runs an action for a command, and prints what came of it.
type caller struct {
	session string
	asJSON  bool
}

func (c *caller) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&c.session, "session", "", "The session to act in; default: your coding agent's, or else the project's")
	_ = cmd.RegisterFlagCompletionFunc("session", completeSessions)
	return jsonFlag(cmd, &c.asJSON)
}

// call runs an action. replaces lets it replace any file.
func (c *caller) call(ctx context.Context, name string, arguments []byte, replaces bool) ipc.Response {
	here, project := places()
	response, err := demand(ctx, config.Load, ipc.Request{
		Op: ipc.OpCall, Session: cmp.Or(c.session, usualSession()), Steps: []ipc.Step{{Action: name, Args: arguments}},
		Roots: slices.Compact([]string{here, project}), Lasting: true, Replaces: replaces,
	})
	response.Error = fault.From(err)
	return response
}

// print shows a response, and returns the status that the command is to exit with.
func (c *caller) print(response ipc.Response, status error) error {
	if c.asJSON {
		_ = printJSON(map[string]any{"ok": status == nil, "text": response.Text, "error": response.Error})
		return status
	}
	if response.Text != "" {
		fmt.Println(response.Text)
	}
	if response.Error != nil {
		fmt.Fprintln(os.Stderr, response.Error)
	}
	return status
}

// places returns the working directory, and the git checkout that it is in, or else itself.
func places() (here, project string) {
	here, _ = os.Getwd() // the command fails at that later
	return here, cmp.Or(config.CheckoutOf(config.Canonical(here)), config.Canonical(here))
}

// sessionVariables name a session: the user's own, and then those that OpenCode 2, Codex and Claude Code give their shells.
var sessionVariables = []string{config.Prefix + "SESSION", "OPENCODE_SESSION_ID", "CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"}

// usualSession is for a command that names none. Failing a variable, there is one for each checkout or other directory.
func usualSession() string {
	for _, name := range sessionVariables {
		if id := os.Getenv(name); id != "" {
			return id
		}
	}
	_, dir := places()
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("%s-%x", text.Line(filepath.Base(dir), 60), sum[:3])
}

func callCommand() *cobra.Command {
	var c caller
	return c.addFlags(&cobra.Command{
		Use:   "call ACTION [JSON]",
		Short: "Run one action, with its arguments as JSON",
		Long: "Run one action in a session. The session and its tabs outlive the command, until it is released or has been idle.\n" +
			"With - for JSON, the arguments come from standard input. The action help lists the others.",
		Example: `  opencode-browser call --session ci navigate_page '{"url":"localhost:3000"}'` + "\n  opencode-browser call help click",
		Args:    cobra.RangeArgs(1, 2),
		ValidArgsFunction: func(_ *cobra.Command, given []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			for _, a := range action.All() {
				if len(given) == 0 {
					names = append(names, cobra.CompletionWithDesc(a.Name, a.Summary))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			name, given := args[0], strings.Join(args[1:], "")
			if name == "help" {
				return printHelp(given)
			}
			arguments, err := checked(name, given)
			response := ipc.Response{Error: fault.From(err)}
			if err == nil {
				response = c.call(cmd.Context(), name, arguments, true)
			}
			if response.Error != nil {
				return c.print(response, command.ErrReported)
			}
			return c.print(response, nil)
		},
	})
}

// printHelp takes the help tool's arguments, or an action's name.
func printHelp(given string) error {
	arguments, err := action.Decode([]byte(given))
	if err != nil {
		arguments = map[string]any{"action": given}
	}
	return printed(action.Explain(arguments))
}

// checked returns an action's arguments if they are right, so that a slip starts nothing.
func checked(name, given string) ([]byte, error) {
	arguments := []byte(given)
	if given == "-" {
		arguments, _ = io.ReadAll(io.LimitReader(os.Stdin, maxArguments+1))
	}
	if len(arguments) > maxArguments {
		return nil, fault.New(fault.InputTooLarge, "the arguments are over 8 MiB").Advise("Pass large content as a file.")
	}
	_, _, err := action.Parse(name, arguments)
	return bytes.TrimSpace(arguments), err
}
