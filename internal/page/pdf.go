package page

import (
	"context"

	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// maxPDF is far above any page's print.
const maxPDF = 512 << 20

// PDF prints the page.
func (p *Page) PDF(ctx context.Context) ([]byte, error) {
	printed, err := cdp.Call(ctx, p.top(), cdppage.PrintToPDF, cdppage.PrintToPDFParams{
		PrintBackground: new(true), TransferMode: cdppage.PrintToPDFTransferModeReturnAsStream,
	})
	if err != nil {
		return nil, err
	}
	return cdp.ReadAll(ctx, p.top(), printed.Stream, maxPDF)
}
