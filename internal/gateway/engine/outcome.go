package engine

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// maxScreenshots is how many of a run's latest are kept, and maxPictureBytes their size together.
const maxScreenshots, maxPictureBytes = 4, 6 << 20

// maxFiles bounds a list of changed files, of which one command can make thousands.
const maxFiles = 200

// Changed are the files that a run changed, from the workspace.
type Changed struct {
	Files []string `json:"files_changed"`
	More  int      `json:"more_files,omitzero"`
}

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
	Changed
	Todos       []opencode.Todo
	Usage       Usage
	Screenshots []Screenshot
}

// Usage is what a run cost.
type Usage struct {
	Model      string  `json:"model"`
	Input      int     `json:"input_tokens"`
	Output     int     `json:"output_tokens"`
	Reasoning  int     `json:"reasoning_tokens"`
	CacheRead  int     `json:"cache_read_tokens"`
	CacheWrite int     `json:"cache_write_tokens"`
	Cost       float64 `json:"cost"`
}

func (u *Usage) add(m *opencode.Message) {
	t := m.Info.Tokens
	*u = Usage{
		m.Info.ProviderID + "/" + m.Info.ModelID, u.Input + t.Input, u.Output + t.Output, u.Reasoning + t.Reasoning,
		u.CacheRead + t.Cache.Read, u.CacheWrite + t.Cache.Write, u.Cost + m.Info.Cost,
	}
}

// Screenshot is a picture that the browser took.
type Screenshot struct {
	MIMEType string `json:"mime_type"`
	Bytes    int    `json:"bytes"`
	Data     []byte `json:"-"`
}

// outcomeOf takes the failure that events have told of, which may be nil.
func (s *Server) outcomeOf(steps []*opencode.Message, heard *opencode.Failure) *Outcome {
	o := &Outcome{Text: answer(steps), Todos: []opencode.Todo{}, Screenshots: screenshots(steps)}
	files := []string{}
	for _, step := range steps {
		o.Usage.add(step)
		files = append(files, s.changedIn(step)...)
		for _, p := range step.Parts {
			if p.Tool == "todowrite" && p.State.Status == "completed" {
				_ = json.Unmarshal(p.State.Metadata.Todos, &o.Todos)
			}
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	o.Changed = Changed{files[:min(len(files), maxFiles)], max(0, len(files)-maxFiles)}

	if len(steps) == 0 {
		o.Failure = failureOf(cmp.Or(heard, &opencode.Failure{Name: "it gave no answer; check that OpenCode has a provider and a model"}))
		return o
	}
	switch last := steps[len(steps)-1].Info; {
	case last.Error != nil && strings.HasPrefix(last.Error.Data.Message, "The user rejected permission"):
		o.Blocked = true // it was repeating itself
	case last.Error != nil:
		o.Failure = failureOf(last.Error)
	case last.Time.Completed == 0:
		o.Failure = problem.New(problem.OpenCodeUnavailable, "OpenCode ended during the run")
	case last.Finish == "": // as it waited to try its provider again
		o.Failure = errAborted
	default:
		o.Blocked, o.Truncated = last.Finish == "tool-calls", last.Finish == "length"
	}
	return o
}

// answer returns the last that the agent said, after any answer that it had finished
// before: if that filled its context, OpenCode compacts it and tells it to go on.
func answer(steps []*opencode.Message) string {
	var finished, last string
	for _, step := range steps {
		if last = cmp.Or(step.Text(), last); step.Info.Finish == "stop" && last != "" {
			finished, last = finished+last+"\n\n", ""
		}
	}
	return strings.TrimSpace(finished + last)
}

var errAborted = problem.New(problem.AgentAborted, "the run was aborted")

func failureOf(f *opencode.Failure) *problem.Error {
	said := opencode.Quote(cmp.Or(f.Data.Message, f.Name))
	switch {
	case f.Name == "MessageAbortedError":
		return errAborted
	case f.Name == "UnknownError" && noModel.MatchString(said):
		return problem.New(problem.ModelNotAvailable, "OpenCode has no model to use: %s; check its configuration, or run `opencode auth login`", noModel.FindString(said))
	}
	failure := problem.New(problem.AgentFailed, "the agent failed: %s", said).With("retryable", f.Data.IsRetryable)
	if f.Data.StatusCode != 0 {
		failure = failure.With("provider_status", f.Data.StatusCode)
	}
	return failure
}

// OpenCode gives these no name of their own.
var noModel = regexp.MustCompile(`Model not found(?:: \S+\w)?|No (?:providers|models)(?: found| are available)?|Provider(?:ModelNotFound|NoProviders|NoModels)Error`)

// changedIn returns the files that one step changed. OpenCode's own list has whatever
// anyone changed meanwhile, so it counts only if the step ran a command, or was cut short
// before an edit could say what it had done.
func (s *Server) changedIn(step *opencode.Message) (files []string) {
	var paths []string
	untold := slices.ContainsFunc(step.Parts, func(p opencode.Part) bool {
		edits := p.Tool == "edit" || p.Tool == "write" || p.Tool == "apply_patch"
		return p.Tool == "bash" || edits && p.State.Status != "completed" && !step.Finished()
	})
	for _, p := range step.Parts {
		switch done := p.State.Status == "completed"; {
		case p.Type == "patch" && untold:
			paths = append(paths, p.Files...)
		case done && (p.Tool == "edit" || p.Tool == "write"):
			var input struct{ FilePath string }
			_ = json.Unmarshal(p.State.Input, &input) // the tool has accepted it
			paths = append(paths, s.through(input.FilePath))
		case done && p.Tool == "apply_patch":
			var patched []struct{ FilePath, MovePath string }
			_ = json.Unmarshal(p.State.Metadata.Files, &patched)
			for _, file := range patched {
				paths = append(paths, s.through(file.FilePath), s.through(cmp.Or(file.MovePath, file.FilePath)))
			}
		}
	}
	for _, path := range paths {
		if relative, err := filepath.Rel(s.Workspace.Dir, path); err == nil {
			files = append(files, relative)
		}
	}
	return files
}

// through returns the file that a tool writes when it is given a path, which may be a link's.
func (s *Server) through(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Workspace.Dir, path)
	}
	return config.Canonical(path)
}

func screenshots(steps []*opencode.Message) []Screenshot {
	pictures, room := []Screenshot{}, maxPictureBytes
	for _, step := range slices.Backward(steps) {
		for _, p := range slices.Backward(step.Parts) {
			for _, file := range slices.Backward(p.State.Attachments) {
				encoded, ok := strings.CutPrefix(file.URL, "data:"+file.Mime+";base64,")
				if !ok || !strings.HasPrefix(p.Tool, "browser_") || len(pictures) == maxScreenshots {
					continue
				}
				if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(data) <= room {
					pictures, room = append(pictures, Screenshot{file.Mime, len(data), data}), room-len(data)
				}
			}
		}
	}
	slices.Reverse(pictures)
	return pictures
}
