package page

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Zoom returns the person's zoom of its page, where 1 is none.
func (f Frame) Zoom(ctx context.Context) (float64, error) {
	metrics, err := cdp.Call(ctx, f.Process, cdppage.GetLayoutMetrics, protocol.Empty{})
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
func (f Frame) ResolveRegion(ctx context.Context, r Region) (Region, error) {
	return resolveRegion(f, r.Locale, r.Timezone).Run(ctx)
}

// HasServiceWorker reports whether one answers its document's requests.
func (f Frame) HasServiceWorker(ctx context.Context) bool {
	has, _ := hasServiceWorker(f).Run(ctx)
	return has
}
