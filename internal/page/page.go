// Package page is one tab's page: its frames, documents and elements, what its events have said, and the calling of
// our helpers in it. The packages below it read it and give it input.
//
// The helpers run in a world of their own, where a page can neither see nor change them. An element is used only
// while its very document lasts. None of these packages knows of sessions, replies or workers.
package page

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/emulation"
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
	documents map[int]Document
	numbered  int
	worlds    map[Frame]*world
	// Passwords says of some fields whether they have held one.
	Passwords map[snapshot.Ref]bool
	// Eras has the era, as it was last heard, of each node that a list has used for more than one item.
	Eras map[snapshot.Ref]int

	// These last until Release.
	handles map[snapshot.Ref]runtime.RemoteObjectID
	used    map[cdp.Process]bool // where group has handles

	mu      sync.Mutex
	state   state
	changed chan struct{}
	// listener, if set, gets every event.
	listener atomic.Pointer[func(cdp.Event)]
}

// New returns the page of an attachment whose events the caller passes to Observe. Those
// of the Page domain are needed, and for waiting on requests those of Network.
func New(tab *cdp.Attachment) *Page {
	return &Page{
		tab: tab, documents: map[int]Document{}, worlds: map[Frame]*world{}, Passwords: map[snapshot.Ref]bool{}, Eras: map[snapshot.Ref]int{},
		handles: map[snapshot.Ref]runtime.RemoteObjectID{}, used: map[cdp.Process]bool{},
		state: newState(tab.Top().Frame), changed: make(chan struct{}),
	}
}

// Focus makes a page believe that it has the focus. Without it a background tab runs no
// animation frames and takes no keys.
var Focus = cdp.Bind(emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})

// Release frees what the last action held in the page.
func (p *Page) Release() {
	for process := range p.used {
		cdp.Post(process, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
	}
	clear(p.handles)
	clear(p.used)
}

// Listen hands the tab's events to a function, which must not block, until stop is called. It is for the action under way.
func (p *Page) Listen(hear func(cdp.Event)) (stop func()) {
	p.listener.Store(&hear)
	return func() { p.listener.Store(nil) }
}

// Top is the process of the main frame.
func (p *Page) Top() cdp.Process { return p.tab.Top() }

// Loading reports whether the tab is on its way to a page.
func (p *Page) Loading() bool { return read(p, func(s *state) bool { return s.loading }) }

// Refused reports whether the browser answered with an error, as it does for whatever has left the page.
func Refused(err error) bool { return errors.Is(err, cdp.ErrCommand) }
