package takeover

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// pickInterval is how often the page is asked whether the person has finished pointing.
const pickInterval = 100 * time.Millisecond

// Picks are the elements of a main document at which the person has pointed, and their note.
type Picks struct {
	Declined bool   `json:"declined"`
	Note     string `json:"note"`
	Elements []struct {
		Node page.Node `json:"node"`
		// Words name it, should it leave the page.
		Words string `json:"words"`
	} `json:"elements"`
}

// AskToPoint has the person point in the page, and in each that follows it. It ends when they answer there, or on
// answered, where true stands for what they have picked so far.
func AskToPoint(ctx context.Context, p *page.Page, message string, answered <-chan bool) (Picks, error) {
	defer func() { closePicker(p.Main()).Post() }()
	for now := false; ; {
		if picks, err := takePicks(p.Main(), message, now).Run(ctx); err == nil && picks != nil {
			return *picks, nil
		}
		select {
		case now = <-answered:
			if !now {
				return Picks{Declined: true}, nil
			}
		case <-time.After(pickInterval):
		case <-ctx.Done():
			return Picks{}, context.Cause(ctx)
		}
	}
}

// Picks returns what the person has pointed at of their own accord, once they have sent it.
func (t *Tab) Picks(ctx context.Context) (picks *Picks) {
	if !t.pointing {
		return nil
	}
	ctx, cancel := t.briefly(ctx, glanceTimeout)
	defer cancel()
	if picks, _ = takePicks(t.page.Main(), "", false).Run(ctx); picks != nil { // a page that is busy is asked again
		t.stopPointing()
	}
	if picks == nil || picks.Declined || picks.Note == "" && len(picks.Elements) == 0 {
		return nil
	}
	return picks
}

func (t *Tab) stopPointing() {
	t.pointing = false
	closePicker(t.page.Main()).Post()
}
