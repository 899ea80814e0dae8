// Package session is one agent's share of the browser: the queue of its calls, its tabs,
// its limits and its idleness. It knows no one action, and never runs one twice.
//
// A call runs on its caller's goroutine, when its turn in the queue has come. It alone then
// works in the session's tabs, but for an urgent one that overtakes it. The session's lock
// guards only its own fields. It is taken before those of its parts, and never
// held while waiting.
package session

import (
	"context"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Host supplies what sessions share. It must be safe for concurrent use.
type Host interface {
	// Browser returns the running browser, starting it as the client asks if need be. Its
	// tabs are followed by [tab.Follow].
	Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error)
	// Headless reports whether the running browser has no window.
	Headless() bool
	// Guard returns the rules that hold for every session.
	Guard() guard.Guard
	// Mask is the one that every session uses.
	Mask() secret.Masker
	// Unmasked names the secrets that sessions typed under an earlier broker, and that it does not know yet.
	Unmasked() []string
	Journal() *journal.Journal
	// Watched reports whether the person has the dashboard open.
	Watched() bool
	// Worker returns a new worker, which the session must stop.
	Worker(ctx context.Context, client *config.Config) (devtools.Worker, error)
}

// Session is safe for concurrent use.
type Session struct {
	// ID is its name, and Lease its use of a worker.
	ID    ownership.Session
	Lease devtools.Lease

	host    Host
	files   output.Files
	queue   turn.Queue
	tabs    *tab.Set
	cursors reply.Cursors
	mocks   mocks
	secrets secrets

	mu       sync.Mutex
	limits   config.Limits
	calls    context.Context // ends the calls submitted so far
	endCalls context.CancelCauseFunc
	used     time.Time
	// bound says that the session ends with a client's connection.
	bound bool
	// lasting says that it keeps the broker up while it has tabs.
	lasting bool
	// caller made the last call. Its roots also hold for what the tabs ask for.
	caller Caller

	Supervision Supervision
	Scripts     Scripts
	Journal     Journal
	Approvals   Approvals
}

// Caller is the client that makes a call.
type Caller struct {
	Client *config.Config
	// Roots are its MCP roots.
	Roots []string
	// Name is its own for itself, if it has given one.
	Name string
	// NoEdits and NoScripts say that it does not let the call change the project, or run the agent's JavaScript.
	NoEdits, NoScripts bool
}

// Request is one call.
type Request struct {
	Caller
	Steps []Step
	// Bound says that the session is the connection's own.
	Bound bool
	// Lasting says that it comes from a command that exits at once, and that has nowhere to show an image.
	Lasting bool
	// Replaces lets it replace any file that it may write.
	Replaces bool
	// Elicits says that its client can ask the person about a write.
	Elicits bool
	// Replay says that it is a step of a flow, whose reply no model reads.
	Replay bool
	// Isolated keeps its tabs in a cookie jar of the session's own, which starts empty or as Identity has it.
	Isolated bool
	Identity string
	// Variables are the client's that its secrets' commands need.
	Variables config.Env
	// ID is the request's in the log.
	ID string
	// Notice returns a line for the reply, or "".
	Notice func() string
}

// Step is a checked action.
type Step struct {
	Action *action.Action
	Args   action.Args
	// Leads says that it loads the page for the next step.
	Leads bool
}

// number counts steps from 1, as the caller wrote them: one that leads is part of the next.
func (r Request) number(step int) int {
	number := 1
	for _, before := range r.Steps[:step] {
		if !before.Leads {
			number++
		}
	}
	return number
}

// Submit queues the request without blocking. The caller must call run.
func (s *Session) Submit(request Request) (run func(context.Context) ipc.Response) {
	s.mu.Lock()
	s.limits, s.bound = s.limits.Narrow(request.Client), s.bound || request.Bound
	s.lasting, s.caller = s.lasting || request.Lasting, request.Caller
	place, calls, limits := s.queue.Join(), s.calls, s.limits
	s.mu.Unlock()

	return func(ctx context.Context) ipc.Response {
		defer place.Leave()
		defer s.touch()
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(calls, func() { cancel(context.Cause(calls)) })()
		ctx, stop := context.WithTimeoutCause(ctx, limits.Operation,
			fault.New(fault.Timeout, "the call did not finish within %v", limits.Operation).
				Advise("It may have taken effect. If the page is stuck, close_page works; %sOPERATION_SECONDS sets this limit.", config.Prefix))
		defer stop()

		c := &call{Request: request, session: s, limits: limits}
		c.answer = reply.Reply{Steps: request.number(len(request.Steps) - 1), Cursors: &s.cursors, Save: s.saveText, Mask: c.mask()}
		failure := c.serve(ctx, place)
		c.answer.Tell(reply.Note(request.Notice()))
		response := c.answer.Fit(failure, limits.MaxOutput)
		response.Recording = c.recording
		return response
	}
}

func (s *Session) touch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = time.Now()
}
