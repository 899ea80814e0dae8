package cdp

import (
	"context"
	"errors"
	"fmt"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
)

// ErrClipboard means that the browser's clipboard is the desktop's, which we leave alone.
var ErrClipboard = errors.New("the browser has no clipboard of its own")

// HoldClipboard waits until nobody else uses the clipboard, which all tabs share. The caller must call done.
func (a *Attachment) HoldClipboard(ctx context.Context) (done func(), err error) {
	return a.tracker.holdClipboard(ctx)
}

func (k *tracker) holdClipboard(ctx context.Context) (done func(), err error) {
	select {
	case k.clipboard <- struct{}{}:
		return func() { <-k.clipboard }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// WithClipboard has a text on the clipboard for as long as use runs.
func (b *Browser) WithClipboard(ctx context.Context, text string, use func() error) error {
	return b.atClipboard(ctx, func(p Process) error {
		if _, err := edit(ctx, p, text, "copy"); err != nil {
			return err
		}
		return use()
	})
}

// TakeClipboard returns the text that is on the clipboard, and wipes it.
func (b *Browser) TakeClipboard(ctx context.Context) (text string, err error) {
	err = b.atClipboard(ctx, func(p Process) (err error) {
		text, err = edit(ctx, p, "", "paste")
		return err
	})
	return text, err
}

// atClipboard gives f a tab of its own, where no page can interfere, and then wipes the clipboard.
func (b *Browser) atClipboard(ctx context.Context, f func(Process) error) error {
	if !b.tracker.windowless {
		return ErrClipboard
	}
	done, err := b.tracker.holdClipboard(ctx)
	if err != nil {
		return err
	}
	defer done()
	p, end, err := b.errand(ctx, "")
	if err != nil {
		return err
	}
	defer end()
	Post(p, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	err = f(p)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tabTimeout)
	defer cancel()
	_, wiping := edit(ctx, p, " ", "copy") // nothing at all cannot be copied
	return errors.Join(err, wiping)
}

// edit runs an editing command on a field that holds a text, selected, and returns what it holds then.
func edit(ctx context.Context, p Process, text, command string) (after string, err error) {
	prepare := fmt.Sprintf(`globalThis.field ??= document.body.appendChild(document.createElement("textarea")); field.value = %s; field.focus(); field.select()`, raw(text))
	if _, err := Call(ctx, p, runtime.Evaluate, runtime.EvaluateParams{Expression: prepare}); err != nil {
		return "", err
	}
	if _, err := Call(ctx, p, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{command}}); err != nil {
		return "", err
	}
	r, err := Call(ctx, p, runtime.Evaluate, runtime.EvaluateParams{Expression: "field.value"})
	if err == nil {
		err = decode(r.Result.Value, &after)
	}
	return after, err
}
