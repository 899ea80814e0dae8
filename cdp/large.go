package cdp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json"
)

const (
	// smallMessage is the size up to which a message is read without a thought.
	smallMessage = 128 << 10
	// maxLogEvent bounds an event that carries what a page logs or sends, which can be anything.
	maxLogEvent = 8 << 20
	// streamChunks is how far, in chunks of 32 KiB, the reader of a stream may fall
	// behind before it holds up the connection.
	streamChunks = 256
)

var logEvents = map[string]bool{"Runtime.consoleAPICalled": true, "Runtime.exceptionThrown": true, "Log.entryAdded": true}

// Chromium writes a message's ID or method first, and its session last.
var (
	messageStart = regexp.MustCompile(`^\{(?:"id":(\d+),"(\w+)"|"method":"([\w.]+)")`)
	messageEnd   = regexp.MustCompile(`"sessionId":"(\w+)"\}$`)
)

var errTooLarge = &protocolError{-32000, "The reply is too large"}

// read takes in one message. One that is past its limit costs only itself.
func (c *conn) read(r io.Reader) error {
	n, err := io.ReadFull(r, c.buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		c.receive(c.buffer[:n])
		return nil
	} else if err != nil {
		return err
	}
	r = io.MultiReader(bytes.NewReader(c.buffer), r)

	var id int64
	var member, method string
	if start := messageStart.FindSubmatch(c.buffer[:100]); start != nil {
		id, _ = strconv.ParseInt(string(start[1]), 10, 64)
		member, method = string(start[2]), string(start[3])
	}
	var large *stream
	c.locked(func() { large = c.pending[id].large })
	if large != nil && member == "result" {
		c.handle(&message{ID: id, stream: large})
		return large.fill(r)
	}

	limit := c.limit
	if logEvents[method] || strings.HasPrefix(method, "Network.") {
		limit = min(limit, maxLogEvent)
	}
	var end ending
	r = io.TeeReader(r, &end)
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && end.size <= limit {
		c.receive(data)
		return nil
	}
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	if session := messageEnd.FindSubmatch(end.last); method == "" {
		c.handle(&message{ID: id, Error: raw(errTooLarge)})
	} else if session != nil {
		c.handle(&message{Session: target.SessionID(session[1]), Method: Dropped, Params: raw(Loss{method, end.size})})
	}
	return nil
}

// ending keeps the last bytes that were written to it, and counts them all.
type ending struct {
	last []byte
	size int64
}

func (e *ending) Write(p []byte) (int, error) {
	const kept = 100
	e.size += int64(len(p))
	e.last = append(e.last[max(0, len(e.last)-kept):], p[max(0, len(p)-kept):]...)
	return len(p), nil
}

// stream carries a large reply from the connection's reader to whoever waits for it.
type stream struct {
	wanted context.Context
	chunks chan []byte
	unread []byte
}

func newStream(wanted context.Context) *stream {
	return &stream{wanted: wanted, chunks: make(chan []byte, streamChunks)}
}

// fill reads r to its end, whether or not it is still wanted.
func (s *stream) fill(r io.Reader) error {
	defer close(s.chunks)
	_, err := io.Copy(s, r)
	return err
}

func (s *stream) Write(p []byte) (int, error) {
	select {
	case s.chunks <- bytes.Clone(p):
	case <-s.wanted.Done():
	}
	return len(p), nil
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		var open bool
		select {
		case s.unread, open = <-s.chunks:
			if !open {
				return 0, io.EOF
			}
		case <-s.wanted.Done():
			return 0, context.Cause(s.wanted)
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) into(result any) error {
	err := json.UnmarshalRead(s, &struct {
		Result any `json:"result"`
	}{result}, lenient)
	switch {
	case err == nil:
		return nil
	case s.wanted.Err() != nil:
		return context.Cause(s.wanted)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrClosed
	}
	return err
}
