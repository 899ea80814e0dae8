package broker

import (
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// accept does the part of a request that must happen in the order of arrival.
func (c *client) accept(logID string, request ipc.Request) (run task) {
	defer func() {
		if cause := recover(); cause != nil {
			run = func(context.Context) ipc.Response { panic(cause) } // for respond to report
		}
	}()
	b, id := c.broker, ownership.Session(request.Session)
	switch request.Op {
	case ipc.OpCall:
		run, err := c.submit(logID, request)
		if err != nil {
			return failed(err)
		}
		return func(ctx context.Context) ipc.Response {
			defer b.sessions.save() // before the reply shows a handle or a uid
			return run(ctx)
		}
	case ipc.OpRelease:
		return func(context.Context) ipc.Response { return ipc.Response{Error: fault.From(b.release(id))} }
	case ipc.OpOpen:
		return saying(func(ctx context.Context) (string, error) { return b.open(ctx, c.cfg, request.Text) })
	case ipc.OpDashboard:
		return saying(func(context.Context) (string, error) { return b.serveDashboard() })
	case ipc.OpDone, ipc.OpDecline:
		return failed(b.answer(request.Session, request.Op == ipc.OpDone))
	case ipc.OpTitle:
		s, err := b.session(request.Session)
		if err == nil {
			s.SetTitle(request.Text)
		}
		return failed(err)
	case ipc.OpStatus:
		return func(ctx context.Context) ipc.Response { return ipc.Response{Status: b.status(ctx)} }
	case ipc.OpStop:
		b.force.Store(request.Force)
		return failed(nil)
	default:
		return failed(fault.New(fault.VersionMismatch, "the running broker is too old for %.40q", request.Op).
			Advise("Run `opencode-browser stop` when its sessions are done, and try again."))
	}
}

// overruled says, once for each browser, how that differs from what the client asked for.
func (c *client) overruled() string {
	r := c.broker.browsers.running()
	if r == nil || c.told.Swap(r) == r {
		return ""
	}
	if settings := c.cfg.Overruled(r.process.Settings); settings != nil {
		return "Another client started the browser, with " + strings.Join(settings, ", ") + ". Your settings apply after `opencode-browser stop`."
	}
	return ""
}

func saying(do func(context.Context) (string, error)) task {
	return func(ctx context.Context) ipc.Response {
		text, err := do(ctx)
		return ipc.Response{Text: text, Error: fault.From(err)}
	}
}

func failed(err error) task {
	return func(context.Context) ipc.Response { return ipc.Response{Error: fault.From(err)} }
}

func (c *client) submit(logID string, request ipc.Request) (task, error) {
	if err := ipc.CheckSession(request.Session); err != nil {
		return nil, err
	}
	if len(request.Steps) == 0 || len(request.Steps) > ipc.MaxSteps {
		return nil, fault.New(fault.InvalidArguments, "a call has 1 to %d steps", ipc.MaxSteps).Advise("Split it.")
	}
	call := session.Request{
		Caller: session.Caller{Client: c.cfg, Roots: request.Roots}, Bound: request.Session == c.hello.Session, Notice: c.overruled,
		Lasting: request.Lasting, ID: logID,
	}
	for _, step := range request.Steps {
		a, args, err := action.Parse(step.Action, step.Args)
		if err != nil {
			return nil, err
		}
		call.Steps = append(call.Steps, session.Step{Action: a, Args: args})
	}
	return c.broker.sessions.submit(ownership.Session(request.Session), call)
}
