package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// approveCommand takes no answer from its arguments or a pipe, so that an agent with a shell does not give one in passing.
func approveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "approve",
		Short: "Allow or decline the requests that askHosts is holding",
		Long:  "Show each request that waits for you, and ask what to do with it. It needs a terminal.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("only the person can approve: at a terminal, or in `opencode-browser dashboard`")
			}
			response, _, err := ask(cmd.Context(), ipc.Request{Op: ipc.OpStatus})
			answers, said := bufio.NewScanner(os.Stdin), "No request is waiting for you."
			for _, s := range cmp.Or(response.Status, new(ipc.Status)).Sessions {
				for _, held := range s.Held {
					said = ""
					if choice := choose(answers, s, held); choice == "" {
						fmt.Println("It goes on waiting.")
					} else if err := tell(cmd, ipc.Request{Op: ipc.OpDecide, Session: s.ID, Text: held.ID, Choice: choice}); err != nil {
						fmt.Fprintln(os.Stderr, err)
					}
				}
			}
			return printed(said, err)
		},
	}
}

// choose returns "" if the person makes no choice.
func choose(answers *bufio.Scanner, s ipc.SessionStatus, held ipc.HeldWrite) ipc.Choice {
	fmt.Printf("\nThe page of %s wants to send\n  %s %s\n", text.Quote(cmp.Or(s.Title, s.ID), 200), paint(bold, held.Method), held.URL)
	for line := range strings.Lines(held.Body) {
		fmt.Println("  │", strings.TrimSuffix(line, "\n"))
	}
	for _, choice := range held.Choices {
		fmt.Printf("%s: %s\n", paint(bold, string(choice)), held.Words(choice))
	}
	for {
		fmt.Print("Type one of these words, or Enter to leave it waiting: ")
		if !answers.Scan() {
			return ""
		}
		if answer := ipc.Choice(strings.ToLower(strings.TrimSpace(answers.Text()))); answer == "" || slices.Contains(held.Choices, answer) {
			return answer
		}
	}
}
