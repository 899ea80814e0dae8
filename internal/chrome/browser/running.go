package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// askTimeout is ample for a question over loopback, or through a tunnel.
const askTimeout = 5 * time.Second

const turnItOn = "Ask the person to start their browser, and to turn on remote debugging at chrome://inspect/#remote-debugging."

// Running is where a browser that the person started takes connections.
type Running struct {
	// Place is its data directory, or the address that the user gave.
	Place    string
	endpoint string
	// pid is 0 unless its directory's lock gives it.
	pid int
}

// Find looks at each place in turn. It opens no WebSocket, since each raises a prompt.
func Find(ctx context.Context, places []string) (Running, error) {
	if !filepath.IsAbs(places[0]) {
		return findAt(ctx, places[0])
	}
	var closed, stale error
	for _, dir := range places {
		running, alive, err := findIn(dir)
		switch _, missing := os.Stat(filepath.Join(dir, portFile)); {
		case err == nil:
			return running, nil
		case alive:
			closed = cmp.Or(closed, err)
		case missing == nil || len(places) == 1:
			stale = cmp.Or(stale, err)
		}
	}
	none := fault.New(fault.AttachFailed, "none of Chromium, Google Chrome, Helium, Brave and Edge is running on its everyday profile").
		Advise("%s For another browser, set %sATTACH to its data directory.", turnItOn, config.Prefix)
	return Running{}, cmp.Or[error](closed, stale, none)
}

var portLines = regexp.MustCompile(`^(\d{1,5})\r?\n(/devtools/browser[\w/-]*)\s*$`)

// findIn reads a data directory. The file with the port outlives its browser, and the port may be another's by now.
func findIn(dir string) (r Running, alive bool, err error) {
	lock, _ := os.Lstat(filepath.Join(dir, lockFile))
	holder, _ := os.Readlink(filepath.Join(dir, lockFile))
	r.Place = dir
	r.pid, _ = strconv.Atoi(holder[strings.LastIndexByte(holder, '-')+1:])
	_, alive = proc.Find(r.pid)
	if _, err := os.Stat(filepath.Join(dir, "lockfile")); err == nil || lock != nil && strings.Contains(dir, "/.var/app/") {
		alive = true // in Windows or in a Flatpak, whose processes we cannot see
	}
	data, _ := os.ReadFile(filepath.Join(dir, portFile))
	written, _ := os.Stat(filepath.Join(dir, portFile))
	lines := portLines.FindStringSubmatch(string(data))
	switch {
	case !alive && written != nil:
		return r, false, fault.New(fault.AttachFailed, "no browser is running on %s; its %s is stale", dir, portFile).Advise(turnItOn)
	case !alive:
		return r, false, fault.New(fault.AttachFailed, "no browser is running on %s", dir).Advise(turnItOn)
	case lines == nil || written == nil || lock != nil && written.ModTime().Before(lock.ModTime()):
		return r, true, closedTo(dir)
	}
	r.endpoint = "ws://127.0.0.1:" + lines[1] + lines[2]
	return r, true, nil
}

func closedTo(dir string) error {
	return fault.New(fault.AttachFailed, "the browser on %s takes no connections; its %s is missing or stale", dir, portFile).
		Advise("Ask the person to turn on remote debugging at chrome://inspect/#remote-debugging.")
}

// findAt asks a browser for its WebSocket's path. One that prompts does not say, and takes any.
func findAt(ctx context.Context, address string) (Running, error) {
	u, _ := url.Parse(address) // it has been checked
	if u.Scheme == "ws" && strings.Trim(u.Path, "/") != "" {
		return Running{Place: address, endpoint: address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+u.Host+"/json/version", nil)
	response, err := cdp.Direct.Do(request)
	if err != nil {
		return Running{}, silentAt(address)
	}
	defer func() { _ = response.Body.Close() }()
	var version struct{ WebSocketDebuggerURL string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&version)
	_, id, _ := strings.Cut(version.WebSocketDebuggerURL, "/devtools/browser")
	return Running{Place: address, endpoint: "ws://" + u.Host + "/devtools/browser" + id}, nil
}

func silentAt(address string) error {
	return fault.New(fault.AttachFailed, "nothing answers at %s", address).Advise("%s If it is on another machine, check the tunnel.", turnItOn)
}
