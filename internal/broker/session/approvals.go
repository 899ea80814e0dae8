package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const (
	// holdTimeout is how long a write waits for the person.
	holdTimeout = 10 * time.Minute
	// A step waits this long for them if they can see the question, which is within any client's limit on a call.
	// Otherwise it ends sooner, so that its agent can tell them.
	seenPatience, unseenPatience = 280 * time.Second, 10 * time.Second
	maxHeld                      = 20
	// maxBody is how much of one the person is shown.
	maxBody = 16 << 10
)

var errWaiting = fault.New(fault.Timeout, "the action is done, but a request of the page's still waits for the person to allow it").
	Advise("Do not repeat it. Tell them to answer in `opencode-browser dashboard`; the request waits for %v minutes, and a later reply has its outcome.", holdTimeout.Minutes())

// Approvals are the session's writes that wait for the person, and what they have allowed. They are safe for concurrent use.
type Approvals struct {
	session *Session

	mu   sync.Mutex
	held []*heldWrite
	// hosts may be written to. sockets has, for each host that was asked about, whether WebSockets may go there.
	hosts   []string
	sockets map[string]bool
	step    *waitingStep
	changed chan struct{}
}

type heldWrite struct {
	ipc.HeldWrite
	// verdict gets why it is not to be sent, or "".
	verdict chan string
	// settled is closed once the outbox has that.
	settled chan struct{}
}

// waitingStep is the one that is under way, in a session that has rules on writes.
type waitingStep struct {
	// from is when the first write that it waits for may have been held.
	from     time.Time
	restrict func(address string) bool
}

// signal needs mu.
func (a *Approvals) signal() {
	if a.changed != nil {
		close(a.changed)
		a.changed = nil
	}
}

// Held returns the writes that wait, oldest first.
func (a *Approvals) Held() (held []ipc.HeldWrite) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, h := range a.held {
		held = append(held, h.HeldWrite)
	}
	return held
}

// ask blocks until the person has answered. It calls listed once a step would wait for the write, and
// settle, before a step goes on, with the reason not to send it or "".
func (a *Approvals) ask(ctx context.Context, question ipc.HeldWrite, listed func(), settle func(refusal string)) {
	h := &heldWrite{question, make(chan string, 1), make(chan struct{})}
	defer close(h.settled)
	h.ID, h.Since = strings.ToLower(rand.Text()[:8]), time.Now()
	a.mu.Lock()
	if len(a.held) < maxHeld {
		a.held = append(a.held, h)
		a.signal()
	} else {
		h.verdict <- fmt.Sprintf("%d others were waiting for the person", maxHeld)
	}
	a.mu.Unlock()
	listed()

	timeout := time.NewTimer(holdTimeout)
	defer timeout.Stop()
	select {
	case refusal := <-h.verdict:
		settle(refusal)
	case <-timeout.C:
		settle("the person did not answer")
	case <-ctx.Done():
		settle("its page gave it up before the person answered")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = slices.DeleteFunc(a.held, func(other *heldWrite) bool { return other == h })
	a.signal()
}

// Decide answers a held write, and returns that. It returns nil if none has the ID, or if the choice was not offered.
func (a *Approvals) Decide(id string, choice ipc.Choice) *ipc.HeldWrite {
	a.mu.Lock()
	i := slices.IndexFunc(a.held, func(h *heldWrite) bool { return h.ID == id && slices.Contains(h.Choices, choice) })
	if i < 0 {
		a.mu.Unlock()
		return nil
	}
	asked, answered := a.held[i].HeldWrite, a.held[i:i+1]
	act, refusal, what := journal.Allowed, "", journal.Write{Method: asked.Method, URL: asked.URL}.Name("")
	switch choice {
	case ipc.AllowHost:
		act, what, a.hosts = journal.AllowedHost, asked.Host, append(a.hosts, asked.Host)
		answered = slices.DeleteFunc(slices.Clone(a.held), func(h *heldWrite) bool { return h.Host != asked.Host || !slices.Contains(h.Choices, choice) })
	case ipc.Decline:
		act, refusal = journal.Declined, "the person declined it"
	}
	if asked.Method == journal.Socket {
		a.sockets[asked.Host] = refusal == ""
	}
	answered = slices.Clone(answered)
	for _, h := range answered {
		h.Choices = nil // so that it is answered once
	}
	a.mu.Unlock()

	a.session.Journal.Add(journal.Record{By: journal.Person, Action: act, Detail: what})
	a.session.EnforceRules() // on WebSockets
	for _, h := range answered {
		select {
		case h.verdict <- refusal:
		default: // its session has ended
		}
		<-h.settled
	}
	return &asked
}

// reset refuses what waits, and forgets what was allowed.
func (a *Approvals) reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, h := range a.held {
		select {
		case h.verdict <- "its session ended":
		default:
		}
	}
	a.hosts, a.sockets = nil, map[string]bool{}
}

