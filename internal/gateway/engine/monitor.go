package engine

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

const (
	// pollInterval is how late a change is noticed if its event was missed.
	pollInterval = time.Second
	// recheckInterval is the same for what only another gateway can change.
	recheckInterval = 5 * time.Second
	// forgetAfter is when a session that nobody asks about leaves memory.
	forgetAfter = time.Minute
)

// monitor follows a server's events. They say only when to ask again, never what is
// so, and therefore one that is missed costs nothing but time.
type monitor struct {
	mu       sync.Mutex
	sessions map[string]*watched
	changed  chan struct{}
	// stirred is when any session last began, ended or asked for something.
	stirred time.Time
	broken  time.Time
}

// watched is a session that someone has asked about.
type watched struct {
	session memo[*opencode.Session]
	// steering is held while a run is started or aborted, so that one is never taken for another.
	steering turn.Queue

	// These need monitor.mu.
	news
	runs map[string]*Run // by message
	used time.Time
	// fresh says that we have just made it, so it has no message.
	fresh bool
}

// news is what events have said of a session.
type news struct {
	status           string
	stirred, updated time.Time
	failure          *problem.Error
	// refused says that the failure may be of a run that never began.
	refused bool
	tool    string
	// answering is the message to which the agent's latest step belongs.
	answering string
}

func newMonitor() *monitor {
	return &monitor{sessions: map[string]*watched{}, changed: make(chan struct{})}
}

func (m *monitor) follow(ctx context.Context, c opencode.API) {
	for ctx.Err() == nil {
		c.Events(ctx, m.handle)
		m.mu.Lock()
		m.broken = time.Now()
		m.stir()
		m.mu.Unlock()
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
}

// stir needs mu.
func (m *monitor) stir() {
	m.stirred = time.Now()
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *monitor) handle(e opencode.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch w := m.sessions[e.Session]; {
	case e.Kind == opencode.Connected:
		m.forget()
		m.stir()
	case w == nil:
	case e.Kind == opencode.Edited:
		w.updated = time.Now()
	case e.Kind == opencode.Answering && e.Detail > w.answering:
		w.answering, w.stirred = e.Detail, time.Now()
		m.stir()
	case e.Kind == opencode.Using:
		w.tool = e.Detail
	case e.Kind == opencode.Moved && e.Detail != w.status:
		w.status, w.stirred = e.Detail, time.Now()
		m.stir()
	case e.Failure != nil:
		w.failure, w.refused = e.Failure, e.Kind == opencode.Refused
		m.stir()
	case e.Kind == opencode.Asked:
		m.stir()
	}
}

// forget needs mu.
func (m *monitor) forget() {
	maps.DeleteFunc(m.sessions, func(_ string, w *watched) bool {
		maps.DeleteFunc(w.runs, func(_ string, r *Run) bool { return time.Since(r.used) > forgetAfter })
		return time.Since(w.used) > forgetAfter && w.steering.Len() == 0
	})
}

// with runs f on a session's entry with mu held, and returns the entry.
func (m *monitor) with(session string, f func(*watched)) *watched {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.sessions[session]
	if w == nil {
		m.forget()
		w = &watched{runs: map[string]*Run{}, news: news{stirred: time.Now()}}
		m.sessions[session] = w
	}
	w.used = time.Now()
	f(w)
	return w
}

func (m *monitor) newsOf(session string) (w *watched, n news) {
	w = m.with(session, func(w *watched) { n = w.news })
	return w, n
}

// outdate makes the next look at a session a fresh one, after we have changed it ourselves.
func (m *monitor) outdate(session string) {
	m.with(session, func(w *watched) {
		w.updated, w.stirred = time.Now(), time.Now()
		m.stir()
	})
}

// next returns when the last change was, and a channel that is closed at the next.
func (m *monitor) next() (time.Time, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stirred, m.changed
}

func (m *monitor) lastBreak() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.broken
}

// steer waits until nobody else here is starting or ending a run of the session.
func (m *monitor) steer(id string) (done func()) {
	var place *turn.Turn
	m.with(id, func(w *watched) { place = w.steering.Join() })
	<-place.Ready()
	return place.Leave
}
