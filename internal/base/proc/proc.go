// Package proc asks the operating system about processes.
//
// A pid can be reused, so anything that outlives its parent is named by an [ID].
package proc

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
