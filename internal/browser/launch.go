package browser

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// outputName is the file that takes what the browser prints. A pipe would break
// when the broker died.
const outputName = "output"

// Launch starts the client's browser, keeping its runtime files under dir.
func Launch(client *config.Config, dir string) (_ *Process, err error) {
	settings := client.Browser
	env := client.Env.Only(config.Basic, config.Network, config.Desktop)
	if !settings.Headless && runtime.GOOS == "linux" && env["DISPLAY"] == "" && env["WAYLAND_DISPLAY"] == "" {
		return nil, fault.New(fault.NoDisplay, "there is no display to open the browser on").
			Advise("Set %sHEADLESS=true to run it without a window, or set DISPLAY or WAYLAND_DISPLAY.", config.Prefix)
	}
	if dir, err = os.MkdirTemp(dir, "browser-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	output, err := os.OpenFile(filepath.Join(dir, outputName), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer closeAll(output)
	pipes, err := makePipes(dir)
	if err != nil {
		return nil, err
	}
	defer closeAll(pipes...)

	cmd := exec.Command(settings.Executable, flags(settings)...)
	cmd.Dir, cmd.Env = dir, env.List()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, pipes
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // it outlives a broker that crashes
	if err := cmd.Start(); err != nil {
		return nil, fault.New(fault.BrowserStartFailed, "%v", err).Advise("Check %sEXECUTABLE.", config.Prefix)
	}
	id, _ := proc.Find(cmd.Process.Pid)
	p := &Process{
		Settings: settings,
		Record: persistence.Browser{
			Generation: persistence.Generation{Boot: proc.Boot(), PID: id.PID, Started: id.Started, ID: rand.Text()},
			Dir:        dir,
		},
		exited: make(chan struct{}),
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
	}()
	return p, nil
}

// flags is as short as it can be: this is the browser in which people sign in.
func flags(b config.Browser) []string {
	flags := []string{
		"--user-data-dir=" + b.Profile,
		"--remote-debugging-pipe",
		"--no-startup-window",
		"--no-first-run",
		// The pipe sets navigator.webdriver, for which sign-in pages turn people away.
		"--disable-blink-features=AutomationControlled",
		// Without the first, screenshots of background tabs hang. Without the second,
		// cross-site frames share a process, and an alert in one freezes other sessions.
		"--enable-features=CDPScreenshotNewSurface,DisableProcessReuse",
	}
	if b.Headless {
		flags = append(flags, "--headless", "--window-size=1280,900")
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
