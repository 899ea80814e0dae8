package handler

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/markdown"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

func init() {
	Register(action.ReadPage, inTab(readPage))
	Register(action.SavePDF, inTab(savePDF))
	Register(action.ListDownloads, listDownloads)
}

func readPage(ctx context.Context, env *Env, t *tab.Tab, args action.ReadPageArgs) (reply.Result, error) {
	if t.Page.ShowsPDF() {
		return saveShownPDF(ctx, env.Output, t)
	}
	root, err := env.element(ctx, t, args.Root)
	if err != nil {
		return nil, err
	}
	content, err := read.Content(ctx, t.Page, root.OrNil())
	if err != nil {
		return nil, err
	}
	text, err := markdown.Of(content, markdown.Options{Origin: t.Origin(), NoLinks: args.Links != nil && !*args.Links})
	if strings.TrimSpace(args.Find) == "" || err != nil {
		return reply.Article(text), err
	}
	if text = markdown.Find(text, args.Find); text == "" {
		return reply.NotFound(args.Find, false), nil
	}
	return reply.Article(text), nil
}

func saveShownPDF(ctx context.Context, files output.Writer, t *tab.Tab) (reply.Result, error) {
	if u, err := url.Parse(t.State().URL); err == nil && u.Scheme == "file" {
		return reply.SavedPDF(reply.Saved(u.Path)), nil
	}
	pdf, err := read.ShownPDF(ctx, t.Page)
	if err != nil {
		return nil, err
	}
	saved, err := files.SaveMasked(files.Path("document", ".pdf"), pdf)
	return reply.SavedPDF(saved), err
}

func savePDF(ctx context.Context, env *Env, t *tab.Tab, args action.SavePDFArgs) (reply.Result, error) {
	pdf, err := read.PDF(ctx, t.Page)
	if err != nil {
		return nil, err
	}
	return env.Output.SaveMasked(cmp.Or(args.FilePath, env.Output.Path("page", ".pdf")), env.Output.Mask.PDFTitle(pdf))
}

func listDownloads(ctx context.Context, env *Env, args action.ListDownloadsArgs) (reply.Result, error) {
	return env.Tabs.News.TellDownloads(ctx, env.Browser, args.Wait.Or(0)), context.Cause(ctx)
}
