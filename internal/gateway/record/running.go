package record

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// marker tells other gateways of a run that is under way. Markers change only inside Update.
type marker struct {
	Version int     `json:"version"`
	Message string  `json:"message"`
	Gateway proc.ID `json:"gateway"`
	// Dir is its workspace, if it may change that.
	Dir        string `json:"dir"`
	Overlapped bool   `json:"overlapped"`
	Crowded    bool   `json:"crowded"`
}

// alive reports whether the gateway that began the run still is.
func (m marker) alive() bool { return m.Gateway.PID > 0 && m.Gateway.Alive() }

func (s *Sessions) markerFile(session string) string { return s.root.path("running", Label(session)) }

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
func (s *Sessions) running(dir string) map[string]marker {
	found := map[string]marker{}
	files, _ := os.ReadDir(s.root.path("running"))
	for _, f := range files {
		path := filepath.Join(s.root.path("running"), f.Name())
		if m := readMarker(path); m.Dir != "" && nested(dir, m.Dir) && m.alive() {
			found[path] = m
		}
	}
	return found
}

func (s *Sessions) mark(session string, run Run, w *workspace.Workspace) {
	own := marker{Version: formatVersion, Message: run.Message}
	own.Gateway, _ = proc.Find(os.Getpid())
	if run.Open() {
		own.Dir = w.Dir
		for path, m := range s.running(w.Above(run.Sub).Dir) {
			if path != s.markerFile(session) {
				m.Crowded, m.Overlapped = true, m.Overlapped || nested(w.Dir, m.Dir)
				own.Crowded, own.Overlapped = true, own.Overlapped || nested(w.Dir, m.Dir)
				m.write(path)
			}
		}
	}
	own.write(s.markerFile(session))
}

func (s *Sessions) unmark(session string) { _ = os.Remove(s.markerFile(session)) }

// Running reports whether a live gateway has a run of the session under way.
func (s *Sessions) Running(session string) bool { return readMarker(s.markerFile(session)).alive() }

func (s *Sessions) checkIdle(dir string) error {
	if len(s.running(dir)) > 0 {
		return fmt.Errorf("an agent is at work in %s; wait for its run to end, or abort it", dir)
	}
	return nil
}
