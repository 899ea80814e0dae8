package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			w := newWorldAlone(t)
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
