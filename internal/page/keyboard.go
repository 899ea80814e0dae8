package page

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
)

// On macOS these shortcuts belong to the menu bar, which a page's keys never reach.
var metaCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyV": "paste", "KeyX": "cut", "KeyZ": "undo"}

func keyEvent(kind input.DispatchKeyEventType, k Key, modifiers kb.Modifier) input.DispatchKeyEventParams {
	params := input.DispatchKeyEventParams{Type: kind, Modifiers: modifiers.Int64(), Key: k.Name, Code: k.Code, WindowsVirtualKeyCode: k.KeyCode}
	if command := metaCommands[k.Code]; kind == kb.KeyDown && modifiers == kb.ModifierMeta && command != "" {
		params.Commands = []string{command}
	}
	return params
}

func insertText(p cdp.Process, text string) cdp.Pending[protocol.Empty] {
	return cdp.Send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Press holds the keys down in order, and lets them go.
func (p *Page) Press(ctx context.Context, keys ...Key) error {
	var modifiers kb.Modifier
	var done cdp.Pending[protocol.Empty]
	send := func(kind input.DispatchKeyEventType, k Key) {
		params := keyEvent(kind, k, modifiers)
		if kind == kb.KeyDown && modifiers&^kb.ModifierShift == 0 {
			if params.Text = k.Text; modifiers != 0 && strings.HasPrefix(k.Code, "Key") {
				params.Text, params.Key = strings.ToUpper(k.Text), strings.ToUpper(k.Name)
			}
		}
		done = cdp.Send(p.top(), input.DispatchKeyEvent, params)
	}
	for _, k := range keys {
		modifiers |= k.Modifier
		send(kb.KeyDown, k)
	}
	for _, k := range slices.Backward(keys) {
		modifiers &^= k.Modifier
		send(kb.KeyUp, k)
	}
	return done.Wait(ctx)
}

// Type types into whatever has the focus, a key at a time.
func (p *Page) Type(ctx context.Context, text string) (err error) {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if k := typing(r); k.Code != "" {
			err = p.Press(ctx, k)
		} else {
			err = insertText(p.top(), k.Text).Wait(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Fill sets a field's text, chooses an option, or ticks a box.
func (p *Page) Fill(ctx context.Context, e Element, value string) error {
	v, err := p.insist(ctx, e, "fill", value)
	switch {
	case err != nil || v.Next == "":
		return err
	case v.Next == "toggle":
		return p.toggle(ctx, e, value)
	default:
		return insertText(e.doc.process, value).Wait(ctx)
	}
}

func (p *Page) toggle(ctx context.Context, e Element, value string) error {
	want, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	if err != nil {
		return fault.New(fault.InvalidArguments, "%s is a box to tick", e.UID).Advise(`Give "true" or "false".`)
	}
	if checked, err := on[bool](ctx, p, e, "isChecked"); err != nil || checked == want {
		return err
	}
	if err := p.Click(ctx, e, 1); err != nil {
		return err
	}
	for range 10 { // a framework may draw it a little later, or replace it
		if checked, err := on[bool](ctx, p, e, "isChecked"); err != nil || checked == want {
			return context.Cause(ctx)
		}
		time.Sleep(RetryPause)
	}
	return fault.New(fault.ActionFailed, "%s was clicked, and did not change", e.UID).Advise("A radio button is cleared by choosing another.")
}
