package page

import (
	"context"
	"errors"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

// dragSteps is enough for the libraries that wait to see the mouse really move.
const dragSteps = 8

func (p *Page) mouse(kind input.DispatchMouseEventType, at Point, held bool, count int) cdp.Pending[protocol.Empty] {
	params := input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, ClickCount: int64(count)}
	if held || count > 0 {
		params.Button = input.MouseButtonLeft
	}
	if held {
		params.Buttons = 1
	}
	return cdp.Send(p.top(), input.DispatchMouseEvent, params)
}

func (p *Page) move(to Point, held bool) cdp.Pending[protocol.Empty] {
	return p.mouse(input.DispatchMouseEventTypeMouseMoved, to, held, 0)
}

func (p *Page) press(at Point, count int) {
	p.mouse(input.DispatchMouseEventTypeMousePressed, at, true, count)
}

func (p *Page) release(at Point, count int) cdp.Pending[protocol.Empty] {
	return p.mouse(input.DispatchMouseEventTypeMouseReleased, at, false, count)
}

// CheckInView fails for a point outside the viewport, where a click would do nothing.
func (p *Page) CheckInView(ctx context.Context, at Point) error {
	size, err := help[[2]float64](ctx, p, p.mainFrame(), "viewportSize")
	if err != nil || at.X < size[0] && at.Y < size[1] {
		return err
	}
	return fault.New(fault.InvalidArguments, "that is outside the viewport, which is %gx%g", size[0], size[1]).Advise("Scroll first, and count from the viewport's corner.")
}

// ClickAt clicks once or twice at a point.
func (p *Page) ClickAt(ctx context.Context, at Point, clicks int) error {
	done := p.move(at, false)
	for count := 1; count <= clicks; count++ {
		// Sent together, so that a dialog between them leaves no button down.
		p.press(at, count)
		done = p.release(at, count)
	}
	return done.Wait(ctx)
}

// Click clicks an element once it is enabled, still and uncovered.
func (p *Page) Click(ctx context.Context, e Element, clicks int) error {
	// Until EndAction, the system's file chooser must not open over the person's work. The
	// helper's answer shows that this has arrived; the mouse goes by another channel.
	p.intercepting[e.doc.process] = true
	cdp.Post(e.doc.process, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true})
	v, err := p.insist(ctx, e, "prepareClick")
	if err != nil || v.Next == "" {
		return err
	}
	at, err := p.inTab(ctx, e, v)
	if err != nil {
		return err
	}
	return p.ClickAt(ctx, at, clicks)
}

// Hover moves the mouse over an element.
func (p *Page) Hover(ctx context.Context, e Element) error {
	at, err := p.aim(ctx, e, "hover")
	if err != nil {
		return err
	}
	return p.move(at, false).Wait(ctx)
}

// Drag drags one element onto another.
func (p *Page) Drag(ctx context.Context, from, to Element) error {
	at, err := p.aim(ctx, from, "click")
	if err == nil {
		err = p.run(ctx, from.doc.frame, "watchForDrag")
	}
	if err != nil {
		return err
	}
	p.write(func(s *state) { s.dragged = nil })
	cdp.Post(p.top(), input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer cdp.Post(p.top(), input.SetInterceptDrags, input.SetInterceptDragsParams{})

	p.move(at, false)
	p.press(at, 1)
	err = p.move(Point{at.X + 5, at.Y + 5}, true).Wait(ctx)
	var goal Point
	if err == nil {
		goal, err = p.aim(ctx, to, "drop")
	}
	for left := float64(dragSteps); left > 0 && err == nil; left-- {
		at.X, at.Y = at.X+(goal.X-at.X)/left, at.Y+(goal.Y-at.Y)/left
		err = p.move(at, true).Wait(ctx)
	}
	if err == nil {
		err = p.drop(ctx, from, at)
	}
	return errors.Join(err, p.release(at, 1).Wait(ctx))
}

// drop finishes the browser's own kind of drag, if the page began one.
func (p *Page) drop(ctx context.Context, from Element, at Point) error {
	if begun, err := help[bool](ctx, p, from.doc.frame, "dragBegan"); err != nil || !begun {
		return err
	}
	params := input.DispatchDragEventParams{X: at.X, Y: at.Y}
	p.until(ctx, Patience, func(s *state) bool { params.Data = s.dragged; return params.Data != nil })
	for _, params.Type = range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		if _, err := cdp.Call(ctx, p.top(), input.DispatchDragEvent, params); err != nil {
			return err
		}
	}
	return nil
}

// Upload gives files to a file input, or to whatever asks for them when clicked.
func (p *Page) Upload(ctx context.Context, e Element, paths []string) error {
	taken, err := on[string](ctx, p, e, "filesTaken")
	if err != nil {
		return err
	}
	field := e.node()
	if taken == "one" && len(paths) > 1 {
		return fault.New(fault.InvalidArguments, "%s takes one file", e.UID).Advise("Give one path.")
	} else if taken == "" {
		before := read(p, func(s *state) int { return s.choosers })
		if err := p.Click(ctx, e, 1); err != nil {
			return err
		}
		if !p.until(ctx, Patience, func(s *state) bool { field = s.chooser; return s.choosers > before }) {
			return fault.New(fault.ActionFailed, "%s was clicked, and did not ask for files", e.UID).Advise("Use the file input, or the button that opens it.")
		}
	}
	return cdp.Send(e.doc.process, dom.SetFileInputFiles, dom.SetFileInputFilesParams{BackendNodeID: field, Files: paths}).Wait(ctx)
}

// Scroll moves the page, or what holds the element if there is one, and returns the
// position and its limit across and then down. With no direction it brings the
// element into view.
func (p *Page) Scroll(ctx context.Context, e *Element, direction string, amount int) ([4]int, error) {
	if e != nil {
		return on[[4]int](ctx, p, *e, "scrollFrom", direction, amount)
	}
	position, err := help[[4]int](ctx, p, p.mainFrame(), "scrollPage", direction, amount)
	if err == nil && position == [4]int{} { // a frame may fill the page
		if inner, ok := p.frameInMiddle(ctx); ok {
			return help[[4]int](ctx, p, inner, "scrollPage", direction, amount)
		}
	}
	return position, err
}
