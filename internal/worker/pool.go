package worker

import (
	"cmp"
	"context"
	"slices"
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
	// proven is the program that last ran a worker.
	proven string
}

// NewPool returns a pool whose workers have their directories under dir.
func NewPool(dir string) *Pool { return &Pool{dir: dir} }

// Warm starts the spare as the client would have it, unless there is one.
func (p *Pool) Warm(client *config.Config) {
	p.mu.Lock()
	if p.spare == nil && !p.closed {
		p.spare = sync.OnceValues(func() (*Worker, error) {
			found, err := p.launchers(client)
			if err != nil {
				return nil, err
			}
			return start(found[0], p.dir)
		})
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
	found, failure := p.launchers(client)
	for _, l := range found { // the Node on the PATH may be too old
		w, err := start(l, p.dir)
		if err == nil {
			w, err = w.await(ctx)
		}
		if err == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.proven = l.argv[0]
			return w, nil
		}
		failure = cmp.Or(context.Cause(ctx), failure, err)
	}
	return nil, failure
}

// launchers puts first the one that has worked before.
func (p *Pool) launchers(client *config.Config) ([]launcher, error) {
	found, err := launchers(client)
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(found, func(l launcher) bool { return l.argv[0] == p.proven }); i > 0 {
		found[0], found[i] = found[i], found[0]
	}
	return found, err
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
