package broker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// arrivalTimeout is how long a person gets to open the dashboard that they asked for.
const arrivalTimeout = time.Minute

// host is what sessions are given.
type host struct {
	*supervisor
	broker *Broker
}

// Guard implements [session.Host].
func (h host) Guard() guard.Guard {
	return guard.Guard{Private: h.cfg.Private(), Dashboard: h.broker.dashboard.Port()}
}

// Mask implements [session.Host].
func (h host) Mask() secret.Masker { return h.broker.mask }

// Unmasked implements [session.Host].
func (h host) Unmasked() (names []string) {
	for _, s := range h.broker.sessions.all() {
		names = append(names, s.Unmasked()...)
	}
	return names
}

// Journal implements [session.Host].
func (h host) Journal() *journal.Journal { return h.broker.journal }

// Watched implements [session.Host].
func (h host) Watched() bool { return h.broker.dashboard.Viewers() > 0 }

// wanted reports whether something other than a connected client needs the browser.
func (b *Broker) wanted() bool {
	b.browsers.settle()
	return b.dashboard.Viewers() > 0 || time.Now().UnixMilli() < b.expected.Load() || b.signIns.waiting(b.cfg.Limits.Idle) ||
		slices.ContainsFunc(b.sessions.all(), (*session.Session).Lasting)
}

// keepForPerson has the running browser outlast its clients, since what the person signs in to may end with it.
func (b *Broker) keepForPerson() {
	if r := b.browsers.running(); r != nil {
		r.byHand.Store(true)
	}
}

// serveDashboard returns an address with the token, which is for the person alone.
func (b *Broker) serveDashboard() (string, error) {
	address, err := b.dashboard.Start()
	b.expected.Store(time.Now().Add(arrivalTimeout).UnixMilli())
	for _, s := range b.sessions.all() {
		s.EnforceRules() // against its port
	}
	return address, err
}

// open gives the person a tab, as an identity if one is named, and says where to find it.
func (b *Broker) open(ctx context.Context, client *config.Config, address, identity string) (string, error) {
	address, err := guard.Complete(cmp.Or(address, "about:blank"))
	if err != nil {
		return "", err
	}
	browser, err := b.browsers.Browser(ctx, client)
	if err == nil && identity != "" {
		err = b.openSignIn(ctx, client, browser, identity, address)
	} else if err == nil {
		err = browser.OpenUnowned(ctx, address)
	}
	if errors.Is(err, cdp.ErrCommand) {
		err = fault.New(fault.NavigationFailed, "%v", err).Advise("Check the address.")
	}
	if err != nil || !b.browsers.Headless() {
		return "", err
	}
	b.keepForPerson()
	return "The browser has no window. Run `opencode-browser dashboard` to use the tab.", nil
}

// answer says what it has answered. request may be empty.
func (b *Broker) answer(id, request string, done bool) (string, error) {
	s, err := b.sessions.find(id)
	if err != nil {
		return "", err
	}
	switch answered := s.Supervision.Answer(request, done); {
	case answered != nil && done:
		return "Done: " + text.Quote(answered.Message, 500), nil
	case answered != nil:
		return "Declined: " + text.Quote(answered.Message, 500), nil
	case request != "":
		return "", fault.New(fault.InvalidArguments, "that request has ended, so nothing was answered").Advise("`opencode-browser status` shows what sessions ask.")
	}
	return "", fault.New(fault.InvalidArguments, "that session is not waiting for you").Advise("`opencode-browser status` shows what sessions ask.")
}

// decide says what the person has answered.
func (b *Broker) decide(id, write string, choice ipc.Choice) (string, error) {
	s, err := b.sessions.find(id)
	if err != nil {
		return "", err
	}
	held := s.Approvals.Decide(write, choice)
	if held == nil {
		return "", fault.New(fault.InvalidArguments, "that request no longer waits, so nothing was answered").Advise("`opencode-browser status` shows those that do.")
	}
	said := map[ipc.Choice]string{ipc.AllowOnce: "Allowed: ", ipc.AllowHost: "Allowed, with all later writes to " + held.Host + ": ", ipc.Decline: "Declined: "}
	return said[choice] + held.Method + " " + text.Cut(held.URL, 200), nil
}

// noteAct records what the person has done to a session's tab.
func (b *Broker) noteAct(id ownership.Session, act string, t cdp.Tab) {
	if s, err := b.sessions.find(string(id)); err == nil {
		s.Journal.Add(journal.Record{By: journal.Person, Action: act, URL: t.URL, Title: t.Title})
	}
}
