package input

import (
	"context"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// theFocus is what errors call an element that the model did not name.
const theFocus = "the field that has the focus"

// Keyboard is a tab's. Its methods are for an action that has begun.
type Keyboard struct {
	actor *Actor
	page  *page.Page
}

// NewKeyboard returns that of an actor's tab.
func NewKeyboard(a *Actor) *Keyboard { return &Keyboard{a, a.Page} }

// Focus is the element that keys go to, as it was before they came. Its kind is "" if it takes no text.
type Focus struct {
	page.Element
	Field
}

// Focus finds it, in whichever frame or shadow root it is.
func (b *Keyboard) Focus(ctx context.Context) (f Focus) {
	d, root := b.page.Document(), (*page.Element)(nil)
	for range 2 * page.MaxFrameDepth {
		found, _ := focusIn(d.Frame, root).Run(ctx)
		if len(found) == 0 {
			break
		}
		f.Element = d.Element(found[0].ID, theFocus)
		if closed := found[0].ClosedRoot; closed != 0 {
			root = new(d.Element(closed, theFocus))
			continue
		}
		if !found[0].IsFrame() {
			break
		}
		child, ok := f.Content(ctx)
		if !ok {
			break
		}
		d, root = child, nil
	}
	if f.UID != "" {
		f.Field, _ = ReadFocused(f.Element).Run(ctx)
		f.Secret = f.Secret || b.page.Passwords[f.Ref]
	}
	if f.Kind == "text" {
		b.actor.TypedIn = f.Doc.Frame
	}
	return f
}

var errNoFocus = fault.New(fault.ActionFailed, "no field has the focus, and the page takes no input without one").Advise("Click a field first, or use fill.")

// Press holds the keys down in order, and lets them go.
func (b *Keyboard) Press(ctx context.Context, clipboard Clipboard, keys ...Key) error {
	f := b.Focus(ctx)
	if f.UID != "" { // Enter and Space click a button
		if err := b.actor.holdBackChoosers(ctx, f.Doc.Process); err != nil {
			return err
		}
	}
	if err := b.pressKeys(ctx, clipboard, keys); err != nil {
		return err
	}
	if k := keys[0]; len(keys) == 1 && f.Kind != "" && !f.Selected && strings.TrimSpace(k.Text) != "" {
		if now, ok := f.changed(ctx, b); ok && now.Value == f.Value {
			b.actor.Report(effect.KeyIgnored, page.Element{}, "")
		}
	}
	return nil
}

// Submit is Press for the key that ends some typing. What was found in the field before the key may no longer be there.
func (b *Keyboard) Submit(ctx context.Context, clipboard Clipboard, keys ...Key) error {
	f, i := b.Focus(ctx), slices.IndexFunc(b.actor.Findings, func(f effect.Finding) bool { return f.Kind == effect.Holds })
	if err := b.Press(ctx, clipboard, keys...); err != nil || i < 0 {
		return err
	}
	if now, ok := f.changed(ctx, b); ok && now.Value != f.Value {
		b.actor.Findings[i].Text = Excerpt(now.Value, "")
	}
	return nil
}

// Type types into whatever has the focus, a key at a time.
func (b *Keyboard) Type(ctx context.Context, text string) error {
	f := b.Focus(ctx)
	if text != "" && f.Nowhere && !strings.Contains(text, "\t") && !hearsKeys(ctx, f.Element) {
		return errNoFocus
	}
	if err := TypeKeys(ctx, b.page.Top(), text); err != nil || text == "" || strings.Contains(text, "\t") { // which moves the focus on
		return err
	}
	if f.Kind == "" {
		staying, stop := b.actor.Since.WhileStaying(ctx)
		defer stop()
		if now := b.Focus(staying); now.Kind == "" || !strings.Contains(now.Value, text) { // the first key may have opened one
			b.actor.Report(effect.NoField, page.Element{}, "")
		}
		return nil
	}
	if f.SingleLine {
		if line, _, submits := strings.Cut(Lines(text), "\n"); submits { // after which the field may well be empty
			if now, ok := ReadBack(ctx, b.actor, ReadFocused(f.Element)); ok && now.Value != "" && !strings.Contains(now.Value, line) {
				b.actor.ReportHeld(page.Element{}, now, line)
			}
			return nil
		}
	}
	return f.check(ctx, b, text)
}

// Paste pastes into whatever has the focus.
func (b *Keyboard) Paste(ctx context.Context, text, html string) error {
	f := b.Focus(ctx)
	if f.UID == "" {
		return errNoFocus
	}
	return b.pasteAt(ctx, f, desktop.Content{desktop.Text: text, "text/html": html})
}

func (b *Keyboard) pasteAt(ctx context.Context, f Focus, content desktop.Content) error {
	text, taken, err := PasteIn(ctx, f.Element, content, f.Kind != "")
	switch {
	case err != nil:
		return err
	case text == "" && taken: // the page has read a format of its own
		return nil
	case f.Kind != "":
		return f.check(ctx, b, text)
	case !taken:
		return errNoFocus
	}
	b.actor.Report(effect.NoField, page.Element{}, "")
	return nil
}

type pasted struct {
	Taken bool   `json:"taken"`
	Text  string `json:"text"`
}

// PasteIn returns the plain text, and whether the page's own script took it. If not, it is inserted in a field.
func PasteIn(ctx context.Context, e page.Element, content desktop.Content, isField bool) (plain string, taken bool, err error) {
	pasted, err := pasteIn(e, content).Run(ctx)
	if err == nil && !pasted.Taken && isField {
		err = InsertText(e.Doc.Process, pasted.Text).Wait(ctx)
	}
	return pasted.Text, pasted.Taken, err
}

// changed reads the field again, once it has changed or has had time to.
func (f Focus) changed(ctx context.Context, b *Keyboard) (Field, bool) {
	return ReadUntil(ctx, b.actor, ReadFocused(f.Element), func(now Field) bool { return now.Value != f.Value })
}

// check sees that a text has gone into the field.
func (f Focus) check(ctx context.Context, b *Keyboard, text string) error {
	now, ok := f.changed(ctx, b)
	if !ok {
		return b.actor.Unread(page.Element{})
	}
	text = Lines(text)
	// A rich editor has paragraphs for lines, and a code editor draws no blank line at its end.
	holds := strings.Contains(now.Value, text) || strings.Contains(now.All, text) || f.Kind == "editor" && strings.Contains(FullLines(now.Value), FullLines(text))
	switch {
	case holds && (now.Value != f.Value || f.Selected):
	case f.Kind == "terminal" && now.Pictured:
		b.actor.Report(effect.Pictured, page.Element{}, "")
	case f.Kind == "terminal" && now.Value == f.Value:
		b.actor.Report(effect.Unechoed, page.Element{}, "")
	case f.Kind == "terminal": // which shows whatever its program makes of it
	case now.Value == f.Value:
		return f.Failure("took none of the text").Advise("It may be read-only or full, or take only some characters.")
	default:
		b.actor.ReportHeld(page.Element{}, now, text)
	}
	return nil
}

// hearsKeys reports whether anything in an element's document may listen to the keyboard.
func hearsKeys(ctx context.Context, e page.Element) bool {
	count, err := e.KeyListeners(ctx)
	return err != nil || count > desktop.KeyListeners
}
