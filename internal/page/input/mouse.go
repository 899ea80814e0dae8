package input

import (
	"context"
	"math/bits"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	protocol "github.com/chromedp/cdproto/cdp"
	cdpinput "github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// Mouse is a tab's pointer. Its methods are for an action that has begun.
type Mouse struct {
	actor *Actor
	page  *page.Page
	at    page.Point
	// held has a bit for each button that is down.
	held      int64
	modifiers kb.Modifier
}

// NewMouse returns that of an actor's tab.
func NewMouse(a *Actor) *Mouse { return &Mouse{actor: a, page: a.Page} }

// At is where it was left.
func (m *Mouse) At() page.Point { return m.at }

// Button is left, right or middle. The empty one is left.
type Button string

// Left is the usual button.
const Left Button = ""

// buttons are in the order of their bits.
var buttons = []cdpinput.MouseButton{cdpinput.MouseButtonLeft, cdpinput.MouseButtonRight, cdpinput.MouseButtonMiddle}

func (b Button) index() int { return max(0, slices.Index(buttons, cdpinput.MouseButton(b))) }

func (m *Mouse) event(kind cdpinput.DispatchMouseEventType) cdpinput.DispatchMouseEventParams {
	return cdpinput.DispatchMouseEventParams{Type: kind, X: m.at.X, Y: m.at.Y, Buttons: m.held, Modifiers: m.modifiers.Int64()}
}

// Move sends the event of a move, with no check.
func (m *Mouse) Move(to page.Point) cdp.Pending[protocol.Empty] {
	m.at = to
	params := m.event(cdpinput.DispatchMouseEventTypeMouseMoved)
	if m.held != 0 {
		params.Button = buttons[bits.TrailingZeros64(uint64(m.held))]
	}
	return cdp.Send(m.page.Top(), cdpinput.DispatchMouseEvent, params)
}

// Press sends the event of a button going down, with no check.
func (m *Mouse) Press(b Button, count int) cdp.Pending[protocol.Empty] {
	m.held |= 1 << b.index()
	return m.button(cdpinput.DispatchMouseEventTypeMousePressed, b, count)
}

// Release is the end of Press.
func (m *Mouse) Release(b Button, count int) cdp.Pending[protocol.Empty] {
	m.held &^= 1 << b.index()
	return m.button(cdpinput.DispatchMouseEventTypeMouseReleased, b, count)
}

func (m *Mouse) button(kind cdpinput.DispatchMouseEventType, b Button, count int) cdp.Pending[protocol.Empty] {
	params := m.event(kind)
	params.Button, params.ClickCount = buttons[b.index()], int64(count)
	return cdp.Send(m.page.Top(), cdpinput.DispatchMouseEvent, params)
}

// checkInView fails for a point outside the viewport, where the mouse would do nothing.
func (m *Mouse) checkInView(ctx context.Context, at page.Point) error {
	width, height, err := m.page.Main().Size(ctx)
	if err != nil || at.X < width && at.Y < height {
		return err
	}
	return fault.New(fault.InvalidArguments, "that is outside the viewport, which is %gx%g", width, height).Advise("Scroll first, and count from the viewport's corner.")
}

// MoveTo moves it, with whatever buttons are down. Only then may it leave the viewport.
func (m *Mouse) MoveTo(ctx context.Context, to page.Point) error {
	if m.held == 0 {
		if err := m.checkInView(ctx, to); err != nil {
			return err
		}
	}
	return m.Move(to).Wait(ctx)
}

// HoldButton presses a button where the mouse is, and keeps it down.
func (m *Mouse) HoldButton(ctx context.Context, b Button) error {
	if m.held&(1<<b.index()) != 0 {
		return fault.New(fault.ActionFailed, "that button is down already").Advise(`Let it go with type "up".`)
	}
	return m.withButton(ctx, m.page.FrameAt(ctx, m.at), b, func() error { return m.Press(b, 1).Wait(ctx) })
}

// ReleaseButton lets one go.
func (m *Mouse) ReleaseButton(ctx context.Context, b Button) error {
	if m.held&(1<<b.index()) == 0 {
		return fault.New(fault.ActionFailed, "that button is not down").Advise(`Press it with type "down".`)
	}
	if b == middleButton {
		guardSelection(ctx, m.actor)
	}
	return m.withButton(ctx, m.page.FrameAt(ctx, m.at), Left, func() error { return m.Release(b, 1).Wait(ctx) })
}

// Hover moves the mouse over an element.
func (m *Mouse) Hover(ctx context.Context, e page.Element) error {
	at, err := m.Aim(ctx, e, "hover")
	if err != nil {
		return err
	}
	return m.Move(at).Wait(ctx)
}

// spot is where a helper says that the mouse would reach an element, in that one's frame.
type spot struct {
	page.Verdict
	page.Point
	// Next is "" if the helper has done all that a click would.
	Next string `json:"next"`
}

// Aim scrolls to an element, and returns a point at which the mouse would reach it.
func (m *Mouse) Aim(ctx context.Context, e page.Element, purpose string) (page.Point, error) {
	s, err := page.Insist(ctx, aimAt(e, purpose))
	if err != nil {
		return page.Point{}, err
	}
	return inTab(ctx, e, s)
}

// inTab turns a point in an element's frame into one in the tab.
func inTab(ctx context.Context, e page.Element, s spot) (_ page.Point, err error) {
	for owner := range e.Owners() {
		if s, err = page.Insist(ctx, throughFrame(owner, s.X, s.Y, 0)); err != nil {
			break
		}
	}
	return s.Point, err
}
