package ipc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/version"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// ErrNoBroker means that no broker serves the profile.
var ErrNoBroker = errors.New("no broker is running")

// ErrOlderBroker means that the profile's broker is of an older release. [Connect] replaces that.
var ErrOlderBroker = fault.New(fault.VersionMismatch, "the running broker is of an older release").
	Advise("The next call replaces it, and keeps its tabs and sign-ins.")

var errLost = fault.New(fault.BrokerLost, "the broker went away during the call").
	Advise("The action may have taken effect. The next call starts a new broker: look at the page before you repeat it.")

var errSilent = fault.New(fault.BrokerLost, "the broker does not answer").
	Advise("The action may yet take effect. If the `opencode-browser serve` process is suspended, resume it; otherwise `kill -9` it, which the tabs survive.")

// A call pings the broker at this interval, and gives up after so many go unanswered.
const pingInterval, maxSilentPings = 5 * time.Second, 4

// Client is a connection to a broker. It is safe for concurrent use.
type Client struct {
	// PID is the broker's process.
	PID int

	conn      *Conn
	done      chan struct{}
	heard     atomic.Int64 // counts the broker's messages
	calls     atomic.Int64 // counts those that are waited for
	dismissed atomic.Bool

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]chan Response
}

// Dial connects to the profile's broker, or fails with [ErrNoBroker]. It fills
// in hello's version and environment.
func Dial(ctx context.Context, cfg *config.Config, hello Hello) (*Client, error) {
	return dial(ctx, cfg, hello, false)
}

func dial(ctx context.Context, cfg *config.Config, hello Hello, replace bool) (*Client, error) {
	n := readNote(cfg.Paths)
	if n.Socket == "" {
		return nil, ErrNoBroker
	}
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: n.Socket})
	if err != nil {
		return nil, ErrNoBroker
	}
	c := &Client{conn: newConn(socket), done: make(chan struct{}), pending: map[uint64]chan Response{}}
	hello.Release, hello.Env, hello.Dir = version.Release, cfg.Env, cfg.Dir
	hello.Program, _ = os.Executable()
	pid, err := checkPeer(socket, os.Getuid())
	if err != nil {
		err = fmt.Errorf("%s: %w", n.Socket, err)
	} else {
		err = c.greet(ctx, hello)
	}
	// A broker that is asked to stop closes its browser. One that is killed leaves that for the next to adopt.
	if replace && errors.Is(err, ErrOlderBroker) && pid > 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
		err = ErrNoBroker
	}
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	go c.receive()
	return c, nil
}

func (c *Client) greet(ctx context.Context, hello Hello) error {
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	var welcome Welcome
	err := c.conn.Send(hello)
	if err == nil {
		err = c.conn.receiveHandshake(&welcome)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errSilent
	case err != nil || welcome.Goodbye:
		return ErrNoBroker // it is on its way out
	case welcome.Release < version.Release:
		return ErrOlderBroker
	case welcome.Error != nil:
		return welcome.Error
	}
	c.PID = welcome.PID
	return nil
}

func (c *Client) receive() {
	defer close(c.done)
	defer func() { _ = c.conn.Close() }()
	for {
		var response Response
		if c.conn.Receive(&response) != nil {
			return
		}
		c.heard.Add(1)
		if response.Goodbye {
			c.dismissed.Store(true)
		}
		c.mu.Lock()
		waiter := c.pending[response.ID]
		delete(c.pending, response.ID)
		c.mu.Unlock()
		if waiter != nil {
			waiter <- response
		}
	}
}

// Send sends a request and returns the function that waits for its response.
// The broker starts requests in the order they were sent.
func (c *Client) Send(request Request) (wait func(context.Context) Response) {
	waiter := make(chan Response, 1)
	c.mu.Lock()
	c.lastID++
	request.ID = c.lastID
	c.pending[request.ID] = waiter
	c.mu.Unlock()
	err := c.conn.Send(request)

	return func(ctx context.Context) Response {
		if err == nil {
			return c.await(ctx, request.ID, waiter)
		}
		select {
		case <-c.done: // by then any goodbye has been read
		case <-time.After(pingInterval):
		}
		return Response{Error: errLost}
	}
}

func (c *Client) await(ctx context.Context, id uint64, waiter chan Response) Response {
	c.calls.Add(1)
	defer c.calls.Add(-1)
	pings := time.Tick(pingInterval)
	for silent, heard := 0, c.heard.Load(); silent <= maxSilentPings; silent++ {
		select {
		case response := <-waiter:
			return response
		case <-ctx.Done():
			_ = c.conn.Send(Request{ID: id, Op: OpCancel})
			return Response{Error: fault.From(context.Cause(ctx))}
		case <-c.done:
			if len(waiter) > 0 {
				return <-waiter
			}
			return Response{Error: errLost}
		case <-pings:
			if now := c.heard.Load(); now != heard {
				silent, heard = 0, now
			}
			_ = c.conn.Send(Request{Op: OpPing})
		}
	}
	_ = c.conn.Send(Request{ID: id, Op: OpCancel})
	return Response{Error: errSilent}
}

// Dismissed reports whether the broker said that it was ending on purpose, or the client was retired.
func (c *Client) Dismissed() bool { return c.dismissed.Load() }

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.done }

// Retire is Close once the calls under way have ended, or ctx has.
func (c *Client) Retire(ctx context.Context) {
	c.dismissed.Store(true)
	defer c.Close()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if c.calls.Load() == 0 {
			return
		}
	}
}

// Close ends the connection, which cancels its calls.
func (c *Client) Close() {
	_ = c.conn.Close()
	<-c.done
}
