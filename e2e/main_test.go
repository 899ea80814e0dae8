// Package e2e tests the built programs against real Chromium, real workers and
// real OpenCode. Only the model is scripted.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"
)

var (
	// repo is the checkout.
	repo string
	// install is a copy of the package whose programs have the race detector.
	install string
)

var (
	race           = flag.Bool("detect-races", true, "build the programs with the race detector")
	gatewayRelease = flag.String("opencode", "2.2", "the release of OpenCode for the tests named TestGateway_")
	seed           = flag.Uint64("seed", 1, "the seed of the tests that choose at random")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, "e2e: run these tests with `make test`:", err)
		_ = os.RemoveAll(install)
		os.Exit(1)
	}
	goleak.VerifyTestMain(suite{m}, goleak.Cleanup(func(code int) {
		_ = os.RemoveAll(install)
		os.Exit(code)
	}))
}

func setUp() (err error) {
	if repo, err = filepath.Abs(".."); err != nil {
		return err
	}
	if _, err := exec.LookPath("chromium"); err != nil {
		return err
	}
	if install, err = os.MkdirTemp("", "obm-install-"); err != nil {
		return err
	}
	for program, source := range map[string]string{"opencode-browser-mcp": "cmd/adapter", "opencode-browser": "cmd/broker", "opencode-gateway": "cmd/gateway"} {
		if out, err := build(program, source).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	manifest, err := os.ReadFile(filepath.Join(repo, "package.json"))
	return errors.Join(
		err,
		os.WriteFile(filepath.Join(install, "package.json"), manifest, 0o644),
		os.CopyFS(filepath.Join(install, "plugin"), os.DirFS(filepath.Join(repo, "plugin"))),
		os.CopyFS(filepath.Join(install, "skills"), os.DirFS(filepath.Join(repo, "skills"))),
		os.Symlink(filepath.Join(repo, "node_modules"), filepath.Join(install, "node_modules")),
	)
}

func binary(name string) string { return filepath.Join(install, "bin", name) }

// The race detector would make the PDF reader's compiler take a minute, so its heaviest packages go without. None may
// import sync: the linker could take its copy of a generic type for the whole program, and the detector would be blind to that.
func build(program, source string) *exec.Cmd {
	const compiler = "-gcflags=github.com/tetratelabs/wazero/internal/engine/wazevo/"
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", *race), compiler+"ssa=-race=false", compiler+"backend/...=-race=false",
		"-o", binary(program), filepath.Join(repo, source))
	if !*race {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released
	}
	return cmd
}
