package reply

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxKept is how many cut results can be continued, besides those of the last call.
const maxKept = 4

// cursor is a place in a result that was cut.
type cursor struct{ number, offset int }

func (c cursor) String() string { return fmt.Sprintf("c%d.%d", c.number, c.offset) }

// Cursors holds one session's latest results that were cut. It is safe for concurrent use.
type Cursors struct {
	// Issue returns a number that the session has never used.
	Issue func() int

	mu   sync.Mutex
	kept []part
}

func (c *Cursors) keep(p part, steps int) int {
	p.from.number, p.label = c.Issue(), ""
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = append(slices.Delete(c.kept, 0, max(0, len(c.kept)-maxKept-steps+1)), p)
	return p.from.number
}

// Clear lets go of them all.
func (c *Cursors) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = nil
}

// Continuation is the rest of a result that was cut.
type Continuation struct{ part part }

func (c Continuation) String() string { return c.part.text }

// Continue returns what follows a cursor.
func (c *Cursors) Continue(given string) (Result, error) {
	var at cursor
	_, err := fmt.Sscanf(strings.TrimSpace(given), "c%d.%d", &at.number, &at.offset)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.kept {
		if err == nil && p.from.number == at.number && at.offset >= 0 && at.offset < len(p.text) && utf8.RuneStart(p.text[at.offset]) {
			p.text, p.from = p.text[at.offset:], at
			return Continuation{p}, nil
		}
	}
	return nil, fault.New(fault.InvalidArguments, "%s is not a cursor that still holds", text.Quote(given, 40)).Advise("Run the action again without it.")
}
