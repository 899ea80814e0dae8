package input

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// MaxHeld is how much of a value a reply repeats.
const MaxHeld = 300

// Field is what a helper reads of a control.
type Field struct {
	page.Verdict
	// Kind says how it takes a value; see kindOf in fields.js.
	Kind   string `json:"kind"`
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
	// Invalid is why the browser or the page does not take it.
	Invalid   string `json:"invalid"`
	MaxLength int    `json:"maxLength"`
	// AtLimit says that its number is at a limit which it does not state, or past it.
	AtLimit bool `json:"atLimit"`
	// Selected says that typing may replace some of it.
	Selected bool `json:"selected"`
	// Pictured says that it draws its text as a picture, so Value is empty.
	Pictured bool `json:"pictured"`

	// These are read of the focus. Hints are the words in its markup that say what it is for.
	Label string `json:"label"`
	Hints string `json:"hints"`

	// These are read before a fill. Want is what a native control was set to.
	Want string `json:"want"`
	// Picks has the label or the value by which each of a select's options was chosen.
	Picks []map[string]string `json:"picks"`
	// Open says that its list was showing.
	Open bool `json:"open"`
	// Slides says that it is a range input.
	Slides bool `json:"slides"`
	// Mac says that the page takes Meta for Control, and Part that the control is only a part of an editor.
	Mac  bool `json:"mac"`
	Part bool `json:"part"`

	// These are read of the focus. All is the value of a field in parts, and Nowhere says that no element has it.
	All        string `json:"all"`
	SingleLine bool   `json:"singleLine"`
	Nowhere    bool   `json:"nowhere"`
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Lines returns a text with its lines ended as a field ends them.
func Lines(s string) string { return lineEnds.Replace(s) }

// FullLines returns a text without its blank lines.
func FullLines(s string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(s, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
}

// Excerpt returns a value, or of a long one the part where it begins to differ.
func Excerpt(held, want string) string {
	same := 0
	for same < min(len(held), len(want)) && held[same] == want[same] {
		same++
	}
	start := same - MaxHeld/4
	if len(held) <= MaxHeld || start <= 0 {
		return text.Cut(held, MaxHeld)
	}
	for !utf8.RuneStart(held[start]) {
		start--
	}
	return "…" + text.Cut(held[start:], MaxHeld)
}

// ReportHeld says that a control does not hold quite what was asked for.
func (a *Actor) ReportHeld(e page.Element, held Field, want string) {
	if held.Secret {
		a.Report(effect.HoldsSecret, e, "")
	} else {
		a.Report(effect.Holds, e, Excerpt(held.Value, want))
	}
}

// Command is the key that the page's shortcuts begin with.
func (f Field) Command() string {
	if f.Mac {
		return "Meta"
	}
	return "Control"
}
