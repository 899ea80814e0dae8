package worker

import (
	"context"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

// Pool hands out new workers, and keeps one started ahead of need. Whoever takes
// a worker stops it. A Pool is safe for concurrent use.
type Pool struct {
	client *config.Config
	dir    string

	mu     sync.Mutex
	spare  func() (*Worker, error) // starts it on the first call
	closed bool
}

// NewPool returns a pool that runs workers as the client asks, under dir.
func NewPool(client *config.Config, dir string) *Pool {
	return &Pool{client: client, dir: dir}
}

// Warm starts the spare, unless there is one. A failure is reported by Take.
func (p *Pool) Warm() {
	p.mu.Lock()
	if p.spare == nil && !p.closed {
		p.spare = sync.OnceValues(func() (*Worker, error) { return start(p.client, p.dir) })
	}
	spare := p.spare
	p.mu.Unlock()
	if spare != nil {
		_, _ = spare()
	}
}

// takeSpare returns the spare if there is one and it is alive.
func (p *Pool) takeSpare() *Worker {
	p.mu.Lock()
	spare := p.spare
	p.spare = nil
	p.mu.Unlock()
	if spare == nil {
		return nil
	}
	w, err := spare()
	if err != nil {
		return nil
	}
	select {
	case <-w.done:
		return nil
	default:
		return w
	}
}

// Take returns a worker that is ready for calls.
func (p *Pool) Take(ctx context.Context) (*Worker, error) {
	w := p.takeSpare()
	if w == nil {
		var err error
		if w, err = start(p.client, p.dir); err != nil {
			return nil, err
		}
	}
	select {
	case <-w.ready:
		if w.err != nil {
			return nil, w.err
		}
		return w, nil
	case <-ctx.Done():
		w.Stop()
		return nil, context.Cause(ctx)
	}
}

// Close stops the spare and starts no other.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	if w := p.takeSpare(); w != nil {
		w.Stop()
	}
}
