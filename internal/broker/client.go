package broker

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxRequests bounds what one connection can have under way.
const maxRequests = 1024

// client is one connection.
type client struct {
	broker *Broker
	conn   *ipc.Conn
	hello  ipc.Hello
	// cfg belongs to the goroutine that reads the connection.
	cfg *config.Config
	// told is the last run about whose settings the client has heard.
	told atomic.Pointer[run]
	// warned says that it has heard of its misspelt variables.
	warned atomic.Bool

	mu      sync.Mutex
	cancels map[uint64]context.CancelFunc
}

// task finishes a request whose place in line is already fixed.
type task func(context.Context) ipc.Response

// serveClient serves a connection until it ends. All clean-up hangs on that, since
// a client that is killed says no goodbye.
func (b *Broker) serveClient(serving context.Context, conn *ipc.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(serving, conn.Dismiss)()

	c := &client{broker: b, conn: conn, cancels: map[uint64]context.CancelFunc{}}
	var holding bool
	err := conn.Greet(func(hello ipc.Hello) (err error) {
		c.hello = hello
		if c.cfg, err = config.Salvage(hello.Env, hello.Dir); err != nil {
			return err
		}
		if c.cfg.Program = hello.Program; c.cfg.Paths.Home != b.cfg.Paths.Home {
			return ipc.ErrNoBroker // it read our note in a copy of the profile
		}
		if !hello.Holds {
			return nil
		}
		if holding = b.changeHolds(serving, +1); !holding {
			return ipc.ErrNoBroker
		}
		return nil
	})
	if holding {
		defer b.changeHolds(serving, -1)
	}
	if err != nil {
		b.log.Debug("handshake failed", "err", err)
		return
	}
	if own := ownership.Session(c.hello.Session); own != "" {
		b.sessions.setConnected(own, true)
		defer func() {
			if serving.Err() == nil {
				b.sessions.setConnected(own, false)
				b.releaseAllOf(c.hello.Session)
			}
		}()
	}
	c.serve(serving)
}

func (b *Broker) release(id ownership.Session) error {
	b.browsers.settle()
	return b.sessions.release(id)
}

// releaseAllOf releases a connection's own session, and those of its agents.
func (b *Broker) releaseAllOf(connection string) {
	for _, s := range b.sessions.all() {
		if ipc.EndsWith(string(s.ID), connection) {
			_ = b.release(s.ID)
		}
	}
}

func (c *client) serve(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		var request ipc.Request
		if c.conn.Receive(&request) != nil {
			return
		}
		switch request.Op {
		case ipc.OpCancel:
			c.finish(request.ID)
			continue
		case ipc.OpPing:
			_ = c.conn.Send(ipc.Response{})
			continue
		}
		ctx, err := c.begin(ctx, request.ID)
		if err != nil {
			_ = c.conn.Send(ipc.Response{ID: request.ID, Error: err})
			continue
		}
		id := strings.ToLower(rand.Text()[:8])
		run := c.accept(id, request)
		tasks.Go(func() {
			defer c.finish(request.ID)
			_ = c.conn.Send(c.respond(ctx, id, request, run))
			if request.Op == ipc.OpStop {
				c.broker.stop(errStopping)
			}
		})
	}
}

func (c *client) begin(ctx context.Context, id uint64) (context.Context, *fault.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.cancels) >= maxRequests {
		return nil, fault.New(fault.Busy, "this client has %d calls under way", maxRequests).Advise("Wait for some to finish.")
	}
	ctx, c.cancels[id] = context.WithCancel(ctx)
	return ctx, nil
}

func (c *client) finish(id uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.cancels[id]; cancel != nil {
		cancel()
		delete(c.cancels, id)
	}
}

func actionsOf(request ipc.Request) string {
	names := make([]string, len(request.Steps))
	for i, step := range request.Steps {
		names[i] = step.Action
	}
	return text.Cut(strings.Join(names, ","), 200)
}

// respond runs a task and logs how it ended. A panic costs only this request.
func (c *client) respond(ctx context.Context, id string, request ipc.Request, run task) (response ipc.Response) {
	log := c.broker.log.With("request", id, "op", request.Op, "session", request.Session, "action", actionsOf(request))
	started := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			response = ipc.Response{Error: fault.From(fmt.Errorf("the broker failed: %s", text.Line(fmt.Sprint(cause), 100)))}
		}
		response.ID = request.ID
		if response.Error == nil {
			log.Debug("done", "took", time.Since(started), "recording", response.Recording)
			return
		}
		log.Info("failed", "code", response.Error.Code, "took", time.Since(started))
		response.Error = response.Error.Advise("%s (request %s)", response.Error.Hint, id)
	}()
	return run(ctx)
}
