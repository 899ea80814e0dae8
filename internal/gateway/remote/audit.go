package remote

import (
	"encoding/json"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/logfile"
)

const auditVersion = 1

// entry is a line of the audit log. Nothing in it is a client's own text.
type entry struct {
	Version    int       `json:"version"`
	Time       time.Time `json:"time"`
	Request    string    `json:"request,omitempty"`
	Credential string    `json:"credential,omitempty"`
	Address    string    `json:"address,omitempty"`
	Action     string    `json:"action"`
	Verdict    string    `json:"verdict"`
	// Skipped counts the refusals before this one that have no line.
	Skipped int64 `json:"skipped,omitzero"`
}

type auditLog struct {
	file     *logfile.File
	refusals *rate.Limiter
	skipped  atomic.Int64
}

func openAudit(path string) (*auditLog, error) {
	file, err := logfile.Open(path)
	if err != nil {
		return nil, problem.New(problem.ConfigInvalid, "cannot write the audit log: %v", err)
	}
	return &auditLog{file: file, refusals: rate.NewLimiter(1, 100)}, nil
}

func (l *auditLog) write(e entry) {
	e.Version, e.Time = auditVersion, time.Now().UTC().Truncate(time.Millisecond)
	_ = json.NewEncoder(l.file).Encode(e)
}

// refusal is write for what anyone can cause, so that a flood does not rotate the rest away.
func (l *auditLog) refusal(e entry) {
	if l.refusals.Allow() {
		e.Skipped = l.skipped.Swap(0)
		l.write(e)
	} else {
		l.skipped.Add(1)
	}
}
