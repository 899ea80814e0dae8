package input

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	cdpinput "github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// dragSteps is enough for the libraries that wait to see the mouse really move.
const dragSteps = 8

// Place is an element, or a point if there is none.
type Place struct {
	Element *page.Element
	Point   page.Point
	// Relative says that the point counts from where a drag starts.
	Relative bool
}

// drag is one that is under way.
type drag struct {
	*Mouse
	from, to Place
	// source and sink are the frames that it starts and ends in.
	source, sink page.Frame
	start        page.Point
}

// Drag drags from one place to another, and checks that something came of it.
func (m *Mouse) Drag(ctx context.Context, from, to Place) error {
	d := drag{Mouse: m, from: from, to: to}
	if err := d.prepare(ctx); err != nil {
		return err
	}
	var before string
	if from.Element != nil {
		before, _ = whereabouts(*from.Element).Run(ctx)
	}
	since := m.page.Mark()
	native, dropped, err := d.carry(ctx)
	ignored := dropped && m.dropIgnored(ctx, d.sink, since)
	if err != nil || dropped && !ignored {
		return err
	}
	if from.Element != nil {
		if after, ok := ReadBack(ctx, m.actor, restingPlace(*from.Element)); !ok || after != before {
			return nil
		}
	}
	switch {
	case ignored:
		m.actor.Report(effect.DragIgnored, page.Element{}, "")
	case native:
		return fault.New(fault.ActionFailed, "it was dragged there, and the page takes no drop at that place").Advise("Drop it on another element, such as the list around that one.")
	case from.Element != nil:
		m.actor.Report(effect.Unmoved, *from.Element, "")
	}
	return nil
}

func (d *drag) prepare(ctx context.Context) (err error) {
	for _, place := range []Place{d.from, d.to} {
		if place.Element != nil {
			err = place.Element.CheckPresent(ctx)
		} else if !place.Relative {
			err = d.checkInView(ctx, place.Point)
		}
		if err != nil {
			return err
		}
	}
	from, to := d.from.Element, d.to.Element
	if from == nil {
		d.start, d.source = d.from.Point, d.page.FrameAt(ctx, d.from.Point)
		return nil
	}
	if to != nil && to.Doc == from.Doc {
		_ = noteNeighbour(*to, *from).Do(ctx)
	}
	d.source = from.Doc.Frame
	d.start, err = d.Aim(ctx, *from, "click")
	if from.Era = 0; to != nil { // from here on it is the drag that changes their list
		to.Era = 0
	}
	return err
}

// carry reports whether the page began the browser's own kind of drag, and whether that was dropped.
func (d *drag) carry(ctx context.Context) (native, dropped bool, err error) {
	if err := watch(d.source, []string{"dragstart"}).Do(ctx); err != nil {
		return false, false, err
	}
	cdp.Post(d.page.Top(), cdpinput.SetInterceptDrags, cdpinput.SetInterceptDragsParams{Enabled: true})
	defer cdp.Post(d.page.Top(), cdpinput.SetInterceptDrags, cdpinput.SetInterceptDragsParams{})

	d.Move(d.start)
	d.Press(Left, 1)
	defer func() { err = errors.Join(err, d.Release(Left, 1).Wait(ctx)) }()
	goal, err := d.goal(ctx)
	if err == nil {
		err = d.glide(ctx, goal, dragSteps)
	}
	if from, to := d.from.Element, d.to.Element; err == nil && from != nil && to != nil && from.Doc == to.Doc {
		past, _ := overshoot(*to).Run(ctx)
		goal = goal.Plus(past)
		err = d.glide(ctx, goal, dragSteps/2)
	}
	if err != nil {
		return false, false, err
	}
	if begun, _ := fateOf(d.source, "dragstart").Run(ctx); begun != "seen" {
		// Some libraries look where the mouse is only now and then.
		_ = delay(d.source, 2*page.RetryPause.Milliseconds()).Do(ctx)
		return false, false, d.Move(goal).Wait(ctx)
	}
	data := d.actor.Since.AwaitDrag(ctx)
	if data == nil {
		return true, false, context.Cause(ctx)
	}
	dropped, err = d.drop(ctx, d.sink, goal, data, true)
	return true, dropped, err
}

