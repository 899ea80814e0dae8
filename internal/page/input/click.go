package input

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"

	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxMisses is how many points of an element are tried, when it keeps moving from under the mouse.
const maxMisses = 6

// Click says how to click. The zero value is once, with the left button.
type Click struct {
	Button    Button
	Modifiers []Key
	Count     int
}

// ClickAt clicks at a point.
func (m *Mouse) ClickAt(ctx context.Context, at page.Point, c Click) error {
	if err := m.checkInView(ctx, at); err != nil {
		return err
	}
	return m.withButton(ctx, m.page.FrameAt(ctx, at), c.Button, func() error { return m.click(ctx, at, c) })
}

// Click clicks an element once it is enabled, still and uncovered. A press that would land on
// anything else is kept from the page, and made again.
func (m *Mouse) Click(ctx context.Context, e page.Element, c Click) error {
	return m.withButton(ctx, e.Doc.Frame, c.Button, func() error {
		for misses := 0; ; misses++ {
			l, err := m.tryClick(ctx, e, c, misses)
			switch {
			case err != nil:
				return err
			case l.Landed == "unseen":
				m.actor.Report(effect.PressUnseen, e, "")
			case (l.Landed == "missed" || l.Landed == "shifted") && misses < maxMisses:
				continue
			case l.Landed == "slipped" || l.Landed == "shifted":
				m.actor.Report(effect.Slipped, e, "")
			case l.Landed == "missed":
				return e.Failure("moves from under the mouse, and each press would have landed on " + l.On).Advise("Nothing was clicked. Try hover first, or the keyboard.")
			}
			return nil
		}
	})
}

// landing is where a press went.
type landing struct {
	// Landed is hit, missed or unseen; or "" if the document has gone. It is slipped if the element was
	// elsewhere at the release, and shifted if that came of a field's losing the focus.
	Landed string `json:"landed"`
	On     string `json:"on"`
}

// landingPause is how long the page gets to tell of a click that it has had, before it is asked.
const landingPause = 50 * time.Millisecond

func (m *Mouse) tryClick(ctx context.Context, e page.Element, c Click, misses int) (l landing, err error) {
	a, f := m.actor, e.Doc.Frame
	s := *cmp.Or(a.aimed, &spot{})
	if a.aimed, a.guarded = nil, f; s.Next == "" || s.Problem != "" {
		if s, err = page.Insist(ctx, prepareClick(e, misses)); err != nil || s.Next == "" {
			return l, err
		}
	}
	at, err := inTab(ctx, e, s)
	if err != nil {
		return l, err
	}
	landed := awaitLanding(f).Start(ctx) // asked first, since a click that navigates would hold the question back
	if err := m.click(ctx, at, c); err != nil {
		return l, err
	}
	soon, cancel := context.WithTimeout(ctx, landingPause)
	defer cancel()
	l, err = landed(soon)
	if l.Landed != "hit" { // the guard must not keep the next input from the page
		endGuard(f).Post()
	}
	if err != nil && soon.Err() != nil {
		ctx, cancel := context.WithTimeout(ctx, page.ClickTimeout)
		defer cancel()
		l, _ = landed(ctx)
	}
	return l, nil
}

// click sends the mouse's events together, so that a dialog between them leaves no button down.
func (m *Mouse) click(ctx context.Context, at page.Point, c Click) error {
	for _, k := range c.Modifiers {
		m.modifiers |= k.Modifier
		SendKey(m.page.Top(), kb.KeyDown, k, m.modifiers)
	}
	done := m.Move(at)
	for count := 1; count <= max(1, c.Count); count++ {
		if pressed := m.Press(c.Button, count); c.Button == middleButton && pressed.Wait(ctx) == nil {
			guardSelection(ctx, m.actor)
		}
		done = m.Release(c.Button, count)
	}
	err := done.Wait(ctx) // or a key could overtake the mouse
	for _, k := range slices.Backward(c.Modifiers) {
		m.modifiers &^= k.Modifier
		SendKey(m.page.Top(), kb.KeyUp, k, m.modifiers)
	}
	return err
}

// withButton uses a button in a frame, where neither the system's file chooser nor the
// browser's menu may open over the person's work.
func (m *Mouse) withButton(ctx context.Context, f page.Frame, b Button, use func() error) error {
	if err := m.actor.holdBackChoosers(ctx, f.Process); err != nil {
		return err
	}
	if b != "right" {
		return use()
	}
	if err := guardMenu(f).Do(ctx); err != nil {
		return err
	}
	defer menuWasOffered(f).Post()
	if err := use(); err != nil {
		return err
	}
	ctx, stop := m.actor.Since.WhileStaying(ctx)
	defer stop()
	if offered, _ := menuWasOffered(f).Run(ctx); offered {
		m.actor.Report(effect.NoMenu, page.Element{}, "")
	}
	return nil
}
