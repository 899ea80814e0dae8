package cdp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// ErrClosed means that the connection to the browser has ended.
var ErrClosed = errors.New("the browser connection is closed")

// A listener gets the events of a DevTools session, and of every session that
// attaches below it, in order and with conn.mu held. It must not block.
type listener interface {
	onEvent(*message)
}

// conn multiplexes one transport among the tracker and every view.
type conn struct {
	out  *outbox
	stop context.CancelFunc
	done chan struct{}
	// These are the reader's: the start of a message, and the size past which it drops one.
	buffer []byte
	limit  int64

	// mu also guards the tracker and the views, so each message sees ownership
	// as the messages before it left it. Nothing done under it blocks.
	mu      sync.Mutex
	lastID  int64
	pending map[int64]pending
	routes  map[target.SessionID]*route
	// stray, if set, gets the events of sessions that are not this connection's.
	stray func(*message)
	// afterwards is what the reader does, without mu, before it reads on.
	afterwards []func()
}

type pending struct {
	session target.SessionID
	onReply func(*message)
	// large takes the reply in pieces if it is not small. It may be nil.
	large *stream
}

// route is one attached DevTools session.
type route struct {
	parent   target.SessionID
	target   target.ID
	listener listener
	// frame and worker say that the target is a cross-site frame, or a web worker.
	frame, worker bool
	// askedFor says that a view's client attached it by name.
	askedFor bool
}

func newConn() *conn {
	return &conn{
		out:    newOutbox(),
		done:   make(chan struct{}),
		buffer: make([]byte, smallMessage),
		limit:  maxMessage,
		// An adopted pipe may still hold replies to the previous broker's IDs.
		lastID:  rand.Int64N(math.MaxInt32),
		pending: map[int64]pending{},
		routes:  map[target.SessionID]*route{"": {}},
	}
}

// start begins to read and write.
func (c *conn) start(t Transport) {
	ctx, stop := context.WithCancel(context.Background())
	c.stop = stop
	go func() {
		defer close(c.done)
		pump(ctx, t, c.out, func() error {
			r, err := t.Next()
			if err != nil {
				return err
			}
			return c.read(r)
		})
	}()
}

func (c *conn) receive(data []byte) {
	var m message
	if decode(data, &m) == nil { // else it is the tail of a message to the previous broker
		c.handle(&m)
	}
}

func (c *conn) handle(m *message) {
	var afterwards []func()
	c.locked(func() {
		if m.Method != "" {
			c.dispatch(m)
		} else if p, ok := c.pending[m.ID]; ok {
			delete(c.pending, m.ID)
			p.onReply(m)
		}
		afterwards, c.afterwards = c.afterwards, nil
	})
	for _, f := range afterwards {
		f()
	}
}

// dispatch keeps the tree of sessions current and hands the event to its listener.
func (c *conn) dispatch(event *message) {
	from := c.routes[event.Session]
	if from == nil {
		if c.stray != nil {
			c.stray(event)
		}
		return
	}
	switch event.Method {
	case target.AttachedToTarget.Method:
		var e target.EventAttachedToTarget
		if decode(event.Params, &e) != nil || e.SessionID == "" || e.TargetInfo == nil {
			return
		}
		c.routes[e.SessionID] = &route{
			parent: event.Session, target: e.TargetInfo.TargetID, listener: from.listener,
			frame: e.TargetInfo.Type == "iframe", worker: e.TargetInfo.Type == "worker",
		}
	case target.DetachedFromTarget.Method:
		var e target.EventDetachedFromTarget
		if decode(event.Params, &e) != nil || e.SessionID == "" {
			return
		}
		defer c.forget(e.SessionID)
	}
	if from.listener != nil {
		from.listener.onEvent(event)
	}
}

// forget removes a session and those below it, and fails their commands, which
// Chromium leaves unanswered.
func (c *conn) forget(session target.SessionID) {
	delete(c.routes, session)
	for id, r := range c.routes {
		if r.parent == session {
			c.forget(id)
		}
	}
	for id, p := range c.pending {
		if p.session == session {
			delete(c.pending, id)
			p.onReply(errNoSession.reply())
		}
	}
}

