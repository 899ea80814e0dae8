package takeover

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	protocol "github.com/chromedp/cdproto/cdp"
	cdpinput "github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp/kb"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const (
	// gestureTimeout is for those that would be lost if we did not wait for the page.
	gestureTimeout = 10 * time.Second
	// maxStruck is the longest text that is typed a key at a time.
	maxStruck = 200
)

// Gesture is something that the person did to a picture of the tab.
type Gesture struct {
	// Type is a DevTools mouse event's, or else "key", "text", "paste", "answer", "point", "back", "reload" or "go".
	Type string
	// These four are fractions of the picture.
	X, Y, DeltaX, DeltaY           float64
	Button                         string
	Buttons, ClickCount, Modifiers int64
	Key, Code                      string
	KeyCode                        int64
	Text                           string
	Answer                         Answer
}

// Perform passes a gesture to the tab. One that the page is slow to take still reaches it, in its turn.
func (t *Tab) Perform(ctx context.Context, g Gesture) error {
	switch g.Type {
	case "answer":
		return t.answer(ctx, g.Answer)
	case "point":
		t.pointing = true
		return nil
	case "paste":
		return t.paste(ctx, g.Text)
	case "back", "reload", "go":
		return t.navigate(ctx, g)
	}
	leaves := g.Type == "mousePressed" || g.Key == "Enter" || g.Key == "Tab"
	if leaves || t.size[0] == 0 {
		t.Look(ctx) // at a password, before it goes
	}
	t.send(ctx, g)
	switch {
	case g.Type == "mouseReleased" && g.Button == "left":
		t.opener = "mouse"
	case g.Key == " " || g.Key == "ArrowDown" && kb.Modifier(g.Modifiers) == kb.ModifierAlt:
		t.opener = "key"
	case g.Key != "Tab":
		return nil
	}
	t.Look(ctx) // at where the next keys will go
	t.opener = ""
	return nil
}

func (t *Tab) send(ctx context.Context, g Gesture) {
	if g.Key != "Enter" {
		t.noteTyped(strings.TrimSuffix(g.Text, "\n"))
	}
	ctx, cancel := t.briefly(ctx, glanceTimeout)
	defer cancel()
	top := t.page.Top()
	switch g.Type {
	case "key":
		_ = strikeAs(top, g).Wait(ctx)
	case "text":
		if utf8.RuneCountInString(g.Text) > maxStruck {
			_ = input.InsertText(top, g.Text).Wait(ctx)
			break
		}
		for _, r := range g.Text { // for a page that moves the focus at each
			k := input.Typing(r)
			_ = strikeAs(top, Gesture{Key: k.Name, Code: k.Code, KeyCode: k.KeyCode, Text: k.Text}).Wait(ctx)
		}
	case "mouseMoved", "mouseWheel":
		t.point(g)
	case "mousePressed", "mouseReleased":
		_ = t.point(g).Wait(ctx)
	}
}

// strikeAs presses a key and lets it go.
func strikeAs(to cdp.Process, g Gesture) cdp.Pending[protocol.Empty] {
	k, modifiers := input.Key{Name: g.Key, Code: g.Code, KeyCode: g.KeyCode}, kb.Modifier(g.Modifiers)
	down := input.KeyEvent(kb.KeyDown, k, modifiers)
	if g.KeyCode >= 'A' && g.KeyCode <= 'Z' { // a shortcut goes by its letter, wherever the layout has that
		down.Commands = input.KeyEvent(kb.KeyDown, input.Key{Code: "Key" + string(rune(g.KeyCode))}, modifiers).Commands
	}
	down.Text = g.Text
	cdp.Post(to, cdpinput.DispatchKeyEvent, down)
	return cdp.Send(to, cdpinput.DispatchKeyEvent, input.KeyEvent(kb.KeyUp, k, modifiers))
}

func (t *Tab) point(g Gesture) cdp.Pending[protocol.Empty] {
	return input.SendWithDeltas(t.page.Top(), cdpinput.DispatchMouseEventParams{
		Type: cdpinput.DispatchMouseEventType(g.Type), X: g.X * t.size[0], Y: g.Y * t.size[1],
		Button: cdpinput.MouseButton(cmp.Or(g.Button, "none")), Buttons: g.Buttons, ClickCount: g.ClickCount, Modifiers: g.Modifiers,
	}, page.Point{X: g.DeltaX * t.size[0], Y: g.DeltaY * t.size[1]})
}

// randomPart matches what may be the token in a link from an e-mail.
var randomPart = regexp.MustCompile(`\w{16,}`)

func (t *Tab) navigate(ctx context.Context, g Gesture) error {
	ctx, cancel := t.briefly(ctx, glanceTimeout)
	defer cancel()
	switch top := t.page.Top(); g.Type {
	case "reload":
		cdp.Post(top, cdppage.Reload, cdppage.ReloadParams{})
	case "back":
		history, err := cdp.Call(ctx, top, cdppage.GetNavigationHistory, protocol.Empty{})
		if err != nil || history.CurrentIndex < 1 {
			return fault.New(fault.NavigationFailed, "There is no page to go back to.")
		}
		cdp.Post(top, cdppage.NavigateToHistoryEntry, cdppage.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID})
	default:
		if u, err := url.Parse(g.Text); err != nil || u.Scheme != "http" && u.Scheme != "https" {
			return fault.New(fault.InvalidArguments, "Give a web address, such as example.com.")
		}
		for _, part := range randomPart.FindAllString(g.Text, -1) {
			if strings.ContainsAny(part, "0123456789") {
				t.conceal(part)
			}
		}
		cdp.Post(top, cdppage.Navigate, cdppage.NavigateParams{URL: g.Text})
	}
	return nil
}

// paste leaves every clipboard alone. The page gets the event, and then the text.
func (t *Tab) paste(ctx context.Context, text string) (err error) {
	ctx, cancel := t.briefly(ctx, gestureTimeout)
	defer cancel()
	p := t.page
	if t.noteTyped(text); t.secretField != (snapshot.Ref{}) { // it may replace what is there
		t.conceal(text)
	}
	defer p.Release()
	if f := t.keyboard.Focus(ctx); f.UID != "" {
		_, _, err = input.PasteIn(ctx, f.Element, desktop.Content{desktop.Text: text}, f.Kind != "")
	}
	if err != nil && t.blocking() == nil {
		return fault.New(fault.ActionFailed, "The page may not have taken your paste.")
	}
	return nil
}

// Copy returns the text that is selected, or else what a button in the page has copied.
func (t *Tab) Copy(ctx context.Context) (text string) {
	ctx, cancel := t.briefly(ctx, gestureTimeout)
	defer cancel()
	defer t.page.Release()
	if f := t.keyboard.Focus(ctx); f.UID != "" {
		text, _ = selectedText(f.Element).Run(ctx)
	}
	if text == "" {
		text = t.desktop.Read()[desktop.Text]
	}
	return text
}
