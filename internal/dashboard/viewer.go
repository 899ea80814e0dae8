package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

const (
	// The state is sent this often. So is one tab's picture, taking them in turn.
	glanceInterval = 250 * time.Millisecond
	// controlInterval is between pictures of a tab that has been taken over.
	controlInterval = 80 * time.Millisecond
	// tabTimeout keeps a frozen tab from holding up the others.
	tabTimeout, commandTimeout = time.Second, 30 * time.Second
	maxCommand                 = 1 << 20
)

// byHand is the reason for a pause that outlasts the page.
const byHand = "the person"

// viewer is one open page. One goroutine does all its work.
type viewer struct {
	backend Backend
	ws      *websocket.Conn

	watching   bool
	state      []byte // as last sent
	tabs       map[string]*shown
	controlled *shown
}

// shown is a tab that the page lists.
type shown struct {
	owner   ownership.Session
	target  ownership.Target
	page    *page.Page
	picture uint64 // a hash of the last one sent
	taken   time.Time
}

// command is a message from the page.
type command struct {
	Do, Session, Target, Text string
	On                        bool
	Gesture                   page.Gesture
}

func (v *viewer) serve(ctx context.Context) {
	var reader sync.WaitGroup
	defer reader.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = v.ws.CloseNow() }()
	defer v.keep(nil)

	v.ws.SetReadLimit(maxCommand)
	commands := make(chan command)
	reader.Go(func() {
		defer cancel()
		for c := (command{}); wsjson.Read(ctx, v.ws, &c) == nil; c = (command{}) {
			select {
			case commands <- c:
			case <-ctx.Done():
			}
		}
	})
	glances, frames := time.Tick(glanceInterval), time.Tick(controlInterval)
	for {
		var glance, frame <-chan time.Time
		if v.watching {
			if glance = glances; v.controlled != nil {
				frame = frames
			}
		}
		select {
		case c := <-commands:
			if err := v.obey(ctx, c); err != nil {
				v.send(ctx, map[string]string{"error": fault.From(err).Message})
			}
			if v.watching && c.Do != "gesture" {
				v.glance(ctx)
			}
		case <-glance:
			v.glance(ctx)
		case <-frame:
			v.photograph(ctx, v.controlled, 75)
		case <-ctx.Done():
			return
		}
	}
}

func (v *viewer) send(ctx context.Context, message any) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	_ = wsjson.Write(ctx, v.ws, message) // a failure closes the socket
}

// glance sends the state if it has changed, and the picture that is most out of date.
func (v *viewer) glance(ctx context.Context) {
	status, own := v.backend.Status(ctx), []ipc.PageStatus{}
	status.Broker.MemoryBytes = 0 // it never stops changing
	owners := map[string]ownership.Session{}
	for i, s := range status.Sessions {
		status.Sessions[i].WorkerMemoryBytes = 0
		for _, p := range s.Pages {
			owners[p.Target] = ownership.Session(s.ID)
		}
	}
	if b := v.backend.Browser(); b != nil && status.Browser != nil {
		for _, t := range b.Unowned() {
			own = append(own, ipc.PageStatus{Target: string(t.Target), URL: t.URL, Title: t.Title})
			if status.Browser.Headless && status.Browser.Attached == "" { // else they are on the screen, and only named here
				owners[string(t.Target)] = cdp.Person
			}
		}
	}
	v.keep(owners)
	if state, _ := json.Marshal(map[string]any{"status": status, "own": own}); !bytes.Equal(state, v.state) {
		v.state = state
		v.send(ctx, json.RawMessage(state))
	}
	if v.controlled == nil && len(v.tabs) > 0 {
		oldest := slices.MinFunc(slices.Collect(maps.Values(v.tabs)), func(a, b *shown) int { return a.taken.Compare(b.taken) })
		if time.Since(oldest.taken) > time.Second {
			v.photograph(ctx, oldest, 45)
		}
	}
}

// keep makes these the tabs that are shown, and lets go of any other.
func (v *viewer) keep(owners map[string]ownership.Session) {
	for target, t := range v.tabs {
		if owner, open := owners[target]; !open || owner != t.owner {
			if t == v.controlled {
				v.control(nil)
			}
			t.detach()
			delete(v.tabs, target)
		}
	}
	for target, owner := range owners {
		if v.tabs[target] == nil {
			v.tabs[target] = &shown{owner: owner, target: ownership.Target(target)}
		}
	}
}

func (t *shown) detach() {
	if t.page != nil {
		t.page.Close()
		t.page = nil
	}
}

// control pauses a session for as long as the person has one of its tabs.
func (v *viewer) control(t *shown) {
	if v.controlled != nil {
		v.backend.Pause(string(v.controlled.owner), v, false)
	}
	if v.controlled = t; t != nil {
		v.backend.Pause(string(t.owner), v, true)
		t.picture = 0
	}
}

// use runs f on a tab, if that can be reached.
func (v *viewer) use(ctx context.Context, t *shown, f func(context.Context, *page.Page)) {
	ctx, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	if b := v.backend.Browser(); b != nil && t.page == nil {
		t.page, _ = page.Open(ctx, b, t.owner, t.target)
	}
	if t.page != nil {
		f(ctx, t.page)
	}
}

var seed = maphash.MakeSeed()

func (v *viewer) photograph(ctx context.Context, t *shown, quality int) {
	var picture []byte
	v.use(ctx, t, func(ctx context.Context, p *page.Page) { picture, _ = p.Picture(ctx, quality) })
	if t.taken = time.Now(); picture != nil && maphash.Bytes(seed, picture) != t.picture {
		t.picture = maphash.Bytes(seed, picture)
		v.send(ctx, map[string]any{"target": t.target, "picture": picture})
	}
}

func (v *viewer) obey(ctx context.Context, c command) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	t, b := v.tabs[c.Target], v.backend.Browser()
	switch c.Do {
	case "watch":
		v.watching = c.On
		for _, t := range v.tabs {
			t.detach()
		}
	case "open":
		return v.backend.Open(ctx, c.Text)
	case "pause":
		v.backend.Pause(c.Session, byHand, c.On)
	case "release":
		return v.backend.Release(c.Session)
	case "lend":
		return v.backend.Lend(ctx, c.Session, c.Target)
	case "answer":
		return v.backend.Answer(c.Session, c.On)
	case "control":
		v.control(t)
	}
	switch {
	case t == nil || b == nil:
	case c.Do == "close":
		return b.CloseTab(ctx, t.owner, t.target)
	case c.Do == "dialog" && t.owner != cdp.Person:
		return b.Answer(ctx, t.owner, t.target, c.On, "")
	case c.Do == "gesture":
		v.use(ctx, t, func(ctx context.Context, p *page.Page) { p.Perform(ctx, c.Gesture) })
	}
	return nil
}
