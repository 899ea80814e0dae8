package opencode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Prompt is a message to send.
type Prompt struct {
	// ID is from NewMessageID.
	ID, Agent string
	// Model is provider/model, or "" for OpenCode's choice.
	Model string
	// System follows OpenCode's own system prompt.
	System, Text string
}

// ourMark tells our messages from those that OpenCode writes in the user's name,
// as it does when it compacts a session.
const ourMark = "gtwy"

// NewMessageID returns an ID that sorts by time among OpenCode's own.
func NewMessageID() string {
	return fmt.Sprintf("msg_%012x%s%s", time.Now().UnixMilli()<<12&(1<<48-1), rand.Text()[:10], ourMark)
}

// Send returns before the run has begun, and a failure to begin is only an event.
func (c *Client) Send(ctx context.Context, session string, p Prompt) error {
	body := map[string]any{"messageID": p.ID, "agent": p.Agent, "system": p.System, "parts": []any{map[string]string{"type": "text", "text": p.Text}}}
	if provider, model, ok := strings.Cut(p.Model, "/"); ok {
		body["model"] = map[string]string{"providerID": provider, "modelID": model}
	}
	return c.post(ctx, sessionPath(session)+"/prompt_async", body, nil)
}

// Message is a user's message, or one step of an agent's answer.
type Message struct {
	Info struct {
		ID, Role, ParentID  string
		ProviderID, ModelID string
		Finish              string
		Error               *Failure
		Time                struct{ Created, Completed int64 }
		Cost                float64
		Tokens              struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
		// Summary is true on a compaction, and holds the diffs of a user's message.
		Summary json.RawMessage
	}
	Parts []Part
}

// Ours reports whether the message was sent with an ID from NewMessageID.
func (m *Message) Ours() bool { return m.Info.Role == "user" && strings.HasSuffix(m.Info.ID, ourMark) }

// Finished reports whether a step ran to its end, so that OpenCode recorded what it changed.
func (m *Message) Finished() bool {
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Type == "step-finish" })
}

// Text returns what the message says, without reasoning or OpenCode's own additions.
func (m *Message) Text() string {
	var texts []string
	for _, p := range m.Parts {
		if p.Type == "text" && !p.Synthetic && string(m.Info.Summary) != "true" {
			texts = append(texts, p.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// FileDiff is what the answer to one message did to one file.
type FileDiff struct {
	// File is from the top of the repository.
	File string
	// Patch has the whole file as its context, and is empty for a binary file.
	Patch string
	// Status is added, deleted or modified.
	Status string
}

// Diffs are written some time after the step that they describe.
func (m *Message) Diffs() []FileDiff {
	var summary struct{ Diffs []FileDiff }
	_ = json.Unmarshal(m.Info.Summary, &summary) // there may be none
	return summary.Diffs
}

// Failure is why a run ended.
type Failure struct {
	Name string
	Data struct {
		Message     string
		StatusCode  int
		IsRetryable bool
	}
}

// Part is a piece of a message. What a model chose to send is left untyped.
type Part struct {
	Type, Text, Tool string
	Synthetic        bool
	// Files are a patch part's: those that changed during the step, by anyone's hand.
	Files []string
	State struct {
		Status      string
		Input       json.RawMessage
		Metadata    struct{ Files, Todos json.RawMessage }
		Attachments []struct{ Mime, URL string }
	}
}

// Messages yields a session's messages from the newest back, fetching size at a time.
func (c *Client) Messages(ctx context.Context, session string, size int) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for query := (url.Values{"limit": {strconv.Itoa(size)}}); ; {
			var page []*Message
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
