package page

import (
	"cmp"
	"context"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Ask shows a message with two buttons over the page, and over each page that
// follows it, until the person presses one.
func (p *Page) Ask(ctx context.Context, message string) (done bool, err error) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = p.run(ctx, p.mainFrame(), "closeBanner")
	}()
	for ; ctx.Err() == nil; time.Sleep(RetryPause) {
		if done, err := help[bool](ctx, p, p.mainFrame(), "showBanner", message); err == nil {
			return done, nil
		}
	}
	return false, context.Cause(ctx)
}

// Picture returns what the tab shows, as a JPEG. It changes nothing in the tab.
func (p *Page) Picture(ctx context.Context, quality int) ([]byte, error) {
	defer p.tab.Paint()()
	r, err := cdp.Call(ctx, p.top(), cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{
		Format: cdppage.CaptureScreenshotFormatJpeg, Quality: new(int64(quality)), OptimizeForSpeed: new(true),
	})
	return r.Data, err
}

// Gesture is something that a person did to a picture of the tab.
type Gesture struct {
	// Type is a DevTools mouse or key event's, or else "text" or "raise".
	Type string `json:"type"`
	// X and Y are fractions of the picture.
	X, Y                           float64
	DeltaX, DeltaY                 float64
	Button                         string
	Buttons, ClickCount, Modifiers int64
	Key, Code                      string
	KeyCode                        int64
	Text                           string
}

// Perform passes a gesture to the tab, without waiting for the page to take it.
func (p *Page) Perform(ctx context.Context, g Gesture) {
	switch g.Type {
	case "raise":
		_, _ = cdp.Call(ctx, p.top(), cdppage.BringToFront, protocol.Empty{})
	case "text":
		insertText(p.top(), g.Text)
	case "keyDown", "keyUp":
		params := keyEvent(input.DispatchKeyEventType(g.Type), Key{Name: g.Key, Code: g.Code, KeyCode: g.KeyCode}, kb.Modifier(g.Modifiers))
		params.Text = g.Text
		cdp.Post(p.top(), input.DispatchKeyEvent, params)
	case "mouseMoved", "mousePressed", "mouseReleased", "mouseWheel":
		if size, err := help[[2]float64](ctx, p, p.mainFrame(), "viewportSize"); err == nil {
			cdp.Post(p.top(), dispatchWithDeltas, withDeltas{input.DispatchMouseEventParams{
				Type: input.DispatchMouseEventType(g.Type), X: g.X * size[0], Y: g.Y * size[1],
				Button: input.MouseButton(cmp.Or(g.Button, "none")), Buttons: g.Buttons, ClickCount: g.ClickCount, Modifiers: g.Modifiers,
			}, g.DeltaX, g.DeltaY})
		}
	}
}

// withDeltas keeps a delta of 0, which a wheel event needs and cdproto leaves out.
type withDeltas struct {
	input.DispatchMouseEventParams
	DeltaX float64 `json:"deltaX"`
	DeltaY float64 `json:"deltaY"`
}

var dispatchWithDeltas = protocol.Command[withDeltas, protocol.Empty]{Method: input.DispatchMouseEvent.Method}
