package handler

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
)

func init() {
	Register(action.ReadPage, readPage)
	Register(action.SavePDF, savePDF)
	Register(action.ListDownloads, listDownloads)
}

func readPage(ctx context.Context, env *Env, _ action.None) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		markdown, err := t.Page.Markdown(ctx)
		return reply.Article(markdown), err
	})
}

func savePDF(ctx context.Context, env *Env, args action.SavePDFArgs) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		pdf, err := t.Page.PDF(ctx)
		if err != nil {
			return nil, err
		}
		return save(cmp.Or(args.FilePath, env.Output.Path("page", ".pdf")), pdf)
	})
}

func listDownloads(ctx context.Context, env *Env, args action.ListDownloadsArgs) (reply.Result, error) {
	return env.Tabs.TellDownloads(ctx, env.Browser, args.Wait.Or(0)), context.Cause(ctx)
}
