package remote

import (
	"maps"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
)

// maxText bounds each long text of a reply, in bytes.
const maxText, maxTodos = 64 << 10, 100

// report is how a job stands.
type report struct {
	Session string `json:"session"`
	Job     string `json:"job,omitempty"`
	// Status is running, input_required, completed or failed.
	Status string `json:"status,omitempty"`
	// RetryIn is how long it will wait before it tries a provider that has refused it.
	RetryIn int64 `json:"retry_in_ms,omitzero"`
	// Blocked says that it ended at a rejection.
	Blocked      bool          `json:"blocked,omitzero"`
	Interactions []interaction `json:"interactions,omitempty"`
	Text         *string       `json:"text,omitempty"`
	Truncated    bool          `json:"truncated,omitzero"`
	*engine.Effects
	Todos       []opencode.Todo     `json:"todos,omitzero"`
	Usage       *opencode.Usage     `json:"usage,omitempty"`
	Screenshots []engine.Screenshot `json:"screenshots,omitempty"`
	Error       map[string]any      `json:"error,omitempty"`
}

func (r *report) Pictures() []engine.Screenshot { return r.Screenshots }

func (j job) report(state engine.State) *report {
	r := &report{Session: j.session.handle(j.started), Job: j.session.owner.seal(handle.Job, j.content()), Status: "running"}
	o := state.Outcome
	switch {
	case o == nil && len(state.Requests) > 0:
		r.Status, r.Interactions = "input_required", j.interactions(state.Requests)
	case o == nil:
		r.RetryIn = state.Status.Wait().Milliseconds()
	case o.Failure != nil:
		shown := public(o.Failure)
		r.Status, r.Effects, r.Error = "failed", quoteEffects(o.Effects), map[string]any{"code": shown.Code, "message": shown.Message}
		maps.Copy(r.Error, shown.Details)
	default:
		r.Status, r.Text, r.Effects, r.Todos = "completed", new(quote(o.Text, maxText)), quoteEffects(o.Effects), quoteTodos(o.Todos)
		r.Usage, r.Screenshots, r.Blocked, r.Truncated = &o.Usage, o.Screenshots, o.Blocked, o.Truncated || len(o.Text) > maxText
	}
	return r
}

func quoteEffects(e engine.Effects) *engine.Effects {
	e.Commands = slices.Clone(e.Commands)
	for i := range e.Commands {
		e.Commands[i].Text = scrub(e.Commands[i].Text)
	}
	return &e
}

func quoteTodos(todos []opencode.Todo) []opencode.Todo {
	quoted := []opencode.Todo{}
	for _, t := range todos[:min(len(todos), maxTodos)] {
		quoted = append(quoted, opencode.Todo{Content: quote(t.Content, 500), Status: quote(t.Status, 20)})
	}
	return quoted
}
