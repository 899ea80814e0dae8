package handler

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/pdf"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

func init() { Register(action.SavePDF, inTab(savePDF)) }

// shownPDFs returns those of the tab, or that of the element if one is given. alone says that there is nothing else to read.
func shownPDFs(ctx context.Context, t *tab.Tab, root tab.Element) (all []page.PDF, alone bool) {
	frame := t.Page.Main()
	if root.UID != "" {
		if inner, ok := root.Content(ctx); ok {
			frame = inner.Frame
		}
	}
	if shown, ok := frame.PDF(); ok {
		return []page.PDF{shown}, true
	} else if root.UID != "" {
		return nil, false
	}
	return t.Page.PDFs(), false
}

// keepPDF returns the bytes of one that is shown, and the file that has them.
func (env *Env) keepPDF(ctx context.Context, shown page.PDF, path string) (file []byte, saved reply.Saved, err error) {
	if err := env.Guard.Allows(shown.URL); err != nil {
		return nil, "", err
	}
	if u, err := url.Parse(shown.URL); err == nil && u.Scheme == "file" {
		if file, err = os.ReadFile(u.Path); err != nil || path == "" {
			return file, reply.Saved(u.Path), err
		}
	} else if file, err = read.ShownPDF(ctx, shown); err != nil {
		return nil, "", err
	}
	saved, err = env.Output.SaveMasked(cmp.Or(path, env.Output.Path("document", ".pdf")), file)
	return file, saved, err
}

func (env *Env) readPDF(ctx context.Context, shown page.PDF, pages string) (reply.Reading, error) {
	file, saved, err := env.keepPDF(ctx, shown, "")
	if err != nil {
		return reply.Reading{}, err
	}
	document, err := pdf.Read(ctx, file, pages, env.Guard.Client.Paths.Compiled())
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		err = failure.Advise("%s %v", failure.Hint, saved)
	}
	return reply.Reading{Note: "It shows a PDF. " + saved.String(), Content: reply.Article(document.String())}, err
}

func savePDF(ctx context.Context, env *Env, t *tab.Tab, args action.SavePDFArgs) (reply.Result, error) {
	if shown, ok := t.Page.Main().PDF(); ok {
		_, saved, err := env.keepPDF(ctx, shown, args.FilePath)
		return saved, err
	}
	printed, err := read.PDF(ctx, t.Page)
	if err != nil {
		return nil, err
	}
	return env.Output.SaveMasked(cmp.Or(args.FilePath, env.Output.Path("page", ".pdf")), env.Output.Mask.PDFTitle(printed))
}
