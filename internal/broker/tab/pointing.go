package tab

import (
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxPointings bounds those that wait for a session's next reply.
const maxPointings = 10

// Pointing is what the person has pointed at of their own accord.
type Pointing struct {
	takeover.Picks
	// In is the tab as it was then.
	In cdp.Tab
}

// NotePointing keeps one for the next reply, and returns its tab.
func (s *Set) NotePointing(target ownership.Target, picks takeover.Picks) (in cdp.Tab) {
	states, _ := s.States()
	if i := slices.IndexFunc(states, func(t cdp.Tab) bool { return t.Target == target }); i >= 0 {
		in = states[i]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pointings = append(s.pointings[max(0, len(s.pointings)-maxPointings+1):], Pointing{picks, in})
	return in
}

// TakePointings returns those that the model has not heard of.
func (s *Set) TakePointings() (pointings []Pointing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pointings, s.pointings = s.pointings, nil
	return pointings
}
