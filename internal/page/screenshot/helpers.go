package screenshot

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func pictureScale(f page.Frame) page.Call[float64]  { return page.In[float64](f, "pictureScale") }
func pageMeasures(f page.Frame) page.Call[measures] { return page.In[measures](f, "pageMeasures") }

func viewportCorner(f page.Frame) page.Call[*page.Point] {
	return page.In[*page.Point](f, "viewportCorner")
}

func paneIn(f page.Frame) page.Call[*Cut]           { return page.In[*Cut](f, "paneIn") }
func paneOfFrame(f page.Frame) page.Call[*Cut]      { return page.In[*Cut](f, "paneOfFrame") }
func exposedBox(e page.Element) page.Call[exposure] { return page.On[exposure](e, "exposedBox") }
func uncoveredBox(e page.Element) page.Call[box]    { return page.On[box](e, "uncoveredBox") }
func boxOf(e page.Element) page.Call[box]           { return page.On[box](e, "boxOf") }
func boxInParent(e page.Element, area box) page.Call[box] {
	return page.On[box](e, "boxInParent", area)
}

func boxIfInFrame(e page.Element, area *box) page.Call[*box] {
	return page.On[*box](e, "boxIfInFrame", area)
}

func shrink(f page.Frame, picture []byte, mimeType string, side int) page.Call[[]byte] {
	return page.In[[]byte](f, "shrink", picture, mimeType, side)
}
