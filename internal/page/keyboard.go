package page

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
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

func keyEvent(kind input.DispatchKeyEventType, k Key, modifiers kb.Modifier) input.DispatchKeyEventParams {
	params := input.DispatchKeyEventParams{Type: kind, Modifiers: modifiers.Int64(), Key: k.Name, Code: k.Code, WindowsVirtualKeyCode: k.KeyCode}
	if command := editCommand(runtime.GOOS, k.Code, modifiers); kind == kb.KeyDown && command != "" {
		params.Commands = []string{command}
	}
	return params
}

func insertText(p cdp.Process, text string) cdp.Pending[protocol.Empty] {
	return cdp.Send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// sendKey presses a key or lets it go. It types its text unless a shortcut's modifier is down.
func sendKey(to cdp.Process, kind input.DispatchKeyEventType, k Key, modifiers kb.Modifier) cdp.Pending[protocol.Empty] {
	params := keyEvent(kind, k, modifiers)
	if kind == kb.KeyDown && modifiers&^kb.ModifierShift == 0 {
		if params.Text = k.Text; modifiers != 0 && strings.HasPrefix(k.Code, "Key") {
			params.Text, params.Key = strings.ToUpper(k.Text), strings.ToUpper(k.Name)
		}
	}
	return cdp.Send(to, input.DispatchKeyEvent, params)
}

// strike holds the keys down in order, and lets them go.
func strike(to cdp.Process, keys ...Key) cdp.Pending[protocol.Empty] {
	var modifiers kb.Modifier
	for _, k := range keys {
		modifiers |= k.Modifier
		sendKey(to, kb.KeyDown, k, modifiers)
	}
	return release(to, keys, modifiers)
}

func release(to cdp.Process, held []Key, modifiers kb.Modifier) (done cdp.Pending[protocol.Empty]) {
	for _, k := range slices.Backward(held) {
		modifiers &^= k.Modifier
		done = sendKey(to, kb.KeyUp, k, modifiers)
	}
	return done
}

// pressOn presses a combination of ours in an element's frame.
func pressOn(ctx context.Context, e Element, combination string) error {
	keys, _ := ParseKeys(combination)
	return strike(e.doc.process, keys...).Wait(ctx)
}

// typeKeys types a key at a time.
func typeKeys(ctx context.Context, to cdp.Process, text string) (err error) {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if err = strike(to, typing(r)).Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// composing is the key of an input method, which means nothing by itself.
var composing = Key{Name: "Process", KeyCode: 229}

// typeAtOnce puts a text in place of the selection, within the stroke of its last key. The
// page hears keys as it would from an input method, and a long text takes no longer.
func typeAtOnce(ctx context.Context, to cdp.Process, text string) error {
	if text == "" {
		return strike(to, namedKeys()["Backspace"]).Wait(ctx)
	}
	last, _ := utf8.DecodeLastRuneInString(text)
	k := typing(last)
	if k.Text = ""; !unicode.IsLetter(last) && !unicode.IsDigit(last) { // a comma or Enter may mean more
		k = composing
	}
	sendKey(to, kb.KeyDown, k, 0)
	inserted, released := insertText(to, text), sendKey(to, kb.KeyUp, k, 0)
	if err := inserted.Wait(ctx); err != nil {
		return err
	}
	return released.Wait(ctx)
}
