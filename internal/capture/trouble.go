package capture

import (
	"slices"
	"strings"
)

// Troubles are what went wrong in a page, each kind without repeats.
type Troubles struct {
	// Errors are those that nothing caught.
	Errors []Message
	// Requests failed, or were answered with a status of 400 or more.
	Requests []Request
}

// watch is the part of a log that an action answers for.
type watch struct {
	on bool
	// message and request are the IDs of the last before it.
	message, request int
	// pending has the requests of earlier watches that had no answer yet.
	pending []*entry[Request]
}

// Watch starts to look for troubles, from now until [Log.TellTroubles].
func (l *Log) Watch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.watch.on {
		l.watch.on, l.watch.message, l.watch.request = true, l.console.lastID, l.requests.lastID
	}
}

// WatchOn is Watch from where the last watch ended.
func (l *Log) WatchOn() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watch.on = true
}

// TellTroubles ends a watch, and returns its troubles with those of any request that an earlier one left under way.
func (l *Log) TellTroubles() (t Troubles) {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := l.watch.pending
	if l.watch.on {
		requests = append(requests, l.requests.after(l.watch.request)...)
		said := map[string]bool{}
		for _, e := range l.console.after(l.watch.message) {
			if e.value.exception != 0 && !said[e.value.Text] {
				t.Errors, said[e.value.Text] = append(t.Errors, l.messageOf(e)), true
			}
		}
		l.watch = watch{message: l.console.lastID, request: l.requests.lastID}
	}
	l.watch.pending = nil
	for _, e := range requests {
		r := requestOf(e)
		same := func(other Request) bool { return other.Method == r.Method && other.URL == r.URL }
		switch {
		case r.troubled() && !slices.ContainsFunc(t.Requests, same):
			t.Requests = append(t.Requests, r)
		case !r.troubled() && !r.Finished && !e.gone && e.load == l.load:
			l.watch.pending = append(l.watch.pending, e)
		}
	}
	return t
}

// troubled leaves out what is not the page's doing, or is told otherwise: its icon, a
// preflight, and what a rule has blocked.
func (r Request) troubled() bool {
	return (r.Status >= 400 || r.Broken()) && r.Type != "other" && r.Type != "preflight" && !strings.Contains(r.Failure, "ERR_BLOCKED_BY_CLIENT")
}
