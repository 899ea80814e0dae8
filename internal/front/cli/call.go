package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const maxArguments = 8 << 20

func callCommand() *cobra.Command {
	var session string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "call --session ID ACTION [JSON]",
		Short: "Run one action, from a shell or a script",
		Long: "Run one action in a session. The session and its tabs outlive the command, until it is released or has been idle.\n" +
			"With - for JSON, the arguments come from standard input. The action help lists the others.",
		Example: `  opencode-browser call --session ci navigate_page '{"url":"localhost:3000"}'` + "\n  opencode-browser call --session ci take_snapshot",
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
			if args[0] == "help" {
				return printHelp(strings.Join(args[1:], ""))
			}
			if session == "" {
				return command.Misuse(errors.New("call needs --session ID; any name will do"))
			}
			response, err := call(cmd.Context(), session, args[0], strings.Join(args[1:], ""))
			if asJSON {
				_ = printJSON(map[string]any{"ok": err == nil, "text": response.Text, "error": fault.From(err)})
			} else if response.Text != "" {
				fmt.Println(response.Text)
			}
			if err == nil {
				return nil
			} else if asJSON {
				return command.ErrReported
			}
			return fault.From(err)
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "the session to act in")
	_ = cmd.RegisterFlagCompletionFunc("session", completeSessions)
	return jsonFlag(cmd, &asJSON)
}

func printHelp(arguments string) error {
	decoded, err := action.Decode([]byte(arguments))
	if err != nil {
		return err
	}
	return printed(action.Explain(decoded))
}

// call checks the action first, so that a slip starts nothing.
func call(ctx context.Context, session, name, arguments string) (ipc.Response, error) {
	args := []byte(arguments)
	if arguments == "-" {
		args, _ = io.ReadAll(io.LimitReader(os.Stdin, maxArguments+1))
	}
	if len(args) > maxArguments {
		return ipc.Response{}, fault.New(fault.InputTooLarge, "the arguments are over 8 MiB").Advise("Pass large content as a file.")
	}
	if _, _, err := action.Parse(name, args); err != nil {
		return ipc.Response{}, err
	}
	steps := []ipc.Step{{Action: name, Args: bytes.TrimSpace(args)}}
	return demand(ctx, config.Load, ipc.Request{Op: ipc.OpCall, Session: session, Steps: steps, Lasting: true})
}
