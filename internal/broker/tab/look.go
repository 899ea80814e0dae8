package tab

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// maxLine is how much of an element's line is shown outside a snapshot.
const maxLine = 200

// View is a tab's tree at one moment.
type View struct {
	read.View
	took time.Duration
}

// Tree is a tab's page as the model knows it: its elements' uids, what the model has heard, and the search for more.
// It is for work under [Tab.Do].
type Tree struct {
	Page   *page.Page
	tab    *Tab
	reader *read.Reader
	uids   uids
	seen   seen
}

// Look returns the tab's whole tree, in which some elements are marked Within.
func (t *Tree) Look(ctx context.Context, within ...page.Element) (View, error) {
	started := time.Now()
	v, err := t.reader.Whole(ctx, within...)
	return t.saw(v, started), err
}

// Query returns as much of the tree as it takes to find something.
func (t *Tree) Query(ctx context.Context, q read.Query) (View, error) {
	started := time.Now()
	v, err := t.reader.Search(ctx, q)
	return t.saw(v, started), err
}

// Trees returns the tree as it was last read, and the same if that is whole and up to date. Either may be nil.
func (t *Tree) Trees(ctx context.Context, near page.Identity) (latest, current *snapshot.Node) {
	current = t.reader.Current(ctx, near.Changed)
	return t.reader.Latest(), current
}

func (t *Tree) saw(v read.View, started time.Time) View {
	if v.Tree != nil {
		t.sawDocument(v.Tree.Ref.Document)
	}
	if v.Whole {
		t.uids.prune(v.Tree)
	}
	return View{v, time.Since(started)}
}

func (t *Tree) sawDocument(number int) {
	if t.seen.document != number {
		t.seen, t.uids = seen{document: number}, uids{}
	}
}

// Pause waits before another look, the longer the more this one cost.
func (v View) Pause(ctx context.Context) {
	select {
	case <-time.After(max(page.RetryPause, v.took)):
	case <-ctx.Done():
	}
}
