package handler

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/markdown"
)

func init() {
	Register(action.ReadPage, readPage)
	Register(action.SavePDF, savePDF)
	Register(action.ListDownloads, listDownloads)
}

func readPage(ctx context.Context, env *Env, args action.ReadPageArgs) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		if t.Page.ShowsPDF() {
			return env.saveShownPDF(ctx, t)
		}
		roots, err := env.elements(ctx, t, args.Root)
		if err != nil {
			return nil, err
		}
		content, err := read.Content(ctx, t.Page, roots[0].OrNil())
		if err != nil {
			return nil, err
		}
		text, err := markdown.Of(content, markdown.Options{Origin: t.Origin(), NoLinks: args.Links != nil && !*args.Links})
		if strings.TrimSpace(args.Find) == "" || err != nil {
			return reply.Article(text), err
		}
		if text = markdown.Find(text, args.Find); text == "" {
			return reply.NotFound{Text: args.Find}, nil
		}
		return reply.Article(text), nil
	})
}

func (env *Env) saveShownPDF(ctx context.Context, t *tab.Tab) (reply.Result, error) {
	if u, err := url.Parse(t.State().URL); err == nil && u.Scheme == "file" {
		return reply.SavedPDF(u.Path), nil
	}
	pdf, err := read.ShownPDF(ctx, t.Page)
	if err != nil {
		return nil, err
	}
	saved, err := env.Output.SaveMasked(env.Output.Path("document", ".pdf"), pdf)
	return reply.SavedPDF(saved), err
}

func savePDF(ctx context.Context, env *Env, args action.SavePDFArgs) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		pdf, err := read.PDF(ctx, t.Page)
		if err != nil {
			return nil, err
		}
		return env.Output.SaveMasked(cmp.Or(args.FilePath, env.Output.Path("page", ".pdf")), env.Output.Mask.PDFTitle(pdf))
	})
}

func listDownloads(ctx context.Context, env *Env, args action.ListDownloadsArgs) (reply.Result, error) {
	return env.Tabs.TellDownloads(ctx, env.Browser, args.Wait.Or(0)), context.Cause(ctx)
}
