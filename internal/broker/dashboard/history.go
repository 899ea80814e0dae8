package dashboard

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

// maxEnded is how many earlier sessions the page lists. `opencode-browser history` has them all.
const maxEnded = 200

// historian reads the journal for one page: the sessions that have ended, and the timeline that is open.
type historian struct {
	wishes chan wish

	all, one *journal.Reader
	index    journal.Index
	ended    []journal.Summary
	// opening is that of the timeline which one reads.
	opening int
}

// wish is what the page shows at a glance.
type wish struct {
	live []string
	// timeline is a session's ID, or "". opening counts the times that one was asked for.
	timeline string
	opening  int
}

// want replaces the last wish. Only one goroutine may call it.
func (h *historian) want(w wish) {
	select {
	case <-h.wishes:
	default:
	}
	h.wishes <- w
}

func (h *historian) run(ctx context.Context, v *viewer) {
	h.all, h.index = v.backend.Journal().Reader(""), journal.Index{}
	for listed := (time.Time{}); ; {
		select {
		case w := <-h.wishes:
			if h.tellSteps(ctx, v, w); time.Since(listed) >= glanceInterval/2 { // a wish comes with each command too
				h.tellEnded(ctx, v, w)
				listed = time.Now()
			}
		case <-ctx.Done():
			return
		}
	}
}

func (h *historian) tellSteps(ctx context.Context, v *viewer, w wish) {
	if w.timeline == "" {
		return
	}
	fresh := w.opening != h.opening
	if fresh {
		h.one, h.opening = v.backend.Journal().Reader(w.timeline), w.opening
	}
	if rows := rowsOf(journal.Steps(slices.Collect(h.one.Next()))); fresh || len(rows) > 0 {
		v.send(ctx, "steps", map[string]any{"session": w.timeline, "fresh": fresh, "rows": rows})
	}
}

func (h *historian) tellEnded(ctx context.Context, v *viewer, w wish) {
	for r := range h.all.Next() {
		h.index.Add(r)
	}
	ended := slices.DeleteFunc(h.index.Latest(), func(s journal.Summary) bool { return slices.Contains(w.live, s.ID) })
	if ended = ended[:min(len(ended), maxEnded)]; !reflect.DeepEqual(ended, h.ended) {
		h.ended = ended
		v.send(ctx, "ended", ended)
	}
}

func rowsOf(records []journal.Record) []journal.Row {
	rows := make([]journal.Row, len(records))
	for i, r := range records {
		rows[i] = r.Row()
	}
	return rows
}
