package input

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	cdpinput "github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Scroll moves the page, or what holds the element if there is one. With no direction it
// brings the element into view.
func (m *Mouse) Scroll(ctx context.Context, e *page.Element, direction string, amount int) (effect.Position, error) {
	if e != nil {
		return scrollFrom(*e, direction, amount).Run(ctx)
	}
	position, err := scrollPage(m.page.Main(), direction, amount).Run(ctx)
	if err == nil && position == (effect.Position{}) { // a frame may fill the page
		if inner, ok := m.page.FrameInMiddle(ctx); ok {
			return scrollPage(inner, direction, amount).Run(ctx)
		}
	}
	return position, err
}

// Wheel turns the wheel where the mouse is, and returns the position of the pane under it.
func (m *Mouse) Wheel(ctx context.Context, by page.Point) (effect.Position, error) {
	f := m.page.FrameAt(ctx, m.at)
	err := watchWheel(f).Do(ctx)
	if err == nil {
		err = SendWithDeltas(m.page.Top(), m.event(cdpinput.DispatchMouseEventTypeMouseWheel), by).Wait(ctx)
	}
	if err != nil {
		return effect.Position{}, err
	}
	return afterWheel(f).Run(ctx)
}

// withDeltas keeps a delta of 0, which a wheel event needs and cdproto leaves out.
type withDeltas struct {
	cdpinput.DispatchMouseEventParams
	DeltaX float64 `json:"deltaX"`
	DeltaY float64 `json:"deltaY"`
}

var dispatchWithDeltas = protocol.Command[withDeltas, protocol.Empty]{Method: cdpinput.DispatchMouseEvent.Method}

// SendWithDeltas sends a mouse event that may be a wheel's.
func SendWithDeltas(to cdp.Process, event cdpinput.DispatchMouseEventParams, by page.Point) cdp.Pending[protocol.Empty] {
	return cdp.Send(to, dispatchWithDeltas, withDeltas{event, by.X, by.Y})
}
