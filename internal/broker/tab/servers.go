package tab

import (
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// serverMemory is how long a server's directory is taken to stay the same. Finding it means a look at every process.
const serverMemory = 10 * time.Second

// Servers knows where this machine's servers were started. It is for the call whose turn it is.
type Servers struct {
	ports map[int]server
}

type server struct {
	// dir is "" if it is not known, and told is the last that the model has heard of.
	dir, told string
	found     time.Time
}

// localPort returns 0 for an address that is not on this machine.
func localPort(address string) (port int) {
	if u, err := url.Parse(address); err == nil {
		if host := u.Hostname(); strings.HasSuffix("."+host, ".localhost") || net.ParseIP(host).IsLoopback() || host == "0.0.0.0" {
			port, _ = strconv.Atoi(u.Port())
		}
	}
	return port
}

// Dir returns the working directory of the server at an address, or "".
func (s *Servers) Dir(address string) string {
	port := localPort(address)
	known := s.ports[port]
	if port != 0 && time.Since(known.found) > serverMemory {
		known.dir, known.found = proc.ListenerDir(port), time.Now()
		s.remember(port, known)
	}
	return known.dir
}

func (s *Servers) remember(port int, known server) {
	if s.ports == nil {
		s.ports = map[int]server{}
	}
	s.ports[port] = known
}

// Stranger returns, once, the port and the directory of a server that was started in another checkout than a project's.
func (s *Servers) Stranger(address, project string) (port int, dir string) {
	own := config.CheckoutOf(project)
	if own == "" {
		return 0, ""
	}
	port, dir = localPort(address), s.Dir(address)
	known := s.ports[port]
	if other := config.CheckoutOf(dir); other == "" || other == own || known.told == dir {
		return 0, ""
	}
	known.told = dir
	s.remember(port, known)
	return port, dir
}
