package form

import (
	"context"
	"maps"
	"strings"
	"unicode/utf16"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Reveal returns a secret's value, if a document of this origin may have it.
type Reveal func(ctx context.Context, origin string) (string, error)

type secretField struct {
	Origin     string `json:"origin"`
	SingleLine bool   `json:"singleLine"`
	TakesText  bool   `json:"takesText"`
}

// FillSecret is Fill for a value that goes only to the origin for which it is revealed, and is never shown.
func (m *Form) FillSecret(ctx context.Context, e page.Element, reveal Reveal) error {
	target, err := fieldForSecret(e).Run(ctx)
	if err != nil {
		return err
	} else if !target.TakesText {
		return e.Unusable("is not a text field, and only those take a secret")
	}
	f, err := page.Insist(ctx, prepareFill(e, []string{""}, false))
	if err != nil {
		return err
	}
	value, err := reveal(ctx, target.Origin)
	if err != nil {
		return err
	} else if target.SingleLine && strings.Contains(value, "\n") {
		return fault.New(fault.SecretDenied, "the secret has several lines, and %s takes one", e.UID).Advise("Tell the user that its source must give the value alone.")
	}
	// What is known of fields is out of date.
	maps.DeleteFunc(m.actor.Page.Passwords, func(_ snapshot.Ref, secret bool) bool { return !secret })

	put := func(box page.Element, part string) error {
		if err := input.SendKey(e.Doc.Process, kb.KeyDown, input.Composing, 0).Wait(ctx); err != nil {
			return err
		}
		entered, err := enterSecret(box, target.Origin, part).Run(ctx)
		released := input.SendKey(e.Doc.Process, kb.KeyUp, input.Composing, 0)
		if err != nil {
			return err
		} else if !entered {
			return box.Unusable("does not keep the focus")
		}
		return released.Wait(ctx)
	}
	en := entry{e, value, f.Value}
	m.actor.TypedIn, f.Secret = e.Doc.Frame, true
	if f.MaxLength >= 0 && len(utf16.Encode([]rune(value))) > f.MaxLength {
		return m.fillBoxes(ctx, en, f, put)
	} else if err := put(e, value); err != nil {
		return err
	}
	return m.readEntry(ctx, en)
}
