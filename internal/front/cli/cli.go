// Package cli is the opencode-browser command.
//
// It reaches a running broker the way adapters do, and prints nothing of a page's
// or a client's that could drive a terminal.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	cobra.EnableCommandSorting = false
	return command.Run("opencode-browser", "Use, see and control the browser that your agents share", append(actionCommands(),
		statusCommand(), dashboardCommand(), historyCommand(), reportCommand(), approveCommand(), answerCommand(), releaseCommand(), stopCommand(),
		openCommand(), tabsCommand(), lendCommand(), reclaimCommand(), identityCommand(), endpointCommand(), callCommand(), runCommand(),
		installCommand(), uninstallCommand(), skillCommand(), configCommand(), doctorCommand(), logsCommand(), titleCommand(), serveCommand(),
	)...)
}

// printJSON escapes whatever could drive a terminal, as JSON alone does not.
func printJSON(value any) error {
	var indented bytes.Buffer
	err := json.Indent(&indented, []byte(text.Marshal(value)), "", "  ")
	fmt.Println(indented.String())
	return err
}

// The colours of paint.
const bold, faint, red, green, yellow = "1", "2", "31", "32", "33"

// paint styles text for a terminal, and leaves it plain for a pipe.
func paint(style, s string) string {
	if !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

func loadConfig() (*config.Config, error) { return configBy(config.Load) }

// locate is loadConfig for a command that only looks or stops, which a wrong setting must not hinder.
func locate() (*config.Config, error) { return configBy(config.Salvage) }

// loader is one of the ways in which package config reads a client's settings.
type loader func(env config.Env, dir string) (*config.Config, error)

func configBy(load loader) (*config.Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return load(config.ParseEnv(os.Environ()), dir)
}

// warn says what keeps a command from telling the whole story: a wrong setting, or a browser on another profile.
func warn(otherProfiles bool) {
	cfg, err := locate()
	if err != nil {
		return
	}
	if _, err := cfg.Current(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	for _, other := range cfg.Siblings() {
		if otherProfiles && browser.Stranded(other, nil) != nil {
			fmt.Fprintf(os.Stderr, "A browser runs on another profile. To reach it, set %sPROFILE=%s\n", config.Prefix, shellquote.Join(text.Line(other.Browser.Profile, 1000)))
		}
	}
}

// ask sends one request to the running broker, whose pid it also returns. That is
// 0 if none is running.
func ask(ctx context.Context, request ipc.Request) (response ipc.Response, pid int, err error) {
	cfg, err := locate()
	if fault.Has(err, fault.BrowserNotFound) {
		return response, 0, nil
	}
	if err != nil {
		return response, 0, err
	}
	return askAt(ctx, cfg, request)
}

// askAt is ask for the broker of some settings.
func askAt(ctx context.Context, cfg *config.Config, request ipc.Request) (response ipc.Response, pid int, err error) {
	connect := ipc.Dial
	if request.Op == ipc.OpStop && browser.Stranded(cfg, nil) != nil {
		connect = ipc.Connect // only a broker can close it properly
	}
	client, err := connect(ctx, cfg, ipc.Hello{})
	if request.Op == ipc.OpStop && errors.Is(err, ipc.ErrOlderBroker) {
		client, err = ipc.Connect(ctx, cfg, ipc.Hello{})
	}
	if errors.Is(err, ipc.ErrNoBroker) {
		return response, 0, nil
	}
	if err != nil {
		return response, 0, err
	}
	defer client.Close()
	response = client.Send(request)(ctx)
	switch {
	case !fault.Has(response.Err(), fault.BrokerLost) || !client.Dismissed():
		return response, client.PID, response.Err()
	case request.Op == ipc.OpStop:
		return ipc.Response{}, client.PID, nil
	default:
		return ipc.Response{}, 0, nil // it was on its way out
	}
}

// demand sends one request, starting a broker if there is none.
func demand(ctx context.Context, load loader, request ipc.Request) (ipc.Response, error) {
	cfg, err := configBy(load)
	if err != nil {
		return ipc.Response{}, err
	}
	client, err := ipc.Connect(ctx, cfg, ipc.Hello{Holds: true})
	if err != nil {
		return ipc.Response{}, fault.From(err)
	}
	defer client.Close()
	if request.Op == ipc.OpCall {
		request.Variables = cfg.SecretVariables(os.Environ())
	}
	response := client.Send(request)(ctx)
	return response, response.Err()
}

// say is demand for a command that prints the answer.
func say(ctx context.Context, load loader, request ipc.Request) error {
	response, err := demand(ctx, load, request)
	return printed(response.Text, err)
}

// printed prints what a command has to say, unless it has failed.
func printed(said string, err error) error {
	if err == nil && said != "" {
		fmt.Println(said)
	}
	return err
}

func jsonFlag(cmd *cobra.Command, into *bool) *cobra.Command {
	cmd.Flags().BoolVar(into, "json", false, "print JSON")
	return cmd
}

// completeSessions offers the running sessions' IDs.
func completeSessions(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if response, _, _ := ask(cmd.Context(), ipc.Request{Op: ipc.OpStatus}); response.Status != nil {
		for _, s := range response.Status.Sessions {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, s.Title))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
