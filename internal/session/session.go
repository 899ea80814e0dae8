// Package session runs the actions of one agent session: its queue, its tabs as
// the model knows them, and its worker.
//
// It reaches the browser only under its own ID, never runs an action twice, and
// never lets the worker's page or element numbers into a reply.
package session

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/worker"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// browserTimeout bounds what the browser process does without a page's help.
const browserTimeout = 10 * time.Second

// Host supplies what sessions share. It must be safe for concurrent use.
type Host interface {
	// Browser returns the running browser, starting it as the client asks if need be.
	Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error)
	// Covered reports whether the browser's windows need [cdp.Placement.Covered].
	Covered() bool
	// Worker returns a new worker, which the session must stop.
	Worker(ctx context.Context, client *config.Config) (Worker, error)
}

// Worker performs actions in the tabs of the view that it is bound to. Calls may
// overlap with Stop, which makes them fail.
type Worker interface {
	Bind(view http.Handler)
	Call(ctx context.Context, tool string, args map[string]any) (worker.Result, error)
	PID() int
	Dir() string
	Done() <-chan struct{}
	Stop()
}

// Session is one agent's share of the browser. It is safe for concurrent use.
type Session struct {
	id     ownership.Session
	host   Host
	output string // the directory for files that the model did not name
	queue  turn.Queue

	mu       sync.Mutex
	limits   config.Limits
	calls    context.Context // ends the calls submitted so far
	endCalls context.CancelCauseFunc
	used     time.Time
	browser  *cdp.Browser
	link     *link
	tabs     tabSet
	elements int // uids given out
	running  running
	// bound says that the session ends with a client's connection.
	bound bool
}

// Request is a checked action and the client that asked for it.
type Request struct {
	Action *action.Action
	Args   action.Args
	Client *config.Config
	Roots  []string
	// Bound says that the session is the connection's own.
	Bound bool
}

// call is a request in progress.
type call struct {
	Request
	s       *Session
	limits  config.Limits
	browser *cdp.Browser
	images  []ipc.Image
}

// Submit queues the request without blocking. The caller must call run.
func (s *Session) Submit(request Request) (run func(context.Context) ipc.Response) {
	s.mu.Lock()
	s.limits, s.bound = s.limits.Narrow(request.Client), s.bound || request.Bound
	place, calls, limits := s.queue.Join(), s.calls, s.limits
	s.mu.Unlock()

	return func(ctx context.Context) ipc.Response {
		defer place.Leave()
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(calls, func() { cancel(context.Cause(calls)) })()
		ctx, stop := context.WithTimeoutCause(ctx, limits.Operation,
			fault.New(fault.Timeout, "%s did not finish within %v", request.Action.Name, limits.Operation).
				Advise("It may have taken effect. If the page is stuck, close_page works; %sOPERATION_SECONDS sets this limit.", config.Prefix))
		defer stop()

		c := &call{Request: request, s: s, limits: limits}
		defer c.inspect(func(*tabSet) { s.used = time.Now() })
		if err := c.await(ctx, place); err != nil {
			return ipc.Response{Error: fault.From(err)}
		}
		body, err := c.run(ctx)
		if errors.Is(err, errHeldUp) {
			body, err = "The action opened a dialog, and goes on once that is answered.", nil
		} else if errors.Is(err, errCrashed) {
			err = c.revive(ctx)
		}
		lines := c.news(ctx)
		if err == nil {
			lines = append([]string{body}, lines...)
		}
		return ipc.Response{Error: c.classify(err), Text: strings.Join(lines, "\n"), Images: c.images}
	}
}

func (c *call) run(ctx context.Context) (string, error) {
	if err := c.Action.Rewrite(c.Args, c.resolve); err != nil {
		return "", err
	}
	var err error
	if c.browser, err = c.s.host.Browser(ctx, c.Client); err != nil {
		return "", err
	}
	c.s.Attach(c.browser)
	if h, ok := handlers[c.Action.Name]; ok {
		return h.run(c, ctx)
	}
	return c.relay(ctx)
}

// resolve passes the paths and URLs among a call's arguments through the guard.
func (c *call) resolve(kind action.Kind, value string) (string, error) {
	switch files := guard.NewFiles(c.Client, c.Roots); kind {
	case action.InputFile:
		return files.Input(value)
	case action.OutputFile:
		return files.Output(value)
	case action.OutputDir:
		return files.OutputDir(value)
	case action.URL:
		return guard.URL(value)
	default:
		return value, nil
	}
}
