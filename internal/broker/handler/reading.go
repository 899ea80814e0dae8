package handler

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/markdown"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

func init() {
	Register(action.ReadPage, inTab(readPage))
	Register(action.ListDownloads, listDownloads)
}

func readPage(ctx context.Context, env *Env, t *tab.Tab, args action.ReadPageArgs) (reply.Result, error) {
	reading, err := env.contentOf(ctx, t, args)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(args.Find) != "" {
		if reading.Content = reply.Article(markdown.Find(string(reading.Content), args.Find)); reading.Content == "" {
			return reply.NotFound(args.Find, false) + reply.Line("\n"+reading.Note), nil
		}
	}
	if args.FilePath == "" {
		return reading, nil
	}
	saved, err := env.Output.SaveResult(args.FilePath, reading.Content, "\n")
	return reply.Line(strings.TrimSpace(saved.String() + "\n" + reading.Note)), err
}

func (env *Env) contentOf(ctx context.Context, t *tab.Tab, args action.ReadPageArgs) (r reply.Reading, err error) {
	root, err := env.element(ctx, t, args.Root)
	if err != nil {
		return r, err
	}
	pdfs, alone := shownPDFs(ctx, t, root)
	if alone {
		return env.readPDF(ctx, pdfs[0], args.Pages)
	} else if args.Pages != "" && pdfs == nil {
		return r, action.ReadPage.Misuse("pages is for a PDF, and none is shown")
	}
	faded, hide := read.ShowFaded(ctx, t.Page.Main())
	content, isArticle, err := read.Content(ctx, t.Page, root.OrNil())
	hide()
	if err != nil {
		return r, err
	}
	if !args.All && strings.TrimSpace(args.Find) == "" {
		if address, _ := url.Parse(t.State().URL); isArticle && address != nil {
			if article, omitted := markdown.Article(content, address); article != nil {
				content, r.Note = article, reply.AroundArticle(omitted)
			}
		}
		markdown.MainPart(content)
	}
	text, err := markdown.Of(content, markdown.Options{Origin: t.Origin(), NoLinks: args.Links != nil && !*args.Links})
	r.Note, r.Content = r.Note+t.Tree.Undrawn(ctx)+reply.UntriedText(faded.Untried), reply.Article(text)
	for _, shown := range pdfs {
		framed, err := env.readPDF(ctx, shown, args.Pages)
		if err != nil {
			framed.Note = "A frame shows a PDF that cannot be read: " + fault.From(err).Message
		}
		r.Note, r.Content = r.Note+"\n"+framed.Note, r.Content+"\n\n"+framed.Content
	}
	return reply.Reading{Note: strings.TrimSpace(r.Note), Content: r.Content}, cmp.Or(err, context.Cause(ctx))
}

func listDownloads(ctx context.Context, env *Env, args action.ListDownloadsArgs) (reply.Result, error) {
	return env.Tabs.News.TellDownloads(ctx, env.Browser, args.Wait.Or(0)), context.Cause(ctx)
}
