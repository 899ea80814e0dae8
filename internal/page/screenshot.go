package page

import (
	"context"
	"image"
	"math"

	protocol "github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// maxSides are the most pixels a side that each format, and for PNG the browser, can hold.
var maxSides = map[string]float64{"png": 65000, "jpeg": 65000, "webp": 16383}

// Shot says what to picture. With neither FullPage nor Element, that is the viewport.
type Shot struct {
	// Format is png, jpeg or webp.
	Format   string
	Quality  *int64
	FullPage bool
	Element  *Element
}

// Screenshot is a picture, and what it leaves out.
type Screenshot struct {
	Data []byte
	// Scale is how many of its pixels stand for a CSS pixel.
	Scale float64
	// Cut is set if a pane, or the format's limit, shows only a part of what was asked for.
	Cut *Cut
	// corner is where it starts, from the viewport's. It is not set for a picture of that.
	corner *Point
}

// Cut is how much is shown of something, in CSS pixels.
type Cut struct {
	Shown    float64 `json:"shown"`
	Whole    float64 `json:"whole"`
	Sideways bool    `json:"-"`
}

type box struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
}

func (b box) width() float64  { return b.Right - b.Left }
func (b box) height() float64 { return b.Bottom - b.Top }

// Screenshot takes a picture.
func (p *Page) Screenshot(ctx context.Context, shot Shot) (s Screenshot, err error) {
	params := cdppage.CaptureScreenshotParams{Format: cdppage.CaptureScreenshotFormat(shot.Format)}
	if shot.Format != "png" {
		params.Quality = shot.Quality
	}
	if s.Scale, err = help[float64](ctx, p, p.mainFrame(), "pictureScale"); err != nil {
		return s, err
	}
	if shot.FullPage || shot.Element != nil {
		if err = p.clip(ctx, shot, &params, &s); err != nil {
			return s, err
		}
	}
	r, err := cdp.Call(ctx, p.top(), cdppage.CaptureScreenshot, params)
	if s.Data = r.Data; err == nil && len(s.Data) == 0 {
		err = fault.New(fault.ActionFailed, "the browser made no picture").Advise("Try a smaller part of the page.")
	}
	return s, err
}

// clip sets the part of the page that a picture is of.
func (p *Page) clip(ctx context.Context, shot Shot, params *cdppage.CaptureScreenshotParams, s *Screenshot) (err error) {
	var area box
	var cut *Cut
	if shot.FullPage {
		cut, err = p.pane(ctx)
	} else {
		area, cut, err = p.exposed(ctx, *shot.Element)
	}
	if err != nil {
		return err
	}
	metrics, err := cdp.Call(ctx, p.top(), cdppage.GetLayoutMetrics, protocol.Empty{})
	if err != nil {
		return err
	}
	ratio, err := help[float64](ctx, p, p.mainFrame(), "pixelRatio")
	if err != nil {
		return err
	}
	view, content := metrics.CSSVisualViewport, metrics.CSSContentSize
	if shot.FullPage {
		area = box{0, 0, content.Width, content.Height}
	} else {
		x, y := view.PageX-view.OffsetX, view.PageY-view.OffsetY
		area = box{max(0, area.Left+x), max(0, area.Top+y), area.Right + x, area.Bottom + y}
	}
	most := math.Floor(maxSides[shot.Format] / ratio)
	if area.width() > most {
		cut, area.Right = &Cut{most, area.width(), true}, area.Left+most
	}
	if area.height() > most {
		cut, area.Bottom = &Cut{most, area.height(), false}, area.Top+most
	}
	inView := area.Left >= view.PageX && area.Top >= view.PageY && area.Right <= view.PageX+view.ClientWidth && area.Bottom <= view.PageY+view.ClientHeight
	// The clip is in CSS pixels only while the person has not zoomed.
	zoomed := func(length float64) float64 { return math.Round(length * view.Zoom) }
	params.Clip = &cdppage.Viewport{X: zoomed(area.Left), Y: zoomed(area.Top), Width: max(1, zoomed(area.width())), Height: max(1, zoomed(area.height())), Scale: 1}
	params.CaptureBeyondViewport = new(!inView)
	s.Cut, s.Scale, s.corner = cut, ratio, &Point{area.Left - view.PageX + view.OffsetX, area.Top - view.PageY + view.OffsetY}
	return nil
}

// pane returns what a picture of the whole page leaves out of a pane or a frame that fills it.
func (p *Page) pane(ctx context.Context) (*Cut, error) {
	cut, err := help[*Cut](ctx, p, p.mainFrame(), "paneIn")
	if cut == nil && err == nil {
		if inner, ok := p.frameInMiddle(ctx); ok {
			ctx, cancel := context.WithTimeout(ctx, frameTimeout)
			defer cancel()
			cut, _ = help[*Cut](ctx, p, inner, "paneOfFrame")
		}
	}
	return cut, err
}

// exposed returns as much of an element's box as can be pictured, from the viewport's corner.
func (p *Page) exposed(ctx context.Context, e Element) (box, *Cut, error) {
	seen, err := on[struct {
		Box    box     `json:"box"`
		Width  float64 `json:"width"`
		Height float64 `json:"height"`
		Pane   *Cut    `json:"pane"`
	}](ctx, p, e, "exposedBox")
	area, cut := seen.Box, seen.Pane
	switch {
	case err != nil:
		return area, nil, err
	case area.width() <= 0 || area.height() <= 0:
		return area, nil, fault.New(fault.ActionFailed, "%s is not visible", e.UID).Advise("Use an element that a snapshot shows now.")
	case area.height() < seen.Height-1:
		cut = &Cut{area.height(), seen.Height, false}
	case area.width() < seen.Width-1:
		cut = &Cut{area.width(), seen.Width, true}
	}
	for d := e.doc; d.parent != 0 && err == nil; d = p.documents[d.parent] {
		area, err = on[box](ctx, p, p.owner(d, e.UID), "boxInParent", area)
	}
	return area, cut, err
}

// Places returns where some elements are in a picture that has just been taken. One that is out of sight has an empty place.
func (p *Page) Places(ctx context.Context, s Screenshot, elements []Element) []image.Rectangle {
	corner := s.corner
	if corner == nil {
		corner, _ = help[*Point](ctx, p, p.mainFrame(), "viewportCorner")
	}
	places := make([]image.Rectangle, len(elements))
	for i, area := range onEach[box](ctx, p, elements, "uncoveredBox") {
		for d := elements[i].doc; d.parent != 0 && area != nil; d = p.documents[d.parent] {
			area, _ = on[*box](ctx, p, p.owner(d, ""), "boxIfInFrame", area)
		}
		if area != nil && corner != nil {
			at := func(x, y float64) image.Point { return image.Pt(int((x-corner.X)*s.Scale), int((y-corner.Y)*s.Scale)) }
			places[i] = image.Rectangle{at(area.Left, area.Top), at(area.Right, area.Bottom)}
		}
	}
	return places
}

// Shrink fits an image into a square. The renderer does it, so that a picture of a
// long page never fills the broker's memory.
func (p *Page) Shrink(ctx context.Context, picture []byte, mimeType string, side int) ([]byte, error) {
	return help[[]byte](ctx, p, p.mainFrame(), "shrink", picture, mimeType, side)
}
