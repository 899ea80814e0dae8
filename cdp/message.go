package cdp

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// message is a command, a reply or an event. Payloads stay raw, so a relayed
// message loses nothing.
type message struct {
	ID      int64            `json:"id"`
	Session target.SessionID `json:"sessionId"`
	Method  string           `json:"method"`
	Params  jsonv2.Value     `json:"params"`
	Result  jsonv2.Value     `json:"result"`
	Error   jsonv2.Value     `json:"error"`

	// stream has the whole of a large reply, of which only the ID has been read.
	stream *stream
}

// Titles and script results may hold lone surrogates.
var lenient = jsonv2.AllowInvalidUTF8(true)

// decode rejects duplicate keys and matches names exactly, so that Chromium
// cannot read a message differently from the check that let it pass.
func decode(data []byte, into any) error {
	if len(data) == 0 {
		return nil
	}
	return jsonv2.Unmarshal(data, into, lenient)
}

// raw encodes a value of one of our own types, which cannot fail.
func raw(value any) jsonv2.Value {
	data, err := jsonv2.Marshal(value, lenient)
	if err != nil {
		panic(fmt.Sprintf("cdp: encoding %T: %v", value, err))
	}
	return data
}

// encode writes the envelope around the payloads without parsing them again.
func (m *message) encode() []byte {
	data := make([]byte, 0, len(m.Params)+len(m.Result)+len(m.Error)+128)
	separator := byte('{')
	field := func(name string, value []byte) {
		if len(value) > 0 {
			data = append(data, separator, '"')
			data = append(append(data, name...), '"', ':')
			data = append(data, value...)
			separator = ','
		}
	}
	if m.ID != 0 || m.Method == "" {
		field("id", strconv.AppendInt(nil, m.ID, 10))
	}
	if m.Method != "" {
		field("method", raw(m.Method))
	}
	field("params", m.Params)
	field("result", m.Result)
	field("error", m.Error)
	if m.Session != "" {
		field("sessionId", raw(m.Session))
	}
	return append(data, '}')
}

// into decodes a reply's result, or returns its error.
func (m *message) into(result any) error {
	if len(m.Error) > 0 {
		failure := new(protocolError)
		if err := decode(m.Error, failure); err != nil {
			return err
		}
		return failure
	}
	if result == nil {
		return nil
	}
	if m.stream != nil {
		return m.stream.into(result)
	}
	return decode(m.Result, result)
}

// protocolError is the error member of a reply.
type protocolError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// ErrCommand matches every error with which the browser answered a command.
var ErrCommand = errors.New("the browser refused a command")

func (e *protocolError) Error() string { return e.Message }

func (e *protocolError) Is(err error) bool { return err == ErrCommand }

// reply is a message that carries only this error.
func (e *protocolError) reply() *message { return &message{Error: raw(e)} }

// These repeat Chromium's codes and wording, on which clients match. Another
// session's target is reported exactly as one that does not exist.
var (
	errNoSession     = &protocolError{-32001, "Session with given id not found."}
	errNoTarget      = &protocolError{-32602, "No target with given id found"}
	errInvalidParams = &protocolError{-32602, "Invalid parameters"}
)

var (
	errRefused = &protocolError{-32601, "Not allowed in a shared browser"}
	errBacklog = &protocolError{-32000, "The browser is not reading its commands"}
)
