package opencode

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// one is the API of OpenCode 1.18 and 1.19.
type one struct{ *client }

func (c one) Agents(ctx context.Context) ([]Agent, error) {
	return get[[]Agent](ctx, c.client, "/agent")
}

func (c one) Models(ctx context.Context) (models []Model, err error) {
	reply, err := get[struct {
		Providers []struct {
			ID     string
			Models map[string]struct{ Name string }
		}
	}](ctx, c.client, "/config/providers")
	for _, p := range reply.Providers {
		for id, m := range p.Models {
			models = append(models, Model{p.ID + "/" + id, m.Name})
		}
	}
	return models, err
}

func (c one) CreateSession(ctx context.Context, change Change) (s *Session, err error) {
	_, err = c.call(ctx, http.MethodPost, "/session", nil, change, &s)
	return s, err
}

func (c one) Session(ctx context.Context, id string) (*Session, error) {
	return get[*Session](ctx, c.client, sessionPath(id))
}

func (c one) Sessions(ctx context.Context, title string, limit int) (sessions []*Session, err error) {
	_, err = c.call(ctx, http.MethodGet, "/session", url.Values{"search": {title}, "limit": {strconv.Itoa(limit)}}, nil, &sessions)
	return sessions, err
}

func (c one) UpdateSession(ctx context.Context, id string, change Change) error {
	return c.do(ctx, http.MethodPatch, sessionPath(id), change)
}

func (c one) ForkSession(ctx context.Context, id, before string) (s *Session, err error) {
	body := struct {
		Before string `json:"messageID,omitempty"`
	}{before}
	_, err = c.call(ctx, http.MethodPost, sessionPath(id)+"/fork", nil, body, &s)
	return s, err
}

func (c one) DeleteSession(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, sessionPath(id), nil)
}

func (c one) Send(ctx context.Context, session string, p Prompt) error {
	body := object{"messageID": p.ID, "agent": p.Agent, "system": p.System, "parts": []object{{"type": "text", "text": p.Text}}}
	if provider, model, ok := strings.Cut(p.Model, "/"); ok {
		body["model"] = object{"providerID": provider, "modelID": model}
	}
	return c.do(ctx, http.MethodPost, sessionPath(session)+"/prompt_async", body)
}

func (c one) Abort(ctx context.Context, session string) error {
	return c.do(ctx, http.MethodPost, sessionPath(session)+"/abort", nil)
}

func (c one) Todos(ctx context.Context, session string) ([]Todo, error) {
	return get[[]Todo](ctx, c.client, sessionPath(session)+"/todo")
}

type statusOne struct {
	Type, Message string
	Attempt       int
	Next          int64
}

func (c one) Statuses(ctx context.Context) (map[string]Status, error) {
	all, err := get[map[string]statusOne](ctx, c.client, "/session/status")
	statuses := map[string]Status{}
	for id, s := range all {
		var status Status
		if s.Type == "retry" {
			status = Status{Attempt: s.Attempt, Next: time.UnixMilli(s.Next), Message: s.Message}
			if session, err := c.Session(ctx, id); err == nil {
				_ = json.Unmarshal(session.Metadata["providerStatus"], &status.HTTPStatus) // the plugin notes it
			}
		}
		statuses[id] = status
	}
	return statuses, err
}

func (c one) Requests(ctx context.Context) ([]Request, error) {
	permissions, err := get[[]struct {
		Request
		Metadata struct{ Diff any }
		Tool     struct{ MessageID, CallID string }
	}](ctx, c.client, "/permission")
	if err != nil {
		return nil, err
	}
	var requests []Request
	for _, p := range permissions {
		if p.Diff, _ = p.Metadata.Diff.(string); p.Permission == Shell {
			step, _ := get[messageOne](ctx, c.client, sessionPath(p.SessionID)+"/message/"+url.PathEscape(p.Tool.MessageID))
			if p.Command = step.message().command(p.Tool.CallID); p.Command == nil {
				continue // it cannot be judged until its call has been stored
			}
		}
		requests = append(requests, p.Request)
	}
	questions, err := get[[]Request](ctx, c.client, "/question")
	return append(requests, questions...), err
}

func (c one) Approve(ctx context.Context, r Request) error {
	return c.do(ctx, http.MethodPost, "/permission/"+url.PathEscape(r.ID)+"/reply", object{"reply": "once"})
}

func (c one) Answer(ctx context.Context, r Request, answers [][]string) error {
	return c.do(ctx, http.MethodPost, "/question/"+url.PathEscape(r.ID)+"/reply", object{"answers": answers})
}

func (c one) Reject(ctx context.Context, r Request, reason string) error {
	if r.Permission == "" {
		return c.do(ctx, http.MethodPost, "/question/"+url.PathEscape(r.ID)+"/reject", nil)
	}
	if r.Permission == "doom_loop" { // it asks to go on repeating itself
		reason = ""
	}
	return c.do(ctx, http.MethodPost, "/permission/"+url.PathEscape(r.ID)+"/reply", object{"reply": "reject", "message": reason})
}

type eventOne struct {
	Type       string
	Properties struct {
		SessionID string
		Status    statusOne
		Error     *failureOne
		Part      struct{ Tool string }
		Info      struct{ ParentID string }
	}
}

func (c one) Events(ctx context.Context, handle func(Event)) {
	follow(ctx, c.client, func(raw eventOne) {
		p := raw.Properties
		e := Event{Session: p.SessionID}
		switch family, _, _ := strings.Cut(raw.Type, "."); {
		case family == "server": // it beats every 10 s
			e.Kind = Connected
		case family == "permission" || family == "question":
			e.Kind = Asked
		case raw.Type == "session.updated" || raw.Type == "session.deleted":
			e.Kind = Edited
		case raw.Type == "message.updated":
			e.Kind, e.Detail = Answering, p.Info.ParentID
		case raw.Type == "message.part.updated" && p.Part.Tool != "":
			e.Kind, e.Detail = Using, p.Part.Tool
		case raw.Type == "session.status":
			e.Kind, e.Detail = Moved, p.Status.Type
		case raw.Type == "session.error" && p.Error != nil:
			if e.Kind, e.Failure = Failed, p.Error.problem(); p.Error.Name == "UnknownError" {
				e.Kind = Refused
			}
		default:
			return
		}
		handle(e)
	})
}
