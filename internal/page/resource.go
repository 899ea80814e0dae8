package page

import (
	"context"
	"errors"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// maxResource is above the source map of a large application.
const maxResource = 64 << 20

// Load fetches a file for one of the tab's processes as DevTools would: unseen by the
// page, and past its cross-origin rules. No host rule sees its redirects.
func (p *Page) Load(ctx context.Context, process cdp.Process, url string) ([]byte, error) {
	f := p.frameOf(process)
	r, err := cdp.Call(ctx, f.process, network.LoadNetworkResource, network.LoadNetworkResourceParams{
		FrameID: f.id, URL: url, Options: &network.LoadNetworkResourceOptions{IncludeCredentials: true},
	})
	if err != nil {
		return nil, err
	} else if !r.Resource.Success {
		return nil, errors.New(r.Resource.NetErrorName)
	}
	return cdp.ReadAll(ctx, f.process, r.Resource.Stream, maxResource)
}

// Fetch is Load as the page's own script would do it, and so under every rule.
func (p *Page) Fetch(ctx context.Context, process cdp.Process, url string) ([]byte, error) {
	content, err := help[string](ctx, p, p.frameOf(process), "fetchText", url, maxResource)
	return []byte(content), err
}

func (p *Page) frameOf(process cdp.Process) frame {
	if process.Worker {
		return p.mainFrame()
	}
	return frame{protocol.FrameID(process.Frame), process}
}
