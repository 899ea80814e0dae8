// Package opencode starts a server of OpenCode 1 or 2, and gives both one interface.
//
// It knows nothing of the gateway's policies. It sends its password to one address
// only, and leaves no process that outlives its own.
package opencode

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// API is one directory of one server. It is safe for concurrent use, and no call waits for a model.
type API interface {
	// Agents lists the hidden ones too.
	Agents(context.Context) ([]Agent, error)
	// Models lists those that can be used.
	Models(context.Context) ([]Model, error)

	CreateSession(context.Context, Change) (*Session, error)
	Session(ctx context.Context, id string) (*Session, error)
	// Sessions returns the latest of those that have a text in their titles.
	Sessions(ctx context.Context, title string, limit int) ([]*Session, error)
	UpdateSession(ctx context.Context, id string, change Change) error
	// ForkSession copies a session's metadata, and its messages before one, or all of them for "".
	// The copies have other IDs, and the rules may be lost.
	ForkSession(ctx context.Context, id, before string) (*Session, error)
	// DeleteSession may not end a run.
	DeleteSession(ctx context.Context, id string) error

	// Send returns before the run has begun, and a failure to begin is only an event.
	Send(ctx context.Context, session string, p Prompt) error
	// LastPrompt returns the ID of the latest that we have sent, or "", and whether its run has begun.
	LastPrompt(ctx context.Context, session string) (id string, begun bool, err error)
	// Abort ends a session's run, if it has one. Its requests may stay listed.
	Abort(ctx context.Context, session string) error
	// Messages yields a session's from the newest back.
	Messages(ctx context.Context, session string) iter.Seq2[*Message, error]
	// Todos returns a session's plan as it stands.
	Todos(ctx context.Context, session string) ([]Todo, error)

	// Statuses returns the sessions that are not idle.
	Statuses(context.Context) (map[string]Status, error)
	// Requests lists every session's.
	Requests(context.Context) ([]Request, error)
	// Approve grants a permission once. There is no way to say "always", because
	// OpenCode would apply that to every session.
	Approve(context.Context, Request) error
	// Answer gives a list of answers to each question.
	Answer(ctx context.Context, r Request, answers [][]string) error
	// Reject ends the run, unless it rejects a permission and gives the agent a reason.
	Reject(ctx context.Context, r Request, reason string) error

	// Events hands each to handle, until the stream breaks or ctx ends. What happens
	// between two streams is never told.
	Events(ctx context.Context, handle func(Event))
	// Close drops the idle connections.
	Close()
}

// Place is where a server works.
type Place struct {
	Directory string
	// Worktree is where the paths of its own diffs start, or / if it keeps none.
	Worktree string
	// Base is where the paths that its rules match start.
	Base string `json:"-"`
}

// Connect finds out which OpenCode is at an address, and where it works when it is asked for dir. The caller must close the API.
func Connect(ctx context.Context, address, dir, username, password string) (API, Place, error) {
	c := newClient(address, dir, username, password)
	var api API = one{c}
	place, err := get[Place](ctx, c, "/path")
	if place.Base = place.Worktree; problem.Has(err, problem.OpenCodeNotAvailable) { // version 2 has a web page there
		c.base += "/api"
		api, place = &two{client: c}, Place{Worktree: "/", Base: dir}
		_, err = c.call(ctx, http.MethodGet, "/location", nil, nil, &place)
	}
	if err != nil {
		c.Close()
		return nil, place, err
	}
	return api, place, nil
}

// Action is what a rule does.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	Deny  Action = "deny"
)

// Shell is the permission to run commands. Permissions have the names of version 1.
const Shell = "bash"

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

// Model is one that the server can use. Its provider's key, which the server also sends, is not kept.
type Model struct {
	// ID is provider/model.
	ID   string `json:"id"`
	Name string `json:"name"`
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

// Change sets a session's title and metadata, and makes these rules its last. What is empty stays as it is.
type Change struct {
	Title      string                     `json:"title,omitempty"`
	Metadata   map[string]json.RawMessage `json:"metadata,omitempty"`
	Permission []Rule                     `json:"permission,omitempty"`
}

// Status is that of a session which is not idle. It is zero unless the provider has refused.
type Status struct {
	// Attempt counts the refusals, and Next is when the provider is asked again.
	Attempt int
	Next    time.Time
	// Message and HTTPStatus are the last refusal's.
	Message    string
	HTTPStatus int
}

// Wait is how long it is until the next try, or 0.
func (s Status) Wait() time.Duration { return max(0, time.Until(s.Next)) }

// Request is a permission or questions, for which a run is waiting.
type Request struct {
	ID, SessionID string

	Permission string
	Patterns   []string
	// Always are the patterns that an approval for good would cover.
	Always []string
	// Diff is what an edit would do.
	Diff string
	// Command is all that a shell would run.
	Command *Command

	Questions []Question
}

// Question is what an agent asks of its user.
type Question struct {
	Question string   `json:"question"`
	Options  []Option `json:"options"`
	Multiple bool     `json:"multiple"`
}

// Option is an answer that a question offers.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

// Event is something that happened on a server.
type Event struct {
	Kind    EventKind
	Session string
	Detail  string
	Failure *problem.Error
}

// EventKind says what an event's other fields hold.
type EventKind int

// The kinds.
const (
	// Connected is the stream's beginning, or a sign of its life. It has no session.
	Connected EventKind = iota + 1
	// Edited is a change to a session's title, rules or metadata, or its deletion.
	Edited
	// Answering is a step of the answer to the message whose ID is the Detail.
	Answering
	// Using is a call of the tool that Detail names.
	Using
	// Moved says that a session has begun, ended or is to retry. Its Detail is the same while that has not changed.
	Moved
	// Failed has the Failure of a run, and Refused that of one which may not have begun.
	Failed
	Refused
	// Asked is a request that has come or gone.
	Asked
)
