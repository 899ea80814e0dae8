package input

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	protocol "github.com/chromedp/cdproto/cdp"
	cdpinput "github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// macCommands are the shortcuts that macOS turns into edits before a page's keys are made, and that
// Chromium there would otherwise ignore.
var macCommands = map[kb.Modifier]map[string]string{
	kb.ModifierMeta: {
		"KeyA": "selectAll", "KeyC": "copy", "KeyV": "paste", "KeyX": "cut", "KeyZ": "undo", "Backspace": "deleteToBeginningOfLine",
		"ArrowLeft": "moveToBeginningOfLine", "ArrowRight": "moveToEndOfLine", "ArrowUp": "moveToBeginningOfDocument", "ArrowDown": "moveToEndOfDocument",
	},
	kb.ModifierAlt:                    {"ArrowLeft": "moveWordLeft", "ArrowRight": "moveWordRight", "Backspace": "deleteWordBackward", "Delete": "deleteWordForward"},
	kb.ModifierAlt | kb.ModifierShift: {"ArrowLeft": "moveWordLeftAndModifySelection", "ArrowRight": "moveWordRightAndModifySelection"},
	kb.ModifierMeta | kb.ModifierShift: {
		"KeyZ":      "redo",
		"ArrowLeft": "moveToBeginningOfLineAndModifySelection", "ArrowRight": "moveToEndOfLineAndModifySelection",
		"ArrowUp": "moveToBeginningOfDocumentAndModifySelection", "ArrowDown": "moveToEndOfDocumentAndModifySelection",
	},
}

// editCommand returns the edit that a key stands for on a system, if the browser must be told. A model
// cannot know the system, so Meta works everywhere, and on macOS Control does for the letters.
func editCommand(system, code string, modifiers kb.Modifier) string {
	if system == "darwin" && modifiers&^kb.ModifierShift == kb.ModifierCtrl && strings.HasPrefix(code, "Key") {
		modifiers ^= kb.ModifierCtrl | kb.ModifierMeta
	}
	return macCommands[modifiers][code]
}

// KeyEvent describes a key going down or up, with no text.
func KeyEvent(kind cdpinput.DispatchKeyEventType, k Key, modifiers kb.Modifier) cdpinput.DispatchKeyEventParams {
	params := cdpinput.DispatchKeyEventParams{Type: kind, Modifiers: modifiers.Int64(), Key: k.Name, Code: k.Code, WindowsVirtualKeyCode: k.KeyCode}
	if command := editCommand(runtime.GOOS, k.Code, modifiers); kind == kb.KeyDown && command != "" {
		params.Commands = []string{command}
	}
	return params
}

// InsertText puts a text in place of the selection, with no key.
func InsertText(p cdp.Process, s string) cdp.Pending[protocol.Empty] {
	return cdp.Send(p, cdpinput.InsertText, cdpinput.InsertTextParams{Text: s})
}

// SendKey presses a key or lets it go. It types its text unless a shortcut's modifier is down.
func SendKey(to cdp.Process, kind cdpinput.DispatchKeyEventType, k Key, modifiers kb.Modifier) cdp.Pending[protocol.Empty] {
	if modifiers&kb.ModifierShift != 0 {
		k = k.shifted()
	}
	params := KeyEvent(kind, k, modifiers)
	if kind == kb.KeyDown && modifiers&^kb.ModifierShift == 0 {
		params.Text = k.Text
	}
	return cdp.Send(to, cdpinput.DispatchKeyEvent, params)
}

// Strike holds the keys down in order, and lets them go.
func Strike(to cdp.Process, keys ...Key) cdp.Pending[protocol.Empty] {
	var modifiers kb.Modifier
	for _, k := range keys {
		modifiers |= k.Modifier
		SendKey(to, kb.KeyDown, k, modifiers)
	}
	return release(to, keys, modifiers)
}

func release(to cdp.Process, held []Key, modifiers kb.Modifier) (done cdp.Pending[protocol.Empty]) {
	for _, k := range slices.Backward(held) {
		modifiers &^= k.Modifier
		done = SendKey(to, kb.KeyUp, k, modifiers)
	}
	return done
}

// PressOn presses a combination of ours in an element's frame.
func PressOn(ctx context.Context, e page.Element, combination string) error {
	keys, _ := ParseKeys(combination)
	return Strike(e.Doc.Process, keys...).Wait(ctx)
}

// TypeKeys types a key at a time.
func TypeKeys(ctx context.Context, to cdp.Process, s string) (err error) {
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if err = Strike(to, Typing(r)).Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Composing is the key of an input method, which means nothing by itself.
var Composing = Key{Name: "Process", KeyCode: 229}

// TypeAtOnce puts a text in place of the selection, within the stroke of its last key. The
// page hears keys as it would from an input method, and a long text takes no longer.
func TypeAtOnce(ctx context.Context, to cdp.Process, s string) error {
	if s == "" {
		return Strike(to, NamedKeys()["Backspace"]).Wait(ctx)
	}
	last, _ := utf8.DecodeLastRuneInString(s)
	k := Typing(last)
	if k.Text = ""; !text.IsWordy(last) { // a comma or Enter may mean more
		k = Composing
	}
	SendKey(to, kb.KeyDown, k, 0)
	inserted, released := InsertText(to, s), SendKey(to, kb.KeyUp, k, 0)
	if err := inserted.Wait(ctx); err != nil {
		return err
	}
	return released.Wait(ctx)
}
