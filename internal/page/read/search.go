package read

import (
	"context"
	"html"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Query says what is looked for: one of some texts, in any case, or else a role. The zero value looks for nothing,
// and so reads only a document that is small enough to cost nothing.
type Query struct {
	Texts []string `json:"texts"`
	Role  string   `json:"role"`
	// Frugal gives up sooner than read all of a large document.
	Frugal bool `json:"frugal"`
	// Within are the elements to look inside, if any. The tree marks them.
	Within []page.Element `json:"-"`
}

// Search returns as much of the tree as is needed to find something in it.
func (r *Reader) Search(ctx context.Context, q Query) (View, error) {
	return r.read(ctx, func(ctx context.Context, d page.Document) (page.Reading, error) {
		reading, err := prepareSearch(d.Frame, r.heard[d.Number], q, q.Within).Run(ctx)
		seeks := q.Texts != nil || q.Role != "" || q.Within != nil
		if err == nil && seeks && !reading.TooMuch && q.missesClosedRoot(ctx, d, reading) {
			return prepareDocument(d.Frame, r.heard[d.Number], q.Within).Run(ctx)
		}
		return reading, err
	})
}

// Heard returns what has been read of the main document, for an action to prepare the reading of its changes.
func (r *Reader) Heard() *page.Heard { return new(r.heard[r.page.Document().Number]) }

// Changes reads the parts that have changed, and returns the tree with the others as they were last read.
// prepared is what an action's finish has made ready in the main document, or nil.
func (r *Reader) Changes(ctx context.Context, prepared *page.Reading) (View, error) {
	v, err := r.read(ctx, func(ctx context.Context, d page.Document) (reading page.Reading, err error) {
		if prepared != nil {
			reading, prepared = *prepared, nil
		} else {
			reading, err = prepareChanges(d.Frame, r.heard[d.Number], false).Run(ctx)
		}
		if err == nil && !reading.Large && (Query{}).missesClosedRoot(ctx, d, reading) {
			return prepareChanges(d.Frame, r.heard[d.Number], true).Run(ctx)
		}
		return reading, err
	})
	if err != nil {
		return View{}, err
	}
	v.Tree, v.Whole = r.latest, !r.latest.HasGap()
	return v, nil
}

// Current returns the whole tree if that can be had without reading it all, and otherwise nil. changed is the round
// in which an element's document has last changed.
func (r *Reader) Current(ctx context.Context, changed int) *snapshot.Node {
	if r.Latest() == nil || r.latest.HasGap() {
		return nil
	}
	if len(r.heard) == 1 && changed <= r.Heard().Round {
		return r.latest
	}
	if v, _ := r.Changes(ctx, nil); v.Whole {
		return v.Tree
	}
	return nil
}

// HasClosedRoot reports whether the main document has a shadow root that no watcher sees.
func (r *Reader) HasClosedRoot(ctx context.Context) bool {
	return Query{}.missesClosedRoot(ctx, r.page.Document(), page.Reading{Parts: []page.Node{}, Document: page.Node{ID: r.latest.Ref.Node}})
}

// missesClosedRoot reports whether a reading of some parts may leave out something in a shadow root that no script
// can see. Only the document's markup tells.
func (q Query) missesClosedRoot(ctx context.Context, d page.Document, reading page.Reading) bool {
	if reading.Parts == nil {
		return false
	}
	params := dom.GetOuterHTMLParams{BackendNodeID: protocol.BackendNodeID(reading.Document.ID), IncludeShadowDOM: new(true)}
	markup, _ := cdp.Call(ctx, d.Process, dom.GetOuterHTML, params) // a failure comes again at the next command
	return q.mayBeInClosedRoot(markup.OuterHTML)
}

// mayBeInClosedRoot looks in a document's markup at the shadow roots that no script can.
func (q Query) mayBeInClosedRoot(markup string) bool {
	const closedRoot, start, end = `<template shadowrootmode="closed"`, "<template", "</template>"
	for {
		var found bool
		if _, markup, found = strings.Cut(markup, closedRoot); !found {
			return false
		}
		var root strings.Builder
		for open := 1; open > 0 && markup != ""; {
			var part string
			part, markup, _ = strings.Cut(markup, end)
			root.WriteString(part)
			open += strings.Count(part, start) - 1
		}
		content := strings.ToLower(text.AsRead(html.UnescapeString(root.String())))
		lacks := func(word string) bool { return !strings.Contains(content, word) }
		holds := func(s string) bool {
			return !slices.ContainsFunc(strings.Fields(strings.ToLower(text.AsRead(s))), lacks)
		}
		if q.Texts == nil || holds("<iframe") || slices.ContainsFunc(q.Texts, holds) {
			return true
		}
	}
}
