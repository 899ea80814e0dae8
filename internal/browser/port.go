package browser

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

const (
	endpointPoll = 20 * time.Millisecond
	// These are in a browser's data directory.
	portFile, lockFile = "DevToolsActivePort", "SingletonLock"
)

var announcement = regexp.MustCompile(`DevTools listening on (ws://\S+)\n`)

// usesPort reports whether the browser is driven over a port. A Snap or a Flatpak
// may not let the pipes in.
func usesPort(b config.Browser) bool { return b.Port != 0 || b.Confined }

// checkPort only tries to listen: whoever holds the port is sent nothing.
func checkPort(port int) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return fault.New(fault.PortInUse, "port %d is not free: %v", port, err).
			Advise("Set %sCDP_PORT to another, or unset it to use a private pipe.", config.Prefix)
	}
	return listener.Close()
}

// portFile is where a browser that chose its own port says which.
func (r *record) portFile() string { return filepath.Join(r.Settings.Profile, portFile) }

// dial goes only to an address that this very browser gave, so another that took
// the port meanwhile is never driven.
func (p *Process) dial(ctx context.Context) (cdp.Transport, error) {
	if !usesPort(p.Settings) {
		return p.openPipes()
	}
	for p.Endpoint == "" {
		select {
		case <-time.After(endpointPoll):
			p.Endpoint = p.announced()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return cdp.Dial(ctx, p.Endpoint)
}

func (r *record) announced() string {
	output, _ := os.ReadFile(r.output())
	if match := announcement.FindSubmatch(output); match != nil {
		return string(match[1])
	}
	// Confinement may keep the browser from writing to our file.
	data, _ := os.ReadFile(r.portFile())
	if port, path, ok := strings.Cut(string(data), "\n"); ok && r.Settings.Port == 0 && path != "" {
		return "ws://127.0.0.1:" + port + path
	}
	return ""
}