// glide moves the mouse to a point in some steps.
func (d *drag) glide(ctx context.Context, to page.Point, steps float64) (err error) {
	for ; steps > 0 && err == nil && d.at != to; steps-- {
		err = d.Move(d.at.Plus(page.Point{X: (to.X - d.at.X) / steps, Y: (to.Y - d.at.Y) / steps})).Wait(ctx)
	}
	return err
}

// goal returns where to let go. An element is looked for once the drag has begun, which can move it.
func (d *drag) goal(ctx context.Context) (at page.Point, err error) {
	if to := d.to.Element; to != nil {
		if err = d.Move(d.start.Plus(page.Point{X: 5, Y: 5})).Wait(ctx); err == nil {
			at, err = d.Aim(ctx, *to, "drop")
		}
		d.sink = to.Doc.Frame
		return at, err
	}
	if at = d.to.Point; d.to.Relative {
		at = at.Plus(d.start)
	}
	d.sink = d.page.FrameAt(ctx, at)
	return at, nil
}

// drop brings what is dragged to a point in a frame and lets go, and reports whether the page
// took it. If it is not the page's own, it is dropped only where it is wanted: the browser
// would open a file.
func (m *Mouse) drop(ctx context.Context, f page.Frame, at page.Point, data *cdpinput.DragData, own bool) (dropped bool, err error) {
	send := func(kind cdpinput.DispatchDragEventType) {
		if err == nil {
			err = cdp.Send(m.page.Top(), cdpinput.DispatchDragEvent, cdpinput.DispatchDragEventParams{Type: kind, X: at.X, Y: at.Y, Data: data}).Wait(ctx)
		}
	}
	fate := func(event string) string {
		ctx, stop := m.actor.Since.WhileStaying(ctx)
		defer stop()
		fate, _ := fateOf(f, event).Run(ctx)
		return fate
	}
	err = watchDrop(f, own).Do(ctx)
	send(cdpinput.DispatchDragEventTypeDragEnter)
	for range 2 { // the first may bring up what takes the drop
		send(cdpinput.DispatchDragEventTypeDragOver)
		_ = nextFrame(f).Do(ctx)
	}
	if !own && fate("dragover") != "taken" {
		at = page.Point{X: -1, Y: -1} // for the page to hear it leave
		send(cdpinput.DispatchDragEventTypeDragOver)
		send(cdpinput.DispatchDragEventTypeDragCancel)
		return false, err
	}
	send(cdpinput.DispatchDragEventTypeDrop)
	return fate("drop") != "" || m.actor.Since.Left(), err
}

// dropIgnored reports whether a frame has neither changed nor sent a request since a drop. Many pages
// take every drop, only to keep the browser from opening it.
func (m *Mouse) dropIgnored(ctx context.Context, f page.Frame, since page.Aftermath) bool {
	ctx, stop := m.actor.Since.WhileStaying(ctx)
	defer stop()
	for range Reactions {
		changed, err := dropChangedPage(f).Run(ctx)
		if changed || err != nil || since.Effects().Requested {
			return false
		}
		_ = delay(f, page.RetryPause.Milliseconds()).Do(ctx)
	}
	return true
}

// DropFiles drops some on an element, and reports whether it takes a drop.
func (m *Mouse) DropFiles(ctx context.Context, e page.Element, paths []string) (dropped bool, err error) {
	at, err := m.Aim(ctx, e, "drop")
	if err != nil {
		return false, err
	}
	const copying = 1
	since := m.page.Mark()
	dropped, err = m.drop(ctx, e.Doc.Frame, at, &cdpinput.DragData{Items: []*cdpinput.DragDataItem{}, Files: paths, DragOperationsMask: copying}, false)
	if !dropped || err != nil {
		return false, err
	}
	kind := effect.Dropped
	if m.dropIgnored(ctx, e.Doc.Frame, since) {
		kind = effect.DropIgnored
	}
	m.actor.Report(kind, e, "")
	return true, nil
}
