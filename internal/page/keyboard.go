package page

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/key"
)

// On macOS these shortcuts belong to the menu bar, which a page's keys never reach.
var metaCommands = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyV": "paste", "KeyX": "cut", "KeyZ": "undo"}

// keyEvent returns the arguments of Input.dispatchKeyEvent.
func keyEvent(kind string, k key.Key, modifiers int) object {
	params := object{"type": kind, "modifiers": modifiers, "key": k.Name, "code": k.Code, "windowsVirtualKeyCode": k.KeyCode}
	if command := metaCommands[k.Code]; kind == "keyDown" && modifiers == key.Meta && command != "" {
		params["commands"] = []string{command}
	}
	return params
}

// Press holds the keys down in order, and lets them go.
func (p *Page) Press(ctx context.Context, keys ...key.Key) error {
	var modifiers int
	var done func(context.Context, any) error
	send := func(kind string, k key.Key) {
		params := keyEvent(kind, k, modifiers)
		if kind == "keyDown" && modifiers&^key.Shift == 0 {
			if params["text"] = k.Text; modifiers != 0 && strings.HasPrefix(k.Code, "Key") {
				params["text"], params["key"] = strings.ToUpper(k.Text), strings.ToUpper(k.Name)
			}
		}
		done = p.post(p.tab.Top(), "Input.dispatchKeyEvent", params)
	}
	for _, k := range keys {
		modifiers |= k.Modifier
		send("keyDown", k)
	}
	for _, k := range slices.Backward(keys) {
		modifiers &^= k.Modifier
		send("keyUp", k)
	}
	return done(ctx, nil)
}

// Type types into whatever has the focus, a key at a time.
func (p *Page) Type(ctx context.Context, text string) (err error) {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if k := key.Typing(r); k.Code != "" {
			err = p.Press(ctx, k)
		} else {
			err = p.call(ctx, "Input.insertText", object{"text": k.Text}, nil)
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
		return p.post(e.doc.process, "Input.insertText", object{"text": value})(ctx, nil)
	}
}

func (p *Page) toggle(ctx context.Context, e Element, value string) error {
	want, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(value)))
	if err != nil {
		return fault.New(fault.InvalidArguments, "%s is a box to tick", e.UID).Advise(`Give "true" or "false".`)
	}
	var checked bool
	if err := p.on(ctx, e, "isChecked", &checked); err != nil || checked == want {
		return err
	}
	if err := p.Click(ctx, e, 1); err != nil {
		return err
	}
	for range 10 { // a framework may draw it a little later, or replace it
		if p.on(ctx, e, "isChecked", &checked) != nil || checked == want {
			return context.Cause(ctx)
		}
		time.Sleep(RetryPause)
	}
	return fault.New(fault.ActionFailed, "%s was clicked, and did not change", e.UID).Advise("A radio button is cleared by choosing another.")
}
