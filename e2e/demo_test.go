package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func TestDemo(t *testing.T) {
	t.Run("in a window", func(t *testing.T) { runDemo(newWorld(t), false) })
	t.Run("with no display", func(t *testing.T) { runDemo(newHeadless(t), true) })
}

func runDemo(w *world, headless bool) {
	delete(w.env, config.Prefix+"HEADLESS")
	launched := filepath.Join(w.dir, "launched")
	w.program("chromium", `echo "$@" >> `+launched+"\nPATH='"+os.Getenv("PATH")+"' exec "+w.chromium()+` "$@"`)
	demo := filepath.Join(w.dir, "demo")
	w.must(exec.Command("go", "build", "-o", demo, module+"tools/demo").Run())
	started := filepath.Join(w.dir, "worker-started")
	w.set("DOWNSTREAM_COMMAND=" + w.program("launcher", "touch "+started))
	defer func() { w.equal(slices.Contains(files(w.dir), started), false) }()
	if out, err := w.command(demo, "-bin", filepath.Join(install, "bin")).CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
	w.equal(strings.Contains(w.read(launched), "--headless"), headless)
	a, b := w.read(filepath.Join(w.project, "demo-output", "agent-a.png")), w.read(filepath.Join(w.project, "demo-output", "agent-b.png"))
	w.contains(a+b, "PNG")
	w.equal(a == b, false)
}
