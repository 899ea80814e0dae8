package read

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Fault is something wrong with a document's layout.
type Fault struct {
	// Kind is one of [FaultKinds].
	Kind string    `json:"kind"`
	Node page.Node `json:"node"`
	// Amount is in CSS pixels, or the negative of a contrast. Size is that of a target.
	Amount float64    `json:"amount"`
	Size   [2]float64 `json:"size"`
	// Other is what it overlaps. Words and OtherWords name the two.
	Other      page.Node `json:"other"`
	Words      string    `json:"words"`
	OtherWords string    `json:"otherWords"`
	// Like counts the elements that look like it, and have the same fault.
	Like int `json:"like"`
}

// FaultKinds has the worst first.
var FaultKinds = []string{"viewport", "overflow", "cut", "overlap", "spill", "contrast", "target"}

// Faults returns those of the main document, once it has taken to a width.
func Faults(ctx context.Context, p *page.Page, width int) ([]Fault, error) {
	return layoutFaults(p.Main(), width).Run(ctx)
}

// KeepScroll returns what scrolls the main document back to where it is now.
func KeepScroll(ctx context.Context, p *page.Page) (back func(context.Context)) {
	at, _ := p.Main().Scrolled(ctx) // a failure comes again at the next command
	return func(ctx context.Context) {
		if at != (page.Point{}) {
			_ = scrollBack(p.Main(), at).Do(ctx)
		}
	}
}
