package remote

import (
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"

	"golang.org/x/time/rate"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/logfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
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
	// Session is its label in the record, which is no handle.
	Session string `json:"session,omitempty"`
	// Skipped counts those of its kind before it that have no line.
	Skipped int64 `json:"skipped,omitzero"`
}

func (c caller) entry(request, action, verdict string) entry {
	e := entry{Request: request, Credential: c.Name, Address: c.address, Action: action, Verdict: verdict}
	if c.session != nil {
		e.Session = *c.session
	}
	return e
}

// concerns notes the session for a request's lines.
func (c caller) concerns(session string) {
	if c.session != nil {
		*c.session = record.Label(session)
	}
}

type auditLog struct {
	file *logfile.File
	// These come in floods, which would otherwise rotate the rest away.
	refusals, polls *sampled
}

func openAudit(path string) (*auditLog, error) {
	file, err := logfile.Open(path)
	if err != nil {
		return nil, problem.New(problem.ConfigInvalid, "cannot write the audit log: %v", err)
	}
	l := &auditLog{file: file}
	l.refusals, l.polls = &sampled{log: l, lines: rate.NewLimiter(1, 100)}, &sampled{log: l, lines: rate.NewLimiter(1, 100)}
	return l, nil
}

func (l *auditLog) write(e entry) {
	e.Version, e.Time = auditVersion, time.Now().UTC().Truncate(time.Millisecond)
	_ = json.NewEncoder(l.file).Encode(e)
}

// sampled is a kind of entry of which only so many are written.
type sampled struct {
	log     *auditLog
	lines   *rate.Limiter
	skipped atomic.Int64
}

func (s *sampled) write(e entry) {
	if s.lines.Allow() {
		e.Skipped = s.skipped.Swap(0)
		s.log.write(e)
	} else {
		s.skipped.Add(1)
	}
}
