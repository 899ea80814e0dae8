package reply

import (
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// harmless are the findings that a step which went as it should can have.
var harmless = []effect.Kind{effect.Alert, effect.AtLimit, effect.Dropped, effect.Emptied, effect.HalfRange, effect.NoMenu, effect.Pictured, effect.Unechoed}

// isAmiss reports whether a result or an event tells of a step that went wrong without failing. A page's errors and
// its failed reads do not count, since most pages have some that are not the step's doing.
func isAmiss(r Result) bool {
	switch r := r.(type) {
	case Arrived:
		return r.Status >= 400
	case Acted:
		return r.LoadFailure != "" || slices.ContainsFunc(r.Findings, func(f effect.Finding) bool { return !slices.Contains(harmless, f.Kind) })
	case Sent:
		return slices.ContainsFunc(r, func(w outbox.Write) bool { return w.Failed() && !w.Minor })
	case Table:
		return r.short() && !r.Cut || r.Blanks > 0
	case Layout:
		return r.Faults != nil
	case Compared:
		return r.Pixels > 0
	}
	return false
}
