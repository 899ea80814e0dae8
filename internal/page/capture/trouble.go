package capture

import (
	"slices"
	"strings"
	"time"
)

// Troubles are what went wrong in a page, each kind without repeats.
type Troubles struct {
	// Errors are those that nothing caught.
	Errors []Message
	// Requests failed, or were answered with a status of 400 or more.
	Requests []Request
}

// aftermath is how long after an action its timers may still cause trouble, as a debounced save does.
const aftermath = 2 * time.Second

// mark is a place in a log: the IDs of the last message and request before it.
type mark struct{ message, request int }

func (l *Log) mark() mark { return mark{l.console.lastID, l.traffic.requests.lastID} }

// watch is the part of a log that actions answer for.
type watch struct {
	on bool
	// told is where the last telling ended, and began where this watch did.
	told, began mark
	// lingers is when the aftermath of the last watch ends. It is zero once all of that has been told.
	lingers time.Time
	// pending has the requests of earlier watches that had no answer yet.
	pending []*entry[Request]
}

// Watch starts to look for troubles, from now until [Log.TellTroubles] and for a moment after.
func (l *Log) Watch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.watch.on {
		l.watch.on, l.watch.began = true, l.mark()
	}
}

// WatchOn is Watch from where the last watch ended.
func (l *Log) WatchOn() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watch.on, l.watch.began = true, l.watch.told
}

// TellTroubles ends a watch, and returns its troubles. Those that an earlier watch has left
// behind are late: they came after its end.
func (l *Log) TellTroubles() (now, late Troubles) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.watch
	if !w.on {
		w.began = l.mark()
	}
	from := w.told
	if w.lingers.IsZero() {
		from = w.began
	}
	said := map[string]bool{}
	for _, e := range l.console.after(from.message) {
		if e.value.exception == 0 || said[e.value.Text] {
			continue
		}
		said[e.value.Text] = true
		if m := l.console.messageOf(e); m.ID > w.began.message {
			now.Errors = append(now.Errors, m)
		} else {
			late.Errors = append(late.Errors, m)
		}
	}
	l.watch.pending = nil
	for _, e := range append(w.pending, l.traffic.requests.after(from.request)...) {
		r, t := requestOf(e), &late
		if r.ID > w.began.request {
			t = &now
		}
		same := func(other Request) bool { return other.Method == r.Method && other.URL == r.URL }
		switch {
		case r.troubled() && !slices.ContainsFunc(t.Requests, same):
			t.Requests = append(t.Requests, r)
		case !r.troubled() && !r.Finished && !e.gone && e.load == l.console.load:
			l.watch.pending = append(l.watch.pending, e)
		}
	}
	switch {
	case w.on:
		l.watch.on, l.watch.told, l.watch.lingers = false, l.mark(), time.Now().Add(aftermath)
	case time.Now().Before(w.lingers):
		l.watch.told = l.mark()
	case !w.lingers.IsZero():
		l.watch.told, l.watch.lingers = l.mark(), time.Time{}
	}
	return now, late
}

// troubled leaves out what is not the page's doing, or is told otherwise: its icon, a
// preflight, and what a rule has blocked.
func (r Request) troubled() bool {
	return (r.Status >= 400 || r.Broken()) && r.Type != "other" && r.Type != "preflight" && !strings.Contains(r.Failure, "ERR_BLOCKED_BY_CLIENT")
}

// Threw reports whether the page has thrown an error that nothing caught, since the watch began.
func (l *Log) Threw() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.console.after(l.watch.began.message), func(e *entry[Message]) bool { return e.value.exception != 0 })
}
