// Package takeover lets the person use a tab from afar, through a picture of it, and asks them things on its page.
// It keeps what they type in a password's field from every model.
package takeover

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// glanceTimeout keeps a page that is loading, or busy, from holding up the person's next gesture.
const glanceTimeout = time.Second

// Tab is the person's use of a tab from afar, through a picture of it. One goroutine may use it, while events arrive.
type Tab struct {
	browser  *cdp.Browser
	owner    ownership.Session
	target   ownership.Target
	tab      *cdp.Attachment
	page     *page.Page
	keyboard *input.Keyboard
	// conceal gets each password that is typed.
	conceal func(string)
	// desktop has what the page copies for the person, which no session can paste.
	desktop desktop.Desktop
	shield  *desktop.Shield
	painted func()

	sight Sight
	size  [2]float64
	// secret is what a password's field held when it was last seen, and has been sent since. secretField is zero
	// unless one has the focus.
	secret      string
	secretField snapshot.Ref
	// opener is "mouse" or "key" after one that would open a list.
	opener string
	// unanswered counts the looks in a row that the page has not answered.
	unanswered int
	// control is the question that a list, a picker or a file input has put, and controlIn is where.
	control   *Question
	controlIn page.Document
	asked     int
	// pointing says that the person is picking elements.
	pointing bool

	mu     sync.Mutex
	logins []login
	// tried has the requests for which a password has been given.
	tried     []fetch.RequestID
	chooser   *cdp.Event
	interrupt context.CancelFunc
}

// Sight is what the person must know of the tab, and its picture does not show.
type Sight struct {
	Question *Question `json:"question,omitempty"`
	// Origin is that of the frame that has the focus.
	Origin    string `json:"origin"`
	TakesText bool   `json:"takesText"`
	// Secret says that the text is a password.
	Secret bool `json:"secret"`
	// Wide says that the page scrolls sideways.
	Wide bool `json:"wide"`
	// Trouble is "crashed", "loading" or "silent", if the picture may be out of date.
	Trouble string `json:"trouble"`
}

// Size is a viewport's, in CSS pixels.
type Size struct{ Width, Height int64 }

// Begin connects to a tab beside whatever its session does. Its viewport has the size, unless that is zero.
func Begin(ctx context.Context, b *cdp.Browser, owner ownership.Session, id ownership.Target, size Size, conceal func(string)) (*Tab, error) {
	t := &Tab{browser: b, owner: owner, target: id, conceal: conceal, interrupt: func() {}}
	setUp := []cdp.Command{
		cdp.Bind(fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}),
		cdp.Bind(cdppage.Enable, cdppage.EnableParams{}),
		cdp.Bind(cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true}),
	}
	t.shield = t.desktop.RemoteShield(string(id))
	setUp = append(append(setUp, cdp.Bind(runtime.Enable, protocol.Empty{})), t.shield.SetUp()...)
	if owner == cdp.Person { // a session's tab has it already, and would lose it at Leave
		setUp = append(setUp, page.Focus)
	}
	tab, err := b.Attach(ctx, owner, id, setUp, t.observe)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	t.tab, t.page = tab, page.New(tab)
	t.keyboard = input.NewKeyboard(input.NewActor(t.page))
	t.mu.Unlock()
	t.painted = tab.Work(context.WithoutCancel(ctx))
	if size != (Size{}) {
		cdp.Post(tab.Top(), emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: size.Width, Height: size.Height})
	}
	ctx, cancel := t.briefly(ctx, gestureTimeout)
	defer cancel()
	if unasked, _ := failedForLogin(t.page.Main()).Run(ctx); unasked {
		cdp.Post(tab.Top(), cdppage.Reload, cdppage.ReloadParams{})
	}
	return t, nil
}

// Leave undoes all that the take-over has changed.
func (t *Tab) Leave(ctx context.Context) {
	t.Look(ctx)
	t.noteSecret(snapshot.Ref{}, "")
	t.stopPointing()
	ctx, cancel := t.briefly(ctx, glanceTimeout)
	defer cancel()
	if t.control != nil {
		_ = t.answerControl(ctx, Answer{}) // the page may have gone
	}
	for _, process := range t.tab.Processes() {
		for _, command := range t.shield.Undo(process) {
			_ = process.Send(command)(ctx, nil)
		}
	}
	t.painted()
	t.tab.Close()
}