// below reports whether a session was attached through another, directly or not.
func (c *conn) below(session, ancestor target.SessionID) bool {
	for r := c.routes[session]; r != nil && r.parent != ""; r = c.routes[r.parent] {
		if r.parent == ancestor {
			return true
		}
	}
	return false
}

// send queues a command. The caller holds mu, and so will whoever calls onReply.
func (c *conn) send(command message, onReply func(*message)) {
	c.sendFor(command, pending{onReply: onReply})
}

func (c *conn) sendFor(command message, p pending) {
	if c.routes[command.Session] == nil {
		p.onReply(errNoSession.reply())
		return
	}
	if !c.out.push(c.number(command)) {
		p.onReply(errBacklog.reply())
		return
	}
	p.session = command.Session
	c.pending[c.lastID] = p
}

// answer queues the answer to a paused request, which would otherwise wait for ever, however long the queue is.
// Its reply is ignored. The caller holds mu.
func (c *conn) answer(command message) { c.out.force(c.number(command)) }

// number encodes a command under the next ID. The caller holds mu.
func (c *conn) number(command message) []byte {
	c.lastID = c.lastID%math.MaxInt32 + 1 // Chromium takes 32-bit IDs only
	command.ID = c.lastID
	return command.encode()
}

// post sends a typed command without waiting. The caller holds mu, and so will
// whoever calls then, which may be nil.
func post[P, R any](c *conn, session target.SessionID, command protocol.Command[P, R], params P, then func(R, error)) {
	c.send(message{Session: session, Method: command.Method, Params: raw(params)}, func(reply *message) {
		if then != nil {
			var result R
			err := reply.into(&result)
			then(result, err)
		}
	})
}

// call sends a typed command and waits for its result.
func call[P, R any](ctx context.Context, c *conn, session target.SessionID, command protocol.Command[P, R], params P) (R, error) {
	return await(ctx, c, func(finish func(R, error)) { post(c, session, command, params, finish) })
}

// await runs start with mu held, then waits for the one call of finish.
func await[R any](ctx context.Context, c *conn, start func(finish func(R, error))) (R, error) {
	type outcome struct {
		result R
		err    error
	}
	finished := make(chan outcome, 1)
	c.locked(func() {
		start(func(result R, err error) { finished <- outcome{result, err} })
	})
	o, err := waitOn(ctx, c, finished)
	return o.result, cmp.Or(err, o.err)
}

// waitOn waits on a channel for as long as the context and the connection last.
func waitOn[T any](ctx context.Context, c *conn, from <-chan T) (none T, err error) {
	select {
	case value := <-from:
		return value, nil
	case <-c.done:
		return none, ErrClosed
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (c *conn) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

// after runs f with mu held, unless the connection has ended by then.
func (c *conn) after(d time.Duration, f func()) {
	time.AfterFunc(d, func() {
		select {
		case <-c.done:
		default:
			c.locked(f)
		}
	})
}

// nest attaches a browser session below parent and gives its events to l.
// Detaching it later drops everything that was attached through it.
func (c *conn) nest(ctx context.Context, parent target.SessionID, l listener) (target.SessionID, error) {
	return await(ctx, c, func(finish func(target.SessionID, error)) {
		post(c, parent, target.AttachToBrowserTarget, protocol.Empty{}, func(r target.AttachToBrowserTargetResult, err error) {
			switch route := c.routes[r.SessionID]; {
			case err != nil:
				finish("", err)
			case route == nil || r.SessionID == "":
				finish("", errNoSession)
			case ctx.Err() != nil:
				c.detach(r.SessionID) // nobody is waiting to do it
			default:
				route.listener = l
				finish(r.SessionID, nil)
			}
		})
	})
}

// detach ends a session. The caller holds mu.
func (c *conn) detach(session target.SessionID) {
	if r := c.routes[session]; r != nil && session != "" {
		post(c, r.parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: session}, nil)
		c.forget(session)
	}
}
