package page

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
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
	// Type is a DevTools mouse event's, or else "key", "text", "paste", "answer", "back", "reload" or "go".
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
func (s *Seat) Perform(ctx context.Context, g Gesture) error {
	switch g.Type {
	case "answer":
		return s.answer(ctx, g.Answer)
	case "paste":
		return s.paste(ctx, g.Text)
	case "back", "reload", "go":
		return s.navigate(ctx, g)
	}
	leaves := g.Type == "mousePressed" || g.Key == "Enter" || g.Key == "Tab"
	if leaves || s.size[0] == 0 {
		s.Look(ctx) // at a password, before it goes
	}
	s.send(ctx, g)
	switch {
	case g.Type == "mouseReleased" && g.Button == "left":
		s.opener = "mouse"
	case g.Key == " " || g.Key == "ArrowDown" && kb.Modifier(g.Modifiers) == kb.ModifierAlt:
		s.opener = "key"
	case g.Key != "Tab":
		return nil
	}
	s.Look(ctx) // at where the next keys will go
	s.opener = ""
	return nil
}

func (s *Seat) send(ctx context.Context, g Gesture) {
	if g.Key != "Enter" {
		s.noteTyped(strings.TrimSuffix(g.Text, "\n"))
	}
	ctx, cancel := s.briefly(ctx, glanceTimeout)
	defer cancel()
	top := s.page.top()
	switch g.Type {
	case "key":
		_ = strikeAs(top, g).Wait(ctx)
	case "text":
		if utf8.RuneCountInString(g.Text) > maxStruck {
			_ = insertText(top, g.Text).Wait(ctx)
			break
		}
		for _, r := range g.Text { // for a page that moves the focus at each
			k := typing(r)
			_ = strikeAs(top, Gesture{Key: k.Name, Code: k.Code, KeyCode: k.KeyCode, Text: k.Text}).Wait(ctx)
		}
	case "mouseMoved", "mouseWheel":
		s.point(g)
	case "mousePressed", "mouseReleased":
		_ = s.point(g).Wait(ctx)
	}
}

// strikeAs presses a key and lets it go.
func strikeAs(to cdp.Process, g Gesture) cdp.Pending[protocol.Empty] {
	k, modifiers := Key{Name: g.Key, Code: g.Code, KeyCode: g.KeyCode}, kb.Modifier(g.Modifiers)
	down := keyEvent(kb.KeyDown, k, modifiers)
	if g.KeyCode >= 'A' && g.KeyCode <= 'Z' { // a shortcut goes by its letter, wherever the layout has that
		down.Commands = keyEvent(kb.KeyDown, Key{Code: "Key" + string(rune(g.KeyCode))}, modifiers).Commands
	}
	down.Text = g.Text
	cdp.Post(to, input.DispatchKeyEvent, down)
	return cdp.Send(to, input.DispatchKeyEvent, keyEvent(kb.KeyUp, k, modifiers))
}

func (s *Seat) point(g Gesture) cdp.Pending[protocol.Empty] {
	return cdp.Send(s.page.top(), dispatchWithDeltas, withDeltas{input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventType(g.Type), X: g.X * s.size[0], Y: g.Y * s.size[1],
		Button: input.MouseButton(cmp.Or(g.Button, "none")), Buttons: g.Buttons, ClickCount: g.ClickCount, Modifiers: g.Modifiers,
	}, g.DeltaX * s.size[0], g.DeltaY * s.size[1]})
}

// withDeltas keeps a delta of 0, which a wheel event needs and cdproto leaves out.
type withDeltas struct {
	input.DispatchMouseEventParams
	DeltaX float64 `json:"deltaX"`
	DeltaY float64 `json:"deltaY"`
}

var dispatchWithDeltas = protocol.Command[withDeltas, protocol.Empty]{Method: input.DispatchMouseEvent.Method}

// randomPart matches what may be the token in a link from an e-mail.
var randomPart = regexp.MustCompile(`\w{16,}`)

func (s *Seat) navigate(ctx context.Context, g Gesture) error {
	ctx, cancel := s.briefly(ctx, glanceTimeout)
	defer cancel()
	switch top := s.page.top(); g.Type {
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
			return fault.New(fault.InvalidArguments, "Give an address that starts with https:// or http://.")
		}
		for _, part := range randomPart.FindAllString(g.Text, -1) {
			if strings.ContainsAny(part, "0123456789") {
				s.conceal(part)
			}
		}
		cdp.Post(top, cdppage.Navigate, cdppage.NavigateParams{URL: g.Text})
	}
	return nil
}

// paste leaves every clipboard alone. The page gets the event, and then the text.
func (s *Seat) paste(ctx context.Context, text string) (err error) {
	ctx, cancel := s.briefly(ctx, gestureTimeout)
	defer cancel()
	p := s.page
	if s.noteTyped(text); s.secretField != (snapshot.Ref{}) { // it may replace what is there
		s.conceal(text)
	}
	defer p.EndAction()
	if f := p.focus(ctx); f.UID != "" {
		_, _, err = p.paste(ctx, f.Element, desktop.Content{desktop.Text: text}, f.Kind != "")
	}
	if err != nil && s.blocking() == nil {
		return fault.New(fault.ActionFailed, "The page may not have taken your paste.")
	}
	return nil
}

// Copy returns the text that is selected, or else what a button in the page has copied.
func (s *Seat) Copy(ctx context.Context) (text string) {
	ctx, cancel := s.briefly(ctx, gestureTimeout)
	defer cancel()
	defer s.page.EndAction()
	if f := s.page.focus(ctx); f.UID != "" {
		text, _ = on[string](ctx, s.page, f.Element, "selectedText")
	}
	if text == "" {
		text = s.desktop.Read()[desktop.Text]
	}
	return text
}
