package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/browser"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// finding is the result of one check.
type finding struct {
	Check string `json:"check"`
	// Result is ok, note or failed.
	Result string       `json:"result"`
	Detail string       `json:"detail,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

type findings []finding

func (f *findings) add(check, detail string, err error) bool {
	if err != nil {
		*f = append(*f, finding{Check: check, Result: "failed", Error: fault.From(err)})
	} else {
		*f = append(*f, finding{Check: check, Result: "ok", Detail: detail})
	}
	return err == nil
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that everything works, and say how to fix what does not",
		Long:  "Check the settings, the browser and the profile, and load a page on a throwaway profile. Your own is not changed.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found := examine(cmd.Context())
			healthy := !slices.ContainsFunc(found, func(f finding) bool { return f.Error != nil })
			if asJSON {
				_ = printJSON(map[string]any{"ok": healthy, "checks": found})
			} else {
				found.print()
			}
			if !healthy {
				return command.ErrReported
			}
			return nil
		},
	}
	return jsonFlag(cmd, &asJSON)
}

func (f findings) print() {
	for _, found := range f {
		if found.Error != nil {
			found.Detail = found.Error.Error()
		}
		found.Detail = strings.ReplaceAll(found.Detail, "\n", "\n"+strings.Repeat(" ", 18))
		colour := map[string]string{"ok": green, "note": yellow, "failed": red}[found.Result]
		fmt.Printf("%s %-10s %s\n", paint(colour, fmt.Sprintf("%-6s", found.Result)), found.Check, found.Detail)
	}
}

func examine(ctx context.Context) (f findings) {
	cfg, err := loadConfig()
	if !f.add("Settings", "valid", err) {
		return f
	}
	for _, line := range cfg.Env.Misspelt() {
		f = append(f, finding{Check: "Settings", Result: "note", Detail: line})
	}
	if cfg.Browser.Attach != nil {
		running, err := browser.Find(ctx, cfg.Browser.Attach)
		f.add("Browser", "your own at "+running.Place+"; it was not connected to, which may raise a prompt", err)
	} else if f.add("Browser", cfg.Browser.Executable, nil); os.Geteuid() == 0 {
		f = append(f, finding{Check: "Sandbox", Result: "note", Detail: "you are root, so the browser runs with --no-sandbox"})
	}
	f.add("Files", cfg.Paths.Data, cmp.Or(checkWritable(cfg.Paths.Home), checkWritable(cfg.Paths.Data), checkWritable(cfg.Paths.Runtime)))

	_, pid, err := ask(ctx, ipc.Request{Op: ipc.OpStatus})
	f.add("Broker", map[bool]string{true: "not running; the first action starts it", false: fmt.Sprint("pid ", pid)}[pid == 0], err)
	if cfg.Browser.Attach != nil {
		return f // no browser is launched
	}
	if browser.Stranded(cfg, nil) != nil {
		f.add("Profile", cfg.Browser.Profile+", in use by the shared browser", nil)
	} else {
		f.add("Profile", cfg.Browser.Profile, browser.Check(cfg, browser.Environment(cfg.Env)))
	}
	if running, err := browser.Find(ctx, cfg.Env.EverydayProfiles()); err == nil {
		f = append(f, finding{Check: "Attach", Result: "note", Detail: "your own browser at " + running.Place + " takes connections; " + config.Prefix + "ATTACH=true works in it"})
	}
	workerErr, err := tryPage(ctx, cfg)
	switch {
	case !f.add("Page", "loaded on a throwaway profile", err):
	case fault.Has(workerErr, fault.WorkerFailed):
		f = append(f, finding{Check: "Worker", Result: "note", Detail: withoutWorker(fault.From(workerErr))})
	default:
		f.add("Worker", "it read the page's CSS rules", workerErr)
	}
	return f
}

func withoutWorker(why *fault.Error) string {
	var names []string
	for _, a := range action.All() {
		if a.NeedsWorker {
			names = append(names, a.Name)
		}
	}
	return fmt.Sprintf("%s\nEvery action works but these: %s.\n%s", why.Message, strings.Join(names, ", "), why.Hint)
}

// checkWritable judges a directory that may not exist yet by its nearest ancestor.
func checkWritable(dir string) error {
	info, err := os.Stat(dir)
	if err != nil && dir != filepath.Dir(dir) {
		return checkWritable(filepath.Dir(dir))
	}
	if err != nil || !info.IsDir() || unix.Access(dir, unix.W_OK|unix.X_OK) != nil {
		return fault.New(fault.ConfigInvalid, "cannot write in %s", dir).Advise("Set %sHOME to a directory that you can write to.", config.Prefix)
	}
	return nil
}

// tryPage goes the whole way, through a broker and a browser of its own, and then a worker.
func tryPage(ctx context.Context, own *config.Config) (workerErr, err error) {
	home, err := os.MkdirTemp("", "doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(home) }()
	options := map[string]any{}
	for key, s := range settingsOf(own) {
		if key != "profile" && key != "cdpPort" && !slices.Contains([]string{"null", "[]"}, text.Marshal(s.Value.Value)) { // an empty rule is refused
			options[key] = s.Value.Value
		}
	}
	maps.Copy(options, map[string]any{"home": home, "headless": true, "lingerSeconds": 0})
	env := maps.Clone(own.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, config.Prefix) })
	env[config.OptionsVariable] = text.Marshal(options)
	cfg, err := config.Load(env, own.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(cfg.Browser.Profile) }() // a confined browser's is elsewhere
	client, err := ipc.Connect(ctx, cfg, ipc.Hello{Holds: true})
	if err != nil {
		return nil, err
	}
	try := func(steps ...ipc.Step) error {
		return client.Send(ipc.Request{Op: ipc.OpCall, Session: "doctor", Steps: steps})(ctx).Err()
	}
	err = try(
		ipc.Step{Action: "navigate_page", Args: []byte(`{"url":"data:text/html,<h1>Healthy</h1>"}`)},
		ipc.Step{Action: "wait_for", Args: []byte(`{"text":["Healthy"]}`)},
		ipc.Step{Action: "take_screenshot"},
	)
	if err == nil {
		workerErr = try(ipc.Step{Action: "get_css_styles", Args: []byte(`{"target":{"role":"heading"}}`)})
	}
	client.Close()
	return workerErr, errors.Join(err, awaitExit(context.WithoutCancel(ctx), client.PID))
}
