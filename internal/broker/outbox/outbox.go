// Package outbox gathers the requests by which a session's pages write, until the journal and a reply have each had them.
//
// It is fed by the browser's reader, so nothing here waits while it holds the lock.
package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

const (
	// Between steps a write is recorded this soon. One that repeats the last, as a poll does, waits longer.
	soon, later = 500 * time.Millisecond, time.Minute
	// maxUnrecorded are recorded at once, even during a step. Past maxKept, the oldest are not told to the model.
	maxUnrecorded, maxKept = 200, 1000
	// moment is how long a reply waits to know more of a write.
	moment = time.Second
)

// Write is one request, and where it came from.
type Write struct {
	journal.Write
	Tab  int
	Page string
	// Late says that it did not begin during the step that has just ended.
	Late bool
}

// heard is how much of a write has been passed on.
type heard int

const (
	nothing heard = iota
	start
	outcome
)

type entry struct {
	Write
	id               string
	began            time.Time
	analytics, ruled bool
	done             bool
	recorded, told   heard
}

// Outbox is safe for concurrent use.
type Outbox struct {
	// Record, if set, gets the writes that belong to no step.
	Record func([]Write)

	mu      sync.Mutex
	entries []*entry
	// step is when the one that is under way began, or zero.
	step    time.Time
	timer   *time.Timer
	due     time.Time
	last    []Write
	changed chan struct{}
}

// unsent matches the failures that come before a server can have had the request.
var unsent = regexp.MustCompile(`BLOCKED_BY_CLIENT|^blocked: |Preflight|(Method|Header)Disallowed|CONNECTION_(REFUSED|TIMED_OUT)|NAME_NOT_RESOLVED|` +
	`UNREACHABLE|INTERNET_DISCONNECTED|UNSAFE_PORT|ERR_CERT_`)

// Observe takes in what a tab's capture knows of a request.
func (o *Outbox) Observe(tab int, w capture.Write) {
	first := Write{Write: journal.Write{Method: w.Method, URL: w.URL, Mutations: w.Mutations}, Tab: tab, Page: w.Page}
	o.change(string(w.NetworkID), first, func(e *entry) {
		e.analytics, e.Mocked = w.Analytics && !e.ruled, w.Mocked
		e.Minor = w.Beacon || e.analytics
		switch {
		case e.done || e.Held: // the rules have the last word
		case w.Status != 0:
			e.Status, e.done = w.Status, true
		case w.Finished:
			e.Failure, e.Unsent, e.done = w.Failure, unsent.MatchString(w.Failure), true
		}
	})
}

// Rule takes in what the session's rules have made of a request: that it is Held, has a Refusal, or with neither may go.
func (o *Outbox) Rule(id string, w Write) {
	o.change(id, w, func(e *entry) {
		e.ruled, e.Held, e.Refusal, e.Failure = true, w.Held, w.Refusal, ""
		e.Minor, e.analytics = e.Minor && !e.analytics, false // the user has named its host
		e.done = w.Refusal != "" || !w.Held && (w.Method == journal.Socket || strings.HasPrefix(id, madeUp))
		e.Unseen = e.done && w.Refusal == "" && w.Method != journal.Socket
	})
}

// madeUp starts the ID of a request that no tab reports.
const madeUp = "#"

// Identify returns a request's ID, or finds or makes one if the browser gave none.
func (o *Outbox) Identify(id string, w Write) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.entries {
		if id == "" && !e.done && !e.ruled && e.Tab == w.Tab && e.Method == w.Method && e.URL == w.URL {
			id = e.id
		}
	}
	return cmp.Or(id, madeUp+rand.Text())
}

// Part takes in a request that a page has made as it was left.
func (o *Outbox) Part(id string, w Write) {
	o.change(o.Identify(id, w), w, func(e *entry) { e.Unseen, e.done = true, true })
}

// Leave gives up on the answers to a tab's requests, since its page has gone.
func (o *Outbox) Leave(tab int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.entries {
		if e.Tab == tab && !e.done && !e.Held {
			e.Unseen, e.done = true, true
			o.flushIn(soon)
		}
	}
}

