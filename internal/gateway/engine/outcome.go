package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

const (
	// maxScreenshots is how many of a run's latest are kept, and maxPictureBytes their size together.
	maxScreenshots, maxPictureBytes = 4, 6 << 20
	// maxCommands is the same for commands, and maxCommand the length of each.
	maxCommands, maxCommand = 50, 300
)

// Outcome is what came of a run.
type Outcome struct {
	// Failure is nil if the agent finished, or stopped at a rejection.
	Failure *problem.Error
	// Blocked says that it stopped at a rejection.
	Blocked bool
	// Rejected describes the requests that Finish turned down.
	Rejected []string
	// Text is the agent's answer, and Truncated says that the model ran out of room for it.
	Text      string
	Truncated bool
	Effects
	Todos       []opencode.Todo
	Usage       opencode.Usage
	Screenshots []Screenshot
}

// Screenshot is a picture that the browser took.
type Screenshot struct {
	MIMEType string `json:"mime_type"`
	Bytes    int    `json:"bytes"`
	// Path is set once it has been saved.
	Path string `json:"path,omitempty"`
	Data []byte `json:"-"`
}

// outcomeOf takes the failure that events have told of, which may be nil.
func (r *Run) outcomeOf(ctx context.Context, steps []*opencode.Message, heard *problem.Error) (_ *Outcome, err error) {
	o := &Outcome{Text: answer(steps), Todos: []opencode.Todo{}, Screenshots: screenshots(steps)}
	if o.Effects, err = r.effects(ctx, steps, false); err != nil {
		return nil, err
	}
	for _, step := range steps {
		if o.Usage.Add(step.Usage); step.Todos != nil {
			o.Todos = step.Todos
		}
		for _, c := range step.Commands {
			o.Commands = append(o.Commands, opencode.Command{Text: text.Cut(c.Text, maxCommand), Workdir: r.server.Workdir(c), Exit: c.Exit})
		}
	}
	o.MoreCommands = max(0, len(o.Commands)-maxCommands)
	o.Commands = o.Commands[o.MoreCommands:]

	if o.crashed && (len(steps) == 0 || cutShort(steps[len(steps)-1])) {
		o.Failure = ErrCrashed
		return o, nil
	}
	if len(steps) == 0 {
		o.Failure = cmp.Or(heard, opencode.AgentFailed("it gave no answer; check that OpenCode has a provider and a model", 0, false))
		return o, nil
	}
	switch last := steps[len(steps)-1]; {
	case last.Failure != nil:
		o.Failure = last.Failure
	case last.Ending == opencode.Unfinished:
		o.Failure = problem.New(problem.OpenCodeUnavailable, "OpenCode ended during the run")
	default:
		o.Blocked, o.Truncated = last.Ending == opencode.Stopped, last.Ending == opencode.Truncated
	}
	return o, nil
}

// ErrCrashed is the failure of a run that ended because its gateway died.
var ErrCrashed = problem.New(problem.OpenCodeUnavailable, "the gateway died during the run; what the run changed stays")

func cutShort(last *opencode.Message) bool {
	return last.Ending == opencode.Unfinished || last.Failure != nil && last.Failure.Code == problem.AgentAborted
}

// Workdir returns where a command runs, from the workspace. That itself is "".
func (s *Server) Workdir(c opencode.Command) string {
	if dir := s.through(c.Workdir); dir != "." {
		return dir
	}
	return ""
}

// answer returns the last that the agent said, after any answer that it had finished
// before: if that filled its context, OpenCode compacts it and tells it to go on.
func answer(steps []*opencode.Message) string {
	var finished, last string
	for _, step := range steps {
		if last = cmp.Or(step.Text, last); step.Ending == opencode.Answered && last != "" {
			finished, last = finished+last+"\n\n", ""
		}
	}
	return strings.TrimSpace(finished + last)
}

func screenshots(steps []*opencode.Message) []Screenshot {
	pictures, room := []Screenshot{}, maxPictureBytes
	for _, step := range slices.Backward(steps) {
		for _, url := range slices.Backward(step.Screenshots) {
			mimeType, encoded, ok := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
			if !ok || len(pictures) == maxScreenshots {
				continue
			}
			if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(data) <= room {
				pictures, room = append(pictures, Screenshot{MIMEType: mimeType, Bytes: len(data), Data: data}), room-len(data)
			}
		}
	}
	slices.Reverse(pictures)
	return pictures
}
