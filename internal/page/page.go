// Package page reads and operates one tab directly over the DevTools protocol.
//
// Its scripts run in a world of their own, where a page can neither see nor change
// them. An element is used only while its very document lasts.
package page

import (
	"context"
	"errors"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// object is a DevTools command's parameters.
type object = map[string]any

const (
	worldName = "opencode-browser"
	// group holds the handles that one action makes.
	group = "action"
)

var setUp = []cdp.Command{
	{Method: "Page.enable"},
	{Method: "Network.enable", Params: object{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}}, // the worker keeps bodies
	// Without it a background tab runs no animation frames and takes no keys.
	{Method: "Emulation.setFocusEmulationEnabled", Params: object{"enabled": true}},
}

// Page is a connection to one tab. One action may use it at a time.
type Page struct {
	tab *cdp.Attachment

	// documents are numbered from 1, and never renumbered.
	documents    map[int]document
	secret       map[snapshot.Ref]bool // whether a field has held a password
	numbered     int
	used         map[cdp.Process]bool // where group has handles
	intercepting map[cdp.Process]bool // where file choosers are held back

	mu      sync.Mutex
	state   state
	changed chan struct{}
}

// Open connects to one of a session's tabs.
func Open(ctx context.Context, b *cdp.Browser, s ownership.Session, id ownership.Target) (p *Page, err error) {
	p = &Page{
		documents: map[int]document{}, used: map[cdp.Process]bool{}, intercepting: map[cdp.Process]bool{},
		secret: map[snapshot.Ref]bool{}, state: newState(string(id)), changed: make(chan struct{}),
	}
	if p.tab, err = b.Attach(ctx, s, id, setUp, p.observe); err != nil {
		return nil, err
	}
	return p, nil
}

// Close lets go of the tab. It may be called during an action, which then fails.
func (p *Page) Close() { p.tab.Close() }

// Rest frees what the last action held in the page.
func (p *Page) Rest() {
	for process := range p.used {
		p.post(process, "Runtime.releaseObjectGroup", object{"objectGroup": group})
	}
	for process := range p.intercepting {
		p.post(process, "Page.setInterceptFileChooserDialog", object{"enabled": false})
	}
	clear(p.used)
	clear(p.intercepting)
}

// post sends a command, and returns the function that waits for it.
func (p *Page) post(process cdp.Process, method string, params object) func(context.Context, any) error {
	command := cdp.Command{Method: method}
	if params != nil {
		command.Params = params
	}
	return p.tab.Send(process, command)
}

// tell sends a command to the main frame's process, and does not wait.
func (p *Page) tell(method string, params object) { p.post(p.tab.Top(), method, params) }

// call runs a command in the main frame's process.
func (p *Page) call(ctx context.Context, method string, params object, result any) error {
	return p.post(p.tab.Top(), method, params)(ctx, result)
}

// refused reports whether the browser answered with an error, as it does for
// whatever has left the page.
func refused(err error) bool { return errors.Is(err, cdp.ErrCommand) }
