package page

import (
	"context"
	"maps"
	"strings"
	"unicode/utf16"

	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// Reveal returns a secret's value, if a document of this origin may have it.
type Reveal func(ctx context.Context, origin string) (string, error)

// FillSecret is Fill for a value that goes only to the origin for which it is revealed, and is never shown.
func (p *Page) FillSecret(ctx context.Context, e Element, reveal Reveal) error {
	target, err := on[struct {
		Origin     string `json:"origin"`
		SingleLine bool   `json:"singleLine"`
		TakesText  bool   `json:"takesText"`
	}](ctx, p, e, "fieldForSecret")
	if err != nil {
		return err
	} else if !target.TakesText {
		return e.unusable("is not a text field, and only those take a secret")
	}
	f, err := insist[field](ctx, p, e, "prepareFill", []string{""}, false)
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
	maps.DeleteFunc(p.secret, func(_ snapshot.Ref, secret bool) bool { return !secret })

	put := func(box Element, part string) error {
		if err := sendKey(e.doc.process, kb.KeyDown, composing, 0).Wait(ctx); err != nil {
			return err
		}
		entered, err := on[bool](ctx, p, box, "enterSecret", target.Origin, part)
		released := sendKey(e.doc.process, kb.KeyUp, composing, 0)
		if err != nil {
			return err
		} else if !entered {
			return box.unusable("does not keep the focus")
		}
		return released.Wait(ctx)
	}
	en := entry{e, value, f.Value}
	p.typedIn, f.Secret = e.doc.frame, true
	if f.MaxLength >= 0 && len(utf16.Encode([]rune(value))) > f.MaxLength {
		return p.fillBoxes(ctx, en, f, put)
	} else if err := put(e, value); err != nil {
		return err
	}
	return p.readEntry(ctx, en)
}
