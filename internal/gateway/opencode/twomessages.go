package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

type messageTwo struct {
	spent
	ID, Type, Text  string
	Finish, Outcome string
	Model           struct{ ID, ProviderID string }
	Error           *failureTwo
	Time            struct{ Created, Completed int64 }
	Content         []partTwo
}

type partTwo struct {
	Type, ID, Text, Name string
	Time                 struct{ Created, Completed int64 }
	State                struct {
		Status   string
		Input    json.RawMessage
		Metadata struct{ Exit json.RawMessage }
		Content  []struct{ URI string }
		Error    failureTwo
	}
}

type failureTwo struct {
	Type, Message string
	Status        int
}

func (f *failureTwo) problem() *problem.Error {
	switch f.Type {
	case "aborted":
		return ErrAborted
	case "provider.no-route":
		return errNoModel(Quote(f.Message))
	}
	retryable := f.Status == http.StatusTooManyRequests || f.Status >= http.StatusInternalServerError || f.Type == "provider.transport"
	return AgentFailed(cmp.Or(f.Message, f.Type), f.Status, retryable)
}

func (c *two) messages(ctx context.Context, session string, size int, query url.Values) iter.Seq2[*messageTwo, error] {
	return func(yield func(*messageTwo, error) bool) {
		for query.Set("limit", strconv.Itoa(size)); ; {
			var page struct {
				Data   []*messageTwo
				Cursor struct{ Next string }
			}
			if _, err := c.call(ctx, http.MethodGet, sessionPath(session)+"/message", query, nil, &page); err != nil {
				yield(nil, err)
				return
			}
			for _, m := range page.Data {
				if !yield(m, nil) {
					return
				}
			}
			if query.Set("cursor", page.Cursor.Next); len(page.Data) < size || page.Cursor.Next == "" {
				return
			}
		}
	}
}

func (c *two) LastPrompt(ctx context.Context, session string) (id string, begun bool, err error) {
	for m, err := range c.messages(ctx, session, 1, url.Values{"type": {"user"}}) {
		if err != nil {
			return "", false, err
		} else if ours(m.ID) {
			return m.ID, true, nil // until then it is in the inbox
		}
	}
	return "", false, nil
}

// Messages gives as a step the mark of a run that failed, and adds one for a run that has none.
func (c *two) Messages(ctx context.Context, session string) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		answered := false
		for raw, err := range c.messages(ctx, session, pageSize, url.Values{}) {
			if err != nil {
				yield(nil, err)
				return
			}
			m := raw.message()
			if m == nil {
				continue
			}
			if m.FromUser && !answered && !yield(&Message{Created: m.Created}, nil) || !yield(m, nil) {
				return
			}
			answered = !m.FromUser
		}
	}
}

// message returns nil for what is neither said nor done.
func (raw *messageTwo) message() *Message {
	m := &Message{ID: raw.ID, Created: time.UnixMilli(raw.Time.Created)}
	switch {
	case raw.Type == "user":
		m.FromUser, m.Text = true, strings.TrimSpace(raw.Text)
	case raw.Type == "assistant":
		return raw.step()
	case raw.Type == "idle" && raw.Error != nil:
		m.Ending, m.Failure = Stopped, raw.Error.problem()
	case raw.Type == "idle" && raw.Outcome != "succeeded":
		m.Ending, m.Failure = Stopped, ErrAborted
	default:
		return nil
	}
	return m
}

// step reads a message of the agent's.
func (raw *messageTwo) step() *Message {
	m := &Message{ID: raw.ID, Created: time.UnixMilli(raw.Time.Created)}
	var texts []string
	rejected := false
	for _, p := range raw.Content {
		state := p.State
		rejected = rejected || strings.HasPrefix(state.Error.Message, "The user dismissed")
		switch {
		case p.Type == "text":
			texts = append(texts, p.Text)
		case p.Name == shellTwo:
			m.noteCommand(p.ID, state.Input, state.Metadata.Exit, p.Time.Created, p.Time.Completed)
		case p.Name == "edit" || p.Name == "write" || p.Name == "patch":
			m.noteEdit(state.Input, state.Status == "completed", state.Status == "running" || state.Error.Type == "aborted", p.Time.Completed)
		case strings.HasPrefix(p.Name, "browser_"):
			for _, file := range state.Content {
				m.Screenshots = append(m.Screenshots, file.URI)
			}
		}
	}
	m.Text, m.Usage = strings.TrimSpace(strings.Join(texts, "\n\n")), raw.on(raw.Model.ProviderID, raw.Model.ID)
	switch {
	case rejected:
		m.Ending = Stopped
	case raw.Error != nil:
		m.Ending, m.Failure = Stopped, raw.Error.problem()
	case raw.Time.Completed == 0 || raw.Finish == "tool-calls": // only the server's end leaves that last
	case raw.Finish == "length":
		m.Ending = Truncated
	default:
		m.Ending = Answered
	}
	return m
}
