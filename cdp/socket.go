package cdp

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
)

// socket is a Transport over a WebSocket.
type socket struct{ ws *websocket.Conn }

// Dial connects to the WebSocket of a browser that has a debugging port, never
// through a proxy.
func Dial(ctx context.Context, url string) (Transport, error) {
	direct := &http.Client{Transport: &http.Transport{}}
	ws, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, err
	}
	return newSocket(ws), nil
}

func newSocket(ws *websocket.Conn) socket {
	ws.SetReadLimit(maxMessage)
	return socket{ws}
}

func (s socket) Read() ([]byte, error) {
	_, message, err := s.ws.Read(context.Background())
	return message, err
}

func (s socket) Write(message []byte) error {
	return s.ws.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) Close() error { return s.ws.CloseNow() }
