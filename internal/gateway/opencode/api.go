package opencode

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// Place is the directory that a server works in.
type Place struct {
	Directory string
	// Worktree is the top of its git repository, or / if it is in none.
	Worktree string
}

// Place asks where the server works.
func (c *Client) Place(ctx context.Context) (Place, error) {
	place, err := get[Place](ctx, c, "/path")
	if problem.Has(err, problem.OpenCodeNotAvailable) {
		if info, _ := get[struct{ Version string }](ctx, c, "/api/info"); info.Version != "" {
			err = ErrVersion2
		}
	}
	return place, err
}

// Dispose has the server wind up its work in every directory, and waits for its plugins to do so.
func (c *Client) Dispose(ctx context.Context) error { return c.post(ctx, "/global/dispose", nil, nil) }

// Action is what a rule does.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

// Rule is a permission rule. Of those that match, the last decides.
type Rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     Action `json:"action"`
}

// Agent is one of the server's agents.
type Agent struct {
	Name, Description string
	Permission        []Rule
}

// Agents lists the agents, hidden ones too.
func (c *Client) Agents(ctx context.Context) ([]Agent, error) { return get[[]Agent](ctx, c, "/agent") }

// Provider is one that is set up. Its key, which the server also sends, is not kept.
type Provider struct {
	ID     string
	Models map[string]struct{ Name string }
}

// Providers lists the providers that can be used.
func (c *Client) Providers(ctx context.Context) ([]Provider, error) {
	reply, err := get[struct{ Providers []Provider }](ctx, c, "/config/providers")
	return reply.Providers, err
}

// Session is a conversation.
type Session struct {
	ID, Title, Directory string
	Permission           []Rule
	Metadata             map[string]json.RawMessage
	Time                 struct{ Created, Updated int64 }
}

// Obeys reports whether these are the last of the session's rules.
func (s *Session) Obeys(rules []Rule) bool {
	return slices.Equal(s.Permission[max(0, len(s.Permission)-len(rules)):], rules)
}

// Change sets a session's title and metadata, and adds to its rules.
type Change struct {
	Title      string                     `json:"title,omitempty"`
	Metadata   map[string]json.RawMessage `json:"metadata,omitempty"`
	Permission []Rule                     `json:"permission,omitempty"`
}

func sessionPath(id string) string { return "/session/" + url.PathEscape(id) }

// CreateSession begins a conversation.
func (c *Client) CreateSession(ctx context.Context, change Change) (s *Session, err error) {
	err = c.post(ctx, "/session", change, &s)
	return s, err
}

// Session returns one session.
func (c *Client) Session(ctx context.Context, id string) (*Session, error) {
	return get[*Session](ctx, c, sessionPath(id))
}

// Sessions returns the latest of the directory's sessions that have a text in their titles.
func (c *Client) Sessions(ctx context.Context, title string, limit int) (sessions []*Session, err error) {
	query := url.Values{"search": {title}, "limit": {strconv.Itoa(limit)}}
	_, err = c.call(ctx, http.MethodGet, "/session", query, nil, &sessions)
	return sessions, err
}

// UpdateSession applies a change.
func (c *Client) UpdateSession(ctx context.Context, id string, change Change) error {
	_, err := c.call(ctx, http.MethodPatch, sessionPath(id), nil, change, nil)
	return err
}

// ForkSession copies a session's messages and metadata, and none of its rules.
func (c *Client) ForkSession(ctx context.Context, id string) (s *Session, err error) {
	err = c.post(ctx, sessionPath(id)+"/fork", struct{}{}, &s)
	return s, err
}

// DeleteSession does not end a run.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	_, err := c.call(ctx, http.MethodDelete, sessionPath(id), nil, nil, nil)
	return err
}

// Abort ends a session's run, if it has one. Its requests stay listed.
func (c *Client) Abort(ctx context.Context, id string) error {
	return c.post(ctx, sessionPath(id)+"/abort", nil, nil)
}

// Todo is an item of an agent's plan.
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

// Todos returns a session's plan as it stands.
func (c *Client) Todos(ctx context.Context, id string) ([]Todo, error) {
	return get[[]Todo](ctx, c, sessionPath(id)+"/todo")
}

// Status is that of a session which is not idle.
type Status struct {
	// Type is busy, or retry while it waits to ask its provider again.
	Type    string
	Attempt int
	Message string
	// Next is when, in Unix milliseconds.
	Next int64
}

// Wait is how long it is until the next try, or 0.
func (s Status) Wait() time.Duration {
	if s.Type != "retry" {
		return 0
	}
	return max(0, time.Until(time.UnixMilli(s.Next)))
}

// Statuses returns the sessions that are not idle.
func (c *Client) Statuses(ctx context.Context) (map[string]Status, error) {
	return get[map[string]Status](ctx, c, "/session/status")
}

// Request is a permission or questions, for which a run is waiting.
type Request struct {
	ID, SessionID string

	Permission string
	Patterns   []string
	// Always are the patterns that an approval for good would cover.
	Always   []string
	Metadata struct{ Diff any }

	Questions []Question
}

// Question is what an agent asks of its user.
type Question struct {
	Question string `json:"question"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	Multiple bool `json:"multiple"`
}

// Requests lists every session's.
func (c *Client) Requests(ctx context.Context) ([]Request, error) {
	permissions, err := get[[]Request](ctx, c, "/permission")
	if err != nil {
		return nil, err
	}
	questions, err := get[[]Request](ctx, c, "/question")
	return append(permissions, questions...), err
}

// Approve grants a permission once. There is no way to say "always" here, because
// OpenCode would apply that to every session.
func (c *Client) Approve(ctx context.Context, r Request) error {
	return c.post(ctx, "/permission/"+url.PathEscape(r.ID)+"/reply", map[string]string{"reply": "once"}, nil)
}

// Answer gives a list of answers to each question.
func (c *Client) Answer(ctx context.Context, r Request, answers [][]string) error {
	return c.post(ctx, "/question/"+url.PathEscape(r.ID)+"/reply", map[string]any{"answers": answers}, nil)
}

// Reject ends the run, unless it rejects a permission and gives the agent a reason.
func (c *Client) Reject(ctx context.Context, r Request, reason string) error {
	if r.Permission == "" {
		return c.post(ctx, "/question/"+url.PathEscape(r.ID)+"/reject", nil, nil)
	}
	return c.post(ctx, "/permission/"+url.PathEscape(r.ID)+"/reply", map[string]string{"reply": "reject", "message": reason}, nil)
}
