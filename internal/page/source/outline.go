package source

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// Outline is an element as it lies in its document.
type Outline struct {
	// Node is the element itself, or the one that holds a text.
	Node page.Node `json:"node"`
	// Words are its tag and the start of its text.
	Words string `json:"words"`
	// Box is its left, top, width and height, in CSS pixels of its frame's viewport.
	Box [4]float64 `json:"box"`
}

// OutlineOf returns an element's.
func OutlineOf(ctx context.Context, e page.Element) (Outline, error) { return outlineOf(e).Run(ctx) }
