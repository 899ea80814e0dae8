package cdp

import (
	"context"

	"github.com/coder/websocket"
)

// socket is a Transport over a WebSocket.
type socket struct{ ws *websocket.Conn }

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
