package read

import (
	"context"
	"fmt"
	"strings"
	"time"

	_ "embed"
	"encoding/json"

	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// maxPDF is far above any page's print.
const maxPDF = 512 << 20

// PDF prints the page.
func PDF(ctx context.Context, p *page.Page) ([]byte, error) {
	printed, err := cdp.Call(ctx, p.Top(), cdppage.PrintToPDF, cdppage.PrintToPDFParams{
		PrintBackground: new(true), PreferCSSPageSize: new(true), TransferMode: cdppage.PrintToPDFTransferModeReturnAsStream,
	})
	if err != nil {
		return nil, err
	}
	return cdp.ReadAll(ctx, p.Top(), printed.Stream, maxPDF)
}

//go:embed viewer.js
var viewerModule string

// viewerTimeout is how long the browser's viewer gets to load a file and give it up.
const viewerTimeout = 20 * time.Second

// ShownPDF returns the bytes of one that a frame shows. If its viewer does not give them, and no form was sent for
// them, they are asked for again as by the page, and so under every rule.
func ShownPDF(ctx context.Context, shown page.PDF) ([]byte, error) {
	if file := fromViewer(ctx, shown); len(file) > 0 {
		return file, nil
	}
	if !shown.Posted {
		if file, err := fetchOwnFile(shown.Frame, maxResource).Run(ctx); ctx.Err() != nil || len(file) > 0 {
			return file, err
		}
	}
	return nil, fault.New(fault.ActionFailed, "the PDF is over %d MB, is still loading or is damaged, and cannot be asked for again", maxResource>>20).
		Advise("take_screenshot shows it.")
}

func fromViewer(ctx context.Context, shown page.PDF) (file []byte) {
	ctx, cancel := context.WithTimeout(ctx, viewerTimeout)
	defer cancel()
	viewer, ok := shown.AwaitViewer(ctx)
	if !ok {
		return nil
	}
	_, function, _ := strings.Cut(viewerModule, "\nexport ")
	r, err := cdp.Call(ctx, viewer, runtime.Evaluate, runtime.EvaluateParams{Expression: fmt.Sprintf("(%s)(%d)", function, maxResource), AwaitPromise: new(true)})
	if err == nil && r.ExceptionDetails == nil {
		_ = json.Unmarshal(r.Result.Value, &file) // it is base 64
	}
	return file
}
