package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/identity"
)

func openCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "open [URL]",
		Short: "Open a tab of your own, to sign in by hand",
		Long:  "Open a tab that no session can see. Sign in there, and every session is signed in.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := ipc.Request{Op: ipc.OpOpen, Text: strings.Join(args, ""), Identity: name}
			if !cmd.Flags().Changed("identity") {
				return say(cmd.Context(), config.Load, request)
			}
			if err := identity.CheckName(name); err != nil {
				return err
			}
			err := say(cmd.Context(), config.Load, request)
			return printed("Sign in there, then run `opencode-browser identity save "+name+"`.", err)
		},
	}
	cmd.Flags().StringVar(&name, "identity", "", "sign in as this identity, apart from the shared logins")
	return cmd
}

func dashboardCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch the sessions' tabs, and step in",
		Long:  "Print the address of a live page of every session, and at a terminal open it. Whoever has the address can use the browser.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			response, err := demand(cmd.Context(), config.Load, ipc.Request{Op: ipc.OpDashboard})
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(map[string]string{"url": response.Text})
			}
			fmt.Println(response.Text)
			if term.IsTerminal(int(os.Stdout.Fd())) {
				show(response.Text)
			}
			return nil
		},
	}
	return jsonFlag(cmd, &asJSON)
}

// show opens an address in the person's usual browser. It goes through a private
// file, because every user of the machine can read a command line.
func show(address string) {
	opener := "open"
	if runtime.GOOS != "darwin" {
		if opener = "xdg-open"; os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
			return
		}
	}
	if cfg, err := loadConfig(); err == nil {
		path := filepath.Join(cfg.Paths.Data, "dashboard.html")
		if atomicfile.Write(path, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0; url=%s">`, address)) == nil {
			_ = exec.Command(opener, path).Start() // the address is printed in case
		}
	}
}

// tell sends a request about a session to the running broker.
func tell(cmd *cobra.Command, request ipc.Request) error {
	response, pid, err := ask(cmd.Context(), request)
	if err == nil && pid == 0 {
		return errors.New("no broker is running")
	}
	return printed(response.Text, err)
}

func answerCommand() *cobra.Command {
	var decline bool
	request := ipc.Request{Op: ipc.OpDone}
	cmd := &cobra.Command{
		Use:   "answer ID",
		Short: "Tell a session that what it asked of you is done",
		Args:  cobra.ExactArgs(1),

		ValidArgsFunction: completeSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Session = args[0]; decline {
				request.Op = ipc.OpDecline
			}
			return tell(cmd, request)
		},
	}
	cmd.Flags().BoolVar(&decline, "decline", false, "say that you will not do it")
	cmd.Flags().StringVar(&request.Text, "request", "", "answer only the request with this ID, which status shows")
	return cmd
}

// titleCommand is the plugin's. The title comes on standard input, where other users cannot read it.
func titleCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "title ID",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			title, _ := io.ReadAll(io.LimitReader(os.Stdin, 4<<10))
			return tell(cmd, ipc.Request{Op: ipc.OpTitle, Session: args[0], Text: string(title)})
		},
	}
}
