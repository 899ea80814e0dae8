package page

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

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

// Seat is the person's use of a tab from afar, through a picture of it. One goroutine may use it, while events arrive.
type Seat struct {
	browser *cdp.Browser
	owner   ownership.Session
	target  ownership.Target
	page    *Page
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
	controlIn document
	asked     int

	mu        sync.Mutex
	logins    []login
	chooser   *cdp.Event
	interrupt context.CancelFunc
}

// Sight is what the person must know of the tab, and its picture does not show.
type Sight struct {
	Question *Question `json:"question,omitempty"`
	// Origin is that of the frame that has the focus.
	Origin    string `json:"origin"`
	TakesText bool   `json:"takesText"`
	// Wide says that the page scrolls sideways.
	Wide bool `json:"wide"`
	// Trouble is "crashed", "loading" or "silent", if the picture may be out of date.
	Trouble string `json:"trouble"`
}

// Size is a viewport's, in CSS pixels.
type Size struct{ Width, Height int64 }

// TakeSeat connects to a tab beside whatever its session does. Its viewport has the size, unless that is zero.
func TakeSeat(ctx context.Context, b *cdp.Browser, owner ownership.Session, id ownership.Target, size Size, conceal func(string)) (*Seat, error) {
	s := &Seat{browser: b, owner: owner, target: id, conceal: conceal, interrupt: func() {}}
	setUp := []cdp.Command{
		cdp.Bind(fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}),
		cdp.Bind(cdppage.Enable, cdppage.EnableParams{}),
		cdp.Bind(cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{Enabled: true}),
	}
	s.shield = s.desktop.RemoteShield(string(id))
	setUp = append(append(setUp, cdp.Bind(runtime.Enable, protocol.Empty{})), s.shield.SetUp()...)
	if owner == cdp.Person { // a session's tab has it already, and would lose it at Leave
		setUp = append(setUp, Focus)
	}
	tab, err := b.Attach(ctx, owner, id, setUp, s.observe)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.page = New(tab)
	s.mu.Unlock()
	s.painted = tab.Work(context.WithoutCancel(ctx))
	if size != (Size{}) {
		cdp.Post(tab.Top(), emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: size.Width, Height: size.Height})
	}
	ctx, cancel := s.briefly(ctx, gestureTimeout)
	defer cancel()
	if unasked, _ := help[bool](ctx, s.page, s.page.mainFrame(), "failedForLogin"); unasked {
		cdp.Post(tab.Top(), cdppage.Reload, cdppage.ReloadParams{})
	}
	return s, nil
}

// Leave undoes all that the seat has changed.
func (s *Seat) Leave(ctx context.Context) {
	s.Look(ctx)
	s.noteSecret(snapshot.Ref{}, "")
	ctx, cancel := s.briefly(ctx, glanceTimeout)
	defer cancel()
	if s.control != nil {
		_ = s.answerControl(ctx, Answer{}) // the page may have gone
	}
	for _, process := range s.page.tab.Processes() {
		for _, command := range s.shield.Undo(process) {
			_ = process.Send(command)(ctx, nil)
		}
	}
	s.painted()
	s.page.tab.Close()
}

// Picture returns what the tab shows, as a JPEG. Any goroutine may call it.
func (s *Seat) Picture(ctx context.Context) ([]byte, error) { return s.page.tab.Picture(ctx, 75) }

func (s *Seat) observe(e cdp.Event) {
	s.shield.Observe(e)
	cdp.On(e, fetch.RequestPaused, func(paused *fetch.EventRequestPaused) {
		cdp.Post(e.Process, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.page != nil {
		s.page.Observe(e)
	}
	cdp.On(e, fetch.AuthRequired, func(challenge *fetch.EventAuthRequired) {
		s.logins = append(s.logins, login{rand.Text(), e.Process, challenge.RequestID, *challenge.AuthChallenge})
		s.interrupt()
	})
	cdp.On(e, cdppage.FrameNavigated, func(navigated *cdppage.EventFrameNavigated) {
		if navigated.Frame.ParentID == "" {
			s.logins = nil
		}
	})
	switch e.Method {
	case cdppage.FileChooserOpened.Method:
		s.chooser = &e
	case cdppage.JavascriptDialogOpening.Method:
		s.interrupt()
	}
}

// briefly returns a context for waiting on the page, which ends when that begins to wait on the person.
func (s *Seat) briefly(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	s.mu.Lock()
	s.interrupt = cancel
	s.mu.Unlock()
	if s.blocking() != nil {
		cancel()
	}
	return ctx, cancel
}

func (s *Seat) state() cdp.Tab {
	tabs := s.browser.Unowned()
	if s.owner != cdp.Person {
		tabs = s.browser.Tabs(s.owner)
	}
	if i := slices.IndexFunc(tabs, func(t cdp.Tab) bool { return t.Target == s.target }); i >= 0 {
		return tabs[i]
	}
	return cdp.Tab{}
}

// Look returns how things stand. What the page is too busy to say is as it was.
func (s *Seat) Look(ctx context.Context) Sight {
	ctx, cancel := s.briefly(ctx, glanceTimeout)
	defer cancel()
	if ctx.Err() == nil {
		s.lookAtPage(ctx)
	}
	if s.sight.Question = s.blocking(); s.sight.Question == nil {
		s.sight.Question = s.control
	}
	switch {
	case s.state().Crashed:
		s.sight.Trouble = "crashed"
	case s.page.Loading():
		s.sight.Trouble = "loading"
	case s.unanswered > 1 && s.sight.Question == nil:
		s.sight.Trouble = "silent"
	default:
		s.sight.Trouble = ""
	}
	return s.sight
}

func (s *Seat) lookAtPage(ctx context.Context) {
	p := s.page
	defer p.EndAction()
	p.forgetOldDocuments()
	if s.control != nil && !p.current(s.controlIn) {
		s.control = nil
	}
	s.noteChooser(ctx)
	s.unanswered++
	if view, err := help[struct {
		Size [2]float64 `json:"size"`
		Wide bool       `json:"wide"`
	}](ctx, p, p.mainFrame(), "describeViewport"); err == nil {
		s.size, s.sight.Wide, s.unanswered = view.Size, view.Wide, 0
	}
	f := p.focus(ctx)
	if f.UID == "" {
		return
	}
	seen, err := on[struct {
		Origin    string    `json:"origin"`
		TakesText bool      `json:"takesText"`
		Secret    *string   `json:"secret"`
		Open      *Question `json:"open"`
	}](ctx, p, f.Element, "describeFocus", s.opener)
	if err != nil {
		return
	}
	s.sight.Origin, s.sight.TakesText = seen.Origin, seen.TakesText
	if seen.Secret == nil {
		s.noteSecret(snapshot.Ref{}, "")
	} else {
		s.noteSecret(f.Ref, *seen.Secret)
	}
	if seen.Open != nil && s.control == nil {
		s.ask(seen.Open, f.doc)
	}
}

// noteSecret conceals a password once it is whole: when its field is left or emptied.
func (s *Seat) noteSecret(field snapshot.Ref, value string) {
	if field != s.secretField || value == "" {
		s.conceal(s.secret)
	}
	s.secretField, s.secret = field, value
}

// noteTyped keeps up with a password, whose field may be gone before the next look.
func (s *Seat) noteTyped(text string) {
	if s.secretField != (snapshot.Ref{}) {
		s.secret += text
	}
}
