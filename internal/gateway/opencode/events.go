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

// follow hands handle each event that can be read as an E, until the stream breaks or ctx ends.
func follow[E any](ctx context.Context, c *client, handle func(E)) {
	response, err := c.send(ctx, http.MethodGet, "/event", nil, nil)
	if err != nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewReaderSize(response.Body, maxEvent); ; {
		line, cut, err := lines.ReadLine()
		var e E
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
