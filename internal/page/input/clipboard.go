package input

import (
	"cmp"
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	cdpinput "github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Clipboard is what the keys for copying and pasting use, in place of the desktop's.
type Clipboard interface {
	Read() desktop.Content
	Write(desktop.Content)
}

// clipboardEdit returns "copy", "cut" or "paste" if a key does that on any system, and otherwise "".
func clipboardEdit(k Key, modifiers kb.Modifier) string {
	switch {
	case k.Name == "Copy", k.Name == "Cut", k.Name == "Paste":
		return strings.ToLower(k.Name)
	case modifiers == kb.ModifierShift:
		return map[string]string{"Insert": "paste", "Delete": "cut"}[k.Name]
	case modifiers&(kb.ModifierCtrl|kb.ModifierMeta) == 0:
		return ""
	case k.Code == "KeyV":
		return "paste"
	case modifiers&kb.ModifierShift != 0:
		return ""
	}
	return map[string]string{"KeyC": "copy", "Insert": "copy", "KeyX": "cut"}[k.Code]
}

// noEdit is a command that succeeds and changes nothing. Given with a key, it keeps the browser from the key's own.
const noEdit = "defaultParagraphSeparator"

// pressKeys is [Strike], with the clipboard's edits done by us.
func (b *Keyboard) pressKeys(ctx context.Context, clipboard Clipboard, keys []Key) (err error) {
	var modifiers kb.Modifier
	var held []Key
	for _, k := range keys {
		modifiers |= k.Modifier
		held = append(held, k)
		if edit := clipboardEdit(k, modifiers); edit == "" {
			SendKey(b.page.Top(), kb.KeyDown, k, modifiers)
		} else if err = b.edit(ctx, clipboard, edit, KeyEvent(kb.KeyDown, k, modifiers)); err != nil {
			break
		}
	}
	return cmp.Or(err, release(b.page.Top(), held, modifiers).Wait(ctx))
}

// edit presses a key, and then does its edit unless the page has taken the key.
func (b *Keyboard) edit(ctx context.Context, clipboard Clipboard, edit string, key cdpinput.DispatchKeyEventParams) error {
	pressedIn := cmp.Or(b.Focus(ctx).Doc.Frame, b.page.Main())
	if err := watch(pressedIn, []string{"keydown"}).Do(ctx); err != nil {
		return err
	}
	key.Commands = []string{noEdit}
	if err := cdp.Send(b.page.Top(), cdpinput.DispatchKeyEvent, key).Wait(ctx); err != nil {
		return err
	}
	fate, _ := fateOf(pressedIn, "keydown").Run(ctx)
	f := b.Focus(ctx) // a grid moves it to a hidden field at the key
	if fate == "taken" || f.UID == "" {
		return context.Cause(ctx)
	}
	if edit == "paste" {
		return b.pasteFrom(ctx, clipboard, f)
	}
	copied, err := copySelection(f.Element, edit).Run(ctx)
	if err == nil && copied.Size() == 0 {
		b.actor.Report(effect.NothingCopied, page.Element{}, "")
	}
	clipboard.Write(copied)
	return err
}

func (b *Keyboard) pasteFrom(ctx context.Context, clipboard Clipboard, f Focus) error {
	content := clipboard.Read()
	if content.Size() == 0 {
		b.actor.Report(effect.NothingToPaste, page.Element{}, "")
		return nil
	}
	return b.pasteAt(ctx, f, content)
}

const middleButton Button = "middle"

// guardSelection is called before the middle button comes up, which on Linux pastes what the person has selected.
// A shield stops that, but there is none in a document that runs no scripts.
func guardSelection(ctx context.Context, a *Actor) {
	if f := NewKeyboard(a).Focus(ctx); f.Kind != "" {
		_ = blurIfScriptless(f.Element).Do(ctx)
	}
}
