// Package page reads and operates one tab and its frames over the DevTools protocol.
//
// Its scripts run in a world of their own, where a page can neither see nor change
// them. Reading never changes the page. An element is used only while its very document
// lasts. The package knows nothing of sessions, replies or workers.
package page

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

const (
	worldName = "opencode-browser"
	// group holds the handles that one action makes.
	group = "action"
)

// Page is one tab's page. One action may use it at a time, while events arrive.
type Page struct {
	tab *cdp.Attachment

	// documents are numbered from 1, and never renumbered.
	documents map[int]document
	numbered  int
	worlds    map[frame]world
	secret    map[snapshot.Ref]bool // whether a field has held a password

	// These last until EndAction.
	handles      map[snapshot.Ref]runtime.RemoteObjectID
	used         map[cdp.Process]bool // where group has handles
	intercepting map[cdp.Process]bool // where file choosers are held back

	// acting is the input that Act is running.
	acting acting
	// typedIn is the frame of a field that was typed in, and may not have been left yet.
	typedIn frame
	// mouse is where the mouse was left.
	mouse mouse
	// scripts counts the agent's.
	scripts int

	reading atomic.Bool
	// revived says that no page has been asked for since a crash.
	revived atomic.Bool

	mu      sync.Mutex
	state   state
	changed chan struct{}
}

// New returns the page of an attachment whose events the caller passes to Observe. Those
// of the Page domain are needed, and for waiting on requests those of Network.
func New(tab *cdp.Attachment) *Page {
	return &Page{
		tab: tab, documents: map[int]document{}, worlds: map[frame]world{}, secret: map[snapshot.Ref]bool{},
		handles: map[snapshot.Ref]runtime.RemoteObjectID{}, used: map[cdp.Process]bool{}, intercepting: map[cdp.Process]bool{},
		state: newState(tab.Top().Frame), changed: make(chan struct{}),
	}
}

// Focus makes a page believe that it has the focus. Without it a background tab runs no
// animation frames and takes no keys.
var Focus = cdp.Bind(emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})

// EndAction frees what the last action held in the page.
func (p *Page) EndAction() {
	for process := range p.used {
		cdp.Post(process, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
	}
	for process := range p.intercepting {
		cdp.Post(process, cdppage.SetInterceptFileChooserDialog, cdppage.SetInterceptFileChooserDialogParams{})
	}
	clear(p.handles)
	clear(p.used)
	clear(p.intercepting)
}

// top is the process of the main frame.
func (p *Page) top() cdp.Process { return p.tab.Top() }

// refused reports whether the browser answered with an error, as it does for
// whatever has left the page.
func refused(err error) bool { return errors.Is(err, cdp.ErrCommand) }
