package browser

import (
	"encoding/json"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const recordVersion = 1

// record says how to find a running browser again. It is a file apart from who
// owns the tabs, so that damage to that does not strand the browser. When the
// browser has closed, only its brand and edition are left in it.
type record struct {
	Version    int                    `json:"version"`
	Generation persistence.Generation `json:"generation,omitzero"`
	Settings   config.Browser         `json:"settings"`
	// Dir holds the browser's pipes, output and temporary files.
	Dir string `json:"dir,omitempty"`
	// Endpoint is the browser's WebSocket, if it is driven over a port.
	Endpoint string `json:"endpoint,omitempty"`
	// Root is the DevTools session under which the last broker did its work.
	Root string `json:"root,omitempty"`
	// Earlier has those of the brokers before it, until it has taken over from them.
	Earlier []string `json:"earlier,omitempty"`
}

// readRecord returns the zero value for a file that is missing or not understood.
func readRecord(paths config.Paths) (r record) {
	data, err := os.ReadFile(paths.Browser())
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != recordVersion {
		return record{}
	}
	return r
}

func (p *Process) store(r record) {
	if r.Version = recordVersion; !p.leased() {
		return
	}
	data, err := json.Marshal(r)
	if err == nil {
		err = atomicfile.Write(p.paths.Browser(), data)
	}
	if err != nil {
		p.log.Error("cannot record the browser; another broker could not take it over", "err", err)
	}
}
