package broker

import (
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/dashboard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/takeover"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// backend is the broker as the dashboard uses it.
type backend struct{ *Broker }

var _ dashboard.Backend = backend{}

func (b backend) Status(ctx context.Context) *ipc.Status {
	b.expected.Store(0) // they have come, and their page holds the broker now
	return b.status(ctx)
}

func (b backend) Browser() *cdp.Browser {
	if r := b.browsers.running(); r != nil {
		return r.cdp
	}
	return nil
}

func (b backend) Open(ctx context.Context, address string) error {
	cfg, err := b.current()
	if err == nil {
		_, err = b.open(ctx, cfg, address, "")
	}
	return err
}

// current returns the settings of whoever started the broker, as they are now.
func (b backend) current() (*config.Config, error) {
	cfg, err := b.cfg.Current()
	if err == nil && cfg.Paths.Home != b.cfg.Paths.Home {
		return b.cfg, nil
	}
	return cfg, err
}

func (b backend) Lend(ctx context.Context, id, target string) error {
	cfg, err := b.current()
	if err == nil {
		_, err = b.lend(ctx, cfg, id, target)
	}
	return err
}

func (b backend) Requests() (ids []string) {
	b.expected.Store(0)
	for _, s := range b.sessions.all() {
		if request := s.Supervision.Request(); request != nil {
			ids = append(ids, request.ID)
		}
		for _, held := range s.Approvals.Held() {
			ids = append(ids, held.ID)
		}
	}
	return ids
}

func (b backend) Pause(id string, paused bool) error {
	s, err := b.sessions.find(id)
	if err == nil {
		s.Supervision.Pause(paused)
		b.sessions.save()
	}
	return err
}

func (b backend) TakeOver(id string) (handBack func()) {
	b.keepForPerson()
	s, err := b.sessions.find(id)
	if err != nil {
		return func() {} // the tab is the person's
	}
	defer b.sessions.save()
	resume := s.Supervision.TakeOver()
	return func() {
		resume()
		b.sessions.save()
	}
}

func (b backend) Conceal(typed string) { b.mask.AddTyped(typed, "") }

func (b backend) Answer(id, request string, done bool) error {
	_, err := b.answer(id, request, done)
	return err
}

func (b backend) Decide(id, write string, choice ipc.Choice) (string, error) {
	return b.decide(id, write, choice)
}

func (b backend) Point(id ownership.Session, target ownership.Target, picks takeover.Picks) error {
	s, err := b.sessions.find(string(id))
	if err == nil {
		s.Point(target, picks)
	}
	return err
}

func (b backend) Release(id string) error {
	b.noteAct(ownership.Session(id), journal.Released, cdp.Tab{})
	return b.release(ownership.Session(id))
}

func (b backend) NoteClosed(id ownership.Session, t cdp.Tab) {
	b.noteAct(id, map[bool]string{true: journal.Reclaimed, false: journal.ClosedTab}[t.Lent], t)
}

func (b backend) Journal() *journal.Journal { return b.journal }

func (b backend) Latest(id string, n int) []journal.Record {
	if s, err := b.sessions.find(id); err == nil {
		return s.Journal.Latest(n)
	}
	return nil
}
