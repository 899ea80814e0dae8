// Package stdio is an MCP transport for standard input and output.
//
// Unlike the SDK's it never ends a session over a line that is too long or is not
// JSON, and it notes the order in which calls arrive, which the SDK's concurrent
// handlers lose.
package stdio

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
)

const (
	callMethod = "tools/call"
	// drainTimeout lets a script that writes its requests and closes the pipe get
	// the answers that are quick.
	drainTimeout = 500 * time.Millisecond
	// maxUnsent is how many refusals may wait for a client that writes and does not read.
	maxUnsent = 1024
)

// line is a message on its way out.
type line struct {
	data []byte
	sent chan error
}

// Transport is an [mcp.Transport] and its one [mcp.Connection].
type Transport struct {
	failure  func(error) *mcp.CallToolResult
	in       io.ReadCloser
	out      io.Writer
	hangUp   func()
	incoming chan jsonrpc.Message
	closed   chan struct{}
	closing  sync.Once
	// outgoing leads to the one goroutine that writes, which a client that stops reading can hold for ever.
	outgoing chan line
	// gone is closed when the client has, after which no write is waited for.
	gone    chan struct{}
	leaving sync.Once

	lastRefusal <-chan error // the reader's own

	arrivals turn.Queue
	mu       sync.Mutex
	pending  map[jsonrpc.ID]*turn.Turn // unanswered requests; only calls have a turn
	drained  chan struct{}
}

// New returns a transport that calls hangUp when the client has gone. failure gives
// the result of a call that is refused unread, from a [fault.Error].
func New(in io.ReadCloser, out io.Writer, hangUp func(), failure func(error) *mcp.CallToolResult) *Transport {
	return &Transport{
		in: in, out: out, hangUp: hangUp, failure: failure,
		incoming: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		outgoing: make(chan line, maxUnsent),
		gone:     make(chan struct{}),
		pending:  map[jsonrpc.ID]*turn.Turn{},
		drained:  make(chan struct{}, 1),
	}
}

// Serve runs the server until the client has gone or ctx ends, neither of which is an error.
func (s *Transport) Serve(ctx context.Context, server *mcp.Server) error {
	defer context.AfterFunc(ctx, s.leave)()
	if err := server.Run(ctx, s); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Connect starts reading.
func (s *Transport) Connect(context.Context) (mcp.Connection, error) {
	go s.receive()
	go s.send()
	return s, nil
}

func (s *Transport) leave() {
	s.leaving.Do(func() { close(s.gone) })
	s.hangUp()
}

func (s *Transport) send() {
	for {
		select {
		case l := <-s.outgoing:
			_, err := s.out.Write(append(l.data, '\n'))
			if l.sent <- err; err != nil {
				s.leave()
			}
		case <-s.closed:
			return
		}
	}
}

// enqueue returns the channel that gets the result of the write.
func (s *Transport) enqueue(data []byte) <-chan error {
	l := line{data, make(chan error, 1)}
	select {
	case s.outgoing <- l:
	case <-s.gone:
	}
	return l.sent
}

func (s *Transport) receive() {
	defer close(s.incoming)
	defer s.leave()
	r := bufio.NewReader(s.in)
	for {
		f, err := readFrame(r)
		if message := s.decode(f); message != nil {
			select {
			case s.incoming <- message:
			case <-s.closed:
				return
			}
		}
		if err != nil {
			s.drain()
			return
		}
	}
}

func (s *Transport) drain() {
	deadline := time.After(drainTimeout)
	if s.lastRefusal != nil {
		select {
		case <-s.lastRefusal: //nolint:errcheck // a failed write has ended the session
		case <-deadline:
			return
		}
	}
	for {
		s.mu.Lock()
		waiting := len(s.pending)
		s.mu.Unlock()
		if waiting == 0 {
			return
		}
		select {
		case <-s.drained:
		case <-deadline:
			return
		}
	}
}

// decode returns the frame's message, or answers the frame and returns nil.
func (s *Transport) decode(f *frame) jsonrpc.Message {
	if len(f.outline) == 0 {
		return nil
	}
	if f.excess != "" {
		s.refuse(f, fault.New(fault.InputTooLarge, "the request %s", f.excess).Advise("Send less at once, or pass large content as a file."))
		return nil
	}
	message, err := jsonrpc.DecodeMessage(f.data)
	if err != nil {
		s.refuse(f, fault.New(fault.InvalidArguments, "the request is not a JSON-RPC message").Advise("Send one JSON object on each line."))
		return nil
	}
	if request, ok := message.(*jsonrpc.Request); ok {
		s.note(request)
	}
	return message
}

// refuse answers a frame that cannot be passed on, in a tool result if it was a call.
func (s *Transport) refuse(f *frame, reason *fault.Error) {
	var head struct {
		ID     json.RawMessage
		Method string
	}
	code := jsonrpc.CodeInvalidRequest
	if json.Unmarshal(f.outline, &head) != nil {
		code = jsonrpc.CodeParseError
	}
	response := map[string]any{"jsonrpc": "2.0", "id": head.ID}
	if head.Method == callMethod && head.ID != nil {
		response["result"] = s.failure(reason)
	} else {
		response["error"] = jsonrpc.Error{Code: int64(code), Message: reason.Error()}
	}
	if line, err := json.Marshal(response); err == nil {
		s.lastRefusal = s.enqueue(line)
	}
}

func (s *Transport) note(request *jsonrpc.Request) {
	if request.Method == "notifications/cancelled" {
		// A cancelled call may never reach its handler or be answered.
		var params mcp.CancelledParams
		if json.Unmarshal(request.Params, &params) == nil {
			id, _ := jsonrpc.MakeID(params.RequestID)
			s.settle(id)
		}
	}
	if !request.IsCall() {
		return
	}
	s.settle(request.ID) // in case the client has used the ID twice
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending[request.ID] = nil
	if request.Method == callMethod {
		s.pending[request.ID] = s.arrivals.Join()
	}
}

// Place returns the call's place in the order of arrival.
func (s *Transport) Place(id jsonrpc.ID) *turn.Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if place := s.pending[id]; place != nil {
		return place
	}
	return s.arrivals.Join()
}

func (s *Transport) awaited(id jsonrpc.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.pending[id]
	return ok
}

func (s *Transport) settle(id jsonrpc.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if place := s.pending[id]; place != nil {
		place.Leave()
	}
	delete(s.pending, id)
	select {
	case s.drained <- struct{}{}:
	default:
	}
}

func (s *Transport) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.incoming:
		if ok {
			return message, nil
		}
	case <-s.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (s *Transport) Write(_ context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if !s.awaited(response.ID) {
			return nil // it was cancelled
		}
		defer s.settle(response.ID)
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return fmt.Errorf("encoding a message: %w", err)
	}
	select {
	case err := <-s.enqueue(line):
		return err
	case <-s.gone:
		return io.EOF
	}
}

// Close closes the input.
func (s *Transport) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return s.in.Close()
}

// SessionID is empty: the connection is the session.
func (s *Transport) SessionID() string { return "" }
