package cdp

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// View is a DevTools endpoint for one session. Its clients see a browser that
// holds only the tabs that the session owns and has shown to the view. They
// cannot open tabs, and each title in Target.getTargets is the target's ID, so
// that a client which reports only titles can be matched to tabs exactly.
//
// It leaves emulation to the tabs' followers: a client's own would override theirs, and undo it on leaving. So it
// acknowledges such commands and passes on none, except on a session that a client opened for the purpose, as an audit does.
type View struct {
	part
	session ownership.Session
	// driver is nil unless it is from [Owner.NewDriverView].
	driver *Driver

	// These are guarded by conn.mu.
	shown     map[target.ID]bool
	spotlight spotlight
}

// NewView returns an empty view for the session.
func (o Owner) NewView() *View {
	return &View{part: o.part, session: o.session, shown: map[target.ID]bool{}}
}

// Show adds one of the session's tabs to the view. Tabs are added one by one
// because a client that meets a frozen tab waits for it, whichever it wanted.
func (v *View) Show(id ownership.Target) error {
	k := v.tracker
	k.conn.mu.Lock()
	defer k.conn.mu.Unlock()
	t := k.owned(v.session, target.ID(id))
	if t == nil {
		return ErrNoTab
	}
	v.show(t)
	return nil
}

func (v *View) show(t *tab) {
	if !v.shown[t.info.TargetID] {
		v.shown[t.info.TargetID] = true
		v.introduce(t.info, t.info.TargetID)
	}
}

// introduce tells the view's clients of a page, for which they attach to a target.
func (v *View) introduce(page target.Info, attachTo target.ID) {
	k := v.tracker
	for c := range k.clients {
		if c.view != v {
			continue
		}
		if c.discovering {
			c.announce(page)
		}
		if c.autoAttaching {
			post(k.conn, c.root, target.AttachToTarget, flat(attachTo), nil)
		}
	}
}

func (v *View) sees(id target.ID) bool {
	return v.shown[id] && v.tracker.owned(v.session, id) != nil
}

func (v *View) tabs() []target.Info {
	var infos []target.Info
	for id := range v.shown {
		if v.sees(id) {
			infos = append(infos, v.tracker.tabs[id].info)
		}
	}
	if v.spotlight.frame != "" {
		infos = append(infos, v.spotlight.info())
	}
	return infos
}

// ServeHTTP serves one client over a WebSocket until it leaves, the request's
// context ends or the browser goes. The caller decides who may connect.
func (v *View) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	v.serve(r.Context(), newSocket(ws))
}

func (v *View) serve(ctx context.Context, t Transport) {
	ctx, drop := context.WithCancel(ctx)
	defer drop()
	k := v.tracker
	go func() {
		_, _ = waitOn(ctx, k.conn, k.conn.done)
		drop()
	}()

	c := &client{part: v.part, view: v, out: newOutbox(), life: ctx, drop: drop, browsers: map[target.SessionID]bool{}}
	if v.driver != nil {
		c.driving = &driving{part: v.part, Driver: v.driver, client: c, owner: Owner{v.part, v.session}}
		c.driving.deliveries = map[ownership.Context]delivery{}
	}
	root, err := k.conn.nest(ctx, k.root, c)
	if err != nil {
		_ = t.Close()
		return
	}
	k.conn.locked(func() {
		c.root = root
		k.clients[c] = true
		for _, t := range k.tabs {
			k.showToDrivers(t)
		}
	})
	pump(ctx, t, c.out, func() error {
		data, err := readWhole(t)
		if err == nil {
			c.receive(data)
		}
		return err
	})
	k.conn.locked(func() {
		delete(k.clients, c)
		k.conn.detach(c.root) // which also ends its trace
		if k.follow != nil {
			k.afterAllSent(func() {
				for id := range v.shown {
					k.tellFollower(id)
				}
			})
		}
	})
	drop()
	c.work.Wait()
	if c.driving != nil {
		c.driving.endContexts()
	}
}

// tellFollower tells a tab's that a client has left.
func (k *tracker) tellFollower(id target.ID) {
	if t := k.tabs[id]; t != nil && t.attachment != nil {
		t.attachment.deliver(&message{Method: ViewLeft})
	}
}

// client is one connection to a view. Except for receive, its methods need conn.mu.
type client struct {
	part
	view *View
	out  *outbox
	life context.Context
	drop func()
	work sync.WaitGroup

	// root is the nested browser session that the client takes for the connection itself.
	root          target.SessionID
	discovering   bool
	autoAttaching bool
	trace         []byte // what it has yet to read of its last
	// browsers are its sessions with the browser, beside its root.
	browsers map[target.SessionID]bool
	// driving is nil unless its view is a driver's.
	driving *driving
}

func (c *client) receive(data []byte) {
	cmd := command{client: c}
	if decode(data, &cmd.message) != nil || cmd.Method == "" {
		c.drop()
		return
	}
	var err error
	if decode(cmd.Params, &cmd.scope) != nil {
		err = errInvalidParams
	} else if c.driving != nil {
		err = c.driving.vet(&cmd)
	}
	if err == nil && c.driving != nil && usesPage.MatchString(cmd.Method) && c.driving.hold(&cmd) {
		return
	}
	c.obey(&cmd, err)
	if len(data) > smallMessage { // the next waits in the client, and not before everybody's commands
		_, _ = call(c.life, c.conn, c.root, browser.GetVersion, protocol.Empty{})
	}
}

// obey carries out a command, unless there is a reason to refuse it. It takes the lock itself.
func (c *client) obey(cmd *command, reason error) {
	c.conn.mu.Lock()
	defer c.conn.mu.Unlock()
	if reason != nil {
		cmd.fail(refusal(reason))
		return
	}
	if c.driving != nil && c.holds(cmd.Session) {
		c.driving.noteUse(cmd)
	}
	c.handle(cmd)
}

// write drops a client that has fallen too far behind, so that it holds up nobody.
func (c *client) write(m *message) {
	if !c.out.push(m.encode()) {
		c.drop()
	}
}

func (c *client) onEvent(event *message) {
	if strings.HasPrefix(event.Method, "Tracing.") {
		c.tracker.tracing.onEvent(c, event)
		return
	}
	if event.Method == Dropped {
		return
	}
	attachment := event.Method == target.AttachedToTarget.Method || event.Method == target.DetachedFromTarget.Method
	if event.Session == c.root || c.browsers[event.Session] || strings.HasPrefix(event.Method, "Target.") {
		if !attachment {
			return // these can be about any tab
		}
		if event.Session == c.root {
			event.Session = ""
			c.disguise(event)
		}
	}
	c.write(event)
}

// holds reports whether the client attached the session.
func (c *client) holds(session target.SessionID) bool {
	r := c.conn.routes[session]
	return r != nil && r.listener == c && session != c.root
}

// reaches reports whether the target is a tab of the view, or a frame or worker
// that the client was attached to through one.
func (c *client) reaches(id target.ID) bool {
	if c.tracker.tabs[id] != nil {
		return c.view.sees(id)
	}
	if spot := c.view.spotlight; spot.frame != "" && id == spot.info().TargetID {
		return true
	}
	for session, r := range c.conn.routes {
		if r.target == id && c.holds(session) {
			return true
		}
	}
	return false
}

func (c *client) announce(info target.Info) {
	c.write(&message{Method: target.TargetCreated.Method, Params: raw(target.EventTargetCreated{TargetInfo: &info})})
}
