// Package read tells what a page shows: as a tree of roles and names, as content, or by whether it meets a condition.
// Reading leaves the page as it was.
//
// A tree is read in two steps. A helper chooses the parts of a document that are needed, and prepares them. Chromium,
// which is the authority on roles and names, is then asked about those parts alone.
package read

import (
	"cmp"
	"context"
	"maps"
	"sync/atomic"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Reader reads one tab's tree, with its frames in place, and remembers what it has read.
type Reader struct {
	page *page.Page
	// latest has each part of the tree as it was last read, and gaps for those that never were.
	latest *snapshot.Node
	// heard says, for each document, which of its changes latest has.
	heard map[int]page.Heard
	busy  atomic.Bool
}

// NewReader returns that of a page.
func NewReader(p *page.Page) *Reader { return &Reader{page: p, heard: map[int]page.Heard{}} }

// Busy reports whether the page is making a tree, and so may be silent for long.
func (r *Reader) Busy() bool { return r.busy.Load() }

// View is a tab's tree at one moment.
type View struct {
	Tree *snapshot.Node
	// Whole says that it has no gaps.
	Whole bool
	// TooMuch says that what was wanted of some document has been left unread, as too large.
	TooMuch bool
	// Outdated says that the earlier trees can no longer fill the gaps.
	Outdated bool
	// Shrank says that something has left the page.
	Shrank bool
	// Large says that some document was too large to be read whole for what has changed in its closed shadow roots.
	Large bool
}

// Whole returns all of the tree. It marks the elements that are given as Within.
func (r *Reader) Whole(ctx context.Context, within ...page.Element) (View, error) {
	return r.read(ctx, func(ctx context.Context, d page.Document) (page.Reading, error) {
		return prepareDocument(d.Frame, r.heard[d.Number], within).Run(ctx)
	})
}

// A preparer has a helper choose and prepare what is to be read of one document.
type preparer func(context.Context, page.Document) (page.Reading, error)

// pass is one reading of the tab.
type pass struct {
	*Reader
	View
	prepare preparer
	// heard is what the reader will have heard if the pass comes to its end.
	heard map[int]page.Heard
}

func (r *Reader) read(ctx context.Context, prepare preparer) (_ View, err error) {
	r.busy.Store(true)
	defer r.busy.Store(false)
	r.page.ForgetOld()
	maps.DeleteFunc(r.heard, func(number int, _ page.Heard) bool { return !r.page.Knows(snapshot.Ref{Document: number}) })
	for tries := 0; ; tries++ {
		p := &pass{r, View{Whole: true}, prepare, map[int]page.Heard{}}
		p.Tree, err = p.document(ctx, r.page.Document(), 0)
		if tries < 3 && (page.Refused(err) || err == nil && !r.page.Knows(p.Tree.Ref)) {
			continue // it navigated meanwhile
		} else if err != nil {
			return View{}, err
		}
		if p.Outdated {
			r.latest = nil
			for number, heard := range r.heard {
				r.heard[number] = page.Heard{Round: heard.Round}
			}
		}
		maps.Copy(r.heard, p.heard)
		r.latest = p.Tree.FilledFrom(r.Latest())
		return p.View, nil
	}
}

// Latest returns each part of the tree as it was last read, or nil if this document has not been.
func (r *Reader) Latest() *snapshot.Node {
	if r.latest == nil || !r.page.Knows(r.latest.Ref) {
		return nil
	}
	return r.latest
}

func (p *pass) document(ctx context.Context, d page.Document, depth int) (*snapshot.Node, error) {
	reading, err := p.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	nodes := newAXNodes(d, reading, p.latest)
	err = nodes.fetch(ctx)
	if reading.Revealed {
		endReading(d.Frame).Post()
	}
	if err != nil {
		return nil, err
	}
	p.View.Whole, p.TooMuch = p.View.Whole && reading.Parts == nil, p.TooMuch || reading.TooMuch
	p.Outdated, p.Shrank, p.Large = p.Outdated || reading.Outdated, p.Shrank || reading.Shrank, p.Large || reading.Large
	if reading.Round != 0 {
		p.heard[d.Number] = page.Heard{Round: reading.Round, Whole: reading.Parts == nil || p.Reader.heard[d.Number].Whole && !p.Outdated}
	}

	maps.Copy(p.page.Eras, nodes.eras)
	root := nodes.tree()
	explain(ctx, p.page, root, nodes.pictures)
	var owners []*snapshot.Node
	for n := range root.All() {
		if n.Role == "textbox" || n.Role == "spinbutton" || n.Role == "searchbox" {
			mask(ctx, d, p.page.Passwords, n)
		} else if (n.Role == snapshot.Frame || n.ARIARole() == "embed") && depth < page.MaxFrameDepth {
			owners = append(owners, n)
		}
	}
	for _, n := range owners {
		p.graft(ctx, n, d, depth)
	}
	return root, context.Cause(ctx)
}

// graft puts a frame's content under its element.
func (p *pass) graft(ctx context.Context, element *snapshot.Node, parent page.Document, depth int) {
	ctx, cancel := context.WithTimeout(ctx, page.FrameTimeout)
	defer cancel()
	child, ok := parent.Element(element.Ref.Node, "").Content(ctx)
	if !ok {
		return
	}
	if _, isPDF := child.PDF(); isPDF {
		element.AddState("shows a PDF, which read_page reads")
	} else if root, err := p.document(ctx, child, depth+1); err != nil {
		element.AddState("unreadable")
	} else {
		element.Name, element.Children = cmp.Or(element.Name, root.Name), root.Children
	}
}
