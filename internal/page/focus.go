package page

import (
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// theFocus is what errors call an element that the model did not name.
const theFocus = "the field that has the focus"

// focus is the element that keys go to, as it was before they came.
type focus struct {
	Element
	field
}

// focus finds it, in whichever frame or shadow root it is. Its kind is "" if it takes no text.
func (p *Page) focus(ctx context.Context) (f focus) {
	d, within := document{frame: p.mainFrame()}, []any(nil)
	for range 2 * maxFrameDepth {
		found, _ := p.pick(ctx, d, "focusIn", within...)
		if len(found) == 0 {
			break
		}
		node := found[0].Value
		f.Element = p.elementIn(d, found[0], theFocus)
		if root := node.ShadowRoot; root != nil && root.Value.Mode == "closed" {
			handle, _ := p.handle(ctx, p.elementIn(d, *root, theFocus))
			within = []any{handle}
			continue
		}
		child, ok := p.childOf(ctx, f.Element, node.Name)
		if !ok {
			break
		}
		d, within = child, nil
	}
	if f.UID != "" {
		f.field, _ = on[field](ctx, p, f.Element, "readFocused")
	}
	if f.Kind == "text" {
		p.typedIn = f.doc.frame
	}
	return f
}

// childOf returns the document in an element of this name, if it is a frame.
func (p *Page) childOf(ctx context.Context, e Element, name string) (document, bool) {
	if name != "iframe" && name != "frame" {
		return document{}, false
	}
	child, ok := p.childFrame(ctx, e.doc.frame, e.node())
	return document{frame: child, parent: e.Ref.Document, owner: e.Ref.Node}, ok
}

var errNoFocus = fault.New(fault.ActionFailed, "no field has the focus, and the page takes no input without one").Advise("Click a field first, or use fill.")

// Press holds the keys down in order, and lets them go.
func (p *Page) Press(ctx context.Context, clipboard Clipboard, keys ...Key) error {
	f := p.focus(ctx)
	if f.UID != "" { // Enter and Space click a button
		if err := p.holdBackChoosers(ctx, f.doc.process); err != nil {
			return err
		}
	}
	if err := p.pressKeys(ctx, clipboard, keys); err != nil {
		return err
	}
	if k := keys[0]; len(keys) == 1 && f.Kind != "" && !f.Selected && strings.TrimSpace(k.Text) != "" {
		if now, ok := f.changed(ctx, p); ok && now.Value == f.Value {
			p.report(effect.KeyIgnored, Element{}, "")
		}
	}
	return nil
}

// Type types into whatever has the focus, a key at a time.
func (p *Page) Type(ctx context.Context, text string) error {
	f := p.focus(ctx)
	if text != "" && f.Nowhere && !strings.Contains(text, "\t") && !p.hearsKeys(ctx, f.Element) {
		return errNoFocus
	}
	if err := typeKeys(ctx, p.top(), text); err != nil || text == "" || strings.Contains(text, "\t") { // which moves the focus on
		return err
	}
	if f.Kind == "" {
		staying, stop := p.whileStaying(ctx)
		defer stop()
		if now := p.focus(staying); now.Kind == "" || !strings.Contains(now.Value, text) { // the first key may have opened one
			p.report(effect.NoField, Element{}, "")
		}
		return nil
	}
	if f.SingleLine {
		if line, _, submits := strings.Cut(lines(text), "\n"); submits { // after which the field may well be empty
			if now, ok := readBack[field](ctx, p, f.Element, "readFocused"); ok && now.Value != "" && !strings.Contains(now.Value, line) {
				p.reportHeld(Element{}, now, line)
			}
			return nil
		}
	}
	return f.check(ctx, p, text)
}

// Paste pastes into whatever has the focus.
func (p *Page) Paste(ctx context.Context, text, html string) error {
	f := p.focus(ctx)
	if f.UID == "" {
		return errNoFocus
	}
	return p.pasteAt(ctx, f, desktop.Content{desktop.Text: text, "text/html": html})
}

func (p *Page) pasteAt(ctx context.Context, f focus, content desktop.Content) error {
	text, taken, err := p.paste(ctx, f.Element, content, f.Kind != "")
	switch {
	case err != nil:
		return err
	case text == "" && taken: // the page has read a format of its own
		return nil
	case f.Kind != "":
		return f.check(ctx, p, text)
	case !taken:
		return errNoFocus
	}
	p.report(effect.NoField, Element{}, "")
	return nil
}

// paste returns the plain text, and whether the page's own script took it. If not, it is inserted in a field.
func (p *Page) paste(ctx context.Context, e Element, content desktop.Content, isField bool) (plain string, taken bool, err error) {
	pasted, err := on[struct {
		Taken bool   `json:"taken"`
		Text  string `json:"text"`
	}](ctx, p, e, "pasteIn", content)
	if err == nil && !pasted.Taken && isField {
		err = insertText(e.doc.process, pasted.Text).Wait(ctx)
	}
	return pasted.Text, pasted.Taken, err
}

// changed reads the field again, once it has changed or has had time to.
func (f focus) changed(ctx context.Context, p *Page) (field, bool) {
	return readUntil(ctx, p, f.Element, "readFocused", func(now field) bool { return now.Value != f.Value })
}

// check sees that a text has gone into the field.
func (f focus) check(ctx context.Context, p *Page, text string) error {
	now, ok := f.changed(ctx, p)
	if !ok {
		return p.unread(Element{})
	}
	text = lines(text)
	// A rich editor has paragraphs for lines, and a code editor draws no blank line at its end.
	holds := strings.Contains(now.Value, text) || strings.Contains(now.All, text) || f.Kind == "editor" && strings.Contains(fullLines(now.Value), fullLines(text))
	switch {
	case holds && (now.Value != f.Value || f.Selected):
	case now.Value == f.Value:
		return f.failure("took none of the text").Advise("It may be read-only or full, or take only some characters.")
	default:
		p.reportHeld(Element{}, now, text)
	}
	return nil
}

// hearsKeys reports whether anything in an element's document listens to the keyboard.
func (p *Page) hearsKeys(ctx context.Context, e Element) bool {
	body, err := p.resolve(ctx, e, 0)
	if err != nil {
		return true
	}
	var count int
	for _, outer := range []string{"ownerDocument", "ownerDocument.defaultView"} {
		r, err := p.callWith(ctx, e.doc.process, "e => e."+outer, body)
		if err != nil || r.ExceptionDetails != nil {
			return true
		}
		heard, err := askListeners(e.doc.frame, r.Result.ObjectID)(ctx)
		if err != nil {
			return true
		}
		for _, l := range heard.Listeners {
			if strings.HasPrefix(l.Type, "key") {
				count++
			}
		}
	}
	return count > desktop.KeyListeners
}
