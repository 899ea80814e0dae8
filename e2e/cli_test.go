package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			w := newWorldAlone(t)
			if filepath.Base(env.WorkDir) == "script-short" {
				w.display()
			}
			w.env["PATH"] = filepath.Join(install, "bin") + ":" + w.env["PATH"]
			w.env["SITE"] = w.url
			env.Vars = append(env.Vars, config.Env(w.env).List()...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs opencode-browser and checks its exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := "0"
				if err := ts.Exec("opencode-browser", args[1:]...); err != nil {
					status = strings.TrimPrefix(err.Error(), "exit status ")
				}
				if status != args[0] {
					ts.Fatalf("it exited with %s", status)
				}
			},
		},
	})
}

func TestOnlyATerminalGetsColours(t *testing.T) {
	w := newHeadless(t, "MAX_PAGES=many")
	doctor := func() string {
		out, _ := w.command("script", "-qc", binary("opencode-browser")+" doctor", "/dev/null").Output()
		w.contains(string(out), "CONFIG_INVALID")
		return string(out)
	}
	w.contains(doctor(), "\x1b[31mfailed\x1b[0m")
	piped, _ := w.command(binary("opencode-browser"), "doctor").Output()
	w.contains(string(piped), "failed Settings")
	w.env["NO_COLOR"] = "1"
	w.lacks(doctor(), "\x1b")
}
