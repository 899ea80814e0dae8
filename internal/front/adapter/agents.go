package adapter

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// endTimeout is how long a client waits for an ended agent's tabs to close. They close in any case.
const endTimeout = 3 * time.Second

// agents maps what a client calls a call or a lease to the agent that it belongs to, until that agent ends.
type agents struct {
	mu sync.Mutex
	of map[string]string
}

// note records an ID's agent. "" is the connection's own.
func (a *agents) note(id, agent string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if id == "" || agent == "" {
		delete(a.of, id)
		return
	}
	if a.of == nil {
		a.of = map[string]string{}
	}
	a.of[id] = agent
}

func (a *agents) find(id string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.of[id]
}

// forget drops an agent's IDs, and reports whether it had any.
func (a *agents) forget(agent string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := len(a.of)
	maps.DeleteFunc(a.of, func(_, owner string) bool { return owner == agent })
	return len(a.of) < before
}

// end closes the tabs of one of the client's agents, if it has browsed.
func (a *adapter) end(ctx context.Context, agent string) {
	if !a.agents.forget(agent) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	a.broker.release(ctx, ipc.Subsession(a.session, agent))
}
