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
	rests    rests
	running  running
	// bound says that the session ends with a client's connection.
	bound bool
}

// Request is one call: checked actions, and the client that asked for them.
type Request struct {
	Steps  []Step
	Client *config.Config
	Roots  []string
	// Bound says that the session is the connection's own.
	Bound bool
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
	browser *cdp.Browser
	// overtook says that another call of the session is still running.
	overtook bool
	dialogs  dialogPolicy
	reply    reply
}

// Submit queues the request without blocking. The caller must call run.
func (s *Session) Submit(request Request) (run func(context.Context) ipc.Response) {
	s.mu.Lock()
	s.limits, s.bound = s.limits.Narrow(request.Client), s.bound || request.Bound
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
			err = c.runSteps(ctx)
		}
		c.reply.say(c.Notice())
		return c.respond(fault.From(err))
	}
}

// runSteps stops at the first step that fails.
func (c *call) runSteps(ctx context.Context) error {
	if err := c.checkSteps(); err != nil {
		return err
	}
	for i, step := range c.Steps {
		c.Step, c.last, c.dialogs = step, i == len(c.Steps)-1, dialogPolicy{}
		body, err := c.runStep(ctx)
		if err == nil {
			c.report(i, body)
		}
		failure := c.classify(ctx, err)
		c.reply.say(c.news(ctx)...)
		switch {
		case failure != nil && len(c.Steps) > 1:
			return failure.At("step %d of %d (%s) failed, and %s", i+1, len(c.Steps), step.Action.Name, ranBefore(i))
		case failure != nil:
			return failure
		}
	}
	return nil
}

func ranBefore(step int) string {
	if step == 0 {
		return "no other ran"
	}
	return "only those before it ran"
}

// checkSteps puts every path and address through the guard before anything runs.
// Each is checked again at its turn, when an earlier step may have made the file.
func (c *call) checkSteps() error {
	var written bool
	for i, step := range c.Steps {
		err := step.Action.Rewrite(step.Args, func(kind action.Kind, value string) (string, error) {
			_, err := c.resolve(kind, value)
			if kind == action.InputFile && written && fault.Has(err, fault.InvalidArguments) {
				err = nil
			}
			return value, err
		})
		if err != nil && len(c.Steps) > 1 {
			return fault.From(err).At("step %d of %d, so none ran", i+1, len(c.Steps))
		} else if err != nil {
			return err
		}
		written = written || step.Action.UsesFiles(step.Args) || step.Action.Name == "list_downloads"
	}
	return nil
}

func (c *call) runStep(ctx context.Context) (body string, err error) {
	if c.Args.String("cursor") != "" {
		return c.continued()
	}
	if err := c.Action.Rewrite(c.Args, c.resolve); err != nil {
		return "", err
	}
	if c.browser, err = c.s.host.Browser(ctx, c.Client); err != nil {
		return "", err
	}
	c.s.Attach(c.browser)
	switch body, err = handlerOf(c.Action).run(c, ctx); {
	case errors.Is(err, errHeldUp) && c.Action.Class == action.Writes:
		return "It opened a dialog, and stopped there.", nil
	case errors.Is(err, errCrashed):
		return "", c.revive(ctx)
	}
	return body, err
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
		return checkURL(value)
	default:
		return value, nil
	}
}
