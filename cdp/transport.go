package cdp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// maxMessage is above Chromium's own limit, so only a broken peer reaches it.
const maxMessage = 512 << 20

// Transport carries whole DevTools messages. One goroutine reads and another
// writes; Close may be called at any time and ends both.
type Transport interface {
	Read() ([]byte, error)
	Write(message []byte) error
	Close() error
}

// Pipe speaks the framing of --remote-debugging-pipe: each message ends in NUL.
func Pipe(fromBrowser io.ReadCloser, toBrowser io.WriteCloser) Transport {
	p := &pipe{
		from:  fromBrowser,
		to:    toBrowser,
		r:     bufio.NewReaderSize(fromBrowser, 64<<10),
		w:     bufio.NewWriterSize(toBrowser, 64<<10),
		limit: maxMessage,
	}
	// A leading NUL ends whatever command a killed predecessor left half written.
	_ = p.w.WriteByte(0)
	return p
}

type pipe struct {
	from, to io.Closer
	r        *bufio.Reader
	w        *bufio.Writer
	limit    int
}

func (p *pipe) Read() ([]byte, error) {
	var chunks [][]byte // growing one slice would take a large message's size several times over
	for size := 0; ; {
		chunk, err := p.r.ReadSlice(0)
		switch size += len(chunk); {
		case size > p.limit:
			return nil, errors.New("cdp: message too large")
		case err == nil:
			return bytes.Join(append(chunks, chunk[:len(chunk)-1]), nil), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
		chunks = append(chunks, bytes.Clone(chunk))
	}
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
	defer o.mu.Unlock()
	if o.size >= o.limit {
		return false
	}
	o.messages = append(o.messages, message)
	o.size += len(message)
	select {
	case o.ready <- struct{}{}:
	default:
	}
	return true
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

// drain writes messages in order until ctx ends or a write fails.
func (o *outbox) drain(ctx context.Context, t Transport) {
	for {
		if message, ok := o.pop(); ok {
			if t.Write(message) != nil {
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

// pump hands each message from t to handle and writes out to t, until either
// direction fails or ctx ends. It closes t and leaves no goroutine behind.
func pump(ctx context.Context, t Transport, out *outbox, handle func([]byte)) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer cancel()
		out.drain(ctx, t)
	})
	wg.Go(func() {
		defer cancel()
		for {
			message, err := t.Read()
			if err != nil {
				return
			}
			handle(message)
		}
	})
	<-ctx.Done()
	_ = t.Close()
	wg.Wait()
}
