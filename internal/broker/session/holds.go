package session

import (
	"context"
	"errors"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/handler"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

const (
	// pauseTimeout is how long a call waits for the person to let it go on.
	pauseTimeout = 30 * time.Second
	// stopTimeout gives up on a step that is slow to end. It sends its page nothing more all the same.
	stopTimeout = 3 * time.Second
)

// holds are the person's reasons for a session to wait.
type holds struct {
	paused    bool
	takeOvers int
	// changed is closed at the next change, if anyone waits for one.
	changed chan struct{}
	// waiting counts the calls that do.
	waiting int
	// working has the means to stop each step that is under way.
	working map[*working]bool
	// handled says that the person has been in its tabs since its last action.
	handled bool
	// invited says that its last action asked them.
	invited bool
}

type working struct {
	stop  context.CancelCauseFunc
	ended chan struct{}
	// by is what stopped it, if anything has.
	by *hold
}

// hold is one of those reasons, as the model is told of it.
type hold struct{ what, advice string }

var (
	pause    = &hold{"has paused this session", "Tell them what you were about to do, and try again later. They can resume it in `opencode-browser dashboard`."}
	takeOver = &hold{"has taken over your tab", "Wait for them with request_user, or try again later."}
)

func (h *hold) refusal() error {
	return fault.New(fault.Busy, "the person %s, so nothing was done", h.what).Advise("%s", h.advice)
}

func (h *hold) interrupted(action string) error {
	return fault.New(fault.Busy, "the person %s, which stopped %s after it had begun", h.what, action).
		Advise("It may have taken effect, so look at the page before you repeat it. %s", h.advice)
}

// reason returns nil unless the session is held.
func (h *holds) reason() *hold {
	switch {
	case h.takeOvers > 0:
		return takeOver
	case h.paused:
		return pause
	}
	return nil
}

func (h *holds) held() bool { return h.reason() != nil }

// changeHolds returns once the steps that the change has stopped have ended.
func (v *Supervision) changeHolds(change func()) {
	v.session.mu.Lock()
	change()
	if v.session.used = time.Now(); v.changed != nil {
		close(v.changed)
		v.changed = nil
	}
	var stopped []*working
	for w := range v.working {
		if v.held() {
			w.by, stopped = v.reason(), append(stopped, w)
			w.stop(handler.ErrHeld)
		}
	}
	v.session.mu.Unlock()

	limit, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	for _, w := range stopped {
		select {
		case <-w.ended:
		case <-limit.Done():
		}
	}
}

// Pause stops the session's action and holds its next ones, or lets them go.
func (v *Supervision) Pause(paused bool) {
	var was bool
	record := journal.Record{Time: time.Now(), By: journal.Person, Action: journal.Resumed}
	if v.changeHolds(func() { was, v.paused = v.paused, paused }); paused {
		v.session.tabs.Desktop.StepAside()
		record.Action = journal.Paused
	}
	if was != paused {
		v.session.Journal.Add(record)
	}
}

// TakeOver does the same while the person works in its tabs.
func (v *Supervision) TakeOver() (handBack func()) {
	v.changeHolds(func() { v.takeOvers++ })
	v.session.tabs.Desktop.StepAside()
	v.session.Journal.Add(journal.Record{By: journal.Person, Action: journal.TookOver})
	return func() {
		v.session.tabs.Outbox.Flush()
		e := journal.Entry{Record: journal.Record{By: journal.Person, Action: journal.HandedBack}}
		v.session.mu.Lock()
		if !v.invited { // else a flow has the request_user
			e.Replay = flow.Step{Lost: "what the person did when they took over"}
		}
		v.session.mu.Unlock()
		v.session.Journal.add(e)
		v.changeHolds(func() { v.takeOvers, v.handled = v.takeOvers-1, true })
	}
}

// TakenOver reports whether the person is working in its tabs, through the dashboard.
func (v *Supervision) TakenOver() bool {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	return v.takeOvers > 0
}

// Held reports whether the person has paused the session, or has taken over.
func (v *Supervision) Held() bool {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	return v.held()
}

// withholdsNews keeps what the person is doing from a call that they have stopped.
func (v *Supervision) withholdsNews(failure *fault.Error) bool {
	return failure != nil && failure.Code == fault.Busy && v.Held()
}

// whileFree runs work once the session is not held, and stops it if it is held again. It then returns that hold.
// Work that only asks the person goes on through a take-over, since they are there to be asked.
func (v *Supervision) whileFree(
	ctx context.Context, asks bool, work func(context.Context) (reply.Result, error),
) (result reply.Result, by *hold, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &working{stop: stop, ended: make(chan struct{})}
	v.session.mu.Lock()
	if err = v.awaitHolds(ctx, asks); err == nil && !asks {
		v.working[w] = true
	}
	v.session.mu.Unlock()
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		v.session.mu.Lock()
		defer v.session.mu.Unlock()
		delete(v.working, w)
		close(w.ended)
		if err != nil && errors.Is(context.Cause(ctx), handler.ErrHeld) {
			by = w.by
		}
	}()
	result, err = work(ctx)
	return result, nil, err
}

func (v *Supervision) awaitResume(ctx context.Context) error {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	return v.awaitHolds(ctx, false)
}

// awaitHolds needs mu, and lets go of it while it waits.
func (v *Supervision) awaitHolds(ctx context.Context, asks bool) (err error) {
	for timeout := time.After(pauseTimeout); err == nil && v.held() && (!asks || v.takeOvers == 0); {
		if v.changed == nil {
			v.changed = make(chan struct{})
		}
		changed, reason := v.changed, v.reason()
		v.waiting++
		v.session.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-timeout:
			err = reason.refusal()
		}
		v.session.mu.Lock()
		v.waiting--
	}
	return err
}

// moveOn is for an action that does not ask the person. Its reply says what they have done meanwhile. One
// that acts on a page is refused if they have declined, which the model cannot have known.
func (v *Supervision) moveOn(acts bool) error {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	declined := v.dropQuestion()
	if v.handled && !v.invited {
		v.session.tabs.Note(reply.Note("The person took over your tabs for a while, so they may have changed."))
	}
	v.handled, v.invited = false, false
	if declined && acts {
		return fault.New(fault.Cancelled, "the person has declined your request, so nothing was done").Advise("Do not try to get round it. Tell them what is left undone.")
	}
	return nil
}
