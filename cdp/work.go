package cdp

import (
	"context"
	"math"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
)

// A tab that is not in front draws about once a second, and takes no screenshot in a browser that lacks our
// flags. Filming it, at one pixel and with nobody watching, puts both right.

// afterWork is how long a tab keeps its full frame rate, so that what an action began can end.
const afterWork = 10 * time.Second

// Driven is the method of an event that this package adds: a [Driver]'s client has given the tab input.
const Driven = "Broker.driven"

var errGivenUp = &protocolError{-32000, "The action has been given up"}

// Work has the tab drawn as the one in front is, until a while after done is called. If ctx ends before that, the
// attachment gives the page no more input but the release of what is held down.
func (a *Attachment) Work(ctx context.Context) (done func()) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	painted := a.tracker.paint(a.tracker.tabs[a.target])
	a.work = ctx
	return func() {
		a.conn.locked(func() { a.work = nil })
		a.conn.after(afterWork, painted)
	}
}

// Inputs counts the keys, presses and texts that the attachment has given the page.
func (a *Attachment) Inputs() int {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	return a.inputs
}

// admits counts a command if it is input, and reports whether it may be sent. The caller holds conn.mu.
func (a *Attachment) admits(m message) bool {
	if !strings.HasPrefix(m.Method, "Input.dispatch") && m.Method != input.InsertText.Method {
		return true
	}
	var event struct {
		Type string `json:"type"`
	}
	_ = decode(m.Params, &event) // it is ours
	switch {
	case event.Type == "keyUp", event.Type == "mouseReleased", event.Type == "dragCancel":
	case a.work != nil && a.work.Err() != nil:
		return false
	case event.Type != "mouseMoved":
		a.inputs++
	}
	return true
}

// paint films the tab until done is called. t may be nil.
func (k *tracker) paint(t *tab) (done func()) {
	if t == nil || t.session == "" {
		return func() {}
	}
	if t.painters++; t.painters == 1 {
		params := page.StartScreencastParams{MaxWidth: 1, MaxHeight: 1, EveryNthFrame: math.MaxInt32}
		post(k.conn, t.session, page.StartScreencast, params, nil)
	}
	return func() {
		if t.painters--; t.painters == 0 {
			post(k.conn, t.session, page.StopScreencast, protocol.Empty{}, nil)
		}
	}
}

// noteUse is [Attachment.Work] for a script's command.
func (d *driving) noteUse(cmd *command) {
	k := d.tracker
	t := k.tabOf(cmd.Session)
	if t == nil || !usesPage.MatchString(cmd.Method) {
		return
	}
	k.conn.after(afterWork, k.paint(t))
	if strings.HasPrefix(cmd.Method, "Input.") && t.attachment != nil {
		t.attachment.deliver(&message{Method: Driven})
	}
}
