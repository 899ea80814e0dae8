package ipc

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
)

const (
	// maxLine holds the largest request, even with every character escaped.
	maxLine = 64 << 20
	// handshakeTimeout allows for a machine that is starting many clients at once.
	handshakeTimeout = 10 * time.Second
	// writeTimeout ends a connection whose peer has stopped reading.
	writeTimeout = 30 * time.Second
)

// Conn exchanges JSON lines with a process of the same user. Any goroutine may
// send; one receives.
type Conn struct {
	socket net.Conn
	r      *bufio.Reader
	sendMu sync.Mutex // keeps lines whole
}

func newConn(socket net.Conn) *Conn {
	return &Conn{socket: socket, r: bufio.NewReader(socket)}
}

// checkPeer asks the kernel, so it holds even if the directory's mode does not. It returns the peer's
// process, or 0 if that is in a namespace which this one cannot see.
func checkPeer(socket *net.UnixConn, want int) (pid int, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	var uid int
	var peerErr error
	if err := raw.Control(func(fd uintptr) { uid, pid, peerErr = proc.Peer(fd) }); err != nil || peerErr != nil {
		return 0, errors.Join(err, peerErr)
	}
	if uid != want {
		return 0, fmt.Errorf("the peer is user %d, not %d: %w", uid, want, os.ErrPermission)
	}
	return pid, nil
}

// Send writes one message. A failed write closes the connection.
func (c *Conn) Send(message any) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	c.sendMu.Lock()
	defer c.sendMu.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err = c.socket.Write(append(line, '\n')); err != nil {
		_ = c.Close()
	}
	return err
}

// Receive reads one message.
func (c *Conn) Receive(message any) error {
	var line []byte
	for {
		chunk, err := c.r.ReadSlice('\n')
		line = append(line, chunk...)
		switch {
		case len(line) > maxLine:
			return io.ErrShortBuffer
		case err == nil:
			return json.Unmarshal(line, message)
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func (c *Conn) receiveHandshake(message any) error {
	_ = c.socket.SetReadDeadline(time.Now().Add(handshakeTimeout))
	defer func() { _ = c.socket.SetReadDeadline(time.Time{}) }()
	return c.Receive(message)
}

// Dismiss says goodbye, if the peer is reading, and ends the connection.
func (c *Conn) Dismiss() {
	defer time.AfterFunc(time.Second, func() { _ = c.Close() }).Stop()
	_ = c.Send(Response{Goodbye: true})
	_ = c.Close()
}

// Close ends the connection.
func (c *Conn) Close() error { return c.socket.Close() }
