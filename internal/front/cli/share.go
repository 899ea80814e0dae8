package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const tabHelp = "TAB is an ID, or a part of one tab's address or title."

func sessionFlag(cmd *cobra.Command, into *string, usage string) *cobra.Command {
	cmd.Flags().StringVar(into, "session", "", usage)
	_ = cmd.MarkFlagRequired("session")
	_ = cmd.RegisterFlagCompletionFunc("session", completeSessions)
	return cmd
}

func tabsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "tabs",
		Short: "List your own tabs, which no session sees",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			response, err := demand(cmd.Context(), config.Load, ipc.Request{Op: ipc.OpTabs})
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(map[string]any{"tabs": append([]ipc.OwnTab{}, response.Tabs...)})
			case response.Tabs == nil:
				fmt.Println("You have no tabs. `opencode-browser open URL` opens one.")
			default:
				for _, t := range response.Tabs {
					fmt.Println(paint(faint, t.ID), text.Quote(t.Title, 60), text.Line(t.URL, 120))
				}
			}
			return nil
		},
	}
	return jsonFlag(cmd, &asJSON)
}

func lendCommand() *cobra.Command {
	request := ipc.Request{Op: ipc.OpLend}
	return sessionFlag(&cobra.Command{
		Use:     "lend TAB --session ID",
		Short:   "Hand one of your tabs to a session, as it is",
		Long:    "Hand one of your tabs to a session, as it is. It comes back, still open, when you reclaim it or the session ends.\n" + tabHelp,
		Example: "  opencode-browser lend checkout --session ses_1a2b",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Text = args[0]
			return say(cmd.Context(), config.Load, request)
		},
	}, &request.Session, "the session that gets it; status lists them")
}

func reclaimCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reclaim [TAB]",
		Short: "Take back a tab that you have lent, or all of them",
		Long:  "Take back a tab that you have lent, or all of them. It also works after the broker has died.\n" + tabHelp,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return say(cmd.Context(), config.Salvage, ipc.Request{Op: ipc.OpReclaim, Text: strings.Join(args, "")})
		},
	}
}

func endpointCommand() *cobra.Command {
	request := ipc.Request{Op: ipc.OpEndpoint}
	return sessionFlag(&cobra.Command{
		Use:   "endpoint --session ID",
		Short: "Print an address at which Playwright, Puppeteer or chromedp joins the browser",
		Long: "Print a ws:// address at which a script joins the browser as a session, and sees only that session's tabs.\n" +
			"Whoever has it can use your logins, until the session is released or has been idle.",
		Example: `  BROWSER=$(opencode-browser endpoint --session nightly) node check.mjs`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return say(cmd.Context(), config.Load, request) },
	}, &request.Session, "the session; any name will do")
}
