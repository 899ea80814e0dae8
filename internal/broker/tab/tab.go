// Package tab holds a session's tabs: for each its page, uids, capture and emulation, and
// for them all the selection and what the model has yet to hear.
//
// It reaches the browser only under the session's own ID, and knows nothing of actions.
//
// Only the call whose turn it is may work in a [Tab]. A [Set] is safe for concurrent use.
// Its lock may be held while the browser's state is read, and never while waiting.
package tab

import (
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/desktop"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/form"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Tab is one owned tab. It lasts from before the tab's first load until it closes.
type Tab struct {
	Handle reply.Handle
	Target ownership.Target
	// Owner is its session's share of the browser, and Ref the tab in that.
	Owner    cdp.Owner
	Ref      cdp.TabRef
	Page     *page.Page
	Mouse    *input.Mouse
	Keyboard *input.Keyboard
	Form     *form.Form
	Scripts  *page.Scripts
	Tree     *Tree
	Emulator *Emulator
	Capture  *capture.Log
	// FinishFilm, if set, puts the screencast that is being recorded where it was asked for.
	FinishFilm func(reply.Result, error) (reply.Result, error)

	browser    *cdp.Browser
	session    ownership.Session
	attachment *cdp.Attachment
	actor      *input.Actor
	navigator  *page.Navigator
	lent       bool
	shield     *desktop.Shield
	outbox     *outbox.Outbox
	// opened has the addresses of the sites that the agent has loaded in it.
	opened []string
	// set gives out uids. It is the one that has taken the tab in.
	set *Set

	// working and checking are when the work under way began, and its check that the page responds.
	working, checking atomic.Pointer[time.Time]

	halts *halts

	// answered says that it has had a response since ports last looked at it, and told has the notes that it has given.
	ports    *portCookies
	answered atomic.Bool
	told     sync.Map
}

// Follow returns what makes the tabs that a browser has found owners for. It is for [cdp.Options].
// commonOf must not block.
func Follow(commonOf func(ownership.Session) *Common) cdp.FollowFunc {
	ports := new(portCookies)
	return func(b *cdp.Browser, owner ownership.Session, claim ownership.Tab, a *cdp.Attachment) cdp.Follower {
		common := commonOf(owner)
		onWrite := func(w capture.Write) { common.Outbox.Observe(claim.Number, w) }
		t := &Tab{
			Handle: reply.Handle(claim.Number), Target: claim.Target, Page: page.New(a), Capture: capture.New(string(claim.Target), onWrite),
			Owner: b.Owner(owner), Ref: b.Owner(owner).Tab(claim.Target),
			browser: b, session: owner, attachment: a, lent: claim.Lent, outbox: &common.Outbox,
			shield: common.Desktop.Shield(string(claim.Target)), ports: ports,
		}
		t.Tree, t.Emulator = &Tree{Page: t.Page, tab: t, reader: read.NewReader(t.Page)}, &Emulator{Page: t.Page, attachment: a, shield: t.shield}
		t.actor, t.navigator, t.Scripts = input.NewActor(t.Page), &page.Navigator{Page: t.Page}, &page.Scripts{Page: t.Page}
		t.Mouse, t.Keyboard = input.NewMouse(t.actor), input.NewKeyboard(t.actor)
		t.Form = form.New(t.actor, t.Mouse)
		t.Emulator.emulation.Store(new(emulate.State))
		return follower{t}
	}
}

// follower is the side of a tab that the browser's connection calls.
type follower struct{ *Tab }

func (t follower) SetUp(p cdp.Process) []cdp.Command {
	commands := capture.SetUp(p)
	if !p.Worker {
		commands = append(append(commands, page.Focus), t.shield.SetUp()...)
	}
	if emulated := t.Emulator.emulation.Load(); len(emulated.List()) > 0 {
		commands = append(commands, emulate.Commands(p, emulate.State{}, *emulated)...)
	}
	return commands
}

func (t follower) Observe(e cdp.Event) {
	t.Page.Observe(e)
	t.Capture.Observe(e)
	t.shield.Observe(e)
	cdp.On(e, cdppage.FrameNavigated, func(navigated *cdppage.EventFrameNavigated) {
		if navigated.Frame.ParentID == "" {
			t.outbox.Leave(int(t.Handle))
		}
	})
	switch e.Method {
	case cdp.ViewLeft:
		t.Emulator.repeat()
	case network.ResponseReceived.Method:
		t.answered.Store(true)
	}
}

// Browser is the one that the tab is in.
func (t *Tab) Browser() *cdp.Browser { return t.browser }

// State returns the tab's state now, or the zero value once it has closed.
func (t *Tab) State() cdp.Tab { return t.among(t.browser.Tabs(t.session)) }

// Origin returns the scheme and host of the tab's address, or "" if that has no host.
func (t *Tab) Origin() string {
	u, err := url.Parse(t.State().URL)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// Inputs counts the keys, presses and texts that its page has been given.
func (t *Tab) Inputs() int { return t.attachment.Inputs() }

// Open reports whether the tab is still there.
func (t *Tab) Open() bool { return t.State().Number != 0 }

func (t *Tab) among(tabs []cdp.Tab) cdp.Tab {
	if i := slices.IndexFunc(tabs, func(other cdp.Tab) bool { return other.Target == t.Target }); i >= 0 {
		return tabs[i]
	}
	return cdp.Tab{}
}

// dialogOver returns the tab whose dialog may be holding up one: itself, or one that may
// share its renderer.
func dialogOver(state cdp.Tab, tabs []cdp.Tab) (cdp.Tab, bool) {
	for _, other := range slices.Concat([]cdp.Tab{state}, tabs) {
		if other.Dialog != nil && other.Family == state.Family {
			return other, true
		}
	}
	return cdp.Tab{}, false
}

// DialogOver returns the state of the tab whose dialog may be holding up this one.
func (t *Tab) DialogOver() (cdp.Tab, bool) {
	tabs := t.browser.Tabs(t.session)
	return dialogOver(t.among(tabs), tabs)
}
