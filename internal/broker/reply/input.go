package reply

import (
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// Verb is a kind of input.
type Verb int

// The kinds of input.
const (
	Clicked Verb = iota
	Hovered
	Dragged
	Scrolled
	Pressed
	Typed
	Pasted
	MovedMouse
	HeldButton
	ReleasedButton
	Attached
	Filled
	Accepted
	Dismissed
	Called
)

var verbs = [...]string{
	Clicked: "Clicked.", Hovered: "Hovered.", Dragged: "Dragged.", Pressed: "Pressed.", Typed: "Typed.", Attached: "Attached.", Filled: "Filled.",
	Pasted: "Pasted.", MovedMouse: "Moved.", HeldButton: "The button is down.", ReleasedButton: "Released.",
	Accepted: "Accepted the dialog.", Dismissed: "Dismissed the dialog.", Called: "Called.",
}

// Acted is the result of input, as a person would give it.
type Acted struct {
	Verb Verb
	// Position is where scrolling ended.
	Position effect.Position
	// Output is what a page's tool returned, as JSON.
	Output   string
	Findings Findings

	AsksForFiles bool
	// LoadFailure is why the page that it led to did not load, and Loading says that this has not ended.
	LoadFailure, LoadAdvice string
	Loading                 bool
	// RequestPending says that a request which it made has had no answer.
	RequestPending bool

	// Nothing says that the page was given time to answer, and did not.
	Nothing bool

	Changes Changes
	// Snapshot is set if one was asked for.
	Snapshot Tree
}

func (a Acted) String() string {
	words := verbs[a.Verb]
	if a.Verb == Scrolled {
		words = scrolled(a.Position)
	}
	if a.Output != "" {
		words += " The page answered, in its own words: " + text.JSON(a.Output)
	}
	if a.AsksForFiles {
		words += " It asks for files: use upload_file on it."
	}
	switch {
	case a.LoadFailure != "":
		words += " The next page did not load: " + text.Line(a.LoadFailure, maxTitle) + ". " + a.LoadAdvice
	case a.Loading:
		words += " The next page is still loading."
	case a.Nothing:
		words += " Nothing changed in the page's text or controls."
	case a.RequestPending:
		words += " A request that it made is still under way."
	}
	seen := a.Changes.String()
	if a.Snapshot != "" {
		seen = "\n" + a.Snapshot.String()
	}
	switch found := a.Findings.without(seen); {
	case len(found) == 1 && found[0].Kind != effect.Alert:
		words += " " + found.String()
	case len(found) > 0:
		words += "\n" + found.String()
	}
	return words + seen
}

// Remarks are for the journal: what shows that the action did not do as it meant to. None repeats a field's value.
func (a Acted) Remarks() (lines []string) {
	if a.Nothing {
		lines = append(lines, "Nothing changed in the page.")
	}
	for _, f := range a.Findings[:min(len(a.Findings), maxOfAKind)] {
		if f.UID = ""; f.Kind == effect.Holds || f.Kind == effect.Committed {
			f.Kind = effect.HoldsSecret
		}
		lines = append(lines, strings.NewReplacer("The field", "The element", "the field", "the element").Replace(Findings{f}.String()))
	}
	return lines
}

func scrolled(at effect.Position) string {
	where := fmt.Sprintf("y=%d of %d", at.Y, at.MaxY)
	if at.MaxX > 0 {
		where = fmt.Sprintf("x=%d of %d, %s", at.X, at.MaxX, where)
	}
	switch {
	case at.Own && at.Moved:
		return "Scrolled."
	case at.Own:
		return "Turned the wheel, and nothing was seen to move."
	case at.Moved:
		return "Scrolled to " + where + "."
	}
	return "Nothing scrolled: it is at " + where + "."
}

// Changes are the lines of a snapshot that came, changed or went.
type Changes struct {
	Lines []string
	// More counts those that are left out.
	More int
	// TooMany and Unreadable say why they are not known.
	TooMany, Unreadable bool
	// Certain says that no line is missing because the page had not been read before.
	Certain bool
}

// None reports whether nothing is known to have changed.
func (c Changes) None() bool { return c.Lines == nil && !c.TooMany && !c.Unreadable }

// String starts each change on a new line.
func (c Changes) String() string {
	switch {
	case c.TooMany:
		return "\nToo much has changed to list; use take_snapshot with find."
	case c.Unreadable:
		return "\nWhat changed could not be read; take a snapshot."
	}
	var lines strings.Builder
	for _, line := range c.Lines {
		lines.WriteString("\n" + line)
	}
	if c.More > 0 {
		fmt.Fprintf(&lines, "\nand %d more changes; take a snapshot.", c.More)
	}
	return lines.String()
}

// HeldUp is an action that met a dialog. An event describes that.
const HeldUp Line = "It opened a dialog, and stopped there."
