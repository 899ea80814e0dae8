package session

import (
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
)

// mocks are a session's rules for requests. They are safe for concurrent use.
type mocks struct {
	mu  sync.Mutex
	set *mock.Set
	// lost says that it had some, and has not yet chosen to go on without. If they went with a broker, set
	// fails meanwhile what they would have answered.
	lost, toldLost bool
}

// inForce returns nil if there are none.
func (m *mocks) inForce() *mock.Set {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.set
}

// stored returns what a later broker needs to know of them.
func (m *mocks) stored() (had bool, outlines []mock.Outline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.set != nil || m.lost, m.set.Outlines()
}

func (m *mocks) swap(now *mock.Set) (last *mock.Set) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.lost {
		last = m.set
	}
	m.set, m.lost, m.toldLost = now, false, false
	return last
}

func (m *mocks) lose() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set, m.lost = nil, m.lost || m.set != nil
}

// tellLost fails the first action that acts on a page, since from then on its requests reach the real server.
func (m *mocks) tellLost(a *action.Action) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.lost || a.Class != action.Writes || a == action.MockRequests.Action {
		return nil
	}
	if !m.toldLost {
		m.toldLost = true
		return fault.New(fault.ActionFailed, "your mocks ended with your session or its broker, so nothing was done").
			Advise("Set them again with mock_requests, or repeat this to use the real server.")
	}
	m.set, m.lost, m.toldLost = nil, false, false
	return nil
}
