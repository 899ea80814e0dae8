package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// two is the API of OpenCode 2.
type two struct {
	*client
	// retries has the Status of each session whose provider has refused. Events tell it,
	// since the only other place is each session's last message.
	retries sync.Map
}

// data returns what is inside a reply.
func data[T any](ctx context.Context, c *two, method, path string, query url.Values, body any) (T, error) {
	var reply struct{ Data T }
	_, err := c.call(ctx, method, path, query, body, &reply)
	return reply.Data, err
}

func fetch[T any](ctx context.Context, c *two, path string) (T, error) {
	return data[T](ctx, c, http.MethodGet, path, nil, nil)
}

const shellTwo = "shell"

type ruleTwo struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   Action `json:"effect"`
}

// renamed swaps the two names for the shell.
func renamed(permission string) string {
	return cmp.Or(map[string]string{Shell: shellTwo, shellTwo: Shell}[permission], permission)
}

func fromTwo(given []ruleTwo) (rules []Rule) {
	for _, r := range given {
		rules = append(rules, Rule{renamed(r.Action), r.Resource, r.Effect})
	}
	return rules
}

func (c *two) Agents(ctx context.Context) (agents []Agent, err error) {
	all, err := fetch[[]struct {
		ID, Description string
		Permissions     []ruleTwo
	}](ctx, c, "/agent")
	for _, a := range all {
		agents = append(agents, Agent{a.ID, a.Description, fromTwo(a.Permissions)})
	}
	return agents, err
}

func (c *two) Models(ctx context.Context) (models []Model, err error) {
	all, err := fetch[[]struct {
		ID, ProviderID, Name string
		Enabled              bool
	}](ctx, c, "/model")
	for _, m := range all {
		if m.Enabled {
			models = append(models, Model{m.ProviderID + "/" + m.ID, m.Name})
		}
	}
	return models, err
}

type sessionTwo struct {
	Session
	Location    struct{ Directory string }
	Permissions []ruleTwo
}

func (s sessionTwo) session() *Session {
	s.Directory, s.Permission = s.Location.Directory, fromTwo(s.Permissions)
	return &s.Session
}

type changeTwo struct {
	Title       string                     `json:"title,omitempty"`
	Metadata    map[string]json.RawMessage `json:"metadata,omitempty"`
	Permissions []ruleTwo                  `json:"permissions,omitempty"`
	Location    object                     `json:"location,omitempty"`
}

func toTwo(change Change) changeTwo {
	c := changeTwo{Title: change.Title, Metadata: change.Metadata}
	for _, r := range change.Permission {
		c.Permissions = append(c.Permissions, ruleTwo{renamed(r.Permission), r.Pattern, r.Action})
	}
	return c
}

func (c *two) CreateSession(ctx context.Context, change Change) (*Session, error) {
	body := toTwo(change)
	body.Location = object{"directory": c.dir}
	s, err := data[sessionTwo](ctx, c, http.MethodPost, "/session", nil, body)
	return s.session(), err
}

func (c *two) Session(ctx context.Context, id string) (*Session, error) {
	s, err := fetch[sessionTwo](ctx, c, sessionPath(id))
	return s.session(), err
}

func (c *two) Sessions(ctx context.Context, title string, limit int) (sessions []*Session, err error) {
	all, err := data[[]sessionTwo](ctx, c, http.MethodGet, "/session", url.Values{"directory": {c.dir}, "search": {title}, "limit": {strconv.Itoa(limit)}}, nil)
	for _, s := range all {
		sessions = append(sessions, s.session())
	}
	return sessions, err
}

func (c *two) UpdateSession(ctx context.Context, id string, change Change) error {
	return c.do(ctx, http.MethodPatch, sessionPath(id), toTwo(change))
}

func (c *two) ForkSession(ctx context.Context, id, before string) (*Session, error) {
	body := struct {
		Before string `json:"before,omitempty"`
	}{before}
	s, err := data[sessionTwo](ctx, c, http.MethodPost, sessionPath(id)+"/fork", nil, body)
	return s.session(), err
}

func (c *two) DeleteSession(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, sessionPath(id), nil)
}

// Send sets on the session what a prompt cannot carry.
func (c *two) Send(ctx context.Context, session string, p Prompt) error {
	path := sessionPath(session)
	err := c.emptyInbox(ctx, session)
	if err == nil {
		err = c.do(ctx, http.MethodPost, path+"/agent", object{"agent": p.Agent})
	}
	if provider, model, ok := strings.Cut(p.Model, "/"); ok && err == nil {
		err = c.do(ctx, http.MethodPost, path+"/model", object{"model": object{"providerID": provider, "id": model}})
	}
	if err != nil {
		return err
	}
	// The plugin adds these to the system prompt, since OpenCode's own way to is experimental.
	return c.do(ctx, http.MethodPost, path+"/prompt", object{"id": p.ID, "text": p.Text, "metadata": object{"instructions": p.System}})
}

// emptyInbox drops a prompt that was aborted before it was taken up. It would join the next run.
func (c *two) emptyInbox(ctx context.Context, session string) error {
	waiting, err := fetch[[]struct{ ID string }](ctx, c, sessionPath(session)+"/inbox")
	for _, item := range waiting {
		if err := c.do(ctx, http.MethodDelete, sessionPath(session)+"/inbox/"+url.PathEscape(item.ID), nil); err != nil {
			return err
		}
	}
	return err
}

