package dashboard

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// returnTimeout is how long a tab stays the person's after their page has lost its connection.
const returnTimeout = time.Minute

// dropped has the take-overs that wait for their pages to come back. It is safe for concurrent use.
type dropped struct {
	mu      sync.Mutex
	waiting map[ownership.Session]func()
}

// keep ends a take-over once its time is up, unless it is ended sooner.
func (d *dropped) keep(owner ownership.Session, handBack func()) {
	d.end(owner)
	once := sync.OnceFunc(handBack)
	timer := time.AfterFunc(returnTimeout, once)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.waiting == nil {
		d.waiting = map[ownership.Session]func(){}
	}
	d.waiting[owner] = func() {
		timer.Stop()
		once()
	}
}

func (d *dropped) end(owner ownership.Session) {
	d.mu.Lock()
	end := d.waiting[owner]
	delete(d.waiting, owner)
	d.mu.Unlock()
	if end != nil {
		end()
	}
}

func (d *dropped) endAll() {
	d.mu.Lock()
	owners := slices.Collect(maps.Keys(d.waiting))
	d.mu.Unlock()
	for _, owner := range owners {
		d.end(owner)
	}
}
