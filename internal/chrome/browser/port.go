package browser

import (
	"context"
	"net"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	endpointPoll = 20 * time.Millisecond
	// These are in a browser's data directory.
	portFile, lockFile = "DevToolsActivePort", "SingletonLock"
)

var announcement = regexp.MustCompile(`DevTools listening on (ws://\S+)\n`)

// checkPort only tries to listen: whoever holds the port is sent nothing.
func checkPort(port int) error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return fault.New(fault.PortInUse, "port %d is not free: %v", port, err).
			Advise("Set %sCDP_PORT to another, or unset it to use a private pipe.", config.Prefix)
	}
	return listener.Close()
}

// dial goes only to an address that this very browser gave, so another that took
// the port meanwhile is never driven.
func (p *Process) dial(ctx context.Context) (cdp.Transport, error) {
	if p.Settings.Port == 0 {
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
	return ""
}
