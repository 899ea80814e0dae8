package engine

import (
	"context"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
)

// memo is an answer of OpenCode's that many callers share. The zero value has none yet.
type memo[T any] struct {
	asking turn.Queue // unlike a lock, a caller can give up on it

	value T
	asked time.Time
}

// get returns an answer to a question that was put after since. Errors are not kept.
func (m *memo[T]) get(ctx context.Context, since time.Time, ask func(context.Context) (T, error)) (none T, err error) {
	place := m.asking.Join()
	defer place.Leave()
	select {
	case <-place.Ready():
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if !m.asked.After(since) {
		asked := time.Now()
		value, err := ask(ctx)
		if err != nil {
			return none, err
		}
		m.value, m.asked = value, asked
	}
	return m.value, nil
}

func ago(d time.Duration) time.Time { return time.Now().Add(-d) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
