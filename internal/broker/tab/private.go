package tab

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
)

// maxPrivate is more than the boxes of a code and the fields of a card.
const maxPrivate = 32

// NotePrivate remembers a field that has been given a password, a code or a card's number.
func (t *Tab) NotePrivate(field page.Element) {
	if field.UID != "" && !slices.ContainsFunc(t.private, func(e page.Element) bool { return e.Ref == field.Ref }) {
		t.private = append(t.private[max(0, len(t.private)-maxPrivate+1):], field)
	}
}

// ShowsPrivate reports whether a picture of the tab could show what such a field holds.
func (t *Tab) ShowsPrivate(ctx context.Context) bool {
	t.private = slices.DeleteFunc(t.private, func(e page.Element) bool { return !e.Doc.Current() })
	return slices.ContainsFunc(page.Each(ctx, t.private, read.ShowsEntry), func(shows *bool) bool { return shows != nil && *shows })
}
