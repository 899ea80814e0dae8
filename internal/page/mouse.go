package page

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

// dragSteps is enough for the libraries that wait to see the mouse really move.
const dragSteps = 8

func (p *Page) mouse(kind string, at Point, extra object) func(context.Context, any) error {
	params := object{"type": kind, "x": at.X, "y": at.Y}
	maps.Copy(params, extra)
	return p.post(p.tab.Top(), "Input.dispatchMouseEvent", params)
}

// CheckInView fails for a point outside the viewport, where a click would do nothing.
func (p *Page) CheckInView(ctx context.Context, at Point) error {
	var size [2]float64
	if err := p.help(ctx, p.mainFrame(), "", "viewportSize", &size); err != nil || at.X < size[0] && at.Y < size[1] {
		return err
	}
	return fault.New(fault.InvalidArguments, "that is outside the viewport, which is %gx%g", size[0], size[1]).Advise("Scroll first, and count from the viewport's corner.")
}

// ClickAt clicks once or twice at a point.
func (p *Page) ClickAt(ctx context.Context, at Point, clicks int) error {
	done := p.mouse("mouseMoved", at, nil)
	for count := 1; count <= clicks; count++ {
		// Sent together, so that a dialog between them leaves no button down.
		p.mouse("mousePressed", at, object{"button": "left", "buttons": 1, "clickCount": count})
		done = p.mouse("mouseReleased", at, object{"button": "left", "clickCount": count})
	}
	return done(ctx, nil)
}

// Click clicks an element once it is enabled, still and uncovered.
func (p *Page) Click(ctx context.Context, e Element, clicks int) error {
	if v, err := p.insist(ctx, e, "chooseOption"); err != nil || v.Next == "" {
		return err
	}
	at, err := p.aim(ctx, e, "click")
	if err != nil {
		return err
	}
	// Until Rest, the system's file chooser must not open over the person's work.
	p.intercepting[e.doc.process] = true
	// The mouse reaches the page by another channel, and could overtake this.
	if err := p.post(e.doc.process, "Page.setInterceptFileChooserDialog", object{"enabled": true})(ctx, nil); err != nil {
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
	return p.mouse("mouseMoved", at, nil)(ctx, nil)
}

// Drag drags one element onto another.
func (p *Page) Drag(ctx context.Context, from, to Element) error {
	at, err := p.aim(ctx, from, "click")
	if err == nil {
		err = p.help(ctx, from.doc.frame, "", "watchForDrag", nil)
	}
	if err != nil {
		return err
	}
	p.write(func(s *state) { s.dragged = nil })
	p.tell("Input.setInterceptDrags", object{"enabled": true})
	defer p.tell("Input.setInterceptDrags", object{"enabled": false})

	held := object{"button": "left", "buttons": 1}
	p.mouse("mouseMoved", at, nil)
	p.mouse("mousePressed", at, object{"button": "left", "buttons": 1, "clickCount": 1})
	err = p.mouse("mouseMoved", Point{at.X + 5, at.Y + 5}, held)(ctx, nil)
	var goal Point
	if err == nil {
		goal, err = p.aim(ctx, to, "drop")
	}
	for left := float64(dragSteps); left > 0 && err == nil; left-- {
		at.X, at.Y = at.X+(goal.X-at.X)/left, at.Y+(goal.Y-at.Y)/left
		err = p.mouse("mouseMoved", at, held)(ctx, nil)
	}
	if err == nil {
		err = p.drop(ctx, from, at)
	}
	return cmp.Or(err, p.mouse("mouseReleased", at, object{"button": "left", "clickCount": 1})(ctx, nil))
}

// drop finishes the browser's own kind of drag, if the page began one.
func (p *Page) drop(ctx context.Context, from Element, at Point) (err error) {
	var begun bool
	var data json.RawMessage
	if err := p.help(ctx, from.doc.frame, "", "dragBegan", &begun); err != nil || !begun {
		return err
	}
	p.until(ctx, Patience, func(s *state) bool { data = s.dragged; return data != nil })
	for _, kind := range []string{"dragEnter", "dragOver", "drop"} {
		err = cmp.Or(err, p.call(ctx, "Input.dispatchDragEvent", object{"type": kind, "x": at.X, "y": at.Y, "data": data}, nil))
	}
	return err
}

// Upload gives files to a file input, or to whatever asks for them when clicked.
func (p *Page) Upload(ctx context.Context, e Element, paths []string) error {
	var taken string
	if err := p.on(ctx, e, "filesTaken", &taken); err != nil {
		return err
	}
	input := e.Ref.Node
	if taken == "one" && len(paths) > 1 {
		return fault.New(fault.InvalidArguments, "%s takes one file", e.UID).Advise("Give one path.")
	} else if taken == "" {
		before := read(p, func(s *state) int { return s.choosers })
		if err := p.Click(ctx, e, 1); err != nil {
			return err
		}
		if !p.until(ctx, Patience, func(s *state) bool { input = s.chooser; return s.choosers > before }) {
			return fault.New(fault.ActionFailed, "%s was clicked, and did not ask for files", e.UID).Advise("Use the file input, or the button that opens it.")
		}
	}
	return p.post(e.doc.process, "DOM.setFileInputFiles", object{"backendNodeId": input, "files": paths})(ctx, nil)
}

// Scroll moves the page, or what holds the element if there is one, and returns the
// position and its limit across and then down. With no direction it brings the
// element into view.
func (p *Page) Scroll(ctx context.Context, e *Element, direction string, amount int) (position [4]int, err error) {
	if e != nil {
		err = p.on(ctx, *e, "scrollFrom", &position, direction, amount)
		return position, err
	}
	err = p.help(ctx, p.mainFrame(), "", "scrollPage", &position, direction, amount)
	if err == nil && position == [4]int{} { // a frame may fill the page
		if inner, ok := p.frameInMiddle(ctx); ok {
			err = p.help(ctx, inner, "", "scrollPage", &position, direction, amount)
		}
	}
	return position, err
}

func (p *Page) frameInMiddle(ctx context.Context) (frame, bool) {
	var size [2]int
	var hit struct {
		Node  int    `json:"backendNodeId"`
		Frame string `json:"frameId"`
	}
	main := p.mainFrame()
	if p.help(ctx, main, "", "viewportSize", &size) != nil || p.call(ctx, "DOM.getNodeForLocation", object{"x": size[0] / 2, "y": size[1] / 2}, &hit) != nil {
		return frame{}, false
	}
	if hit.Frame != main.id {
		return frame{hit.Frame, main.process}, true
	}
	return p.childFrame(ctx, main, hit.Node)
}
