package page

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Zoom returns the person's zoom of the page, where 1 is none.
func (p *Page) Zoom(ctx context.Context) (float64, error) {
	metrics, err := cdp.Call(ctx, p.top(), cdppage.GetLayoutMetrics, protocol.Empty{})
	if err != nil {
		return 1, err
	}
	return metrics.CSSVisualViewport.Zoom, nil
}

// Region is where a page's scripts are told that they run.
type Region struct {
	Locale   string `json:"locale"`
	Timezone string `json:"timeZone"`
}

// ResolveRegion returns the browser's spelling of each part, or "" if it knows none such.
func (p *Page) ResolveRegion(ctx context.Context, r Region) (Region, error) {
	return help[Region](ctx, p, p.mainFrame(), "resolveRegion", r.Locale, r.Timezone)
}

// HasServiceWorker reports whether one answers the main document's requests.
func (p *Page) HasServiceWorker(ctx context.Context) bool {
	has, _ := help[bool](ctx, p, p.mainFrame(), "hasServiceWorker")
	return has
}
