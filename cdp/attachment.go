package cdp

import (
	"context"

	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Attachment is a DevTools connection to one tab, for the program itself: unlike a
// [View], it is not checked. It is safe for concurrent use.
type Attachment struct {
	conn    *conn
	top     Process
	setUp   []Command
	observe func(Event)
}

// Process is the part of a tab that runs in one renderer: its main frame or a
// cross-site frame, with the frames of the same site below.
type Process struct {
	// Frame is the ID of its topmost frame.
	Frame string

	session target.SessionID
}

// Command is a DevTools method and its parameters, which may be nil.
type Command struct {
	Method string
	Params any
}

// Event is a DevTools event, with its parameters as JSON.
type Event struct {
	Method string
	params []byte
}

// Into decodes the event's parameters.
func (e Event) Into(params any) error { return decode(e.params, params) }

// Attach connects to one of the session's tabs. Each of the tab's processes, now and
// later, is sent the setUp commands. observe gets their events in order; it must
// not block, nor call this package.
func (b *Browser) Attach(ctx context.Context, s ownership.Session, id ownership.Target, setUp []Command, observe func(Event)) (*Attachment, error) {
	a := &Attachment{conn: b.conn, setUp: setUp, observe: observe}
	return await(ctx, b.conn, func(finish func(*Attachment, error)) {
		if b.tracker.owned(s, target.ID(id)) == nil {
			finish(nil, ErrNoTab)
			return
		}
		post(b.conn, b.root, target.AttachToTarget, flat(target.ID(id)), func(r target.AttachToTargetResult, err error) {
			switch route := b.conn.routes[r.SessionID]; {
			case err != nil || route == nil:
				finish(nil, ErrNoTab)
			case ctx.Err() != nil:
				b.conn.detach(r.SessionID) // nobody is waiting to do it
			default:
				route.listener, a.top = a, Process{Frame: string(id), session: r.SessionID}
				a.prepare(r.SessionID)
				finish(a, nil)
			}
		})
	})
}

// attachFrames makes a session attach its cross-site frames.
func attachFrames(c *conn, session target.SessionID, pause bool) {
	post(c, session, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: pause, Flatten: new(true), Filter: target.Filter{{Type: "iframe"}},
	}, nil)
}

func (a *Attachment) prepare(session target.SessionID) {
	for _, command := range a.setUp {
		a.conn.send(command.to(session), func(*message) {})
	}
	attachFrames(a.conn, session, false)
}

func (c Command) to(session target.SessionID) message {
	m := message{Session: session, Method: c.Method}
	if c.Params != nil {
		m.Params = raw(c.Params)
	}
	return m
}

func (a *Attachment) onEvent(event *message) {
	var e target.EventAttachedToTarget
	if event.Method == target.AttachedToTarget.Method && decode(event.Params, &e) == nil {
		a.prepare(e.SessionID)
	}
	a.observe(Event{event.Method, event.Params})
}

// Top is the process of the tab's main frame.
func (a *Attachment) Top() Process { return a.top }

// ProcessOf returns the process whose topmost frame this is, if there is one.
func (a *Attachment) ProcessOf(frame string) (p Process, ok bool) {
	a.conn.mu.Lock()
	defer a.conn.mu.Unlock()
	for session, r := range a.conn.routes {
		if r.listener == a && string(r.target) == frame {
			return Process{Frame: frame, session: session}, true
		}
	}
	return p, false
}

// Send queues a command, and returns the function that waits for its result and
// decodes it into result, which may be nil. Commands arrive in the order sent.
func (a *Attachment) Send(p Process, command Command) (wait func(ctx context.Context, result any) error) {
	replies, m := make(chan *message, 1), command.to(p.session)
	a.conn.locked(func() { a.conn.send(m, func(reply *message) { replies <- reply }) })
	return func(ctx context.Context, result any) error {
		select {
		case reply := <-replies:
			return reply.into(result)
		case <-a.conn.done:
			return ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Close detaches from the tab, which undoes whatever the attachment set up.
func (a *Attachment) Close() { a.conn.locked(func() { a.conn.detach(a.top.session) }) }
