package worker

import (
	"context"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
)

// Pool hands out new workers, and keeps one started ahead of need. Whoever takes
// a worker stops it. A Pool is safe for concurrent use.
type Pool struct {
	dir string

	mu     sync.Mutex
	spare  func() (*Worker, error) // starts it on the first call
	closed bool
}

// NewPool returns a pool whose workers have their directories under dir.
func NewPool(dir string) *Pool { return &Pool{dir: dir} }

// Warm starts the spare as the client would have it, unless there is one.
func (p *Pool) Warm(client *config.Config) {
	p.mu.Lock()
	if p.spare == nil && !p.closed {
		p.spare = sync.OnceValues(func() (*Worker, error) { return start(client, p.dir) })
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

// Take returns a worker that is ready for calls: the spare, or if that is of no
// use, one run as the client asks.
func (p *Pool) Take(ctx context.Context, client *config.Config) (*Worker, error) {
	if w := p.takeSpare(); w != nil {
		if w, err := w.await(ctx); err == nil || ctx.Err() != nil {
			return w, err
		}
	}
	w, err := start(client, p.dir)
	if err != nil {
		return nil, err
	}
	return w.await(ctx)
}

func (w *Worker) await(ctx context.Context) (*Worker, error) {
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
