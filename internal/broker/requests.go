package broker

import (
	"context"
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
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
	case ipc.OpOpen, ipc.OpSave, ipc.OpTabs, ipc.OpLend, ipc.OpEndpoint:
		return c.forPerson(request)
	case ipc.OpReclaim:
		cfg := c.cfg // a wrong setting must not hinder it
		return saying(func(ctx context.Context) (string, error) { return b.reclaim(ctx, cfg, request.Text) })
	case ipc.OpDashboard:
		return saying(func(context.Context) (string, error) { return b.serveDashboard() })
	case ipc.OpDone, ipc.OpDecline:
		said, err := b.answer(request.Session, request.Text, request.Op == ipc.OpDone)
		return saying(func(context.Context) (string, error) { return said, err })
	case ipc.OpHeld, ipc.OpDecide, ipc.OpUnsaved:
		return b.aboutWrites(request)
	case ipc.OpTitle:
		s, err := b.sessions.find(request.Session)
		if err == nil {
			s.Supervision.SetTitle(request.Text)
		}
		return failed(err)
	case ipc.OpStatus:
		return func(ctx context.Context) ipc.Response { return ipc.Response{Status: b.status(ctx)} }
	case ipc.OpStop:
		b.force.Store(request.Force)
		return failed(nil)
	default:
		return failed(fmt.Errorf("there is no operation %.40q", request.Op))
	}
}

// aboutWrites is accept for the requests about held writes and the journal.
func (b *Broker) aboutWrites(request ipc.Request) task {
	switch request.Op {
	case ipc.OpDecide:
		return saying(func(context.Context) (string, error) { return b.decide(request.Session, request.Text, request.Choice) })
	case ipc.OpUnsaved:
		return saying(func(context.Context) (string, error) { return text.Marshal(b.unsaved(request.Session)), nil })
	}
	s, err := b.sessions.find(request.Session)
	if err != nil {
		return failed(err)
	}
	return func(ctx context.Context) ipc.Response {
		held, _ := s.Approvals.Next(ctx, strings.Fields(request.Text)) // it is called off when its call ends
		return ipc.Response{Held: held}
	}
}

// unsaved first records what pages have sent, which would otherwise wait. It leaves the pictures out of all sessions' records.
func (b *Broker) unsaved(id string) []journal.Record {
	for _, s := range b.sessions.all() {
		s.Common().Outbox.Flush()
	}
	records := b.journal.Unsaved(id)
	for i := range records {
		if id == "" {
			records[i].Image = nil
		}
	}
	return records
}

// forPerson is accept for the person's requests that go by their settings.
func (c *client) forPerson(request ipc.Request) task {
	b := c.broker
	cfg, err := c.settings()
	if err != nil {
		return failed(err)
	}
	if request.Op == ipc.OpTabs {
		return func(ctx context.Context) ipc.Response {
			tabs, err := b.ownTabs(ctx, cfg)
			return ipc.Response{Tabs: listed(tabs), Error: fault.From(err)}
		}
	}
	return saying(func(ctx context.Context) (string, error) {
		switch request.Op {
		case ipc.OpSave:
			return b.saveSignIn(ctx, cfg, request.Identity)
		case ipc.OpLend:
			return b.lend(ctx, cfg, request.Session, request.Text)
		case ipc.OpEndpoint:
			return b.endpoint(ctx, cfg, request.Session)
		default:
			return b.open(ctx, cfg, request.Text, request.Identity)
		}
	})
}

func (b *Broker) endpoint(ctx context.Context, client *config.Config, id string) (string, error) {
	if err := ipc.CheckSession(id); err != nil {
		return "", err
	}
	s, _, err := b.sessions.enter(ownership.Session(id), client)
	if err != nil {
		return "", err
	}
	defer func() { b.sessions.owners.SetLimit(s.ID, s.Limits().MaxPages) }()
	return s.Scripts.Endpoint(ctx, session.Caller{Client: client})
}

// notice says, once for each browser, how that differs from what the client asked for.
func (c *client) notice(cfg *config.Config) string {
	var lines []string
	if !c.warned.Swap(true) {
		lines = cfg.Env.Misspelt()
	}
	if r := c.broker.browsers.running(); r != nil && c.told.Swap(r) != r {
		if unused := cfg.Unused(); unused != nil {
			lines = append(lines, "The browser is the person's own, so these have no effect: "+strings.Join(unused, ", ")+".")
		}
		if settings := cfg.Overruled(r.Settings); settings != nil {
			lines = append(lines, "The browser was started with "+strings.Join(settings, ", ")+". Your settings apply after `opencode-browser stop`.")
		}
	}
	return strings.Join(lines, "\n")
}

// settings returns the client's as they are now, so that a change to the file needs no restart.
func (c *client) settings() (*config.Config, error) {
	cfg, err := c.cfg.Current()
	switch {
	case err != nil:
		return nil, err
	case cfg.Paths.Home != c.cfg.Paths.Home:
		return nil, fault.New(fault.ConfigInvalid, "%s now names another profile", cfg.File).Advise("Try again, or restart the client.")
	case cfg != c.cfg:
		c.cfg = cfg
		c.told.Store(nil)
	}
	return cfg, nil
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
	cfg, err := c.settings()
	if err != nil {
		return nil, err
	}
	call := session.Request{
		Caller: session.Caller{Client: cfg, Roots: request.Roots, Name: request.Client, NoEdits: request.NoEdits, NoScripts: request.NoScripts},
		Bound:  ipc.EndsWith(request.Session, c.hello.Session), Lasting: request.Lasting, Replaces: request.Replaces, Replay: request.Replay,
		Elicits: request.Elicits, Isolated: request.Isolated, Identity: request.Identity,
		ID: logID, Variables: request.Variables, Notice: func() string { return c.notice(cfg) },
	}
	for _, step := range request.Steps {
		a, args, err := action.Parse(step.Action, step.Args)
		if err != nil {
			return nil, err
		}
		call.Steps = append(call.Steps, session.Step{Action: a, Args: args, Leads: step.Leads})
	}
	return c.broker.sessions.submit(ownership.Session(request.Session), call)
}
