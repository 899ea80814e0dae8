package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	// lastWordsTimeout lets a browser whose pipe has closed finish saying why.
	lastWordsTimeout = time.Second
	quotedLines      = 5
)

// explain turns a failure to connect into the browser's own reason.
func (p *Process) explain(cause error) error {
	name := filepath.Base(p.Settings.Executable)
	if errors.Is(cause, context.DeadlineExceeded) {
		return fault.New(fault.BrowserStartFailed, "%s did not answer within %v%s", name, p.Settings.Startup, p.lastWords()).
			Advise("Check that it starts by hand. On a slow machine, raise %sSTARTUP_SECONDS.%s", config.Prefix, p.waysRoundConfinement())
	}
	p.exitsWithin(lastWordsTimeout)
	if strings.Contains(p.lastWords(), "in existing browser session") { // in a sandbox its lock tells nothing
		return inUse(p.Settings.Profile, name)
	}
	return fault.New(fault.BrowserStartFailed, "%s exited while starting%s", name, p.lastWords()).
		Advise("Check that it starts by hand, and check %sARGS.%s", config.Prefix, p.waysRoundConfinement())
}

// waysRoundConfinement is empty unless a sandbox may have kept the pipes out. No port is opened unasked.
func (p *Process) waysRoundConfinement() string {
	if !p.Settings.Confined || p.Settings.Port != 0 {
		return ""
	}
	return " If it does start, its Snap or Flatpak keeps our private pipe out: set attach to true to use it while you run it," +
		" or executable to another browser, or cdpPort to a port, which every user of this machine can reach."
}

func (p *Process) lastWords() string {
	output, _ := os.ReadFile(p.output())
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	words := text.Line(strings.Join(lines[max(0, len(lines)-quotedLines):], " | "), 1000)
	if words == "" {
		return ""
	}
	return "; it said: " + words
}
