package form

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// entry is a value that was entered in a control.
type entry struct {
	page.Element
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
		if text.IsWordy(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// judge reports a value that is not the one asked for, and fails if none of that was taken.
func (m *Form) judge(e entry, held input.Field) error {
	switch e.outcome(held.Value) {
	case lost:
		return e.refusal(held)
	case altered:
		m.actor.ReportHeld(e.Element, held, e.want)
	}
	if held.Invalid != "" && !held.Secret { // the reason may quote it
		m.actor.Report(effect.Invalid, e.Element, held.Invalid)
	} else if held.AtLimit {
		m.actor.Report(effect.AtLimit, e.Element, "")
	}
	return nil
}

func (e entry) refusal(held input.Field) error {
	state := "holds " + text.Quote(input.Excerpt(held.Value, e.want), 2*input.MaxHeld)
	if held.Value == "" {
		state = "is empty"
	} else if held.Secret {
		state = "holds another"
	}
	return e.Failure("did not keep the value, and " + state).Advise("The page refused it, or used it up at once. See what the field takes.")
}

// enter leaves an entry to be judged when the page has settled, unless it has failed already.
func (m *Form) enter(e entry, held input.Field) error {
	if e.outcome(held.Value) == lost {
		return e.refusal(held)
	}
	if m.actor.Confirm == nil { // it is this action's first
		m.entries, m.actor.Confirm = nil, m.confirmEntries
	}
	m.entries = append(slices.DeleteFunc(m.entries, func(old pendingEntry) bool { return old.Ref == e.Ref }), pendingEntry{e, held})
	return nil
}

// pendingEntry is an entry, with what its control held just after it.
type pendingEntry struct {
	entry
	held input.Field
}

// confirmEntries judges the entries by what their controls hold now. A page may change a
// value a moment later, or when another field is filled.
func (m *Form) confirmEntries(ctx context.Context) error {
	entries := m.entries
	elements := make([]page.Element, len(entries))
	for i, e := range entries {
		elements[i] = e.Element
	}
	ctx, stop := m.actor.Since.WhileStaying(ctx)
	defer stop()
	var first error
	for i, now := range page.Each(ctx, elements, readField) {
		e := entries[i]
		if now != nil {
			e.held = *now
		}
		// A radio button gives way to another of the same form.
		if err := m.judge(e.entry, e.held); err != nil && (first != nil || e.held.Kind == "toggle" && len(entries) > 1) {
			m.actor.ReportHeld(e.Element, e.held, e.want)
		} else if err != nil {
			first = err
		}
	}
	return first
}
