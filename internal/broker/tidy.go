package broker

import (
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// returnTimeout is how long a new broker keeps a bound session for its client.
const returnTimeout = 10 * time.Second

// tidy ends what has been idle too long.
func (r *registry) tidy(maxWorkers int) {
	r.releaseWhere(func(s *session.Session) func() error {
		if s.Bound() && !r.hasClient(s.ID) && time.Since(r.opened) > returnTimeout {
			return s.Release()
		}
		return s.Expire()
	})

	var leases []*devtools.Lease
	for _, s := range r.all() {
		leases = append(leases, &s.Lease)
	}
	devtools.Expire(leases, maxWorkers)
}

// releaseWhere calls begin on each session, with mu held, and finishes in the
// background the releases that it began.
func (r *registry) releaseWhere(begin func(*session.Session) func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, s := range r.live {
		if finish := begin(s); finish != nil {
			r.releases.Go(func() { _ = r.finishRelease(id, finish) })
		}
	}
}

// release closes a session's tabs. It is harmless if there is no such session.
func (r *registry) release(id ownership.Session) error {
	r.mu.Lock()
	s := r.live[id]
	r.mu.Unlock()
	if s == nil {
		return nil
	}
	return r.finishRelease(id, s.Release())
}

func (r *registry) finishRelease(id ownership.Session, finish func() error) error {
	err := finish()
	if err != nil {
		r.log.Warn("a session's tabs did not close", "session", id, "err", err)
	}
	r.mu.Lock()
	r.retire(id)
	r.mu.Unlock()
	r.save()
	return err
}

// setConnected records whether a bound session's client is here.
func (r *registry) setConnected(id ownership.Session, connected bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.connected[id] = connected; !connected {
		delete(r.connected, id)
	}
}

// hasClient reports whether the connection that a bound session ends with is here. The caller holds mu.
func (r *registry) hasClient(id ownership.Session) bool {
	for own := range r.connected {
		if ipc.EndsWith(string(id), string(own)) {
			return true
		}
	}
	return false
}
