package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

type messageOne struct {
	Info struct {
		spent
		ID, Role, ParentID  string
		ProviderID, ModelID string
		Finish              string
		Error               *failureOne
		Time                struct{ Created, Completed int64 }
		// Summary is true on a compaction, and holds the diffs of a user's message.
		Summary json.RawMessage
	}
	Parts []partOne
}

// partOne leaves untyped what a model chose to send.
type partOne struct {
	Type, Text, Tool, CallID, Snapshot string
	Synthetic                          bool
	Files                              []string
	State                              struct {
		Status, Error string
		Input         json.RawMessage
		Metadata      struct{ Todos, Exit json.RawMessage }
		Attachments   []struct{ URL string }
		Time          struct{ Start, End int64 }
	}
}

type failureOne struct {
	Name string
	Data struct {
		Message     string
		StatusCode  int
		IsRetryable bool
	}
}

func (f *failureOne) problem() *problem.Error {
	switch said := cmp.Or(f.Data.Message, f.Name); {
	case f.Name == "MessageAbortedError":
		return ErrAborted
	case f.Name == "UnknownError" && noModel.MatchString(said):
		return errNoModel(Quote(noModel.FindString(said)))
	default:
		return AgentFailed(said, f.Data.StatusCode, f.Data.IsRetryable)
	}
}

func (c one) messages(ctx context.Context, session string, size int) iter.Seq2[*messageOne, error] {
	return func(yield func(*messageOne, error) bool) {
		for query := (url.Values{"limit": {strconv.Itoa(size)}}); ; {
			var page []*messageOne
			header, err := c.call(ctx, http.MethodGet, sessionPath(session)+"/message", query, nil, &page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, m := range slices.Backward(page) {
				if !yield(m, nil) {
					return
				}
			}
			if query.Set("before", header.Get("X-Next-Cursor")); query.Get("before") == "" {
				return
			}
		}
	}
}

func (c one) Messages(ctx context.Context, session string) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for m, err := range c.messages(ctx, session, pageSize) {
			if err != nil {
				yield(nil, err)
			} else if !yield(m.message(), nil) {
				return
			}
		}
	}
}

func (c one) LastPrompt(ctx context.Context, session string) (id string, begun bool, err error) {
	for m, err := range c.messages(ctx, session, 1) {
		if err != nil {
			return "", false, err
		}
		begun = begun || m.Info.Role == "assistant"
		if id := cmp.Or(m.Info.ParentID, m.Info.ID); ours(id) {
			return id, begun, nil
		}
	}
	return "", false, nil
}

func (raw *messageOne) message() *Message {
	info := raw.Info
	m := &Message{ID: info.ID, FromUser: info.Role == "user", Created: time.UnixMilli(info.Time.Created), Usage: info.on(info.ProviderID, info.ModelID)}
	_ = json.Unmarshal(info.Summary, &m.Snapshot) // there may be no diffs
	var texts []string
	for _, p := range raw.Parts {
		switch p.Type {
		case "text":
			if !p.Synthetic && string(info.Summary) != "true" {
				texts = append(texts, p.Text)
			}
		case "tool":
			p.addTo(m)
		case "step-start":
			m.Snapshot.Taken = p.Snapshot != ""
		case "step-finish":
			m.Snapshot.Finished = true
		case "patch":
			m.Snapshot.Files = append(m.Snapshot.Files, p.Files...)
		}
	}
	m.Text, m.Ending = strings.TrimSpace(strings.Join(texts, "\n\n")), Stopped
	switch {
	case info.Error != nil && strings.HasPrefix(info.Error.Data.Message, "The user rejected permission"): // it was repeating itself
	case info.Error != nil:
		m.Failure = info.Error.problem()
	case info.Time.Completed == 0:
	case info.Finish == "": // as it waited to try its provider again
		m.Failure = ErrAborted
	case info.Finish == "length":
		m.Ending = Truncated
	case info.Finish != "tool-calls":
		m.Ending = Answered
	}
	if info.Time.Completed == 0 {
		m.Ending = Unfinished
	}
	return m
}

func (p partOne) addTo(m *Message) {
	switch done := p.State.Status == "completed"; {
	case p.Tool == Shell:
		m.noteCommand(p.CallID, p.State.Input, p.State.Metadata.Exit, p.State.Time.Start, p.State.Time.End)
	case p.Tool == "edit" || p.Tool == "write" || p.Tool == "apply_patch":
		m.noteEdit(p.State.Input, done, p.State.Status == "running" || strings.Contains(p.State.Error, "aborted"), p.State.Time.End)
	case p.Tool == "todowrite" && done:
		_ = json.Unmarshal(p.State.Metadata.Todos, &m.Todos)
	case strings.HasPrefix(p.Tool, "browser_"):
		for _, file := range p.State.Attachments {
			m.Screenshots = append(m.Screenshots, file.URL)
		}
	}
}
