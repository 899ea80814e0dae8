package page

import (
	"bytes"
	"context"

	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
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

// ShowsPDF reports whether the tab shows a PDF file, whose text is in no document.
func (p *Page) ShowsPDF() bool {
	return read(p, func(s *state) bool { return s.mediaType == "application/pdf" })
}

// ShownPDF returns that file. It is asked for as by the page, and so under every rule.
func (p *Page) ShownPDF(ctx context.Context) ([]byte, error) {
	content, err := help[[]byte](ctx, p, p.mainFrame(), "fetchOwnFile", maxResource)
	if ctx.Err() == nil && (err != nil || !bytes.Contains(content[:min(len(content), 1024)], []byte("%PDF-"))) {
		return nil, fault.New(fault.ActionFailed, "the tab shows a PDF, which is over %d MB or could not be fetched again", maxResource>>20).Advise("take_screenshot shows it.")
	}
	return content, err
}
