package form

import (
	"context"
	"os"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/chromedp/cdproto/dom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// chooserPause is how long an element gets to ask for files before they are dropped on it.
const chooserPause = 200 * time.Millisecond

// fileInput is what a helper reads of one.
type fileInput struct {
	page.Verdict
	Multiple bool `json:"multiple"`
	Count    int  `json:"count"`
	// Accepts is set if it holds a file of another kind.
	Accepts string `json:"accepts"`
}

// Upload gives files to a file input, or to whatever asks for them when it is clicked, or
// else drops them on the element.
func (m *Form) Upload(ctx context.Context, e page.Element, paths []string) error {
	if err := checkSeen(ctx, e, paths); err != nil {
		return err
	}
	inputs, err := page.Relatives(ctx, fileInputOf(e))
	if err != nil {
		return err
	}
	if len(inputs) > 0 {
		field, err := page.Insist(ctx, readFiles(inputs[0]))
		if err != nil {
			return err
		}
		return m.giveFiles(ctx, inputs[0], field.Multiple, paths)
	}

	if err := m.mouse.Click(ctx, e, input.Click{}); err != nil {
		return err
	}
	asked := func() bool { return m.actor.Since.Effects().AskedForFiles }
	if !asked() && m.actor.Pause(ctx, e, chooserPause) && !asked() {
		if dropped, err := m.mouse.DropFiles(ctx, e, paths); dropped {
			return err
		}
	}
	chooser, ok := m.actor.Since.AwaitChooser(ctx, page.Patience)
	if !ok {
		return e.Failure("was clicked, and neither asked for files nor takes a drop").Advise("Use the file input, or the button that opens it.")
	}
	return m.giveFiles(ctx, e.Doc.Element(chooser.Input, e.UID), chooser.Multiple, paths)
}

// checkSeen fails if the browser, which may be confined or on another machine, has another file at a path.
// Where it has none, it would give the page an empty one.
func checkSeen(ctx context.Context, e page.Element, paths []string) error {
	spare, err := page.Relatives(ctx, spareFileInput(e))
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
		seen, err := sizeOfSpareFile(e).Run(ctx)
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

func setFiles(ctx context.Context, field page.Element, paths ...string) error {
	return cdp.Send(field.Doc.Process, dom.SetFileInputFiles, dom.SetFileInputFilesParams{BackendNodeID: protocol.BackendNodeID(field.Ref.Node), Files: paths}).Wait(ctx)
}

func (m *Form) giveFiles(ctx context.Context, field page.Element, multiple bool, paths []string) error {
	if !multiple && len(paths) > 1 {
		return fault.New(fault.InvalidArguments, "%s takes one file", field.UID).Advise("Give one path.")
	}
	if err := setFiles(ctx, field, paths...); err != nil {
		return err
	}
	// An input that a script made for the moment is in no document. It has been told all the same.
	switch held, ok := input.ReadBack(ctx, m.actor, readFiles(field)); {
	case ok && held.Count == 0:
		m.actor.Report(effect.Emptied, field, "")
	case ok && held.Accepts != "":
		m.actor.Report(effect.Unaccepted, field, held.Accepts)
	}
	return nil
}
