package page

import (
	"context"

	"github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Scroll moves the page, or what holds the element if there is one. With no direction it
// brings the element into view.
func (p *Page) Scroll(ctx context.Context, e *Element, direction string, amount int) (effect.Position, error) {
	if e != nil {
		return on[effect.Position](ctx, p, *e, "scrollFrom", direction, amount)
	}
	position, err := help[effect.Position](ctx, p, p.mainFrame(), "scrollPage", direction, amount)
	if err == nil && position == (effect.Position{}) { // a frame may fill the page
		if inner, ok := p.frameInMiddle(ctx); ok {
			return help[effect.Position](ctx, p, inner, "scrollPage", direction, amount)
		}
	}
	return position, err
}

// Wheel turns the wheel where the mouse is, and returns the position of the pane under it.
func (p *Page) Wheel(ctx context.Context, by Point) (effect.Position, error) {
	f := p.frameAt(ctx, p.mouse.at)
	err := p.run(ctx, f, "watchWheel")
	if err == nil {
		err = cdp.Send(p.top(), dispatchWithDeltas, withDeltas{p.mouse.event(input.DispatchMouseEventTypeMouseWheel), by.X, by.Y}).Wait(ctx)
	}
	if err != nil {
		return effect.Position{}, err
	}
	return help[effect.Position](ctx, p, f, "afterWheel")
}
