package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

// A transcript holds the latest maxMessages, each cut to maxMessage.
const maxMessages, maxMessage = 50, 8 << 10

// diffTokens lets a part of a diff hold 256 KiB of ordinary text, for a program to apply.
const diffTokens = 256 << 10

// description is a session as its owner sees it.
type description struct {
	Session string `json:"session"`
	Title   string `json:"title"`
	// Status is running or idle.
	Status string `json:"status"`
	// Job is the one that is running, for a client that has lost its handle.
	Job string `json:"job,omitempty"`
	credential.Rights
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`

	Messages []said          `json:"messages,omitzero"`
	Diff     *record.Diff    `json:"diff,omitempty"`
	Todos    []opencode.Todo `json:"todos,omitzero"`
}

// said is one message of a conversation.
type said struct {
	Role   string `json:"role"`
	Text   string `json:"text"`
	Handle string `json:"message"`
}

var roles = map[bool]string{true: "user", false: "assistant"}

func (o *owned) handle(issued time.Time) string {
	return o.owner.seal(handle.Session, handle.Content{Session: o.ID, Issued: issued.Unix()})
}

func (o *owned) describe(ctx context.Context) (*description, error) {
	busy, err := o.owner.server.Sessions.Busy(ctx, o.ID)
	d := &description{
		Session: o.handle(time.Now().Truncate(time.Hour)), Title: strings.TrimPrefix(o.Title, o.owner.tag()),
		Status: "idle", Rights: o.rights(), Created: time.UnixMilli(o.Time.Created).UTC(), Updated: time.UnixMilli(o.Time.Updated).UTC(),
	}
	if busy {
		d.Status = "running"
		if j, ok := o.current(ctx); ok {
			d.Job = o.owner.seal(handle.Job, j.content())
		}
	}
	return d, err
}

type listInput struct {
	Limit int `json:"limit,omitempty" min:"1" max:"100" jsonschema:"20 by default"`
}

func (g *Gateway) sessionList(ctx context.Context, _ tool.Call, in listInput) (map[string][]*description, error) {
	return withAccount(ctx, g, func(a account) (map[string][]*description, error) {
		sessions, err := a.server.Client.Sessions(ctx, a.tag(), cmp.Or(in.Limit, 20))
		list := []*description{}
		for _, session := range sessions {
			if o, notOurs := a.verify(session); notOurs == nil && err == nil {
				var d *description
				d, err = o.describe(ctx)
				list = append(list, d)
			}
		}
		return map[string][]*description{"sessions": list}, err
	})
}

type sessionInput struct {
	Session string `json:"session" max:"512"`
}

type getInput struct {
	sessionInput
	Include []string `json:"include,omitempty" max:"3" enum:"messages,diff,todos"`
	Cursor  string   `json:"cursor,omitempty" max:"100" jsonschema:"From the last part of the diff, for the next"`
}

func (g *Gateway) sessionGet(ctx context.Context, _ tool.Call, in getInput) (*description, error) {
	return withHandle(ctx, g, handle.Session, in.Session, func(o *owned, _ handle.Content) (*description, error) {
		d, err := o.describe(ctx)
		if err == nil && slices.Contains(in.Include, "messages") {
			d.Messages, err = o.transcript(ctx)
		}
		if err == nil && slices.Contains(in.Include, "diff") {
			d.Diff, err = o.diff(ctx, in.Cursor)
		}
		if err == nil && slices.Contains(in.Include, "todos") {
			d.Todos, err = o.owner.server.Client.Todos(ctx, o.ID)
			d.Todos = quoteTodos(d.Todos)
		}
		return d, err
	})
}

// transcript returns its latest messages that have words, oldest first.
func (o *owned) transcript(ctx context.Context) ([]said, error) {
	all, issued := []said{}, time.Now().Truncate(time.Hour).Unix()
	for m, err := range o.owner.server.Client.Messages(ctx, o.ID) {
		if err != nil {
			return nil, err
		}
		if m.Text != "" {
			sealed := o.owner.seal(handle.Message, handle.Content{Session: o.ID, Message: m.ID, Issued: issued})
			all = append(all, said{roles[m.FromUser], quote(m.Text, maxMessage), sealed})
		}
		if len(all) == maxMessages {
			break
		}
	}
	slices.Reverse(all)
	return all, nil
}

func (o *owned) diff(ctx context.Context, cursor string) (*record.Diff, error) {
	if o.Ceiling.Policy == credential.Full && o.owner.Policy < credential.Read {
		return nil, problem.New(problem.Forbidden, "this session's diff shows the workspace, which needs the read policy")
	}
	diff, err := o.owner.server.Diff(ctx, o.ID, record.Query{Cursor: cursor, Tokens: diffTokens})
	if err == nil {
		diff.Text = scrub(diff.Text)
	}
	return diff, err
}

type forkInput struct {
	sessionInput
	Message string `json:"message,omitempty" max:"32000" jsonschema:"Starts a job in the copy, as agent_run would"`
	At      string `json:"at,omitempty" max:"512" jsonschema:"A message's handle, from session_get. The copy ends with it if it is the agent's, and just before it if it is yours"`
	waitInput
}

func (g *Gateway) sessionFork(ctx context.Context, call tool.Call, in forkInput) (*report, error) {
	return withHandle(ctx, g, handle.Session, in.Session, func(source *owned, _ handle.Content) (*report, error) {
		var at handle.Content
		if in.At != "" {
			var err error
			if at, err = g.keys.Open(handle.Message, source.owner.ID, in.At); err != nil || at.Session != source.ID {
				return nil, handle.ErrInvalid
			}
		}
		fork := func() (*owned, error) {
			session, err := source.owner.server.Fork(ctx, source.ID, at.Message)
			if err != nil {
				return nil, err
			}
			return source.owner.claim(ctx, session, terms{Ceiling: source.rights()})
		}
		if strings.TrimSpace(in.Message) != "" {
			return g.launch(ctx, call, runInput{Message: in.Message, choice: choiceOf(source.Session), waitInput: in.waitInput}, fork)
		}
		o, err := fork()
		if err != nil {
			return nil, err
		}
		return &report{Session: o.handle(time.Now())}, nil
	})
}

func (g *Gateway) sessionDelete(ctx context.Context, _ tool.Call, in sessionInput) (map[string]bool, error) {
	return withHandle(ctx, g, handle.Session, in.Session, func(o *owned, _ handle.Content) (map[string]bool, error) {
		return map[string]bool{"deleted": true}, o.owner.server.Sessions.Delete(ctx, o.ID)
	})
}
