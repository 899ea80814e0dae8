package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// model is a scripted language model that speaks OpenAI's chat protocol. The last
// user message picks the script, and each request plays its next move.
type model struct {
	url string
	// two says that it serves OpenCode 2. Scripts are in version 1's words.
	two bool
	// tokens is added to the size that it reports for each request.
	tokens atomic.Int64

	mu sync.Mutex
	// otherwise answers the requests that name no script.
	otherwise move
	scripts   []*script
}

type script struct {
	model  *model
	prompt string
	moves  []move
	// last is the latest request, which holds the whole conversation.
	last chatRequest
	// printed is OpenCode's output, and conversation the ID that it gave.
	printed, conversation string
}

// A move answers a request with tool calls. After the last the model says "Done".
type move func(chatRequest) []toolCall

// A toolCall with no name is an answer that ends the turn, or an http.HandlerFunc to
// answer in the model's place.
type toolCall struct {
	name      string
	arguments any
}

var namesInTwo = map[string]string{"bash": "shell", "apply_patch": "patch", "read": "read", "write": "write", "edit": "edit"}

func says(text string) move { return uses("", text) }

// refuses answers every try with an HTTP error.
func refuses(status int, retryAfter, message string) move {
	return uses("", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(args{"error": args{"message": message}})
	}))
}

// stalls never answers. It counts the requests that are waiting.
func stalls(waiting *atomic.Int64) move {
	return uses("", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		defer waiting.Add(-1)
		<-r.Context().Done()
	}))
}

func uses(name string, arguments any) move {
	return func(chatRequest) []toolCall { return []toolCall{{name, arguments}} }
}

func browses(action string, arguments args) move {
	return uses("browser_dispatch", args{"action": action, "args": arguments})
}

type chatRequest struct {
	Messages []chatMessage
	Tools    []struct{ Function struct{ Name string } }
}

type chatMessage struct {
	Role      string
	Content   json.RawMessage
	ToolCalls json.RawMessage `json:"tool_calls"`
}

func (m chatMessage) text() string {
	var s string
	if json.Unmarshal(m.Content, &s) != nil {
		return string(m.Content)
	}
	return s
}

func (r chatRequest) tools() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

func (w *world) model() *model {
	m := new(model)
	server := httptest.NewServer(m)
	w.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL + "/v1"
	return m
}

func (m *model) script(moves ...move) *script {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &script{model: m, prompt: fmt.Sprintf("play-script-%d-now", len(m.scripts)), moves: moves}
	m.scripts = append(m.scripts, s)
	return s
}

// turn returns the messages that follow the script's prompt.
func (s *script) turn(r chatRequest) ([]chatMessage, int) {
	i := slices.IndexFunc(r.Messages, func(m chatMessage) bool { return m.Role == "user" && strings.Contains(m.text(), s.prompt) })
	return r.Messages[i+1:], i
}

func (s *script) request() chatRequest {
	s.model.mu.Lock()
	defer s.model.mu.Unlock()
	return s.last
}

// results returns what the tools gave the model, in order, a line or more each.
func (s *script) results() string {
	var results []string
	messages, _ := s.turn(s.request())
	for _, m := range messages {
		if m.Role == "tool" {
			results = append(results, m.text())
		}
	}
	return strings.Join(results, "\n")
}

func (m *model) next(r chatRequest) move {
	m.mu.Lock()
	defer m.mu.Unlock()
	var current *script
	latest := -1
	for _, s := range m.scripts {
		if _, at := s.turn(r); at > latest {
			current, latest = s, at
		}
	}
	if current == nil {
		return m.otherwise
	}
	current.last = r
	messages, _ := current.turn(r)
	played := len(slices.DeleteFunc(slices.Clone(messages), func(m chatMessage) bool { return m.Role != "assistant" }))
	if played < len(current.moves) {
		return current.moves[played]
	}
	return nil
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request chatRequest
	body, _ := io.ReadAll(r.Body) // all of it, or a hang-up would go unnoticed
	if err := json.Unmarshal(body, &request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	delta, finish := args{"role": "assistant", "content": "Done", "reasoning_content": "private-thought"}, "stop"
	if move := m.next(request); move != nil {
		var calls []args
		for i, call := range move(request) {
			if handler, ok := call.arguments.(http.HandlerFunc); ok {
				handler(w, r)
				return
			} else if call.name == "" {
				delta["content"] = call.arguments
				break
			}
			arguments, _ := json.Marshal(call.arguments)
			if name, renamed := namesInTwo[call.name]; renamed && m.two {
				call.name, arguments = name, bytes.Replace(arguments, []byte(`"filePath":`), []byte(`"path":`), 1)
			}
			calls = append(calls, args{
				"index": i, "id": fmt.Sprintf("call_%d_%d", len(request.Messages), i), "type": "function",
				"function": args{"name": call.name, "arguments": string(arguments)},
			})
		}
		if calls != nil {
			delta, finish = args{"role": "assistant", "tool_calls": calls}, "tool_calls"
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, choice := range []args{{"index": 0, "delta": delta}, {"index": 0, "delta": args{}, "finish_reason": finish}} {
		chunk, _ := json.Marshal(args{"id": "chat", "model": "m", "choices": []args{choice}, "usage": args{"prompt_tokens": 10 + m.tokens.Load(), "completion_tokens": 5}})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", chunk)
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}
