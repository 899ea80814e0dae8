package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
)

// noDisplay stands for a display where a browser is to run headless.
const noDisplay = ""

// startDisplay runs an X server, so that no window opens on the person's desktop.
func startDisplay() (display string, stop func()) {
	announced, announce, err := os.Pipe()
	check(err == nil, "%v", err)
	defer func() { _ = announced.Close() }()
	cmd := exec.Command("Xvfb", "-displayfd", "3", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{announce}, proc.Dependent()
	err = cmd.Start()
	_ = announce.Close()
	check(err == nil, "%v", err)

	var number int
	must(fmt.Fscan(announced, &number))
	return fmt.Sprint(":", number), func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
}

// isHeadless looks at the command line of the browser that uses the client's home, since a peer may fall back in silence.
func (c *client) isHeadless() bool {
	for pid := range processes() {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		line := string(data)
		if strings.Contains(line, "--user-data-dir="+c.home) && !strings.Contains(line, "--type=") {
			return strings.Contains(line, "--headless")
		}
	}
	panic(c.name + " has no browser")
}
