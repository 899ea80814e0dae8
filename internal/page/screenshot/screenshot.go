// Package screenshot takes pictures of a page, and says what they leave out.
package screenshot

import (
	"context"
	"image"
	"math"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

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
	Element  *page.Element
}

// Picture is one, and what it leaves out.
type Picture struct {
	Data []byte
	// Scale is how many of its pixels stand for a CSS pixel.
	Scale float64
	// Cut is set if a pane, or the format's limit, shows only a part of what was asked for.
	Cut *Cut
	// corner is where it starts, from the viewport's. It is not set for a picture of that.
	corner *page.Point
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

// Take takes a picture.
func Take(ctx context.Context, p *page.Page, shot Shot) (s Picture, err error) {
	params := cdppage.CaptureScreenshotParams{Format: cdppage.CaptureScreenshotFormat(shot.Format)}
	if shot.Format != "png" {
		params.Quality = shot.Quality
	}
	if s.Scale, err = pictureScale(p.Main()).Run(ctx); err != nil {
		return s, err
	}
	if shot.FullPage || shot.Element != nil {
		if err = clip(ctx, p, shot, &params, &s); err != nil {
			return s, err
		}
	}
	r, err := cdp.Call(ctx, p.Top(), cdppage.CaptureScreenshot, params)
	if s.Data = r.Data; err == nil && len(s.Data) == 0 {
		err = fault.New(fault.ActionFailed, "the browser made no picture").Advise("Try a smaller part of the page.")
	}
	return s, err
}

// measures are what a helper says of a page that is to be pictured.
type measures struct {
	Ratio    float64 `json:"ratio"`
	Overhang float64 `json:"overhang"`
}

// clip sets the part of the page that a picture is of.
func clip(ctx context.Context, p *page.Page, shot Shot, params *cdppage.CaptureScreenshotParams, s *Picture) (err error) {
	var area box
	var cut *Cut
	if shot.FullPage {
		cut, err = pane(ctx, p)
	} else {
		area, cut, err = exposed(ctx, *shot.Element)
	}
	if err != nil {
		return err
	}
	metrics, err := cdp.Call(ctx, p.Top(), cdppage.GetLayoutMetrics, protocol.Empty{})
	if err != nil {
		return err
	}
	measured, err := pageMeasures(p.Main()).Run(ctx)
	if err != nil {
		return err
	}
	view, content, ratio := metrics.CSSVisualViewport, metrics.CSSContentSize, measured.Ratio
	view.PageX += measured.Overhang // a clip counts from the left edge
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
	s.Cut, s.Scale, s.corner = cut, ratio, &page.Point{X: area.Left - view.PageX + view.OffsetX, Y: area.Top - view.PageY + view.OffsetY}
	return nil
}

// pane returns what a picture of the whole page leaves out of a pane or a frame that fills it.
func pane(ctx context.Context, p *page.Page) (*Cut, error) {
	cut, err := paneIn(p.Main()).Run(ctx)
	if cut == nil && err == nil {
		if inner, ok := p.FrameInMiddle(ctx); ok {
			ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
			defer cancel()
			cut, _ = paneOfFrame(inner).Run(ctx)
		}
	}
	return cut, err
}

type exposure struct {
	Box    box     `json:"box"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	Pane   *Cut    `json:"pane"`
}

// exposed returns as much of an element's box as can be pictured, from the viewport's corner.
func exposed(ctx context.Context, e page.Element) (box, *Cut, error) {
	seen, err := exposedBox(e).Run(ctx)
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
	for owner := range e.Owners() {
		if area, err = boxInParent(owner, area).Run(ctx); err != nil {
			break
		}
	}
	return area, cut, err
}

// Places returns where some elements are in a picture that has just been taken. One that is out of sight has an empty place.
func Places(ctx context.Context, p *page.Page, s Picture, elements []page.Element) []image.Rectangle {
	return places(ctx, p, s, elements, uncoveredBox)
}

func places(ctx context.Context, p *page.Page, s Picture, elements []page.Element, measure func(page.Element) page.Call[box]) []image.Rectangle {
	corner := s.corner
	if corner == nil {
		corner, _ = viewportCorner(p.Main()).Run(ctx)
	}
	places := make([]image.Rectangle, len(elements))
	for i, area := range page.Each(ctx, elements, measure) {
		for owner := range elements[i].Owners() {
			if area != nil {
				area, _ = boxIfInFrame(owner, area).Run(ctx)
			}
		}
		if area != nil && corner != nil {
			at := func(x, y float64) image.Point {
				return image.Pt(int(math.Round((x-corner.X)*s.Scale)), int(math.Round((y-corner.Y)*s.Scale)))
			}
			places[i] = image.Rectangle{at(area.Left, area.Top), at(area.Right, area.Bottom)}
		}
	}
	return places
}

// Shrink fits an image into a square. The renderer does it, so that a picture of a
// long page never fills the broker's memory.
func Shrink(ctx context.Context, p *page.Page, picture []byte, mimeType string, side int) ([]byte, error) {
	return shrink(p.Main(), picture, mimeType, side).Run(ctx)
}

// Boxes returns where some elements are, from the viewport's corner. One that has no box has an empty one.
func Boxes(ctx context.Context, p *page.Page, elements []page.Element) []image.Rectangle {
	return places(ctx, p, Picture{Scale: 1}, elements, boxOf)
}
