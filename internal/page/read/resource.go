package read

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// maxResource is above the source map of a large application.
const maxResource = 64 << 20

// Load fetches a file for one of the tab's processes as DevTools would: unseen by the
// page, and past its cross-origin rules. No host rule sees its redirects.
func Load(ctx context.Context, p *page.Page, process cdp.Process, url string) ([]byte, error) {
	f := frameOf(p, process)
	r, err := cdp.Call(ctx, f.Process, network.LoadNetworkResource, network.LoadNetworkResourceParams{
		FrameID: f.ID, URL: url, Options: &network.LoadNetworkResourceOptions{IncludeCredentials: true},
	})
	if err != nil {
		return nil, err
	} else if !r.Resource.Success {
		return nil, errors.New(r.Resource.NetErrorName)
	}
	return cdp.ReadAll(ctx, f.Process, r.Resource.Stream, maxResource)
}

// Fetch is Load as the page's own script would do it, and so under every rule.
func Fetch(ctx context.Context, p *page.Page, process cdp.Process, url string) ([]byte, error) {
	content, err := fetchText(frameOf(p, process), url, maxResource).Run(ctx)
	return []byte(content), err
}

func frameOf(p *page.Page, process cdp.Process) page.Frame {
	if process.Worker {
		return p.Main()
	}
	return p.Frame(process, protocol.FrameID(process.Frame))
}
