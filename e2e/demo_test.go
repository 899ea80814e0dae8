package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestDemo(t *testing.T) {
	w := newHeadless(t)
	demo := filepath.Join(w.dir, "demo")
	w.must(exec.Command("go", "build", "-o", demo, module+"internal/demo").Run())
	started := filepath.Join(w.dir, "worker-started")
	w.set("DOWNSTREAM_COMMAND=" + w.program("launcher", "touch "+started))
	defer func() { w.equal(slices.Contains(files(w.dir), started), false) }()
	if out, err := w.command(demo, "-bin", filepath.Join(install, "bin")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	a, b := w.read(filepath.Join(w.project, "demo-output", "agent-a.png")), w.read(filepath.Join(w.project, "demo-output", "agent-b.png"))
	w.contains(a+b, "PNG")
	w.equal(a == b, false)
}
