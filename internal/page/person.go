package page

import (
	"cmp"
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/key"
)

// Ask shows a message with two buttons over the page, and over each page that
// follows it, until the person presses one.
func (p *Page) Ask(ctx context.Context, message string) (done bool, err error) {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = p.help(ctx, p.mainFrame(), "", "closeBanner", nil)
	}()
	for p.help(ctx, p.mainFrame(), "", "showBanner", &done, message) != nil {
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		time.Sleep(RetryPause)
	}
	return done, nil
}

// Picture returns what the tab shows, as a JPEG. It changes nothing in the tab.
func (p *Page) Picture(ctx context.Context, quality int) ([]byte, error) {
	var r struct {
		Data []byte `json:"data"`
	}
	err := p.call(ctx, "Page.captureScreenshot", object{"format": "jpeg", "quality": quality, "optimizeForSpeed": true}, &r)
	return r.Data, err
}

// Gesture is something that a person did to a picture of the tab.
type Gesture struct {
	// Type is a DevTools mouse or key event's, or else "text" or "raise".
	Type string `json:"type"`
	// X and Y are fractions of the picture.
	X, Y           float64
	DeltaX, DeltaY float64
	Button         string
	Buttons        int
	ClickCount     int
	Modifiers      int
	Key, Code      string
	KeyCode        int
	Text           string
}

// Perform passes a gesture to the tab, without waiting for the page to take it.
func (p *Page) Perform(ctx context.Context, g Gesture) {
	switch g.Type {
	case "raise":
		_ = p.call(ctx, "Page.bringToFront", nil, nil)
	case "text":
		p.tell("Input.insertText", object{"text": g.Text})
	case "keyDown", "keyUp":
		params := keyEvent(g.Type, key.Key{Name: g.Key, Code: g.Code, KeyCode: g.KeyCode}, g.Modifiers)
		params["text"] = g.Text
		p.tell("Input.dispatchKeyEvent", params)
	case "mouseMoved", "mousePressed", "mouseReleased", "mouseWheel":
		var size [2]float64
		if p.help(ctx, p.mainFrame(), "", "viewportSize", &size) == nil {
			p.mouse(g.Type, Point{g.X * size[0], g.Y * size[1]}, object{
				"button": cmp.Or(g.Button, "none"), "buttons": g.Buttons, "clickCount": g.ClickCount, "modifiers": g.Modifiers, "deltaX": g.DeltaX, "deltaY": g.DeltaY,
			})
		}
	}
}