// Picture returns what the tab shows, as a JPEG. Any goroutine may call it.
func (t *Tab) Picture(ctx context.Context) ([]byte, error) { return t.tab.Picture(ctx, 75) }

func (t *Tab) observe(e cdp.Event) {
	t.shield.Observe(e)
	cdp.On(e, fetch.RequestPaused, func(paused *fetch.EventRequestPaused) {
		cdp.Post(e.Process, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.page != nil {
		t.page.Observe(e)
	}
	cdp.On(e, fetch.AuthRequired, func(challenge *fetch.EventAuthRequired) {
		t.logins = append(t.logins, login{rand.Text(), e.Process, challenge.RequestID, *challenge.AuthChallenge})
		t.interrupt()
	})
	cdp.On(e, cdppage.FrameNavigated, func(navigated *cdppage.EventFrameNavigated) {
		if navigated.Frame.ParentID == "" {
			t.logins, t.tried = nil, nil
		}
	})
	switch e.Method {
	case cdppage.FileChooserOpened.Method:
		t.chooser = &e
	case cdppage.JavascriptDialogOpening.Method:
		t.interrupt()
	}
}

// briefly returns a context for waiting on the page, which ends when that begins to wait on the person.
func (t *Tab) briefly(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	t.mu.Lock()
	t.interrupt = cancel
	t.mu.Unlock()
	if t.blocking() != nil {
		cancel()
	}
	return ctx, cancel
}

func (t *Tab) state() cdp.Tab {
	tabs := t.browser.Unowned()
	if t.owner != cdp.Person {
		tabs = t.browser.Tabs(t.owner)
	}
	if i := slices.IndexFunc(tabs, func(tab cdp.Tab) bool { return tab.Target == t.target }); i >= 0 {
		return tabs[i]
	}
	return cdp.Tab{}
}

// Look returns how things stand. What the page is too busy to say is as it was.
func (t *Tab) Look(ctx context.Context) Sight {
	ctx, cancel := t.briefly(ctx, glanceTimeout)
	defer cancel()
	if ctx.Err() == nil {
		t.lookAtPage(ctx)
	}
	if t.sight.Question = t.blocking(); t.sight.Question == nil {
		t.sight.Question = t.control
	}
	switch {
	case t.state().Crashed:
		t.sight.Trouble = "crashed"
	case t.page.Loading():
		t.sight.Trouble = "loading"
	case t.unanswered > 1 && t.sight.Question == nil:
		t.sight.Trouble = "silent"
	default:
		t.sight.Trouble = ""
	}
	return t.sight
}

type viewport struct {
	Size [2]float64 `json:"size"`
	Wide bool       `json:"wide"`
}

type focusSight struct {
	Origin    string    `json:"origin"`
	TakesText bool      `json:"takesText"`
	Secret    *string   `json:"secret"`
	Open      *Question `json:"open"`
}

func (t *Tab) lookAtPage(ctx context.Context) {
	p := t.page
	defer p.Release()
	p.ForgetOld()
	if t.control != nil && !t.controlIn.Current() {
		t.control = nil
	}
	t.noteChooser(ctx)
	t.unanswered++
	if view, err := describeViewport(p.Main()).Run(ctx); err == nil {
		t.size, t.sight.Wide, t.unanswered = view.Size, view.Wide, 0
	}
	f := t.keyboard.Focus(ctx)
	if f.UID == "" {
		return
	}
	seen, err := describeFocus(f.Element, t.opener).Run(ctx)
	if err != nil {
		return
	}
	t.sight.Origin, t.sight.TakesText, t.sight.Secret = seen.Origin, seen.TakesText, seen.Secret != nil
	if seen.Secret == nil {
		t.noteSecret(snapshot.Ref{}, "")
	} else {
		t.noteSecret(f.Ref, *seen.Secret)
	}
	if seen.Open != nil && t.control == nil {
		t.ask(seen.Open, f.Doc)
	}
}

// noteSecret conceals a password once it is whole: when its field is left or emptied.
func (t *Tab) noteSecret(field snapshot.Ref, value string) {
	if field != t.secretField || value == "" {
		t.conceal(t.secret)
	}
	t.secretField, t.secret = field, value
}

// noteTyped keeps up with a password, whose field may be gone before the next look.
func (t *Tab) noteTyped(text string) {
	if t.secretField != (snapshot.Ref{}) {
		t.secret += text
	}
}
