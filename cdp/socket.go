package cdp

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/coder/websocket"
)

// socket is a Transport over a WebSocket.
type socket struct{ ws *websocket.Conn }

// ErrForbidden means that the browser, or the person whom it asked, refused the connection.
var ErrForbidden = errors.New("the browser refused the connection")

// Direct asks only the address that it is given: it uses no proxy, and follows no redirect.
var Direct = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Dial connects to the WebSocket of a browser that has a debugging port, never
// through a proxy.
func Dial(ctx context.Context, url string) (Transport, error) {
	ws, response, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: Direct}) //nolint:bodyclose // Dial closes it
	if err != nil && response != nil && response.StatusCode == http.StatusForbidden {
		return nil, ErrForbidden
	} else if err != nil {
		return nil, err
	}
	return newSocket(ws), nil
}

func newSocket(ws *websocket.Conn) socket {
	ws.SetReadLimit(-1) // each reader has its own
	return socket{ws}
}

func (s socket) Next() (io.Reader, error) {
	_, r, err := s.ws.Reader(context.Background())
	return r, err
}

func (s socket) Write(message []byte) error {
	return s.ws.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) Close() error { return s.ws.CloseNow() }
