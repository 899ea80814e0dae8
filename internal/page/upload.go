package page

import (
	"context"
	"os"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// chooserPause is how long an element gets to ask for files before they are dropped on it.
const chooserPause = 200 * time.Millisecond

// fileInput is what a helper reads of one.
type fileInput struct {
	verdict
	Multiple bool `json:"multiple"`
	Count    int  `json:"count"`
	// Accepts is set if it holds a file of another kind.
	Accepts string `json:"accepts"`
}

// Upload gives files to a file input, or to whatever asks for them when it is clicked, or
// else drops them on the element.
func (p *Page) Upload(ctx context.Context, e Element, paths []string) error {
	if err := p.checkSeen(ctx, e, paths); err != nil {
		return err
	}
	inputs, err := p.relatives(ctx, e, "fileInputOf")
	if err != nil {
		return err
	}
	if len(inputs) > 0 {
		field, err := insist[fileInput](ctx, p, inputs[0], "readFiles")
		if err != nil {
			return err
		}
		return p.giveFiles(ctx, inputs[0], field.Multiple, paths)
	}

	before := read(p, func(s *state) int { return s.choosers })
	var chooser chooser
	asked := func(s *state) bool { chooser = s.chooser; return s.choosers > before }
	if err := p.Click(ctx, e, Click{}); err != nil {
		return err
	}
	if !read(p, asked) && p.pause(ctx, e, chooserPause) && !read(p, asked) {
		if dropped, err := p.dropFiles(ctx, e, paths); dropped {
			return err
		}
	}
	if !p.until(ctx, Patience, asked) {
		return e.failure("was clicked, and neither asked for files nor takes a drop").Advise("Use the file input, or the button that opens it.")
	}
	e.Ref.Node = int(chooser.input)
	return p.giveFiles(ctx, e, chooser.multiple, paths)
}

// checkSeen fails if the browser, which may be confined or on another machine, has another file at a path.
// Where it has none, it would give the page an empty one.
func (p *Page) checkSeen(ctx context.Context, e Element, paths []string) error {
	spare, err := p.relatives(ctx, e, "spareFileInput")
	if err != nil || len(spare) == 0 {
		return err
	}
	for _, path := range paths {
		before, err := os.Stat(path)
		if err != nil || before.IsDir() {
			continue
		}
		if err := setFiles(ctx, spare[0], path); err != nil {
			return err
		}
		seen, err := on[int64](ctx, p, e, "sizeOfSpareFile")
		if err != nil {
			return err
		}
		if after, err := os.Stat(path); err == nil && (seen < before.Size() || seen > after.Size()) { // it may be growing
			return fault.New(fault.ActionFailed, "the browser does not see the file %s that is here; nothing was uploaded", text.Quote(path, 200)).
				Advise("It is in a sandbox or on another machine. Ask the user to upload the file, at request_user.")
		}
	}
	return nil
}

func setFiles(ctx context.Context, field Element, paths ...string) error {
	return cdp.Send(field.doc.process, dom.SetFileInputFiles, dom.SetFileInputFilesParams{BackendNodeID: field.node(), Files: paths}).Wait(ctx)
}

func (p *Page) giveFiles(ctx context.Context, field Element, multiple bool, paths []string) error {
	switch {
	case field.Ref.Node == 0:
		return field.failure("asks for files through the File System Access API, which only a person can answer").Advise("Drop them on another element, or use request_user.")
	case !multiple && len(paths) > 1:
		return fault.New(fault.InvalidArguments, "%s takes one file", field.UID).Advise("Give one path.")
	}
	if err := setFiles(ctx, field, paths...); err != nil {
		return err
	}
	// An input that a script made for the moment is in no document. It has been told all the same.
	switch held, ok := readBack[fileInput](ctx, p, field, "readFiles"); {
	case ok && held.Count == 0:
		p.report(effect.Emptied, field, "")
	case ok && held.Accepts != "":
		p.report(effect.Unaccepted, field, held.Accepts)
	}
	return nil
}

func (p *Page) dropFiles(ctx context.Context, e Element, paths []string) (dropped bool, err error) {
	at, err := p.aim(ctx, e, "drop")
	if err != nil {
		return false, err
	}
	const copying = 1
	requests := read(p, func(s *state) int { return s.sent })
	dropped, err = p.drop(ctx, e.doc.frame, at, &input.DragData{Items: []*input.DragDataItem{}, Files: paths, DragOperationsMask: copying}, false)
	if !dropped || err != nil {
		return false, err
	}
	kind := effect.Dropped
	if p.dropIgnored(ctx, e.doc.frame, requests) {
		kind = effect.DropIgnored
	}
	p.report(kind, e, "")
	return true, nil
}
