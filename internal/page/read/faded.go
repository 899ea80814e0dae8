package read

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Faded tells of a document's texts that were faded out.
type Faded struct {
	// Shown says that some fade in when a person scrolls to them.
	Shown bool `json:"shown"`
	// Untried counts those of which that is not known, for lack of time or because a scroll could have done harm.
	Untried int `json:"untried"`
}

// ShowFaded shows the texts of a document that would fade in, until hide is called. It may scroll there and back.
func ShowFaded(ctx context.Context, f page.Frame) (_ Faded, hide func()) {
	faded, _ := showFaded(f).Run(ctx) // a failure comes again at the reading
	return faded, hideFaded(f).Post
}
