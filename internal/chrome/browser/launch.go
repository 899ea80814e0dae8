package browser

import (
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const (
	dirName = "browser"
	// maxTempDir leaves room for the socket that Chromium makes there; with less it aborts.
	maxTempDir = 107 - len("/org.chromium.Chromium.XXXXXX/SingletonSocket")
	// minSharedMemory is what a few ordinary pages need. Containers get 64 MB.
	minSharedMemory = 512 << 20
	// gate holds the browser back until its pid is on record. If the broker dies
	// first, no browser starts that nobody could find.
	gate = `read -r _ && exec "$@" </dev/null`
)

// output is the file that takes what the browser prints. A pipe would break when
// the broker died.
func (r *record) output() string { return filepath.Join(r.Dir, "output") }

// Launch starts the client's browser. The caller must hold the profile's lease,
// and paths must be the lease's.
func Launch(client *config.Config, paths config.Paths, log *slog.Logger) (*Process, error) {
	env := Environment(client.Env)
	if err := Check(client, env); err != nil {
		return nil, err
	}
	p := &Process{record: record{Settings: client.Browser, Dir: filepath.Join(paths.Runtime, dirName)}, paths: paths, log: log}
	// The client's temporary directory may go before the browser does.
	delete(env, "TMPDIR")
	if len(p.Dir) <= maxTempDir && !p.Settings.Confined {
		env["TMPDIR"] = p.Dir
	}
	if err := p.start(env); err != nil {
		if p.transport != nil {
			_ = p.transport.Close()
		}
		removeAll(p.Dir)
		return nil, fault.New(fault.BrowserStartFailed, "%v", err).Advise("Check that the disk has room.")
	}
	return p, nil
}

func (p *Process) start(env config.Env) error {
	removeAll(p.Dir) // every start gets fresh pipes
	if err := errors.Join(atomicfile.MakePrivateDir(p.paths.Runtime), os.Mkdir(p.Dir, 0o700)); err != nil {
		return err
	}
	output, err := os.OpenFile(p.output(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer closeAll(output)
	if p.Settings.Snap {
		if output, err = relay(output); err != nil {
			return err
		}
		defer closeAll(output)
	}

	cmd := exec.Command("/bin/sh", append([]string{"-c", gate, "sh", p.Settings.Executable}, flags(p.Settings, env)...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.Dir, env.List(), output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it outlives a broker that crashes
	switch {
	case p.Settings.Port != 0:
	case p.Settings.Snap:
		cmd.ExtraFiles, p.transport, err = makeUnnamedPipes()
	default:
		cmd.ExtraFiles, err = makePipes(p.Dir)
	}
	defer closeAll(cmd.ExtraFiles...)
	if err != nil {
		return err
	}
	open, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	id, _ := proc.Find(cmd.Process.Pid)
	p.Generation = persistence.Generation{Boot: proc.Boot(), PID: id.PID, Started: id.Started, ID: rand.Text()}
	p.store(p.record)
	_, err = io.WriteString(open, "\n")
	err = errors.Join(err, open.Close())
	go func() { _ = cmd.Wait() }() // until the browser exits, or the broker does
	return err
}

// flags is as short as it can be: this is the browser in which people sign in.
func flags(b config.Browser, env config.Env) []string {
	flags := []string{
		"--user-data-dir=" + b.Profile,
		"--no-startup-window",
		"--no-first-run",
		// Debugging sets navigator.webdriver, for which sign-in pages turn people away.
		"--disable-blink-features=AutomationControlled",
		// In a window, a page otherwise drops each key and press until it has drawn some content.
		"--allow-pre-commit-input",
		// Without the first, screenshots of background tabs hang. Without the second,
		// cross-site frames share a process, and an alert in one freezes other sessions.
		"--enable-features=CDPScreenshotNewSurface,DisableProcessReuse,WebMCP",
	}
	if b.Port != 0 {
		flags = append(flags, "--remote-debugging-port="+strconv.Itoa(b.Port))
	} else {
		flags = append(flags, "--remote-debugging-pipe")
	}
	if b.Headless {
		// Nobody will see the address bar's popups, which take half a second to prepare, nor a
		// new tab sliding into the strip, which takes a fifth of the work of opening it.
		flags = append(flags, "--headless", "--window-size=1280,900", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup", "--animation-duration-scale=0")
	} else if env["DISPLAY"] == "" && env["WAYLAND_DISPLAY"] != "" {
		flags = append(flags, "--ozone-platform=wayland")
	}
	if shm := new(unix.Statfs_t); unix.Statfs("/dev/shm", shm) == nil && shm.Blocks < minSharedMemory/uint64(shm.Bsize) {
		flags = append(flags, "--disable-dev-shm-usage")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to sandbox as root
	}
	for _, arg := range b.Args {
		flags = merge(flags, arg)
	}
	return flags
}

// merge adds a user's flag. Chromium keeps only the last of a repeated flag, so
// lists of features are joined instead.
func merge(flags []string, arg string) []string {
	if name, features, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.HasSuffix(name, "-features") {
		if i := slices.IndexFunc(flags, func(f string) bool { return strings.HasPrefix(f, name+"=") }); i >= 0 {
			flags[i] += "," + features
			return flags
		}
	}
	return append(flags, arg)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
