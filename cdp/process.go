package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/target"
)

// Process is a part of a tab that takes commands: its main frame or a cross-site
// frame, with the frames of the same site below; or a web worker.
type Process struct {
	// Frame is the ID of its topmost frame, or of the worker.
	Frame  string
	Worker bool

	via     *Attachment
	session target.SessionID // "" for the main frame's
}

// Main reports whether it runs the tab's main frame.
func (p Process) Main() bool { return p.session == "" }

// Send queues a command, and returns the function that waits for its result and
// decodes it into result, which may be nil.
func (p Process) Send(command Command) (wait func(ctx context.Context, result any) error) {
	return p.via.send(p, command, nil)
}

// Command is a DevTools method and its parameters, which may be nil.
type Command struct {
	Method string
	Params any
}

// Bind gives a typed command its parameters.
func Bind[P, R any](command protocol.Command[P, R], params P) Command {
	return Command{command.Method, params}
}

func (c Command) to(session target.SessionID) message {
	m := message{Session: session, Method: c.Method}
	if c.Params != nil {
		m.Params = raw(c.Params)
	}
	return m
}

// Pending waits for the result of a command. It may be called again only if its context ended first.
type Pending[R any] func(context.Context) (R, error)

// Wait waits for a command whose result is of no interest.
func (p Pending[R]) Wait(ctx context.Context) error {
	_, err := p(ctx)
	return err
}

// Post queues a command whose answer nobody needs.
func Post[P, R any](p Process, command protocol.Command[P, R], params P) {
	p.Send(Bind(command, params))
}

// Send queues a typed command. Commands arrive in the order sent.
func Send[P, R any](p Process, command protocol.Command[P, R], params P) Pending[R] {
	wait := p.Send(Bind(command, params))
	return func(ctx context.Context) (result R, err error) {
		err = wait(ctx, &result)
		return result, err
	}
}

// Call runs a typed command.
func Call[P, R any](ctx context.Context, p Process, command protocol.Command[P, R], params P) (R, error) {
	return Send(p, command, params)(ctx)
}

// Stream runs a command whose reply may be huge, and decodes that into result as it
// arrives, so that it is never held whole.
func Stream(ctx context.Context, p Process, command Command, result any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return p.via.send(p, command, newStream(ctx))(ctx, result)
}

// Event is a DevTools event.
type Event struct {
	Method string
	// Params are JSON.
	Params []byte
	// Process is the one that sent it.
	Process Process

	decoded *any
}

// Into decodes the event's parameters.
func (e Event) Into(params any) error { return decode(e.Params, params) }

// On calls handle if the event is of this kind. Handlers share one decoding, which they
// must not change.
func On[E any](e Event, kind protocol.Event[E], handle func(*E)) {
	if e.Method != kind.Method {
		return
	}
	if e.decoded == nil {
		e.decoded = new(any)
	}
	params, ok := (*e.decoded).(*E)
	if !ok {
		if params = new(E); e.Into(params) != nil {
			return
		}
		*e.decoded = params
	}
	handle(params)
}

// ReadAll reads one of the browser's streams and closes it. It fails past a limit in bytes.
func ReadAll(ctx context.Context, p Process, stream io.StreamHandle, limit int) (data []byte, err error) {
	defer Post(p, io.Close, io.CloseParams{Handle: stream})
	for len(data) <= limit {
		chunk, err := Call(ctx, p, io.Read, io.ReadParams{Handle: stream, Size: 1 << 20})
		if data = append(data, chunk.Data...); err != nil || chunk.EOF {
			return data, err
		}
	}
	return nil, errTooLarge
}
