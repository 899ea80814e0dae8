package page

import (
	"context"
	"math/bits"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// Point is a place in the tab's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (a Point) plus(b Point) Point { return Point{a.X + b.X, a.Y + b.Y} }

// mouse is a tab's pointer.
type mouse struct {
	at Point
	// held has a bit for each button that is down.
	held      int64
	modifiers kb.Modifier
}

// Button is left, right or middle. The empty one is left.
type Button string

const leftButton Button = ""

// buttons are in the order of their bits.
var buttons = []input.MouseButton{input.MouseButtonLeft, input.MouseButtonRight, input.MouseButtonMiddle}

func (b Button) index() int { return max(0, slices.Index(buttons, input.MouseButton(b))) }

func (m mouse) event(kind input.DispatchMouseEventType) input.DispatchMouseEventParams {
	return input.DispatchMouseEventParams{Type: kind, X: m.at.X, Y: m.at.Y, Buttons: m.held, Modifiers: m.modifiers.Int64()}
}

func (p *Page) move(to Point) cdp.Pending[protocol.Empty] {
	p.mouse.at = to
	params := p.mouse.event(input.DispatchMouseEventTypeMouseMoved)
	if p.mouse.held != 0 {
		params.Button = buttons[bits.TrailingZeros64(uint64(p.mouse.held))]
	}
	return cdp.Send(p.top(), input.DispatchMouseEvent, params)
}

func (p *Page) press(b Button, count int) cdp.Pending[protocol.Empty] {
	p.mouse.held |= 1 << b.index()
	return p.button(input.DispatchMouseEventTypeMousePressed, b, count)
}

func (p *Page) release(b Button, count int) cdp.Pending[protocol.Empty] {
	p.mouse.held &^= 1 << b.index()
	return p.button(input.DispatchMouseEventTypeMouseReleased, b, count)
}

func (p *Page) button(kind input.DispatchMouseEventType, b Button, count int) cdp.Pending[protocol.Empty] {
	params := p.mouse.event(kind)
	params.Button, params.ClickCount = buttons[b.index()], int64(count)
	return cdp.Send(p.top(), input.DispatchMouseEvent, params)
}

// CheckInView fails for a point outside the viewport, where the mouse would do nothing.
func (p *Page) CheckInView(ctx context.Context, at Point) error {
	size, err := help[[2]float64](ctx, p, p.mainFrame(), "viewportSize")
	if err != nil || at.X < size[0] && at.Y < size[1] {
		return err
	}
	return fault.New(fault.InvalidArguments, "that is outside the viewport, which is %gx%g", size[0], size[1]).Advise("Scroll first, and count from the viewport's corner.")
}

// MoveMouse moves it, with whatever buttons are down. Only then may it leave the viewport.
func (p *Page) MoveMouse(ctx context.Context, to Point) error {
	if p.mouse.held == 0 {
		if err := p.CheckInView(ctx, to); err != nil {
			return err
		}
	}
	return p.move(to).Wait(ctx)
}

// HoldButton presses a button where the mouse is, and keeps it down.
func (p *Page) HoldButton(ctx context.Context, b Button) error {
	if p.mouse.held&(1<<b.index()) != 0 {
		return fault.New(fault.ActionFailed, "that button is down already").Advise(`Let it go with type "up".`)
	}
	return p.withButton(ctx, p.frameAt(ctx, p.mouse.at), b, func() error { return p.press(b, 1).Wait(ctx) })
}

// ReleaseButton lets one go.
func (p *Page) ReleaseButton(ctx context.Context, b Button) error {
	if p.mouse.held&(1<<b.index()) == 0 {
		return fault.New(fault.ActionFailed, "that button is not down").Advise(`Press it with type "down".`)
	}
	if b == middleButton {
		p.guardSelection(ctx)
	}
	return p.withButton(ctx, p.frameAt(ctx, p.mouse.at), leftButton, func() error { return p.release(b, 1).Wait(ctx) })
}

// Hover moves the mouse over an element.
func (p *Page) Hover(ctx context.Context, e Element) error {
	at, err := p.aim(ctx, e, "hover")
	if err != nil {
		return err
	}
	return p.move(at).Wait(ctx)
}

// spot is where a helper says that the mouse would reach an element, in that one's frame.
type spot struct {
	verdict
	Point
	// Next is "" if the helper has done all that a click would.
	Next string `json:"next"`
}

// aim scrolls to an element, and returns a point at which the mouse would reach it.
func (p *Page) aim(ctx context.Context, e Element, purpose string) (Point, error) {
	s, err := insist[spot](ctx, p, e, "aim", purpose)
	if err != nil {
		return Point{}, err
	}
	return p.inTab(ctx, e, s)
}

// inTab turns a point in an element's frame into one in the tab.
func (p *Page) inTab(ctx context.Context, e Element, s spot) (_ Point, err error) {
	for d := e.doc; d.parent != 0 && err == nil; d = p.documents[d.parent] {
		s, err = insist[spot](ctx, p, p.owner(d, e.UID), "throughFrame", s.X, s.Y, 0)
	}
	return s.Point, err
}
