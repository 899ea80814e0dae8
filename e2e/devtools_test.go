package e2e

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// devtools is a bare DevTools client that shares no code with the broker.
type devtools struct {
	*world
	ws     *websocket.Conn
	lastID int
	// heard is everything that the endpoint has sent.
	heard strings.Builder
}

func (w *world) devtools(url string) *devtools {
	w.Helper()
	ws, _, err := websocket.Dial(w.Context(), url, nil) //nolint:bodyclose // Dial closes it
	w.must(err)
	ws.SetReadLimit(-1)
	w.Cleanup(func() { _ = ws.CloseNow() })
	return &devtools{world: w, ws: ws}
}

// send returns a command's result, or else its error's message.
func (d *devtools) send(session, method string, params args) (result args, failure string) {
	d.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	d.lastID++
	command := args{"id": d.lastID, "method": method}
	if params != nil {
		command["params"] = params
	}
	if session != "" {
		command["sessionId"] = session
	}
	d.must(wsjson.Write(ctx, d.ws, command))
	for {
		_, data, err := d.ws.Read(ctx)
		d.must(err)
		d.heard.Write(data)
		var reply struct {
			ID     int
			Result args
			Error  struct{ Message string }
		}
		d.must(json.Unmarshal(data, &reply))
		if reply.ID == d.lastID {
			return reply.Result, reply.Error.Message
		}
	}
}

// call sends a command that must succeed.
func (d *devtools) call(session, method string, params args) args {
	d.Helper()
	result, failure := d.send(session, method, params)
	if failure != "" {
		d.Fatalf("%s: %s", method, failure)
	}
	return result
}

func (d *devtools) attach(target string) string {
	d.Helper()
	return d.call("", "Target.attachToTarget", args{"targetId": target, "flatten": true})["sessionId"].(string)
}

func (d *devtools) eval(session, expression string) any {
	d.Helper()
	return d.call(session, "Runtime.evaluate", args{"expression": expression, "returnByValue": true, "awaitPromise": true})["result"].(args)["value"]
}
