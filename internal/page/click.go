package page

import (
	"context"
	"slices"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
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
func (p *Page) ClickAt(ctx context.Context, at Point, c Click) error {
	if err := p.CheckInView(ctx, at); err != nil {
		return err
	}
	return p.withButton(ctx, p.frameAt(ctx, at), c.Button, func() error { return p.click(ctx, at, c) })
}

// Click clicks an element once it is enabled, still and uncovered. A press that would land on
// anything else is kept from the page, and made again.
func (p *Page) Click(ctx context.Context, e Element, c Click) error {
	return p.withButton(ctx, e.doc.frame, c.Button, func() error {
		for misses := 0; ; misses++ {
			l, err := p.tryClick(ctx, e, c, misses)
			switch {
			case err != nil:
				return err
			case l.Landed == "unseen":
				p.report(effect.PressUnseen, e, "")
			case (l.Landed == "missed" || l.Landed == "shifted") && misses < maxMisses:
				continue
			case l.Landed == "slipped" || l.Landed == "shifted":
				p.report(effect.Slipped, e, "")
			case l.Landed == "missed":
				return e.failure("moves from under the mouse, and each press would have landed on " + l.On).Advise("Nothing was clicked. Try hover first, or the keyboard.")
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

func (p *Page) tryClick(ctx context.Context, e Element, c Click, misses int) (landing, error) {
	f := e.doc.frame
	defer p.post(f, "endGuard")
	s, err := insist[spot](ctx, p, e, "prepareClick", misses)
	if err != nil || s.Next == "" {
		return landing{}, err
	}
	at, err := p.inTab(ctx, e, s)
	if err != nil {
		return landing{}, err
	}
	// Asked first, since a click that navigates would hold the question back.
	landed := begin[landing](p, f, p.worlds[f].callParams("awaitLanding"))
	if err := p.click(ctx, at, c); err != nil {
		return landing{}, err
	}
	p.post(f, "endGuard")
	ctx, cancel := context.WithTimeout(ctx, clickTimeout)
	defer cancel()
	l, _ := landed(ctx)
	return l, nil
}

// click sends the mouse's events together, so that a dialog between them leaves no button down.
func (p *Page) click(ctx context.Context, at Point, c Click) error {
	for _, k := range c.Modifiers {
		p.mouse.modifiers |= k.Modifier
		sendKey(p.top(), kb.KeyDown, k, p.mouse.modifiers)
	}
	done := p.move(at)
	for count := 1; count <= max(1, c.Count); count++ {
		if pressed := p.press(c.Button, count); c.Button == middleButton && pressed.Wait(ctx) == nil {
			p.guardSelection(ctx)
		}
		done = p.release(c.Button, count)
	}
	err := done.Wait(ctx) // or a key could overtake the mouse
	for _, k := range slices.Backward(c.Modifiers) {
		p.mouse.modifiers &^= k.Modifier
		sendKey(p.top(), kb.KeyUp, k, p.mouse.modifiers)
	}
	return err
}

// withButton uses a button in a frame, where neither the system's file chooser nor the
// browser's menu may open over the person's work.
func (p *Page) withButton(ctx context.Context, f frame, b Button, use func() error) error {
	if err := p.holdBackChoosers(ctx, f.process); err != nil {
		return err
	}
	if b != "right" {
		return use()
	}
	if err := p.run(ctx, f, "guardMenu"); err != nil {
		return err
	}
	defer p.post(f, "menuWasOffered")
	if err := use(); err != nil {
		return err
	}
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	if offered, _ := help[bool](ctx, p, f, "menuWasOffered"); offered {
		p.report(effect.NoMenu, Element{}, "")
	}
	return nil
}

// holdBackChoosers lasts until EndAction. It is waited for, since input goes by another channel.
func (p *Page) holdBackChoosers(ctx context.Context, process cdp.Process) error {
	if p.intercepting[process] {
		return nil
	}
	p.intercepting[process] = true
	return cdp.Send(process, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true}).Wait(ctx)
}
