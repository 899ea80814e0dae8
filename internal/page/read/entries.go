package read

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// entriesTimeout gives up on a frame that is stuck.
const entriesTimeout = time.Second

// Entry is a text that shows in a field.
type Entry struct {
	// Called has the field's label and the other words that say what it is for.
	Called string `json:"called"`
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
}

// Entries returns those that a picture of the page could show.
func Entries(ctx context.Context, p *page.Page) (entries []Entry) {
	ctx, cancel := context.WithTimeout(ctx, entriesTimeout)
	defer cancel()
	var answers []cdp.Pending[[]Entry]
	for f := range p.AllFrames() {
		answers = append(answers, shownEntries(f).Start(ctx))
	}
	for _, answer := range answers {
		more, _ := answer(ctx) // it may have gone
		entries = append(entries, more...)
	}
	return entries
}
