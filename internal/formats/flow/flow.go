package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxQuoted is how much of a step a note repeats.
const maxQuoted = 200

// Flow is steps that can be replayed in a new session. Their tabs are numbered from 1.
type Flow struct {
	Steps []Step
	// Variables must be set for it.
	Variables []string
	// Notes say what it leaves out.
	Notes []string
	tabs  int
}

// ErrNoStart means that nothing which is remembered has loaded an address.
var ErrNoStart = errors.New("no step has loaded an address")

func (s Step) starts() bool {
	return s.is(action.NavigatePage.Action, action.NewPage.Action) && s.Args.Has("url")
}

// Flow returns the steps from the last one that loaded an address, or from the first. Their paths start
// at dir.
func (h History) Flow(all bool, dir string, mask secret.Masker) (Flow, error) {
	start := slices.IndexFunc(h.steps, Step.starts)
	if start < 0 {
		return Flow{}, ErrNoStart
	}
	for i, s := range h.steps {
		if s.starts() && !all {
			start = i
		}
	}
	var f Flow
	if all && h.Dropped {
		f.Notes = append(f.Notes, "The session's oldest steps are no longer kept.")
	}
	w := writer{flow: &f, dir: dir, mask: mask, variables: map[string]Variable{}, passwords: h.Passwords.labelled(), masks: h.Passwords.Masks(), numbers: map[int]int{}}
	steps := append(setUp(h.steps[:start], h.steps[start]), h.steps[start+1:]...)
	for i, s := range steps {
		if s.Unmet && slices.ContainsFunc(steps[i+1:], Step.goesOn) {
			what := map[bool]string{true: "a wait_for timed out", false: "a check_layout found faults"}[s.is(action.WaitFor.Action)]
			s = Step{Lost: what + ", and the session went on" + w.quote(s.Args)}
		}
		w.add(s)
	}
	return f, nil
}

// goesOn tells a step that carries on from a failed wait from one that only looks into it, or tidies up.
func (s Step) goesOn() bool {
	return !s.is(action.EvaluateScript.Action, action.MockRequests.Action, action.Emulate.Action, action.ResizePage.Action, action.ClosePage.Action)
}

// setUp returns the first step, after those that put in force what was then.
func setUp(earlier []Step, first Step) (steps []Step) {
	var emulation []Step
	for _, s := range inForce(earlier) {
		if rules := unspent(s, first.Hits); rules != nil {
			s.Args = action.Args{"rules": rules}
			steps = append(steps, s)
		} else if s.Tab == first.Tab {
			emulation = append(emulation, s)
		}
	}
	// The tab may be an identity's, or in a jar of its own.
	opening := Step{Action: action.NewPage.Action, Args: action.Args{"url": "about:blank"}, Tab: first.Tab}
	for _, s := range earlier {
		for _, key := range []string{"identity", "isolatedContext"} {
			if s.is(action.NewPage.Action) && s.Tab == first.Tab && s.Args.String(key) != "" {
				opening.Args[key] = s.Args[key]
			}
		}
	}
	if emulation != nil || len(opening.Args) > 1 {
		steps = append(append(steps, opening), emulation...)
	}
	return append(steps, first)
}

// unspent returns what some hits have left of a step's rules, if it has any.
func unspent(s Step, hits []int) (left []any) {
	rules, _ := s.Args["rules"].([]any)
	for i, given := range rules {
		rule := maps.Clone(given.(action.Args))
		if times, limited := rule["times"].(float64); limited && i < len(hits) {
			if rule["times"] = times - float64(hits[i]); hits[i] >= int(times) {
				continue
			}
		}
		left = append(left, rule)
	}
	return left
}

// writer makes recorded steps fit for another session.
type writer struct {
	flow      *Flow
	dir       string
	mask      secret.Masker
	passwords map[string]string
	masks     Masks
	variables map[string]Variable
	numbers   map[int]int
}

func (w *writer) add(s Step) {
	f := w.flow
	switch _, known := w.numbers[s.Tab]; {
	case s.Action == nil:
		f.Notes = append(f.Notes, fmt.Sprintf("Something after step %d is left out: %s.", len(f.Steps), s.Lost))
		return
	case s.Tab == 0 || known:
	case s.is(action.NewPage.Action):
		w.number(s.Tab)
	case s.starts():
		if w.number(s.Tab); f.tabs > 1 {
			s.Action, s.Args = action.NewPage.Action, action.Args{"url": s.Args["url"]}
		}
	default:
		f.Notes = append(f.Notes, fmt.Sprintf("A %s after step %d is left out: its tab, t%d, was open before the flow's start.", s.Action.Name, len(f.Steps), s.Tab))
		return
	}
	s.Tab, s.Popups = w.numbers[s.Tab], slices.Clone(s.Popups)
	for i, popup := range s.Popups {
		s.Popups[i] = w.number(popup)
	}
	s.Args = w.portable(s.Args, "").(action.Args)
	f.Steps = append(f.Steps, s)
}

// quote writes arguments for a note, unless they may hold a credential.
func (w *writer) quote(args action.Args) string {
	written := text.Marshal(args)
	if w.masks.All.Hide(w.mask.Text(written)) != written || w.holdsCredential("url", args.String("url")) {
		return ""
	}
	return ": " + text.Cut(written, maxQuoted)
}

func (w *writer) number(tab int) int {
	w.flow.tabs++
	w.numbers[tab] = w.flow.tabs
	return w.flow.tabs
}

// portable copies a value with its paths relative and its passwords as variables.
func (w *writer) portable(value any, key string) any {
	switch value := value.(type) {
	case action.Args:
		copied := action.Args{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			copied[name] = w.portable(value[name], name)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = w.portable(item, key)
		}
		return copied
	case string:
		if slices.Contains([]string{"filePath", "filePaths", "har", "sourcePath"}, key) {
			relative, _ := filepath.Rel(w.dir, value)
			return cmp.Or(relative, value)
		} else if v, ok := w.variableIn(key, value); ok {
			return v
		} else if masked := w.mask.Text(value); masked != value && isAnswer(key) {
			w.flow.Notes = append(w.flow.Notes, fmt.Sprintf("The credentials in a mock's %s at step %d are masked.", key, len(w.flow.Steps)+1))
			return masked
		}
	}
	return value
}
