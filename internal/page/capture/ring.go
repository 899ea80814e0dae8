package capture

import (
	"maps"
	"slices"
)

// overhead is about what an entry takes beside its text.
const overhead = 200

// ring keeps the newest entries that fit its limits.
type ring[T any] struct {
	maxCount, maxBytes int
	// onDrop, if set, is told of each entry that goes.
	onDrop func(*entry[T])

	// load counts the documents of the tab's main frame.
	load    int
	entries []*entry[T]
	bytes   int
	lastID  int
	// dropped counts, for each load, the entries that made room for newer ones.
	dropped map[int]int
}

type entry[T any] struct {
	value          T
	id, load, size int
	gone           bool
}

func (r *ring[T]) add(value T, size int) *entry[T] {
	r.lastID++
	e := &entry[T]{value: value, id: r.lastID, load: r.load}
	r.entries = append(r.entries, e)
	r.grow(e, overhead+size)
	return e
}

// grow counts more bytes for an entry, and makes room for them.
func (r *ring[T]) grow(e *entry[T], size int) {
	if e.gone {
		return
	}
	e.size += size
	r.bytes += size
	for len(r.entries) > r.maxCount || r.bytes > r.maxBytes {
		oldest := r.entries[0]
		r.entries[0], r.entries = nil, r.entries[1:]
		r.drop(oldest)
		r.countDropped(oldest.load)
	}
}

func (r *ring[T]) countDropped(load int) {
	if r.dropped == nil {
		r.dropped = map[int]int{}
	}
	r.dropped[load]++
}

func (r *ring[T]) drop(e *entry[T]) {
	e.gone = true
	r.bytes -= e.size
	if r.onDrop != nil {
		r.onDrop(e)
	}
}

// remove takes out the entries that match. They do not count as dropped.
func (r *ring[T]) remove(match func(*entry[T]) bool) {
	r.entries = slices.DeleteFunc(r.entries, func(e *entry[T]) bool {
		if match(e) {
			r.drop(e)
		}
		return e.gone
	})
}

// nextLoad starts a new document, and forgets those that no listing covers now.
func (r *ring[T]) nextLoad() {
	r.load++
	r.remove(func(e *entry[T]) bool { return e.load <= r.load-maxLoads })
	maps.DeleteFunc(r.dropped, func(old, _ int) bool { return old <= r.load-maxLoads })
}

// list returns the entries of the present load, or of all that are preserved, and how many more there were.
func (r *ring[T]) list(preserved bool) (entries []*entry[T], dropped int) {
	for _, e := range r.entries {
		if preserved || e.load == r.load {
			entries = append(entries, e)
		}
	}
	for load, count := range r.dropped {
		if preserved || load == r.load {
			dropped += count
		}
	}
	return entries, dropped
}

// after returns the entries that are newer than the one with an ID.
func (r *ring[T]) after(id int) []*entry[T] {
	i, _ := slices.BinarySearchFunc(r.entries, id+1, func(e *entry[T], id int) int { return e.id - id })
	return r.entries[i:]
}

func (r *ring[T]) find(id int) *entry[T] {
	if rest := r.after(id - 1); len(rest) > 0 && rest[0].id == id {
		return rest[0]
	}
	return nil
}
