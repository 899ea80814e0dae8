package engine

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// fake is an OpenCode with one session, and no events. A test plays the agent.
type fake struct {
	opencode.API // what is not here must not be called
	*testing.T
	server *Server

	mu       sync.Mutex
	rules    []opencode.Rule
	messages []*opencode.Message
	status   *opencode.Status // nil while it is idle
	requests []opencode.Request
	refusal  error
	aborts   int
}

func newFake(t *testing.T) *fake {
	f := &fake{T: t}
	f.server = &Server{
		Workspace: &workspace.Workspace{Dir: config.Canonical(t.TempDir()), Rules: new(workspace.Rules)},
		store:     record.New(t.TempDir(), t.TempDir()),
	}
	f.server.use(f, "")
	f.server.place.Worktree = f.server.Workspace.Dir
	return f
}

// with changes the fake, as an event would tell.
func (f *fake) with(change func()) {
	f.mu.Lock()
	change()
	f.mu.Unlock()
	f.server.monitor.outdate("s")
}

func (f *fake) start(g profile.Grants) *Run {
	f.Helper()
	time.Sleep(time.Millisecond) // IDs sort by the millisecond
	run, err := f.server.Start(f.Context(), "s", Task{Grants: g})
	if err != nil {
		f.Fatal(err)
	}
	return run
}

func (f *fake) end(steps ...*opencode.Message) {
	f.with(func() { f.messages, f.status = append(f.messages, steps...), nil })
}

func (f *fake) write(name string) {
	if err := os.WriteFile(filepath.Join(f.server.Workspace.Dir, name), []byte(name), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f *fake) Agents(context.Context) ([]opencode.Agent, error) {
	return []opencode.Agent{{Name: workerAgent}}, nil
}

func (f *fake) Session(_ context.Context, id string) (*opencode.Session, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &opencode.Session{ID: id, Directory: f.server.Workspace.Dir, Permission: f.rules}, nil
}

func (f *fake) UpdateSession(_ context.Context, _ string, change opencode.Change) error {
	f.with(func() { f.rules = append(f.rules, change.Permission...) })
	return nil
}

func (f *fake) Send(_ context.Context, session string, p opencode.Prompt) error {
	if f.refusal != nil {
		return f.refusal
	}
	f.with(func() {
		f.messages, f.status = append(f.messages, &opencode.Message{ID: p.ID, FromUser: true}), new(opencode.Status)
	})
	f.server.monitor.handle(opencode.Event{Kind: opencode.Answering, Session: session, Detail: p.ID})
	return nil
}

func (f *fake) Messages(context.Context, string) iter.Seq2[*opencode.Message, error] {
	f.mu.Lock()
	defer f.mu.Unlock()
	messages := slices.Clone(f.messages)
	return func(yield func(*opencode.Message, error) bool) {
		for _, m := range slices.Backward(messages) {
			if !yield(m, nil) {
				return
			}
		}
	}
}

func (f *fake) LastPrompt(ctx context.Context, session string) (string, bool, error) {
	for m, err := range f.Messages(ctx, session) {
		if m.Ours() {
			return m.ID, true, err
		}
	}
	return "", false, nil
}

func (f *fake) Statuses(context.Context) (map[string]opencode.Status, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.status == nil {
		return map[string]opencode.Status{}, nil
	}
	return map[string]opencode.Status{"s": *f.status}, nil
}

func (f *fake) Requests(context.Context) ([]opencode.Request, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.requests), nil
}

func (f *fake) Reject(_ context.Context, _ opencode.Request, reason string) error {
	f.with(func() { f.requests = nil })
	f.end(&opencode.Message{Text: reason, Ending: opencode.Answered})
	return nil
}

func (f *fake) Abort(context.Context, string) error {
	f.with(func() {
		if f.aborts++; f.status != nil {
			f.messages, f.status = append(f.messages, &opencode.Message{Ending: opencode.Stopped, Failure: opencode.ErrAborted}), nil
		}
	})
	return nil
}
