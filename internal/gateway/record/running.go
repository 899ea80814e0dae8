package record

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

// marker tells other gateways of an open run. Markers change only inside Update.
type marker struct {
	Version    int    `json:"version"`
	Dir        string `json:"dir"`
	PID        int    `json:"pid"`
	Overlapped bool   `json:"overlapped"`
	Crowded    bool   `json:"crowded"`
}

// alive reports whether the gateway that began the run still is.
func (m marker) alive() bool { return m.PID > 0 && !errors.Is(unix.Kill(m.PID, 0), unix.ESRCH) }

func (s *Store) markerFile(session string) string { return s.path("running", Label(session)) }

// readMarker returns the zero value if there is none.
func readMarker(path string) (m marker) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &m)
	return m
}

func (m marker) write(path string) {
	data, _ := json.Marshal(m)          // plain data
	_ = os.WriteFile(path, data, 0o600) // if the store cannot be written, Update says so
}

func nested(a, b string) bool { return config.Within(a, b) || config.Within(b, a) }

// running returns the markers of the runs that can change a directory, by file.
func (s *Store) running(dir string) map[string]marker {
	found := map[string]marker{}
	files, _ := os.ReadDir(s.path("running"))
	for _, f := range files {
		path := filepath.Join(s.path("running"), f.Name())
		if m := readMarker(path); m.alive() && nested(dir, m.Dir) {
			found[path] = m
		}
	}
	return found
}

// mark takes the run's workspace, and the top of what is recorded around it.
func (s *Store) mark(session, dir, top string) {
	own := marker{Version: formatVersion, Dir: dir, PID: os.Getpid()}
	for path, m := range s.running(top) {
		if path != s.markerFile(session) {
			m.Crowded, m.Overlapped = true, m.Overlapped || nested(dir, m.Dir)
			own.Crowded, own.Overlapped = true, own.Overlapped || nested(dir, m.Dir)
			m.write(path)
		}
	}
	own.write(s.markerFile(session))
}

func (s *Store) unmark(session string) marker {
	m := readMarker(s.markerFile(session))
	_ = os.Remove(s.markerFile(session))
	return m
}
