package cdp

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// View is a DevTools endpoint for one session. Its clients see a browser that
// holds only the tabs that the session owns and has shown to the view. They
// cannot open tabs, and each title in Target.getTargets is the target's ID, so
// that a client which reports only titles can be matched to tabs exactly.
type View struct {
	browser *Browser
	session ownership.Session
	// driver is nil unless it is from [Browser.NewDriverView].
	driver *Driver

	// These are guarded by conn.mu.
	shown     map[target.ID]bool
	spotlight spotlight
	ignoring  bool
}

// NewView returns an empty view for the session.
func (b *Browser) NewView(s ownership.Session) *View {
	return &View{browser: b, session: s, shown: map[target.ID]bool{}}
}

// Show adds one of the session's tabs to the view. Tabs are added one by one
// because a client that meets a frozen tab waits for it, whichever it wanted.
func (v *View) Show(id ownership.Target) error {
	k := v.browser.tracker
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
	k := v.browser.tracker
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

// IgnoreEmulation leaves emulation to the tabs' followers: a client's own would override
// theirs, and undo it on leaving. The view then acknowledges such commands and passes on
// none, except on a session that a client opened for the purpose, as an audit does.
func (v *View) IgnoreEmulation() { v.browser.conn.locked(func() { v.ignoring = true }) }

func (v *View) sees(id target.ID) bool {
	return v.shown[id] && v.browser.tracker.owned(v.session, id) != nil
}

func (v *View) tabs() []target.Info {
	var infos []target.Info
	for id := range v.shown {
		if v.sees(id) {
			infos = append(infos, v.browser.tracker.tabs[id].info)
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
	b := v.browser
	go func() {
		select {
		case <-b.Done():
			drop()
		case <-ctx.Done():
		}
	}()

	c := &client{view: v, conn: b.conn, out: newOutbox(), life: ctx, drop: drop}
	c.browsers, c.deliveries = map[target.SessionID]bool{}, map[ownership.Context]delivery{}
	root, err := b.conn.nest(ctx, b.root, c)
	if err != nil {
		_ = t.Close()
		return
	}
	b.conn.locked(func() {
		c.root = root
		b.tracker.clients[c] = true
		for _, t := range b.tracker.tabs {
			b.tracker.showToDrivers(t)
		}
	})
	pump(ctx, t, c.out, func() error {
		data, err := t.Read()
		if err == nil {
			c.receive(data)
		}
		return err
	})
	b.conn.locked(func() {
		delete(b.tracker.clients, c)
		b.conn.detach(c.root) // which also ends its trace
		if b.tracker.follow != nil {
			b.tracker.afterAllSent(v.tellFollowers)
		}
	})
	drop()
	c.work.Wait()
	c.endContexts()
}

// tellFollowers tells those of the view's tabs that a client has left.
func (v *View) tellFollowers() {
	for id := range v.shown {
		v.browser.tracker.tellFollower(id)
	}
}

func (k *tracker) tellFollower(id target.ID) {
	if t := k.tabs[id]; t != nil && t.attachment != nil {
		t.attachment.deliver(&message{Method: ViewLeft})
	}
}

// client is one connection to a view. Except for receive, its methods need conn.mu.
type client struct {
	view *View
	conn *conn
	out  *outbox
	life context.Context
	drop func()
	work sync.WaitGroup

	// root is the nested browser session that the client takes for the connection itself.
	root          target.SessionID
	discovering   bool
	autoAttaching bool
	trace         []byte // what it has yet to read of its last
	driving
}

func (c *client) receive(data []byte) {
	var cmd command
	if decode(data, &cmd.message) != nil || cmd.Method == "" {
		c.drop()
		return
	}
	var err error
	if decode(cmd.Params, &cmd.scope) != nil {
		err = errInvalidParams
	} else if c.view.driver != nil {
		err = c.vet(&cmd)
	}
	if err == nil && c.view.driver != nil && usesPage.MatchString(cmd.Method) && c.hold(&cmd) {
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
		c.fail(cmd, refusal(reason))
		return
	}
	if c.view.driver != nil && c.holds(cmd.Session) {
		c.noteDriving(cmd)
	}
	c.handle(cmd)
}

// write drops a client that has fallen too far behind, so that it holds up nobody.
func (c *client) write(m *message) {
	if !c.out.push(m.encode()) {
		c.drop()
	}
}

func (c *client) reply(cmd *command, reply *message) {
	c.write(&message{ID: cmd.ID, Session: cmd.Session, Result: reply.Result, Error: reply.Error})
}

func (c *client) succeed(cmd *command, result any) { c.reply(cmd, &message{Result: raw(result)}) }

func (c *client) fail(cmd *command, err *protocolError) { c.reply(cmd, err.reply()) }

// send passes the command to the browser with these params.
func (c *client) send(cmd *command, params jsonv2.Value, onReply func(*message)) {
	session := cmd.Session
	if session == "" {
		session = c.root
	}
	c.conn.send(message{Session: session, Method: cmd.Method, Params: params}, onReply)
}

func (c *client) onEvent(event *message) {
	if strings.HasPrefix(event.Method, "Tracing.") {
		c.onTraceEvent(event)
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
	if c.view.browser.tracker.tabs[id] != nil {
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

// discover answers Target.setDiscoverTargets from the tracker.
func (c *client) discover(cmd *command) {
	var params target.SetDiscoverTargetsParams
	if decode(cmd.Params, &params) != nil {
		c.fail(cmd, errInvalidParams)
		return
	}
	if params.Discover && !c.discovering {
		// Puppeteer needs a target that stands for the browser.
		c.announce(target.Info{TargetID: c.conn.routes[c.root].target, Type: "browser", Attached: true})
		for _, info := range c.view.tabs() {
			c.announce(info)
		}
	}
	c.discovering = params.Discover
	acknowledge(c, cmd)
}

// autoAttach answers a root Target.setAutoAttach by attaching the view's tabs.
// Puppeteer asks for the tab targets that wrap pages, but takes bare pages too.
func (c *client) autoAttach(cmd *command) {
	var params target.SetAutoAttachParams
	if decode(cmd.Params, &params) != nil {
		c.fail(cmd, errInvalidParams)
		return
	}
	waiting := 1
	attached := func(target.AttachToTargetResult, error) {
		if waiting--; waiting == 0 {
			acknowledge(c, cmd)
		}
	}
	if params.AutoAttach && !c.autoAttaching {
		for _, info := range c.view.tabs() {
			waiting++
			post(c.conn, c.root, target.AttachToTarget, flat(realTarget(info.TargetID)), attached)
		}
	}
	c.autoAttaching = params.AutoAttach
	attached(target.AttachToTargetResult{}, nil)
}

// autoAttachChildren limits a page's Target.setAutoAttach to what is the page's
// alone. Service workers and shared workers serve other sessions' tabs too.
func (c *client) autoAttachChildren(cmd *command) {
	var params target.SetAutoAttachParams
	if decode(cmd.Params, &params) != nil {
		c.fail(cmd, errInvalidParams)
		return
	}
	params.Flatten, params.Filter = new(true), nil
	if params.AutoAttach {
		params.Filter = framesAndWorkers
	}
	c.send(cmd, raw(params), func(reply *message) { c.reply(cmd, reply) })
}

// attach forces a flat session, whose messages the view can read.
func (c *client) attach(cmd *command) {
	c.send(cmd, raw(flat(realTarget(cmd.scope.Target))), func(reply *message) {
		var r target.AttachToTargetResult
		if reply.into(&r) == nil && c.holds(r.SessionID) {
			c.conn.routes[r.SessionID].askedFor = true
		}
		c.reply(cmd, reply)
	})
}

func (c *client) detach(cmd *command) {
	var params target.DetachFromTargetParams
	if decode(cmd.Params, &params) != nil || !c.holds(params.SessionID) {
		c.fail(cmd, errNoSession)
		return
	}
	forward(c, cmd)
}

func (c *client) listTargets(cmd *command) {
	infos := c.view.tabs()
	for i := range infos {
		if c.view.driver == nil {
			infos[i].Title = string(infos[i].TargetID)
		}
	}
	slices.SortFunc(infos, func(a, b target.Info) int { return cmp.Compare(a.TargetID, b.TargetID) })
	c.succeed(cmd, map[string]any{"targetInfos": infos})
}
