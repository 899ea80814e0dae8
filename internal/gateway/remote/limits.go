package remote

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// Limits are all kept in memory, so each replica has its own.

// maxBuckets bounds the memory that many addresses can take.
const maxBuckets = 4096

// rates is a token bucket for each key, which holds two seconds' worth.
type rates struct {
	perSecond int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	swept   time.Time
}

func (r *rates) allow(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.swept) > 10*time.Second { // a full bucket is as good as none
		maps.DeleteFunc(r.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
		r.swept = time.Now()
	}
	if r.buckets[key] == nil && len(r.buckets) >= maxBuckets {
		key = "" // the rest share one
	}
	if r.buckets == nil {
		r.buckets = map[string]*rate.Limiter{}
	}
	if r.buckets[key] == nil {
		r.buckets[key] = rate.NewLimiter(rate.Limit(r.perSecond), 2*r.perSecond)
	}
	return r.buckets[key].Allow()
}

// quota bounds what is under way, for each key and in all. Nothing waits for it.
type quota struct {
	what        string
	each, total int

	mu    sync.Mutex
	taken map[string]int
	sum   int
}

// take returns the function that gives the place back.
func (q *quota) take(key string) (free func(), err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.taken[key] >= q.each || q.sum >= q.total {
		return nil, problem.New(problem.RateLimited, "too many %s are under way; try again when one has ended", q.what)
	}
	return q.count(key), nil
}

// force is take for what is under way already.
func (q *quota) force(key string) (free func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.count(key)
}

// count needs mu.
func (q *quota) count(key string) (free func()) {
	if q.taken == nil {
		q.taken = map[string]int{}
	}
	q.taken[key]++
	q.sum++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.sum--
		if q.taken[key]--; q.taken[key] == 0 {
			delete(q.taken, key)
		}
	}
}
