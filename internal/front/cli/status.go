package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the broker, the browser, and each session's tabs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			response, _, err := ask(cmd.Context(), ipc.Request{Op: ipc.OpStatus})
			if err != nil {
				return err
			}
			defer warn(response.Status == nil)
			switch {
			case asJSON && response.Status == nil:
				fmt.Println(`{"running": false}`)
			case asJSON:
				return printJSON(response.Status)
			case response.Status == nil:
				fmt.Println(notRunning)
			default:
				fmt.Print(formatStatus(response.Status))
			}
			return nil
		},
	}
	return jsonFlag(cmd, &asJSON)
}

func formatStatus(s *ipc.Status) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Broker   pid %d, version %s, %s, %d connected\n", s.Broker.PID, s.Broker.Version, megabytes(s.Broker.MemoryBytes), s.Broker.Clients)
	switch {
	case s.Prompting:
		b.WriteString("Browser  waiting for you to press Allow in its window\n")
	case s.Browser != nil && s.Browser.Attached != "":
		fmt.Fprintf(&b, "Browser  pid %d, %s, your own at %s\n", s.Browser.PID, s.Browser.Executable, s.Browser.Attached)
	case s.Browser == nil:
		b.WriteString("Browser  not started\n")
	case s.Browser.Headless:
		fmt.Fprintf(&b, "Browser  pid %d, %s, headless\n", s.Browser.PID, s.Browser.Executable)
	default:
		fmt.Fprintf(&b, "Browser  pid %d, %s\n", s.Browser.PID, s.Browser.Executable)
	}
	fmt.Fprintf(&b, "Profile  %s\nLog      %s\n", s.Broker.Profile, s.Broker.Log)
	if len(s.Sessions) == 0 {
		b.WriteString("\nNo sessions.\n")
	}
	for _, session := range s.Sessions {
		worker := "no worker"
		if session.WorkerPID != nil {
			worker = fmt.Sprintf("worker %d, %s", *session.WorkerPID, megabytes(session.WorkerMemoryBytes))
		}
		if session.Scripts != nil {
			worker += fmt.Sprintf(", %d script(s) at its endpoint", *session.Scripts)
		}
		if session.Mocks > 0 {
			worker += fmt.Sprintf(", %d mock rule(s)", session.Mocks)
		}
		if session.Paused {
			worker += ", paused"
		}
		fmt.Fprintf(&b, "\n%s (%s)\n", paint(bold, session.ID), worker)
		if about := strings.TrimSpace(session.Title + "  " + text.Line(session.Project, 200)); about != "" {
			fmt.Fprintf(&b, "  %s\n", paint(faint, about))
		}
		if r := session.Request; r != nil {
			fmt.Fprintf(&b, "  %s in %s: %s %s\n", paint(yellow, "Needs you"), r.Page, text.Quote(r.Message, 500), paint(faint, "(request "+r.ID+")"))
		}
		for _, held := range session.Held {
			fmt.Fprintf(&b, "  %s to allow %s %s %s\n", paint(yellow, "Needs you"), held.Method, held.URL, paint(faint, "(`opencode-browser approve`)"))
			if held.Body != "" {
				fmt.Fprintf(&b, "    %s\n", text.Quote(held.Body, 300))
			}
		}
		for _, page := range session.Pages {
			mark := " "
			if page.Selected {
				mark = "*"
			}
			fmt.Fprintf(&b, "%s %-4s %s %s", mark, page.Page, text.Quote(page.Title, 60), text.Line(page.URL, 120))
			if page.Lent {
				b.WriteString(paint(yellow, " [lent by you]"))
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}

func megabytes(n int64) string { return fmt.Sprintf("%d MB", n>>20) }
