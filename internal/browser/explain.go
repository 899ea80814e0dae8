package browser

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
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
			Advise("Check that it starts by hand. On a slow machine, raise %sSTARTUP_SECONDS.", config.Prefix)
	}
	p.exitsWithin(lastWordsTimeout)
	if strings.Contains(p.lastWords(), "in existing browser session") { // in a sandbox its lock tells nothing
		return inUse(p.Settings.Profile, name)
	}
	return fault.New(fault.BrowserStartFailed, "%s exited while starting%s", name, p.lastWords()).
		Advise("Check that it starts by hand, and check %sARGS.", config.Prefix)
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
