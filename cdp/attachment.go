package cdp

import (
	"context"

	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Attachment is a DevTools connection to one tab, for the program itself: unlike a
// [View], it is not checked. It is safe for concurrent use.
type Attachment struct {
	conn     *conn
	tracker  *tracker
	target   target.ID
	follower Follower

	// These are guarded by conn.mu. Commands wait in queued until there is a session.
	session target.SessionID
	queued  []func()
	// shared says that the session is the tracker's, which lasts as long as the tab.
	shared bool
	// work is the context of the [Attachment.Work] that is under way, if any.
	work   context.Context
	inputs int
}

// A Follower sees all that happens in one tab. [Options.Follow] makes one for each
// owned tab.
type Follower interface {
	// SetUp returns the commands for one of the tab's processes, which runs nothing until
	// it has had them. It must not block, nor use a [Browser] or an [Attachment].
	SetUp(Process) []Command
	// Observe gets the tab's events in order, each before any later reply is delivered.
	// It may send commands, and must not wait for anything.
	Observe(Event)
}

// Aborted is the failure of a request that was called off, or became a download.
const Aborted = "net::ERR_ABORTED"

// The methods of the events that this package adds to the browser's.
const (
	// Dropped stands for an event that was too large to read. Its parameters are a [Loss].
	Dropped = "Broker.dropped"
	// ViewLeft says that a view's client, or another [Attachment], has left the tab. Chromium then resets some
	// overrides for the whole page, whoever had set them.
	ViewLeft = "Broker.viewLeft"
)

// Loss describes an event that was dropped.
type Loss struct {
	Method string `json:"method"`
	Bytes  int64  `json:"bytes"`
}

// fixedFollower sets up every process alike.
type fixedFollower struct {
	setUp   []Command
	observe func(Event)
}

func (f fixedFollower) SetUp(Process) []Command { return f.setUp }
func (f fixedFollower) Observe(e Event)         { f.observe(e) }

// Attach connects to one of the session's tabs. Each of the tab's processes, now and
// later, is sent the setUp commands. observe gets their events as [Follower.Observe] does.
func (b *Browser) Attach(
	ctx context.Context, s ownership.Session, id ownership.Target, setUp []Command, observe func(Event),
) (*Attachment, error) {
	k := b.tracker
	return k.attach(ctx, target.ID(id), fixedFollower{setUp, observe}, func() bool { return k.owned(s, target.ID(id)) != nil })
}

// attach takes the lock itself, and under it checks that it may.
func (k *tracker) attach(ctx context.Context, id target.ID, follower Follower, may func() bool) (*Attachment, error) {
	a := &Attachment{conn: k.conn, tracker: k, target: id, follower: follower}
	return await(ctx, k.conn, func(finish func(*Attachment, error)) {
		if !may() {
			finish(nil, ErrNoTab)
			return
		}
		post(k.conn, k.root, target.AttachToTarget, flat(a.target), func(r target.AttachToTargetResult, err error) {
			switch route := k.conn.routes[r.SessionID]; {
			case err != nil || route == nil:
				finish(nil, ErrNoTab)
			case ctx.Err() != nil:
				k.conn.detach(r.SessionID) // nobody is waiting to do it
			default:
				route.listener, a.session = a, r.SessionID
				a.setUp(r.SessionID)
				attachChildren(a.conn, r.SessionID, false, framesOnly)
				finish(a, nil)
			}
		})
	})
}

var (
	framesOnly       = target.Filter{{Type: "iframe"}}
	framesAndWorkers = target.Filter{{Type: "iframe"}, {Type: "worker"}}
)

// attachChildren makes a session attach the targets below it, now and later. With hold,
// each new one waits for Runtime.runIfWaitingForDebugger.
func attachChildren(c *conn, session target.SessionID, hold bool, filter target.Filter) {
	post(c, session, target.SetAutoAttach, autoAttach(hold, filter), nil)
}

func autoAttach(hold bool, filter target.Filter) target.SetAutoAttachParams {
	return target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: hold, Flatten: new(true), Filter: filter}
}

// setUp sends the follower's commands to a process. The caller holds conn.mu.
func (a *Attachment) setUp(session target.SessionID) {
	for _, command := range a.follower.SetUp(a.process(session)) {
		a.conn.send(command.to(session), func(*message) {})
	}
}

// flush sends what waited for the session, or fails it. The caller holds conn.mu.
func (a *Attachment) flush() {
	for _, send := range a.queued {
		send()
	}
	a.queued = nil
}

func (a *Attachment) onEvent(event *message) {
	var e target.EventAttachedToTarget
	if event.Method == target.AttachedToTarget.Method && decode(event.Params, &e) == nil {
		a.setUp(e.SessionID)
		attachChildren(a.conn, e.SessionID, false, framesOnly)
	}
	a.deliver(event)
}

// deliver has the follower observe an event once conn.mu, which the caller holds, is free.
func (a *Attachment) deliver(event *message) {
	e := Event{Method: event.Method, Params: event.Params, Process: a.process(event.Session), decoded: new(any)}
	a.conn.afterwards = append(a.conn.afterwards, func() { a.follower.Observe(e) })
}

// process needs conn.mu.
func (a *Attachment) process(session target.SessionID) Process {
	r := a.conn.routes[session]
	if r == nil || session == a.session || session == "" {
		return a.Top()
	}
	return Process{Frame: string(r.target), Worker: r.worker, via: a, session: session}
}

// Top is the process of the tab's main frame.
func (a *Attachment) Top() Process { return Process{Frame: string(a.target), via: a} }

// Processes returns the processes that the tab has now, the main frame's first.
func (a *Attachment) Processes() []Process {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	processes := []Process{a.Top()}
	for session := range a.conn.routes {
		if a.session != "" && a.conn.below(session, a.session) {
			processes = append(processes, a.process(session))
		}
	}
	return processes
}

// ProcessOf returns the process whose topmost frame this is, if there is one.
func (a *Attachment) ProcessOf(frame string) (p Process, ok bool) {
	for _, p := range a.Processes() {
		if p.Frame == frame {
			return p, true
		}
	}
	return p, false
}

// send is [Process.Send]. A caller that is sure to wait may give a stream to read a large reply from.
func (a *Attachment) send(p Process, command Command, large *stream) func(context.Context, any) error {
	replies, m := make(chan *message, 1), command.to(p.session)
	send := func() {
		if m.Session == "" {
			m.Session = a.session
		}
		a.conn.sendFor(m, pending{onReply: func(reply *message) { replies <- reply }, large: large})
	}
	a.conn.locked(func() {
		switch {
		case !a.admits(m):
			replies <- errGivenUp.reply()
		case a.session == "":
			a.queued = append(a.queued, send)
		default:
			send()
		}
	})
	return func(ctx context.Context, result any) error {
		reply, err := waitOn(ctx, a.conn, replies)
		if err != nil {
			return err
		}
		return reply.into(result)
	}
}

// Close detaches from the tab, which undoes whatever the attachment set up. A
// [Follower]'s lasts as long as its tab.
func (a *Attachment) Close() {
	a.conn.locked(func() {
		if !a.shared {
			a.conn.detach(a.session)
			a.tracker.afterAllSent(func() { a.tracker.tellFollower(a.target) })
		}
	})
}
