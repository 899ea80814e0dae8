// Package turn lets goroutines take turns in the order they joined a queue.
//
// Joining never blocks, so a read loop can fix the order of requests and leave
// the waiting to the goroutines that serve them.
package turn

import (
	"slices"
	"sync"
)

// Queue is a first-come, first-served line. The zero value is empty.
type Queue struct {
	mu   sync.Mutex
	line []*Turn
}

// Turn is one place in a queue.
type Turn struct {
	queue *Queue
	ready chan struct{}
}

// Join takes the last place. The caller must call Leave.
func (q *Queue) Join() *Turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &Turn{queue: q, ready: make(chan struct{})}
	if len(q.line) == 0 {
		close(t.ready)
	}
	q.line = append(q.line, t)
	return t
}

// Len counts those who have joined and not left.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.line)
}

// Ahead counts those who are before this turn in the line.
func (t *Turn) Ahead() int {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return max(0, slices.Index(t.queue.line, t))
}

// Ready is closed once everyone ahead has left.
func (t *Turn) Ready() <-chan struct{} { return t.ready }

// Leave gives up the place, whether or not its turn came. Repeating it is harmless.
func (t *Turn) Leave() {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.line, t)
	if i < 0 {
		return
	}
	q.line = slices.Delete(q.line, i, i+1)
	if i == 0 && len(q.line) > 0 {
		close(q.line[0].ready)
	}
}
