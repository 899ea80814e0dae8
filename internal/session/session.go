// Package session runs the actions of one agent session: its queue, its tabs as
// the model knows them, and its worker.
//
// It reaches the browser only under its own ID, never runs an action twice, and
// never lets the worker's page or element numbers into a reply.
package session

import (
	"context"
	"net/http"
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
	// Headless reports whether the running browser has no window.
	Headless() bool
	// Guard returns the rules that hold for every session.
	Guard() guard.Guard
	// Audit records an action that has ended.
	Audit(ipc.Activity)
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
	rests    rests
	running  running
	// bound says that the session ends with a client's connection.
	bound bool
	// lasting says that it keeps the broker up while it has tabs.
	lasting bool
	// caller is the last call, whose client's roots also hold for what the tabs ask for.
	caller Request
	made   []string // the latest files that it saved
	oversight
}

// Request is one call: checked actions, and the client that asked for them.
type Request struct {
	Steps  []Step
	Client *config.Config
	Roots  []string
	// Bound says that the session is the connection's own.
	Bound bool
	// Lasting says that it comes from a command that exits at once, and that has nowhere to show an image.
	Lasting bool
	// ID is the request's in the log.
	ID string
	// Notice returns a line for the reply, or "".
	Notice func() string
}

// Step is a checked action.
type Step struct {
	Action *action.Action
	Args   action.Args
}

// call is a request in progress.
type call struct {
	Request
	Step // the one that is running
	// last says that no step follows it.
	last bool

	s       *Session
	limits  config.Limits
	guard   guard.Guard
	browser *cdp.Browser
	// host is where the step acts, for the audit log.
	host string
	// overtook says that another call of the session is still running.
	overtook bool
	dialogs  dialogPolicy
	reply    reply
}

// Submit queues the request without blocking. The caller must call run.
func (s *Session) Submit(request Request) (run func(context.Context) ipc.Response) {
	s.mu.Lock()
	s.limits, s.bound = s.limits.Narrow(request.Client), s.bound || request.Bound
	s.lasting, s.caller = s.lasting || request.Lasting, Request{Client: request.Client, Roots: request.Roots}
	place, calls := s.queue.Join(), s.calls
	c := &call{Request: request, Step: request.Steps[0], s: s, limits: s.limits}
	s.mu.Unlock()

	return func(ctx context.Context) ipc.Response {
		defer place.Leave()
		defer c.inspect(func(*tabSet) { s.used = time.Now() })
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(calls, func() { cancel(context.Cause(calls)) })()
		ctx, stop := context.WithTimeoutCause(ctx, c.limits.Operation,
			fault.New(fault.Timeout, "the call did not finish within %v", c.limits.Operation).
				Advise("It may have taken effect. If the page is stuck, close_page works; %sOPERATION_SECONDS sets this limit.", config.Prefix))
		defer stop()

		err := c.await(ctx, place)
		if err == nil {
			c.guard = s.guardFor(c.Request, c.limits)
			err = c.checkSteps()
		}
		if err == nil {
			err = c.runSteps(ctx)
		} else {
			c.audit(fault.From(err))
		}
		c.reply.say(c.Notice())
		return c.respond(fault.From(err))
	}
}
