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
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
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

// Audit implements [session.Host].
func (h host) Audit(entry ipc.Activity) { entry.Audit(h.broker.audit) }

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
