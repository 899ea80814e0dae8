// Package flow writes what a session did as a file of steps or as a Playwright test, and reads such files.
//
// It never speaks to the browser, and never writes a password.
package flow

import (
	"fmt"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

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
	// Picks has the label or the value of each option that was chosen in it, if it is a select.
	Picks []map[string]string `json:"-"`
	// Hints are the words in its markup that say what it is for.
	Hints string `json:"-"`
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
	// Unmet says that it is an assertion that did not hold.
	Unmet bool
}

// Popup is a tab that another has opened.
type Popup struct{ Tab, Opener int }

// History is a session's steps, gathered from its journal for one export.
type History struct {
	steps []Step
	// Dropped says that the oldest are gone, but for those whose effect may still hold.
	Dropped   bool
	Passwords *Passwords
}

// Add takes the next step. A run of those that are lost for one reason counts as one.
func (h *History) Add(s Step) {
	if n := len(h.steps); s.Lost == "" || n == 0 || h.steps[n-1].Lost != s.Lost {
		h.steps = append(h.steps, s)
	}
}

// AddPopup puts one down to the last step that could have opened it.
func (h *History) AddPopup(p Popup) {
	for i, s := range slices.Backward(h.steps) {
		if s.Tab == p.Opener && s.Action != nil && s.Action.Class == action.Writes {
			h.steps[i].Popups = append(slices.Clip(s.Popups), p.Tab)
			return
		}
	}
}

// Asserts reports whether an action checks a page in a flow.
func Asserts(a *action.Action) bool {
	return a == action.WaitFor.Action || a == action.CheckLayout.Action
}

// Lasts names the state that the step sets, which holds until another sets the same; or else it is "".
func (s Step) Lasts() string {
	if !s.is(action.MockRequests.Action, action.Emulate.Action, action.ResizePage.Action) {
		return ""
	}
	return fmt.Sprint(s.Action.Name, s.Tab, s.Args.Has("extraHttpHeaders"), s.Args.Has("passkey"))
}

// inForce returns the last mocks among some steps, and each tab's last emulation, headers and size.
func inForce(steps []Step) (lasting []Step) {
	for _, s := range steps {
		if s.Lasts() != "" {
			lasting = append(slices.DeleteFunc(lasting, func(earlier Step) bool {
				outlasts := func(key string) bool { return earlier.Args.Has(key) && !s.Args.Has(key) }
				return earlier.Action == s.Action && earlier.Tab == s.Tab && !outlasts("extraHttpHeaders") && !outlasts("passkey")
			}), s)
		}
	}
	return lasting
}

func (s Step) is(actions ...*action.Action) bool { return slices.Contains(actions, s.Action) }