func (o *Outbox) change(id string, first Write, change func(*entry)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	first.URL, _, _ = strings.Cut(first.URL, "#")
	i := slices.IndexFunc(o.entries, func(e *entry) bool { return e.id == id && e.URL == first.URL })
	if i < 0 {
		i, o.entries = len(o.entries), append(o.entries, &entry{Write: first, id: id, began: time.Now()})
	}
	e := o.entries[i]
	change(e)
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
	switch repeats := slices.ContainsFunc(o.last, func(w Write) bool { return w.Method == e.Method && w.URL == e.URL }); {
	case len(o.entries) > maxUnrecorded && o.entries[len(o.entries)-maxUnrecorded].recorded == nothing:
		o.flushIn(0)
	case e.analytics || repeats && e.recorded == nothing:
		o.flushIn(later)
	default:
		o.flushIn(soon)
	}
}

// flushIn needs mu.
func (o *Outbox) flushIn(delay time.Duration) {
	due := time.Now().Add(delay)
	if o.timer != nil && !due.Before(o.due) {
		return
	} else if o.timer != nil {
		o.timer.Stop()
	}
	o.due, o.timer = due, time.AfterFunc(delay, func() { o.flush(delay == 0) })
}

// Flush records what is waiting, unless a step is under way that will.
func (o *Outbox) Flush() { o.flush(false) }

func (o *Outbox) flush(evenInAStep bool) {
	o.mu.Lock()
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	var writes []Write
	if o.step.IsZero() || evenInAStep {
		writes = o.take(recorded)
	}
	if writes != nil {
		o.last = writes
	}
	o.mu.Unlock()
	if writes != nil && o.Record != nil {
		o.Record(writes)
	}
}

// Begin puts the writes from now on down to a step.
func (o *Outbox) Begin() {
	o.Flush()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.step = time.Now()
}

// Tell returns what the model has not heard.
func (o *Outbox) Tell() []Write {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.take(func(e *entry) *heard { return &e.told })
}

// End returns the step's writes, for its record.
func (o *Outbox) End() []Write {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer func() { o.step = time.Time{} }()
	return o.take(recorded)
}

func recorded(e *entry) *heard { return &e.recorded }

// take returns what one side has not heard, with those that are alike as one. It needs mu.
func (o *Outbox) take(of func(*entry) *heard) (writes []Write) {
	places := map[Write]int{}
	for _, e := range o.entries {
		before, w := *of(e), e.Write
		if *of(e) = start; e.done {
			*of(e) = outcome
		}
		w.Sequel, w.Late = before != nothing, !o.inStep(e)
		if *of(e) == before || w.Minor && w.Sequel && !e.ruled {
			continue
		}
		if i, alike := places[w]; alike {
			writes[i].More++
		} else {
			places[w], writes = len(writes), append(writes, w)
		}
	}
	surplus := len(o.entries) - maxKept
	o.entries = slices.DeleteFunc(o.entries, func(e *entry) bool {
		surplus--
		return surplus >= 0 && e.recorded != nothing
	})
	return writes
}

func (o *Outbox) inStep(e *entry) bool { return !o.step.IsZero() && !e.began.Before(o.step) }

// Refused reports whether the rules have refused a write that the step has made, and that was no minor one.
func (o *Outbox) Refused() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.entries, func(e *entry) bool {
		return o.inStep(e) && e.Refusal != "" && !e.Minor && e.Method != journal.Socket
	})
}

// AwaitVerdicts waits for the rules to see the step's writes that they restrict, so that none is told as sent and then refused.
func (o *Outbox) AwaitVerdicts(ctx context.Context, restricted func(address string) bool) {
	o.await(ctx, func(e entry) bool { return !e.ruled && !e.Mocked && restricted(e.URL) })
}

// AwaitAnswers waits for the servers of the step's writes that have been allowed.
func (o *Outbox) AwaitAnswers(ctx context.Context) {
	o.await(ctx, func(e entry) bool { return e.ruled })
}

// await returns, within a moment, when none of the step's writes that have no outcome is such a one.
func (o *Outbox) await(ctx context.Context, such func(entry) bool) {
	ctx, cancel := context.WithTimeout(ctx, moment)
	defer cancel()
	for ctx.Err() == nil {
		var open []entry
		o.mu.Lock()
		for _, e := range o.entries {
			if o.inStep(e) && !e.done {
				open = append(open, *e)
			}
		}
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		if !slices.ContainsFunc(open, such) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
