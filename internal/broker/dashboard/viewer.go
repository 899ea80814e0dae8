package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	glanceInterval = 500 * time.Millisecond
	commandTimeout = 30 * time.Second
	// maxCommand has room for 20 MB of files, in base64.
	maxCommand = 28 << 20
	// maxRecent is how many of a session's actions the widest card shows.
	maxRecent = 12
)

// viewer is one open page. One goroutine has its state. Others read the socket, make the
// cards' pictures, read the journal, run slow commands and serve a take-over; all end with it.
type viewer struct {
	backend Backend
	dropped *dropped
	files   *files
	ws      *websocket.Conn
	helpers sync.WaitGroup

	watching bool
	// sent has the last message of each kind that is not sent twice.
	sent     map[string][]byte
	requests []string
	tabs     map[ownership.Target]subject
	// inView are those whose cards are on the screen.
	inView   []ownership.Target
	gallery  gallery
	takeOver *takeOver
	history  historian
	wish     wish
}

// command is a message from the page.
type command struct {
	Do, Session, Request, Text string
	Target                     ownership.Target
	Targets                    []ownership.Target
	On                         bool
	Choice                     ipc.Choice
	Fit                        takeover.Size
	Gesture                    takeover.Gesture
	// Success is what to tell the person if it works.
	Success string
}

func (v *viewer) serve(ctx context.Context) {
	defer v.helpers.Wait()
	lasting := ctx
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = v.ws.CloseNow() }()
	defer v.drop()

	v.sent = map[string][]byte{"control": []byte("false")} // a page that comes back is about to ask for its tab
	v.ws.SetReadLimit(maxCommand)
	commands := make(chan command)
	v.helpers.Go(func() {
		defer cancel()
		for c := (command{}); wsjson.Read(ctx, v.ws, &c) == nil; c = (command{}) {
			select {
			case commands <- c:
			case <-ctx.Done():
			}
		}
	})
	v.gallery.wanted = make(chan []subject, 1)
	v.helpers.Go(func() { v.gallery.run(ctx, v) })
	v.history.wishes = make(chan wish, 1)
	v.helpers.Go(func() { v.history.run(ctx, v) })
	v.send(ctx, "files", v.files.base())
	for glances := time.Tick(glanceInterval); ; {
		changed := v.follow(lasting)
		select {
		case c := <-commands:
			v.obey(lasting, c)
		case <-glances:
			if v.watching || !slices.Equal(v.backend.Requests(), v.requests) {
				v.glance(ctx)
			}
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// send is safe for concurrent use.
func (v *viewer) send(ctx context.Context, kind string, content any) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout) // a write that is cut short closes the socket
	defer cancel()
	_ = wsjson.Write(ctx, v.ws, map[string]any{kind: content}) // and so does any other failure
}

// update sends what differs from the last of its kind.
func (v *viewer) update(ctx context.Context, kind string, content any) {
	if data, _ := json.Marshal(content); !bytes.Equal(data, v.sent[kind]) { // plain data
		v.sent[kind] = data
		v.send(ctx, kind, json.RawMessage(data))
	}
}

// report tells the person how a command went. It is safe for concurrent use.
func (v *viewer) report(ctx context.Context, success string, err error) {
	if err != nil {
		v.send(ctx, "error", fault.From(err).Message)
	} else if success != "" {
		v.send(ctx, "success", success)
	}
}

