package cdp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// maxMessage bounds what is held of one message.
const maxMessage = 512 << 20

// Transport carries DevTools messages. One goroutine reads and another
// writes; Close may be called at any time and ends both.
type Transport interface {
	// Next returns the next message, which must be read to its end. Its reader
	// returns io.EOF there, and some other error if the connection ends first.
	Next() (io.Reader, error)
	Write(message []byte) error
	Close() error
}

// readWhole returns all of the next message.
func readWhole(t Transport) ([]byte, error) {
	r, err := t.Next()
	if err != nil {
		return nil, err
	}
	message, err := io.ReadAll(io.LimitReader(r, maxMessage+1))
	if len(message) > maxMessage {
		return nil, errors.New("cdp: message too large")
	}
	return message, err
}

// Pipe speaks the framing of --remote-debugging-pipe: each message ends in NUL.
func Pipe(fromBrowser io.ReadCloser, toBrowser io.WriteCloser) Transport {
	p := &pipe{from: fromBrowser, to: toBrowser, r: bufio.NewReaderSize(fromBrowser, 64<<10), w: bufio.NewWriterSize(toBrowser, 64<<10)}
	// A leading NUL ends whatever command a killed predecessor left half written.
	_ = p.w.WriteByte(0)
	return p
}

type pipe struct {
	from, to io.Closer
	r        *bufio.Reader
	w        *bufio.Writer
}

func (p *pipe) Next() (io.Reader, error) {
	_, err := p.r.Peek(1)
	return &untilNUL{r: p.r}, err
}

// untilNUL reads one message of a pipe.
type untilNUL struct {
	r     *bufio.Reader
	ended bool
}

func (u *untilNUL) Read(into []byte) (int, error) {
	if u.ended {
		return 0, io.EOF
	}
	if _, err := u.r.Peek(1); err != nil {
		return 0, ErrClosed
	}
	data, _ := u.r.Peek(min(len(into), u.r.Buffered()))
	data, _, u.ended = bytes.Cut(data, []byte{0})
	n := copy(into, data)
	if _, _ = u.r.Discard(n); u.ended {
		_, _ = u.r.Discard(1)
	}
	return n, nil
}

func (p *pipe) Write(message []byte) error {
	// A bufio.Writer keeps its first error for Flush.
	_, _ = p.w.Write(message)
	_ = p.w.WriteByte(0)
	return p.w.Flush()
}

func (p *pipe) Close() error { return errors.Join(p.from.Close(), p.to.Close()) }

// outboxLimit is how far a reader may fall behind. A heap snapshot arrives in a
// burst of about its own size, which a healthy worker must survive.
const outboxLimit = 128 << 20

// outbox queues messages for one writer, so that sending never blocks.
type outbox struct {
	limit int
	ready chan struct{}

	mu       sync.Mutex
	messages [][]byte
	size     int
}

func newOutbox() *outbox {
	return &outbox{limit: outboxLimit, ready: make(chan struct{}, 1)}
}

// push queues the message, or reports false if the backlog is at its limit.
func (o *outbox) push(message []byte) bool {
	o.mu.Lock()
	full := o.size >= o.limit
	o.mu.Unlock()
	if !full {
		o.force(message)
	}
	return !full
}

// force queues the message whatever the backlog.
func (o *outbox) force(message []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = append(o.messages, message)
	o.size += len(message)
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) pop() ([]byte, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.messages) == 0 {
		return nil, false
	}
	message := o.messages[0]
	o.messages[0] = nil
	o.messages = o.messages[1:]
	o.size -= len(message)
	return message, true
}

// finish ends the connection once what is queued has been written.
func (o *outbox) finish() { o.push(nil) }

// drain writes messages in order until ctx ends, a write fails or the last has gone.
func (o *outbox) drain(ctx context.Context, t Transport) {
	for {
		if message, ok := o.pop(); ok {
			if message == nil || t.Write(message) != nil {
				return
			}
			continue
		}
		select {
		case <-o.ready:
		case <-ctx.Done():
			return
		}
	}
}

// pump calls read for each message from t and writes out to t, until either
// direction fails or ctx ends. It closes t and leaves no goroutine behind.
func pump(ctx context.Context, t Transport, out *outbox, read func() error) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer cancel()
		out.drain(ctx, t)
	})
	wg.Go(func() {
		defer cancel()
		for err := error(nil); err == nil; {
			err = read()
		}
	})
	<-ctx.Done()
	_ = t.Close()
	wg.Wait()
}
