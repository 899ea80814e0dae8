package session

import (
	"context"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/outbox"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/writes"
)

// writeRules holds a session's pages to readOnlyHosts and askHosts.
type writeRules struct {
	session *Session
	guard   guard.Guard
}

// ruleFor heeds the hosts that the person has allowed.
func (r writeRules) ruleFor(address string) (rule guard.WriteRule, host string) {
	a := &r.session.Approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	if rule, host = r.guard.WriteRule(address); rule == guard.Ask && slices.Contains(a.hosts, host) {
		return guard.Send, host
	}
	return rule, host
}

func (r writeRules) restricts(address string) bool {
	rule, _ := r.ruleFor(address)
	return rule != guard.Send
}

func judge(w cdp.Write) (is bool, mutations string) {
	request := writes.Request{Method: w.Method, URL: w.URL, ContentType: w.Header.Get("Content-Type"), Body: w.Body}
	if w.Partial {
		request.Body = nil
	}
	return writes.Judge(request)
}

func asSent(w cdp.Write) outbox.Write {
	_, mutations := judge(w)
	return outbox.Write{Write: journal.Write{Method: w.Method, URL: w.URL, Mutations: mutations, Minor: w.Beacon()}, Tab: w.Tab, Page: w.Page}
}

// noteParting takes in a request that a page has made as it was left.
func (s *Session) noteParting(w cdp.Write) {
	if is, _ := judge(w); is {
		sent := asSent(w)
		sent.Minor = sent.Minor || writes.Measures(w.Page, w.URL)
		s.tabs.Outbox.Part(string(w.ID), sent)
	}
}

// Restricts implements [cdp.WriteRules].
func (r writeRules) Restricts(w cdp.Write) bool {
	is, _ := judge(w)
	return is && r.restricts(w.URL)
}

// Allow implements [cdp.WriteRules].
func (r writeRules) Allow(ctx context.Context, w cdp.Write) (allowed bool) {
	s := r.session
	sent := asSent(w)
	id := s.tabs.Outbox.Identify(string(w.ID), sent)
	settle := func(held bool, refusal string) {
		sent.Held, sent.Refusal = held, refusal
		s.tabs.Outbox.Rule(id, sent)
		allowed = !held && refusal == ""
	}
	rule, host := r.ruleFor(w.URL)
	choices := []ipc.Choice{ipc.AllowOnce, ipc.AllowHost, ipc.Decline}
	// The person may have to sign in. They are asked, since a script of the agent's may have been waiting for them.
	if rule == guard.Refuse && w.Method != journal.Socket && s.Supervision.TakenOver() {
		rule, choices = guard.Ask, []ipc.Choice{ipc.AllowOnce, ipc.Decline}
	}
	switch {
	case rule == guard.Send:
		settle(false, "")
	case rule == guard.Refuse:
		settle(false, "the user has made its host read-only")
	case w.Method == journal.Socket && !s.Approvals.firstSocketTo(host):
	case !w.CanWait:
		settle(false, "it needs the person's approval, and could not wait for that")
	default:
		mask := s.host.Mask()
		question := ipc.HeldWrite{Method: text.Line(w.Method, 20), Host: host, Body: bodyOf(mask, w), Choices: choices}
		if question.URL = text.Line(mask.At(w.URL).Entered(w.URL), 4*maxText); w.Tab != 0 {
			question.Page = reply.Handle(w.Tab).String()
		}
		s.Approvals.ask(ctx, question, func() { settle(true, "") }, func(refusal string) { settle(false, refusal) })
	}
	return allowed
}

// firstSocketTo reports whether a host's WebSockets are neither decided nor being asked about. A page tries again and again.
func (a *Approvals) firstSocketTo(host string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, decided := a.sockets[host]
	return !decided && !slices.ContainsFunc(a.held, func(h *heldWrite) bool { return h.Method == journal.Socket && h.Host == host })
}

var errRefusedWrite = fault.New(fault.WriteDenied, "the action reached the page, but a request by which the page would have written was not sent").
	Advise("The page may show a change that its server has not got. Do not try to get round it: tell the user what is left undone.")

// underWriteRules runs a step that may make its page write. The step waits while the person is asked, and fails if a write is refused.
func (c *call) underWriteRules(ctx context.Context, step Step, run func(context.Context) (reply.Result, error)) (reply.Result, error) {
	s := c.session
	if c.guard.WatchedWrites() == nil {
		return run(ctx)
	}
	waiting := &waitingStep{restrict: writeRules{s, c.guard}.restricts}
	if !c.Elicits { // which can ask about the earlier ones too
		waiting.from = time.Now()
	}
	defer s.Approvals.during(waiting)()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer routine.Beside(ctx, func(ctx context.Context) {
		cancel(s.Approvals.outwait(ctx, func() bool { return c.Elicits || s.host.Watched() }))
	})()

	result, err := run(ctx)
	if err == nil {
		if s.Approvals.Await(ctx) {
			s.tabs.Outbox.AwaitAnswers(ctx)
		}
		err = context.Cause(ctx)
	}
	// A page that has only been opened is there to be read, whatever it tried to send.
	opens := step.Action == action.NavigatePage.Action || step.Action == action.NewPage.Action
	if s.tabs.Outbox.Refused() && !opens && (err == nil || fault.Has(err, fault.ActionFailed)) {
		return result, errRefusedWrite
	}
	return result, err
}
