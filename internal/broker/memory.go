package broker

import (
	"runtime/debug"
	"runtime/metrics"
)

// trimmer gives back the memory that a burst of work took. Left to itself, the
// runtime of an idle process would hold it for minutes.
type trimmer struct {
	// These are the bytes allocated so far, at the last tick and at the last trim.
	ticked, trimmed uint64
}

// tick trims if much has been allocated since the last trim, and little since the last tick.
func (t *trimmer) tick() {
	const little, much = 1 << 20, 16 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	if allocated-t.ticked < little && allocated-t.trimmed > much {
		debug.FreeOSMemory()
		t.trimmed = allocated
	}
	t.ticked = allocated
}
