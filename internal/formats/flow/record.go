// Package flow remembers what a session did, writes that as a file of steps or as a Playwright test, and reads such files.
//
// It never speaks to the browser, and never writes a password.
package flow

import (
	"slices"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// A recorder keeps the newest steps that fit these.
const maxSteps, maxBytes = 1000, 8 << 20

// Target names an element by what it is.
type Target struct {
	Role     string  `json:"role,omitempty"`
	Name     string  `json:"name,omitempty"`
	Exact    bool    `json:"exact,omitempty"`
	TestID   string  `json:"testId,omitempty"`
	Selector string  `json:"selector,omitempty"`
	Within   *Target `json:"within,omitempty"`
	Nth      *int    `json:"nth,omitempty"`

	// Unique says that it was made for one element, and that no other fitted.
	Unique bool `json:"-"`
	// Recased says that its names are as a style shows them, where Playwright goes by what is written.
	Recased bool `json:"-"`
	// Frames are selectors for those that it is in, the outermost first.
	Frames []string `json:"-"`
	// Kind is how it takes a value: "select", "file", "toggle", "text", and so on; or "" if it takes none.
	Kind   string `json:"-"`
	Secret bool   `json:"-"`
}

// Variable stands for a text that comes from the environment.
type Variable struct {
	Name string `json:"variable"`
}

// Step is one that has been done.
type Step struct {
	// Action is nil for something that could not be recorded. Lost then says what.
	Action *action.Action
	Lost   string
	// Keyed is what lost keys typed in a password's field.
	Keyed string
	// Args have a *[Target] for each element.
	Args action.Args
	// Tab is the number of the one that it used, if any. Popups are those that it opened.
	Tab    int
	Popups []int
	// Emulation is what an emulate left in force.
	Emulation emulate.Settings
	// Dialogs counts those that it answered itself, as a script does.
	Dialogs int
	// Hits is how often each mock rule had answered when it began.
	Hits []int
	// Unmet says that it is a wait that ran out of time.
	Unmet bool

	size int
}

// Recorder is one session's steps. It is safe for concurrent use.
type Recorder struct {
	mu      sync.Mutex
	steps   []Step
	bytes   int
	dropped bool
	// lasting has the dropped steps whose effect may still hold.
	lasting []Step
	// lastTab is the highest number that has been seen.
	lastTab int
	// passwords has the label of the field that each went into.
	passwords map[string]string
}

// Add records a step.
func (r *Recorder) Add(s Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n := len(r.steps); s.Keyed != "" && n > 0 && r.steps[n-1].Keyed != "" {
		r.steps[n-1].Keyed += s.Keyed
		return
	}
	s.size = len(text.Marshal(s.Args))
	r.steps, r.bytes, r.lastTab = append(r.steps, s), r.bytes+s.size, max(r.lastTab, s.Tab)
	for len(r.steps) > maxSteps || r.bytes > maxBytes && len(r.steps) > 1 {
		r.lasting = inForce(append(r.lasting, r.steps[0]))
		r.bytes -= r.steps[0].size
		r.steps, r.dropped = slices.Delete(r.steps, 0, 1), true
	}
}

// inForce returns the last mocks among some steps, and each tab's last emulation, headers and size.
func inForce(steps []Step) (lasting []Step) {
	for _, s := range steps {
		if s.is(action.MockRequests.Action, action.Emulate.Action, action.ResizePage.Action) {
			lasting = append(slices.DeleteFunc(lasting, func(earlier Step) bool {
				return earlier.Action == s.Action && earlier.Tab == s.Tab && (!earlier.Args.Has("extraHttpHeaders") || s.Args.Has("extraHttpHeaders"))
			}), s)
		}
	}
	return lasting
}

func (s Step) is(actions ...*action.Action) bool { return slices.Contains(actions, s.Action) }

// SawPopup puts a popup down to the last step that could have opened it.
func (r *Recorder) SawPopup(number, opener int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range slices.Backward(r.steps) {
		if slices.Contains(s.Popups, number) {
			return
		} else if number > r.lastTab && s.Tab == opener && s.Action != nil && s.Action.Class == action.Writes {
			r.steps[i].Popups, r.lastTab = append(slices.Clip(s.Popups), number), number
			return
		}
	}
}
