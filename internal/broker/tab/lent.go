package tab

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Borrow adds a tab of the person's, which is selected if no other is. The next reply says so.
func (s *Set) Borrow(ctx context.Context, b *cdp.Browser, id ownership.Target) (reply.Handle, error) {
	err := b.Owner(s.owner).Tab(id).Borrow(ctx)
	defer s.lockFresh()()
	switch {
	case errors.Is(err, ownership.ErrFull):
		return 0, fault.New(fault.PageLimit, "the session has %d tabs, the most that it may", len(s.open)).Advise("Close one of them, or have it do so.")
	case errors.Is(err, cdp.ErrAsleep):
		return 0, fault.New(fault.Timeout, "the tab does not respond, and is still yours").Advise("Answer its dialog, or reload it, and lend it again.")
	case err != nil && !errors.Is(err, cdp.ErrNoTab):
		return 0, err
	}
	for _, m := range s.open {
		if m.Target == id && err == nil {
			return reply.Handle(m.Number), nil
		}
	}
	return 0, fault.New(fault.PageNotFound, "that tab has closed, or is not yours").Advise("`opencode-browser tabs` lists yours.")
}

// NoneKnown reports whether the model knows of no tab to navigate: it has none, or the selected one
// was lent since its last reply.
func (s *Set) NoneKnown() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.find(s.selected)
	return len(s.open) == 0 || m != nil && m.unannounced
}

// Undo implements [cdp.Undoer].
func (t follower) Undo(p cdp.Process) []cdp.Command {
	from := *t.Emulator.emulation.Load()
	from.Position = new(emulate.Position) // an earlier broker may have left one in the page
	return append(emulate.Commands(p, from, emulate.State{}), t.shield.Undo(p)...)
}
