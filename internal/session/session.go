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
	"strings"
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
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// browserTimeout bounds what the browser process does without a page's help.
const browserTimeout = 10 * time.Second

// Host supplies what sessions share. It must be safe for concurrent use.
type Host interface {
	// Browser returns the running browser, starting it as the client asks if need be.
	Browser(ctx context.Context, client *config.Config) (*cdp.Browser, error)
	// Worker returns a new worker, which the session must stop.
	Worker(ctx context.Context) (Worker, error)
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
	id       ownership.Session
	host     Host
	settings *config.Config // of the client that created it
	output   string         // the directory for files that the model did not name
	queue    turn.Queue

	mu       sync.Mutex
	calls    context.Context // ends the calls submitted so far
	endCalls context.CancelCauseFunc
	used     time.Time
	browser  *cdp.Browser
	link     *link
	tabs     tabSet
	elements int // uids given out
	running  running
}

// New returns a session that goes on from a stored one, or from the zero value.
func New(id ownership.Session, host Host, settings *config.Config, output string, stored persistence.Session) *Session {
	s := &Session{id: id, host: host, settings: settings, output: output, used: time.Now(), elements: stored.Elements}
	s.calls, s.endCalls = context.WithCancelCause(context.Background())
	return s
}

// Request is a checked action and the client that asked for it.
type Request struct {
	Action *action.Action
	Args   action.Args
	Client *config.Config
	Roots  []string
}

// call is a request in progress.
type call struct {
	Request
	s       *Session
	browser *cdp.Browser
	images  []ipc.Image
}

// Submit queues the request without blocking. The caller must call run.
func (s *Session) Submit(request Request) (run func(context.Context) ipc.Response) {
	s.mu.Lock()
	place, calls := s.queue.Join(), s.calls
	s.mu.Unlock()

	return func(ctx context.Context) ipc.Response {
		defer place.Leave()
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(calls, func() { cancel(context.Cause(calls)) })()
		ctx, stop := context.WithTimeoutCause(ctx, s.settings.Operation,
			fault.New(fault.Timeout, "%s did not finish within %v", request.Action.Name, s.settings.Operation).
				Advise("It may have taken effect. If the page is stuck, close_page works; %sOPERATION_SECONDS sets this limit.", config.Prefix))
		defer stop()

		c := &call{Request: request, s: s}
		if err := c.await(ctx, place); err != nil {
			return ipc.Response{Error: fault.From(err)}
		}
		body, err := c.run(ctx)
		if errors.Is(err, errHeldUp) {
			body, err = "The action opened a dialog, and goes on once that is answered.", nil
		}
		lines := c.news(ctx)
		if err == nil {
			lines = append([]string{body}, lines...)
		}
		return ipc.Response{Error: c.classify(err), Text: strings.Join(lines, "\n"), Images: c.images}
	}
}

func (c *call) run(ctx context.Context) (string, error) {
	if err := c.Action.Rewrite(c.Args, c.resolve); err != nil {
		return "", err
	}
	var err error
	if c.browser, err = c.s.host.Browser(ctx, c.Client); err != nil {
		return "", err
	}
	c.s.attach(c.browser)
	if h, ok := handlers[c.Action.Name]; ok {
		return h.run(c, ctx)
	}
	return c.relay(ctx)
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
		return guard.URL(value)
	default:
		return value, nil
	}
}

// attach makes b the session's browser.
func (s *Session) attach(b *cdp.Browser) {
	s.mu.Lock()
	previous := s.browser
	s.mu.Unlock()
	if previous != b {
		s.Detach(previous)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.browser = b
	s.tabs.update(b.Survey(s.id))
}

// Detach tells the session that a browser has gone, and its tabs with it.
func (s *Session) Detach(b *cdp.Browser) {
	s.mu.Lock()
	if b == nil || s.browser != b {
		s.mu.Unlock()
		return
	}
	l := s.link
	s.browser, s.link = nil, nil
	s.tabs.loseAll()
	s.mu.Unlock()
	l.stop()
}

var errReleased = fault.New(fault.Cancelled, "the session was released, and its tabs are closed").
	Advise("Use navigate_page to start again.")

// Release ends the calls submitted so far, stops the worker and closes the tabs.
// Later calls find a session with no tabs.
func (s *Session) Release() error {
	var err error
	s.interrupt(errReleased, func() {
		s.mu.Lock()
		b := s.browser
		s.mu.Unlock()
		if b != nil {
			ctx, cancel := context.WithTimeout(context.Background(), browserTimeout)
			defer cancel()
			err = b.Release(ctx, s.id)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tabs = tabSet{}
	})
	return err
}

// interrupt ends the calls submitted so far and the worker, then runs f ahead
// of any later call.
func (s *Session) interrupt(cause error, f func()) {
	s.mu.Lock()
	place := s.queue.Join()
	s.endCalls(cause)
	s.calls, s.endCalls = context.WithCancelCause(context.Background())
	s.mu.Unlock()
	defer place.Leave()

	<-place.Ready()
	s.mu.Lock()
	l := s.link
	s.link = nil
	s.mu.Unlock()
	l.stop()
	f()
}

// Empty reports whether the session has no call, tab or worker.
func (s *Session) Empty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.Len() == 0 && s.link == nil && len(s.tabs.open) == 0
}

// Record returns what to store of the session, apart from what it owns.
func (s *Session) Record() persistence.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	// To the minute, so that most calls leave the stored state as it was.
	return persistence.Session{Selected: s.tabs.selected, Elements: s.elements, Used: s.used.Truncate(time.Minute)}
}

// Status describes the session without disturbing it.
func (s *Session) Status() ipc.SessionStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := ipc.SessionStatus{ID: string(s.id), Pages: []ipc.PageStatus{}}
	if s.link != nil && !s.link.dead() {
		status.WorkerPID = new(s.link.worker.PID())
	}
	if s.browser != nil {
		for _, t := range s.browser.Tabs(s.id) {
			status.Pages = append(status.Pages, ipc.PageStatus{
				Page: handle(t.Number), URL: t.URL, Title: t.Title, Selected: t.Number == s.tabs.selected,
			})
		}
	}
	return status
}
