package read

import (
	"bytes"
	"context"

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
		PrintBackground: new(true), TransferMode: cdppage.PrintToPDFTransferModeReturnAsStream,
	})
	if err != nil {
		return nil, err
	}
	return cdp.ReadAll(ctx, p.Top(), printed.Stream, maxPDF)
}

// ShownPDF returns that file. It is asked for as by the page, and so under every rule.
func ShownPDF(ctx context.Context, p *page.Page) ([]byte, error) {
	content, err := fetchOwnFile(p.Main(), maxResource).Run(ctx)
	if ctx.Err() == nil && (err != nil || !bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-"))) {
		return nil, fault.New(fault.ActionFailed, "the tab shows a PDF, which is over %d MB or could not be fetched again", maxResource>>20).Advise("take_screenshot shows it.")
	}
	return content, err
}
