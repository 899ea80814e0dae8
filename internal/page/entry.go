package page

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxHeld is how much of a value a reply repeats.
const maxHeld = 300

// field is what a helper reads of a control.
type field struct {
	verdict
	// Kind says how it takes a value; see kindOf in fields.js.
	Kind   string `json:"kind"`
	Value  string `json:"value"`
	Secret bool   `json:"secret"`
	// Invalid is why the browser would not submit it.
	Invalid   string `json:"invalid"`
	MaxLength int    `json:"maxLength"`
	// Selected says that typing may replace some of it.
	Selected bool `json:"selected"`

	// These are read before a fill. Want is what a native control was set to.
	Want string `json:"want"`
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

// entry is a value that was entered in a control.
type entry struct {
	Element
	want, before string
}

// outcome is what came of an entry.
type outcome int

const (
	kept outcome = iota
	altered
	lost
)

func (e entry) outcome(held string) outcome {
	want, got := essence(e.want), essence(held)
	// A mask may add a country's code to a number that it held already.
	formatted := want == got || len(want) > 6 && strings.HasSuffix(got, want)
	switch {
	case held == e.want:
		return kept
	case held == "", got == "" && want != "", held == e.before && !formatted:
		return lost
	}
	return altered
}

// essence returns a text without its case and punctuation, which are what formatting changes.
func essence(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// lines returns a text with its lines ended as a field ends them.
func lines(s string) string { return lineEnds.Replace(s) }

// fullLines returns a text without its blank lines.
func fullLines(s string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(s, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
}

// excerpt returns a value, or of a long one the part where it begins to differ.
func excerpt(held, want string) string {
	same := 0
	for same < min(len(held), len(want)) && held[same] == want[same] {
		same++
	}
	start := same - maxHeld/4
	if len(held) <= maxHeld || start <= 0 {
		return text.Cut(held, maxHeld)
	}
	for !utf8.RuneStart(held[start]) {
		start--
	}
	return "…" + text.Cut(held[start:], maxHeld)
}

func (p *Page) reportHeld(e Element, held field, want string) {
	if held.Secret {
		p.report(effect.HoldsSecret, e, "")
	} else {
		p.report(effect.Holds, e, excerpt(held.Value, want))
	}
}

// judge reports a value that is not the one asked for, and fails if none of that was taken.
func (p *Page) judge(e entry, held field) error {
	switch e.outcome(held.Value) {
	case lost:
		return e.refusal(held)
	case altered:
		p.reportHeld(e.Element, held, e.want)
	}
	if held.Invalid != "" && !held.Secret { // the reason may quote it
		p.report(effect.Invalid, e.Element, held.Invalid)
	}
	return nil
}

func (e entry) refusal(held field) error {
	state := "holds " + text.Quote(excerpt(held.Value, e.want), 2*maxHeld)
	if held.Value == "" {
		state = "is empty"
	} else if held.Secret {
		state = "holds another"
	}
	return e.failure("did not keep the value, and " + state).Advise("The page refused it, or used it up at once. See what the field takes.")
}

// enter leaves an entry to be judged when the page has settled, unless it has failed already.
func (p *Page) enter(e entry, held field) error {
	if e.outcome(held.Value) == lost {
		return e.refusal(held)
	}
	p.acting.entries = append(slices.DeleteFunc(p.acting.entries, func(old pendingEntry) bool { return old.Ref == e.Ref }), pendingEntry{e, held})
	return nil
}

// pendingEntry is an entry, with what its control held just after it.
type pendingEntry struct {
	entry
	held field
}

// confirmEntries judges the entries by what their controls hold now. A page may change a
// value a moment later, or when another field is filled.
func (p *Page) confirmEntries(ctx context.Context) error {
	entries := p.acting.entries
	if entries == nil {
		return nil
	}
	elements := make([]Element, len(entries))
	for i, e := range entries {
		elements[i] = e.Element
	}
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	var first error
	for i, now := range onEach[field](ctx, p, elements, "readField") {
		e := entries[i]
		if now != nil {
			e.held = *now
		}
		// A radio button gives way to another of the same form.
		if err := p.judge(e.entry, e.held); err != nil && (first != nil || e.held.Kind == "toggle" && len(entries) > 1) {
			p.reportHeld(e.Element, e.held, e.want)
		} else if err != nil {
			first = err
		}
	}
	return first
}
