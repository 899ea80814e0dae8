package page

import (
	"context"
	"errors"

	"github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// dragSteps is enough for the libraries that wait to see the mouse really move.
const dragSteps = 8

// Place is an element, or a point if there is none.
type Place struct {
	Element *Element
	Point   Point
	// Relative says that the point counts from where a drag starts.
	Relative bool
}

// drag is one that is under way.
type drag struct {
	*Page
	from, to Place
	// source and sink are the frames that it starts and ends in.
	source, sink frame
	start        Point
}

// Drag drags from one place to another, and checks that something came of it.
func (p *Page) Drag(ctx context.Context, from, to Place) error {
	d := drag{Page: p, from: from, to: to}
	if err := d.prepare(ctx); err != nil {
		return err
	}
	var before string
	if from.Element != nil {
		before, _ = on[string](ctx, p, *from.Element, "whereabouts")
	}
	requests := read(p, func(s *state) int { return s.sent })
	native, dropped, err := d.carry(ctx)
	ignored := dropped && p.dropIgnored(ctx, d.sink, requests)
	if err != nil || dropped && !ignored {
		return err
	}
	if from.Element != nil {
		if after, ok := readBack[string](ctx, p, *from.Element, "restingPlace"); !ok || after != before {
			return nil
		}
	}
	switch {
	case ignored:
		p.report(effect.DragIgnored, Element{}, "")
	case native:
		return fault.New(fault.ActionFailed, "it was dragged there, and the page takes no drop at that place").Advise("Drop it on another element, such as the list around that one.")
	case from.Element != nil:
		p.report(effect.Unmoved, *from.Element, "")
	}
	return nil
}

func (d *drag) prepare(ctx context.Context) (err error) {
	for _, place := range []Place{d.from, d.to} {
		if place.Element != nil {
			err = d.CheckPresent(ctx, *place.Element)
		} else if !place.Relative {
			err = d.CheckInView(ctx, place.Point)
		}
		if err != nil {
			return err
		}
	}
	from, to := d.from.Element, d.to.Element
	if from == nil {
		d.start, d.source = d.from.Point, d.frameAt(ctx, d.from.Point)
		return nil
	}
	if to != nil && to.doc == from.doc {
		_ = d.tell(ctx, *to, "noteNeighbour", d.handles[from.Ref])
	}
	d.source = from.doc.frame
	d.start, err = d.aim(ctx, *from, "click")
	return err
}

// carry reports whether the page began the browser's own kind of drag, and whether that was dropped.
func (d *drag) carry(ctx context.Context) (native, dropped bool, err error) {
	if err := d.run(ctx, d.source, "watch", []string{"dragstart"}); err != nil {
		return false, false, err
	}
	d.write(func(s *state) { s.dragged = nil })
	cdp.Post(d.top(), input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer cdp.Post(d.top(), input.SetInterceptDrags, input.SetInterceptDragsParams{})

	d.move(d.start)
	d.press(leftButton, 1)
	defer func() { err = errors.Join(err, d.release(leftButton, 1).Wait(ctx)) }()
	goal, err := d.goal(ctx)
	for left := float64(dragSteps); left > 0 && err == nil; left-- {
		at := d.mouse.at
		err = d.move(at.plus(Point{(goal.X - at.X) / left, (goal.Y - at.Y) / left})).Wait(ctx)
	}
	if err != nil {
		return false, false, err
	}
	if begun, _ := help[string](ctx, d.Page, d.source, "fateOf", "dragstart"); begun != "seen" {
		// Some libraries look where the mouse is only now and then.
		_ = d.run(ctx, d.source, "delay", 2*RetryPause.Milliseconds())
		return false, false, d.move(goal).Wait(ctx)
	}
	var data *input.DragData
	if !d.until(ctx, Patience, func(s *state) bool { data = s.dragged; return data != nil }) {
		return true, false, context.Cause(ctx)
	}
	dropped, err = d.drop(ctx, d.sink, goal, data, true)
	return true, dropped, err
}

// goal returns where to let go. An element is looked for once the drag has begun, which can move it.
func (d *drag) goal(ctx context.Context) (at Point, err error) {
	if to := d.to.Element; to != nil {
		if err = d.move(d.start.plus(Point{5, 5})).Wait(ctx); err == nil {
			at, err = d.aim(ctx, *to, "drop")
		}
		if from := d.from.Element; from != nil && from.doc == to.doc {
			past, _ := on[Point](ctx, d.Page, *to, "overshoot")
			at = at.plus(past)
		}
		d.sink = to.doc.frame
		return at, err
	}
	if at = d.to.Point; d.to.Relative {
		at = at.plus(d.start)
	}
	d.sink = d.frameAt(ctx, at)
	return at, nil
}

// drop brings what is dragged to a point in a frame and lets go, and reports whether the page
// took it. If it is not the page's own, it is dropped only where it is wanted: the browser
// would open a file.
func (p *Page) drop(ctx context.Context, f frame, at Point, data *input.DragData, own bool) (dropped bool, err error) {
	send := func(kind input.DispatchDragEventType) {
		if err == nil {
			err = cdp.Send(p.top(), input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: at.X, Y: at.Y, Data: data}).Wait(ctx)
		}
	}
	fate := func(event string) string {
		ctx, stop := p.whileStaying(ctx)
		defer stop()
		fate, _ := help[string](ctx, p, f, "fateOf", event)
		return fate
	}
	err = p.run(ctx, f, "watchDrop", own)
	send(input.DispatchDragEventTypeDragEnter)
	for range 2 { // the first may bring up what takes the drop
		send(input.DispatchDragEventTypeDragOver)
		_ = p.run(ctx, f, "nextFrame")
	}
	if !own && fate("dragover") != "taken" {
		at = Point{-1, -1} // for the page to hear it leave
		send(input.DispatchDragEventTypeDragOver)
		send(input.DispatchDragEventTypeDragCancel)
		return false, err
	}
	send(input.DispatchDragEventTypeDrop)
	return fate("drop") != "" || read(p, p.acting.left), err
}

// dropIgnored reports whether a frame has neither changed nor sent a request since a drop. Many pages
// take every drop, only to keep the browser from opening it.
func (p *Page) dropIgnored(ctx context.Context, f frame, requests int) bool {
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	defer p.post(f, "endDrop")
	for range reactions {
		changed, err := help[bool](ctx, p, f, "dropChangedPage")
		if changed || err != nil || read(p, func(s *state) bool { return s.sent > requests }) {
			return false
		}
		_ = p.run(ctx, f, "delay", RetryPause.Milliseconds())
	}
	return true
}