// socketHosts returns those to which the person has allowed WebSockets.
func (a *Approvals) socketHosts() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	hosts := slices.Clone(a.hosts)
	for host, allowed := range a.sockets {
		if allowed {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return hosts
}

// awaited returns the writes that the step under way waits for, and what tells of the next change.
func (a *Approvals) awaited() (held []ipc.HeldWrite, changed <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, h := range a.held {
		if a.step != nil && !h.Since.Before(a.step.from) {
			held = append(held, h.HeldWrite)
		}
	}
	if a.changed == nil {
		a.changed = make(chan struct{})
	}
	return held, a.changed
}

// Next blocks until a step waits for a write whose ID is not among some, and returns that.
func (a *Approvals) Next(ctx context.Context, known []string) (*ipc.HeldWrite, error) {
	for {
		held, changed := a.awaited()
		if i := slices.IndexFunc(held, func(h ipc.HeldWrite) bool { return h.Choices != nil && !slices.Contains(known, h.ID) }); i >= 0 {
			return &held[i], nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// during makes a step wait for the person, until end is called.
func (a *Approvals) during(step *waitingStep) (end func()) {
	set := func(step *waitingStep) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.step = step
		a.signal()
	}
	set(step)
	return func() { set(nil) }
}

// outwait returns once the step has waited too long for a write, or its context has ended. seen reports whether the person can see that.
func (a *Approvals) outwait(ctx context.Context, seen func() bool) error {
	var waited time.Duration
	for ticks := time.Tick(time.Second); waited < seenPatience && (waited < unseenPatience || seen()); {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		if held, _ := a.awaited(); held != nil {
			waited += time.Second
		}
	}
	return errWaiting
}

// Await implements [handler.Approver].
func (a *Approvals) Await(ctx context.Context) (waited bool) {
	a.mu.Lock()
	step := a.step
	a.mu.Unlock()
	if step == nil {
		return false
	}
	a.session.tabs.Outbox.AwaitVerdicts(ctx, step.restrict)
	for held, changed := a.awaited(); held != nil; held, changed = a.awaited() {
		select {
		case <-changed:
			waited = true
		case <-ctx.Done():
			return false
		}
	}
	return waited
}

// bodyOf returns a request's as the person is shown it.
func bodyOf(m secret.Masker, w cdp.Write) string {
	body := fmt.Sprintf("[%d bytes that are no text]", len(w.Body))
	if shown := strings.TrimSuffix(text.Cut(string(w.Body), 2*maxBody), "…"); utf8.ValidString(shown) {
		body = text.Cut(text.Lines(m.At(w.URL).Entered(shown)), maxBody)
	}
	if len(w.Body) > maxBody {
		body += fmt.Sprintf("\n[It has %d bytes in all.]", len(w.Body))
	}
	if w.Partial {
		body = cmp.Or(body, "[No text]") + "\n[It also has a file or a stream, which cannot be shown.]"
	}
	return body
}
