package opencode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"net/http"
)

// maxEvent is above every event that we use. Larger ones, which hold files and
// pictures, are skipped without being held in memory.
const maxEvent = 64 << 10

// Event is something that happened on a server.
type Event struct {
	Type       string
	Properties struct {
		SessionID string
		Status    Status
		Error     *Failure
		Part      struct{ Tool string }
		Info      struct{ ParentID string }
	}
}

// Events hands each event to handle, until the stream breaks or ctx ends. What
// happens between two streams is never told.
func (c *Client) Events(ctx context.Context, handle func(Event)) {
	response, err := c.send(ctx, http.MethodGet, "/event", nil, nil)
	if err != nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewReaderSize(response.Body, maxEvent); ; {
		line, cut, err := lines.ReadLine()
		var e Event
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && json.Unmarshal(data, &e) == nil {
			handle(e)
		}
		for cut && err == nil {
			_, cut, err = lines.ReadLine()
		}
		if err != nil {
			return
		}
	}
}
