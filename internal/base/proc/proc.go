// Package proc asks the operating system about processes.
//
// A pid can be reused, so anything that outlives its parent is named by an [ID].
package proc

import (
	"context"
	"time"
)

// ID names one process for as long as the machine stays up.
type ID struct {
	PID     int
	Started int64 // in the system's own unit
}

// Find identifies the live process with this pid. A zombie is not live.
func Find(pid int) (ID, bool) {
	started, ok := startTime(pid)
	return ID{PID: pid, Started: started}, ok
}

// Alive reports whether this very process still runs.
func (id ID) Alive() bool {
	now, ok := Find(id.PID)
	return ok && now == id
}

// Await returns once the process has ended, or with the cause of ctx's end. It polls, since the process may not be our child.
func (id ID) Await(ctx context.Context) error {
	for pause := time.Millisecond; id.Alive(); pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
