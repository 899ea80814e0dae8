package session

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
)

// pauseTimeout is how long a call waits for the person to let it go on.
const pauseTimeout = 30 * time.Second

// holds are the person's reasons for a session to wait.
type holds struct {
	paused    bool
	takeOvers int
	// changed is closed at the next change, if anyone waits for one.
	changed chan struct{}
	// waiting counts the calls that do.
	waiting int
	// handled says that the person has been in its tabs since its last action.
	handled bool
	// invited says that its last action asked them.
	invited bool
}

func (h *holds) held() bool { return h.paused || h.takeOvers > 0 }

func (s *Session) changeHolds(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.used = time.Now(); s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// Pause holds the session's next actions, or lets them go.
func (s *Session) Pause(paused bool) { s.changeHolds(func() { s.paused = paused }) }

// TakeOver holds them while the person works in its tabs.
func (s *Session) TakeOver() (handBack func()) {
	s.changeHolds(func() { s.takeOvers++ })
	return func() { s.changeHolds(func() { s.takeOvers, s.handled = s.takeOvers-1, true }) }
}

func (s *Session) awaitResume(ctx context.Context) error { return s.awaitHolds(ctx, false) }

// awaitHolds lets a call that only asks the person through a take-over, since they are there to be asked.
func (s *Session) awaitHolds(ctx context.Context, asks bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for timeout := time.After(pauseTimeout); s.held() && (!asks || s.takeOvers == 0); {
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed, busy := s.changed, errPaused
		if s.takeOvers > 0 {
			busy = errTakenOver
		}
		var err error
		s.waiting++
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-timeout:
			err = busy
		}
		s.mu.Lock()
		if s.waiting--; err != nil {
			return err
		}
	}
	return nil
}

var (
	errPaused    = fault.New(fault.Busy, "the person has paused this session, so nothing was done").Advise("Tell them what you were about to do, and try again later.")
	errTakenOver = fault.New(fault.Busy, "the person has taken over your tab, so nothing was done").Advise("Wait for them with request_user, or try again later.")
)

// moveOn is for an action that does not ask the person. Its reply says what they have done meanwhile. One
// that acts on a page is refused if they have declined, which the model cannot have known.
func (s *Session) moveOn(acts bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	declined := s.dropQuestion()
	if s.handled && !s.invited {
		s.flow.Add(flow.Step{Lost: "what the person did when they took over"})
		s.tabs.Note(reply.Note("The person took over your tabs for a while, so they may have changed."))
	}
	s.handled, s.invited = false, false
	if declined && acts {
		return fault.New(fault.Cancelled, "the person has declined your request, so nothing was done").Advise("Do not try to get round it. Tell them what is left undone.")
	}
	return nil
}