func (c *two) Abort(ctx context.Context, session string) error {
	return c.do(ctx, http.MethodPost, sessionPath(session)+"/interrupt", nil)
}

func (c *two) Todos(context.Context, string) ([]Todo, error) { return nil, nil } // it has no such tool

func (c *two) Statuses(ctx context.Context) (map[string]Status, error) {
	active, err := fetch[map[string]struct{}](ctx, c, "/session/active")
	statuses := map[string]Status{}
	for id := range active {
		retry, _ := c.retries.Load(id)
		statuses[id], _ = retry.(Status)
	}
	return statuses, err
}

func (c *two) Requests(ctx context.Context) (requests []Request, err error) {
	permissions, err := fetch[[]struct {
		ID, SessionID, Action string
		Resources, Save       []string
		Metadata              struct{ Files []struct{ Patch string } }
		Source                struct{ MessageID, ID string }
	}](ctx, c, "/permission/request")
	if err != nil {
		return nil, err
	}
	for _, p := range permissions {
		r := Request{ID: p.ID, SessionID: p.SessionID, Permission: renamed(p.Action), Patterns: p.Resources, Always: p.Save}
		for _, file := range p.Metadata.Files {
			r.Diff += file.Patch
		}
		if r.Permission == Shell {
			step, _ := fetch[messageTwo](ctx, c, sessionPath(p.SessionID)+"/message/"+url.PathEscape(p.Source.MessageID))
			if r.Command = step.step().command(p.Source.ID); r.Command == nil {
				continue // it cannot be judged until its call has been stored
			}
		}
		requests = append(requests, r)
	}

	forms, err := fetch[[]struct {
		ID, SessionID string
		Fields        []struct {
			Question
			Description, Type string
		}
	}](ctx, c, "/form")
	for _, form := range forms {
		r := Request{ID: form.ID, SessionID: form.SessionID}
		for _, field := range form.Fields {
			r.Questions = append(r.Questions, Question{field.Description, field.Options, field.Type == "multiselect"})
		}
		requests = append(requests, r)
	}
	return requests, err
}

func requestPathTwo(r Request) string {
	if r.Permission == "" {
		return sessionPath(r.SessionID) + "/form/" + url.PathEscape(r.ID)
	}
	return sessionPath(r.SessionID) + "/permission/" + url.PathEscape(r.ID)
}

func (c *two) Approve(ctx context.Context, r Request) error {
	return c.do(ctx, http.MethodPost, requestPathTwo(r)+"/reply", object{"decision": "once"})
}

func (c *two) Answer(ctx context.Context, r Request, answers [][]string) error {
	fields := object{}
	for i, answer := range answers {
		if key := "q" + strconv.Itoa(i); r.Questions[i].Multiple {
			fields[key] = answer
		} else if len(answer) > 0 {
			fields[key] = strings.Join(answer, ", ")
		}
	}
	return c.do(ctx, http.MethodPost, requestPathTwo(r)+"/reply", object{"answer": fields})
}

func (c *two) Reject(ctx context.Context, r Request, reason string) error {
	if r.Permission == "" {
		return c.do(ctx, http.MethodDelete, requestPathTwo(r), nil)
	}
	body := object{"decision": "reject"}
	if reason != "" {
		body["message"] = reason
	}
	return c.do(ctx, http.MethodPost, requestPathTwo(r)+"/reply", body)
}

type eventTwo struct {
	ID, Type string
	Data     struct {
		SessionID, InboxID, Name string
		Form                     struct{ SessionID string }
		Attempt                  int
		At                       int64
		Error                    failureTwo
	}
}

func (c *two) Events(ctx context.Context, handle func(Event)) {
	defer c.retries.Clear()
	follow(ctx, c.client, func(raw eventTwo) {
		d := raw.Data
		e := Event{Session: cmp.Or(d.SessionID, d.Form.SessionID)}
		switch raw.Type {
		case "server.connected":
			e.Kind = Connected
		case "permission.asked", "permission.replied", "form.created", "form.replied", "form.cancelled":
			e.Kind = Asked
		case "session.metadata.updated", "session.deleted":
			e.Kind = Edited
		case "session.inbox.delivered":
			e.Kind, e.Detail = Answering, d.InboxID
		case "session.tool.input.started":
			e.Kind, e.Detail = Using, d.Name
		case "session.retry.scheduled":
			c.retries.Store(e.Session, Status{d.Attempt - 1, time.UnixMilli(d.At), d.Error.Message, d.Error.Status})
			e.Kind, e.Detail = Moved, raw.ID
		case "session.step.streamed":
			c.retries.Delete(e.Session)
			return
		case "session.execution.failed":
			if !strings.HasPrefix(d.Error.Type, "provider.") { // a provider's comes after the run has begun, and has a message
				handle(Event{Kind: Refused, Session: e.Session, Failure: d.Error.problem()})
			}
			fallthrough
		case "session.execution.started", "session.execution.succeeded", "session.execution.interrupted":
			c.retries.Delete(e.Session)
			e.Kind, e.Detail = Moved, raw.ID
		default:
			return
		}
		handle(e)
	})
}
