package read

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Faded counts a document's texts that were faded out.
type Faded struct {
	// Shown are those that fade in when a person scrolls to them.
	Shown int `json:"shown"`
	// Untried are those of which that is not known, for lack of time or because a scroll would have closed a menu.
	Untried int `json:"untried"`
}

// ShowFaded shows the texts of a document that would fade in, until hide is called. It may scroll there and back.
func ShowFaded(ctx context.Context, f page.Frame) (_ Faded, hide func()) {
	faded, _ := showFaded(f).Run(ctx) // a failure comes again at the reading
	return faded, hideFaded(f).Post
}