// glance sends the state, and has pictures made of the cards that are in view.
func (v *viewer) glance(ctx context.Context) {
	v.requests = v.backend.Requests()
	status, own := v.backend.Status(ctx), []ipc.PageStatus{}
	status.Broker.MemoryBytes = 0 // it never stops changing
	v.tabs = map[ownership.Target]subject{}
	takenOver := map[ownership.Target]bool{} // perhaps on another screen, whose size a picture could undo
	recent := map[string][]journal.Row{}
	v.wish.live = nil
	for i := range status.Sessions {
		s := &status.Sessions[i]
		s.WorkerMemoryBytes, s.Recent, v.wish.live = 0, nil, append(v.wish.live, s.ID)
		var last time.Time
		for _, r := range v.backend.Latest(s.ID, maxRecent) {
			r.Image, r.Sent, last = nil, r.Sent[:min(len(r.Sent), maxRecent)], r.Time
			recent[s.ID] = append(recent[s.ID], r.Row())
		}
		for _, p := range s.Pages {
			target := ownership.Target(p.Target)
			v.tabs[target] = subject{ownership.Session(s.ID), target, fmt.Sprint(p, last)}
			takenOver[target] = s.TakenOver
		}
	}
	if b := v.backend.Browser(); b != nil && status.Browser != nil {
		for _, t := range b.Unowned() {
			p := ipc.PageStatus{Target: string(t.Target), URL: t.URL, Title: t.Title, Scripted: t.Scripted}
			if t.Dialog != nil {
				p.Dialog = t.Dialog.Type
			}
			own = append(own, p)
			if status.Browser.Headless && status.Browser.Attached == "" { // else they are on the screen, and only named here
				v.tabs[t.Target] = subject{cdp.Person, t.Target, fmt.Sprint(p)}
			}
		}
	}
	v.update(ctx, "state", map[string]any{"status": status, "own": own, "recent": recent})
	if v.watching {
		v.history.want(v.wish)
	}

	var wanted []subject
	for _, target := range v.inView {
		if t, open := v.tabs[target]; open && v.watching && v.takeOver == nil && !takenOver[target] {
			wanted = append(wanted, t)
		}
	}
	v.gallery.want(wanted)
}

func (v *viewer) obey(ctx context.Context, c command) {
	switch c.Do {
	case "gesture", "seen":
		v.pass(ctx, c)
		return
	case "watch":
		v.watching, v.inView = c.On, c.Targets
	case "timeline":
		v.wish.timeline = c.Session
		v.wish.opening++
	case "control":
		v.control(ctx, c.Target, c.Fit)
	case "pause":
		v.report(ctx, c.Success, v.backend.Pause(c.Session, c.On))
	case "decide":
		said, err := v.backend.Decide(c.Session, c.Request, c.Choice)
		v.report(ctx, said, err)
	case "answer":
		if c.Request != "" { // which would answer any
			v.report(ctx, c.Success, v.backend.Answer(c.Session, c.Request, c.On))
		}
	default:
		t := v.tabs[c.Target]
		v.helpers.Go(func() { v.report(ctx, c.Success, v.carryOut(ctx, c, t)) })
	}
	v.glance(ctx)
}

// carryOut is for the commands that wait for the browser.
func (v *viewer) carryOut(ctx context.Context, c command, t subject) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	switch b := v.backend.Browser(); {
	case c.Do == "open":
		return v.backend.Open(ctx, c.Text)
	case c.Do == "release":
		return v.backend.Release(c.Session)
	case c.Do == "lend":
		return v.backend.Lend(ctx, c.Session, string(c.Target))
	case b == nil:
		return errGone
	case c.Do == "reload", c.Do == "keep":
		own := b.Owner(cdp.Person).Tab(c.Target)
		if c.Do == "reload" && own.Reload(ctx) != nil {
			return fault.New(fault.ActionFailed, "That tab could not be reloaded.")
		}
		own.ForgetScript()
	case t.target == "" || string(t.owner) != c.Session: // it may have changed hands since the page drew its button
		return errGone
	case c.Do == "close":
		for _, tab := range b.Tabs(t.owner) {
			if tab.Target == t.target {
				v.backend.NoteClosed(t.owner, tab)
			}
		}
		return b.Owner(t.owner).Tab(t.target).Close(ctx)
	case c.Do == "raise":
		return b.Owner(t.owner).Tab(t.target).Raise(ctx)
	}
	return nil
}

var errGone = fault.New(fault.PageNotFound, "That tab has closed.")
