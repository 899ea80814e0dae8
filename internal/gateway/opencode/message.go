package opencode

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// pageSize is how many messages are fetched at once. Each can hold files and pictures.
const pageSize = 20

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

func ours(id string) bool { return strings.HasSuffix(id, ourMark) }

// Message is a user's message, or one step of an agent's answer.
type Message struct {
	ID       string
	FromUser bool
	Created  time.Time
	// Text is what it says, without reasoning or OpenCode's own additions.
	Text string

	// Ending and Failure are how the run ended, if this is its last step.
	Ending  Ending
	Failure *problem.Error
	Usage   Usage
	// Edited are the paths that its tools wrote, as they were given them.
	Edited []string
	// EditedBy is when the last of those edits ended.
	EditedBy time.Time
	// Attempted are those of the edits that were cut short, or failed and may have done a part.
	Attempted []string
	Commands  []Command
	// Todos is nil unless it changed the plan.
	Todos []Todo
	// Screenshots are data URLs.
	Screenshots []string

	Snapshot Snapshot
}

// Ours reports whether the message was sent with an ID from NewMessageID.
func (m *Message) Ours() bool { return m.FromUser && ours(m.ID) }

// Ending is how a step ended.
type Ending int

// The endings.
const (
	// Unfinished is a step that is under way, or whose server ended.
	Unfinished Ending = iota
	// Answered is a finished answer, and Truncated one for which the model ran out of room.
	Answered
	Truncated
	// Stopped is any other. If nothing follows it and it has no failure, a rejection ended the run.
	Stopped
)

// Command is a call of the shell.
type Command struct {
	Text string `json:"command"`
	// Workdir is "" for the workspace.
	Workdir string `json:"workdir,omitempty"`
	// Exit is nil if it was refused, was cut short or is still running.
	Exit *int `json:"exit_code"`
	// Began and Ended are zero if it has not.
	Began, Ended time.Time `json:"-"`

	call string // its ID
}

// moment returns the zero time for 0.
func moment(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}

// noteCommand takes the input of a call to the shell, and its exit code, which may be nil.
func (m *Message) noteCommand(call string, input, exit json.RawMessage, began, ended int64) {
	c := Command{call: call, Began: moment(began), Ended: moment(ended)}
	_ = json.Unmarshal(input, &c) // a model may send anything, and the tool then refuses it
	c.Exit = nil
	_ = json.Unmarshal(exit, &c.Exit)
	m.Commands = append(m.Commands, c)
}

// command returns nil unless the step has that call, with its input.
func (m *Message) command(call string) *Command {
	if i := slices.IndexFunc(m.Commands, func(c Command) bool { return c.call == call && c.Text != "" }); i >= 0 {
		return &m.Commands[i]
	}
	return nil
}

var patchHeader = regexp.MustCompile(`(?m)^\s*\*\*\* (?:\w+ File|Move to):\s*(.*\S)`)

// noteEdit takes the input of a call that writes files.
func (m *Message) noteEdit(input json.RawMessage, done, cutShort bool, ended int64) {
	var in struct{ FilePath, Path, PatchText string }
	_ = json.Unmarshal(input, &in) // as for a command
	var paths []string
	for _, header := range patchHeader.FindAllStringSubmatch(in.PatchText, -1) {
		paths = append(paths, header[1])
	}
	if path := cmp.Or(in.FilePath, in.Path); in.PatchText == "" && path != "" {
		paths = append(paths, path)
	}
	if done {
		m.Edited = append(m.Edited, paths...)
		if moment(ended).After(m.EditedBy) {
			m.EditedBy = moment(ended)
		}
	} else if cutShort || len(paths) > 1 {
		m.Attempted = append(m.Attempted, paths...)
	}
}

// Todo is an item of an agent's plan.
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

// Usage is what a step or a run cost.
type Usage struct {
	Model      string  `json:"model"`
	Input      int     `json:"input_tokens"`
	Output     int     `json:"output_tokens"`
	Reasoning  int     `json:"reasoning_tokens"`
	CacheRead  int     `json:"cache_read_tokens"`
	CacheWrite int     `json:"cache_write_tokens"`
	Cost       float64 `json:"cost"`
}

// Add counts in a later step.
func (u *Usage) Add(v Usage) {
	*u = Usage{cmp.Or(v.Model, u.Model), u.Input + v.Input, u.Output + v.Output, u.Reasoning + v.Reasoning, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Cost + v.Cost}
}

// spent is usage as both versions give it.
type spent struct {
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int
		Cache                    struct{ Read, Write int }
	}
}

func (s spent) on(provider, model string) Usage {
	t := s.Tokens
	return Usage{provider + "/" + model, t.Input, t.Output, t.Reasoning, t.Cache.Read, t.Cache.Write, s.Cost}
}

// Snapshot is what OpenCode 1 records of the files, if it is set to.
type Snapshot struct {
	// Taken says that a step began with one, and Finished that it ended with one.
	Taken, Finished bool
	// Files are those that changed during a step, by anyone's hand, with their full paths.
	Files []string
	// Diffs are a user's message's, for all of the answer to it.
	Diffs []FileDiff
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

// ErrAborted is the failure of a run that was ended from outside.
var ErrAborted = problem.New(problem.AgentAborted, "the run was aborted")

// OpenCode gives these no name of their own.
var noModel = regexp.MustCompile(`Model (?:not found|unavailable)(?:: \S+\w)?|No (?:providers|models?)(?: found| (?:are|is) available)?|Provider(?:ModelNotFound|NoProviders|NoModels)Error`)

func errNoModel(said string) *problem.Error {
	return problem.New(problem.ModelNotAvailable, "OpenCode has no model to use: %s; check its configuration, or run `opencode auth login`", said)
}

// AgentFailed describes a failure of a run. The provider's HTTP status may be 0.
func AgentFailed(said string, status int, retryable bool) *problem.Error {
	failure := problem.New(problem.AgentFailed, "the agent failed: %s", Quote(said)).With("retryable", retryable)
	if status != 0 {
		failure = failure.With("provider_status", status)
	}
	return failure
}
