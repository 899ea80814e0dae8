// Package form gives controls their values, each in the way that it takes one, and reads them back.
// It goes by what a control does, and knows no library by name.
package form

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxRetyped is longer than any mask.
const maxRetyped = 64

// Form fills one tab's controls. Its methods are for an action that has begun.
type Form struct {
	actor *input.Actor
	mouse *input.Mouse
	// entries are read once more when the page has settled.
	entries []pendingEntry
	// Picks are those of the last control that was filled, as [input.Field] has them.
	Picks []map[string]string
}

// New returns that of an actor's tab.
func New(a *input.Actor, mouse *input.Mouse) *Form { return &Form{actor: a, mouse: mouse} }

// Fill gives a control a value, in whatever way it takes one, and reads it back.
func (m *Form) Fill(ctx context.Context, e page.Element, value string) error {
	return m.fill(ctx, e, []string{value}, false)
}

// Choose is Fill for a list, of which just these options are to be chosen.
func (m *Form) Choose(ctx context.Context, e page.Element, values []string) error {
	return m.fill(ctx, e, values, true)
}

func (m *Form) fill(ctx context.Context, e page.Element, values []string, exactly bool) error {
	f, err := page.Insist(ctx, prepareFill(e, values, exactly))
	if err != nil {
		return err
	}
	m.Picks = f.Picks
	e.Era = 0 // from here on it is the value that changes its item
	en := entry{e, input.Lines(strings.Join(values, ", ")), f.Value}
	switch f.Kind {
	case "native":
		if en.want = f.Want; f.Slides {
			m.nudge(ctx, en)
		}
		err = m.readEntry(ctx, en)
	case "toggle":
		err = m.toggle(ctx, en)
	case "text":
		err = m.fillText(ctx, en, f)
	case "editor":
		err = m.fillEditor(ctx, en, f)
	case "terminal":
		err = input.NewKeyboard(m.actor).Paste(ctx, en.want, "")
	case "sections":
		err = m.fillSections(ctx, en)
	case "range":
		err = m.slide(ctx, en)
	case "cell":
		err = m.fillCell(ctx, en)
	default:
		err = choice{m, e, f, exactly}.make(ctx, values)
	}
	if fault.Has(err, fault.StaleElement) { // it has had input, so it must not be filled again
		return m.actor.Unread(e)
	}
	return err
}

// nudge sets a range input again while that takes it somewhere new. Some pages go only to their next mark.
func (m *Form) nudge(ctx context.Context, e entry) {
	for seen := []string{e.want, e.before}; len(seen) < maxPresses; {
		held, ok := m.readHeld(ctx, e)
		if !ok || slices.Contains(seen, held.Value) {
			return
		}
		seen = append(seen, held.Value)
		_ = prepareFill(e.Element, []string{e.want}, false).Do(ctx)
	}
}

// readEntry reads a control back. One that seems to have lost its value gets a moment to show it.
func (m *Form) readEntry(ctx context.Context, e entry) error {
	held, ok := m.readHeld(ctx, e)
	if !ok {
		return m.actor.Unread(e.Element)
	}
	return m.enter(e, held)
}

func (m *Form) readHeld(ctx context.Context, e entry) (input.Field, bool) {
	return input.ReadUntil(ctx, m.actor, readField(e.Element), func(held input.Field) bool { return e.outcome(held.Value) != lost })
}

var ticks = map[string]bool{
	"true": true, "t": true, "1": true, "on": true, "yes": true, "checked": true,
	"false": false, "f": false, "0": false, "off": false, "no": false, "unchecked": false,
}

func (m *Form) toggle(ctx context.Context, e entry) error {
	want, ok := ticks[strings.ToLower(strings.TrimSpace(e.want))]
	if !ok {
		return fault.New(fault.InvalidArguments, "%s is a box to tick", e.UID).Advise(`Give "true" or "false".`)
	}
	e.want = strconv.FormatBool(want)
	held := input.Field{Kind: "toggle", Value: e.before}
	for clicks := 0; held.Value != e.want; clicks++ {
		if clicks > 0 && (e.before != "mixed" || clicks > 1) { // from mixed it may take two
			return e.Failure("was clicked, and did not change").Advise("The page may not allow it. A radio button is cleared by choosing another.")
		}
		box, err := page.Relatives(ctx, controlIn(e.Element)) // the middle of a cell may be beside its box
		if err == nil {
			err = m.mouse.Click(ctx, box[0], input.Click{})
		}
		if err != nil {
			return err
		}
		was := held.Value
		if held, ok = input.ReadUntil(ctx, m.actor, readField(e.Element), func(now input.Field) bool { return now.Value != was }); !ok {
			return m.actor.Unread(e.Element)
		}
	}
	return m.enter(e, held)
}

func (m *Form) fillText(ctx context.Context, e entry, f input.Field) error {
	m.actor.TypedIn = e.Doc.Frame
	if f.MaxLength >= 0 && len(utf16.Encode([]rune(e.want))) > f.MaxLength {
		return m.fillBoxes(ctx, e, f, func(_ page.Element, part string) error { return input.TypeKeys(ctx, e.Doc.Process, part) })
	}
	picks := !f.Secret && len(e.want) <= maxMoment && moment.MatchString(e.want)
	if picks {
		m.mouse.Move(page.Point{}) // or a calendar that opens under it would write that day in the field
	}
	if err := input.TypeAtOnce(ctx, e.Doc.Process, e.want); err != nil {
		return err
	}
	held, ok := m.readHeld(ctx, e)
	if ok && wantsKeys(e.want, held.Value) {
		if spread, err := m.retype(ctx, e); spread || err != nil {
			return err
		}
		held, ok = m.readHeld(ctx, e)
	}
	if ok && picks {
		if err := m.confirmPicked(ctx, e); err != nil {
			return err
		}
		held, ok = m.readHeld(ctx, e)
	}
	if ok && e.outcome(held.Value) == lost && held.Value != e.before && e.before != "" {
		_ = m.typeOver(ctx, e.Element, e.before) // the refusal is what matters
		held, ok = input.ReadBack(ctx, m.actor, readField(e.Element))
		if ok {
			return e.refusal(held)
		}
	}
	if !ok {
		return m.actor.Unread(e.Element)
	}
	return m.enter(e, held)
}

// retype types a text again, a key at a time, unless a field in parts has spread it over them. It reports whether one has.
func (m *Form) retype(ctx context.Context, e entry) (spread bool, err error) {
	isSpread := func() bool {
		parts, _ := input.ReadBack(ctx, m.actor, input.ReadFocused(e.Element))
		return parts.All != parts.Value && essence(parts.All) == essence(e.want)
	}
	if m.actor.Pause(ctx, e.Element, page.RetryPause); isSpread() {
		return true, nil
	}
	err = m.typeOver(ctx, e.Element, "")
	for _, key := range e.want {
		if err == nil && m.actor.Pause(ctx, e.Element, keyPause) {
			err = input.TypeKeys(ctx, e.Doc.Process, string(key))
		}
	}
	return err == nil && isSpread(), err
}

// keyPause lets a page move its caret or its focus after a key.
const keyPause = 20 * time.Millisecond

// wantsKeys reports whether a field may take only a key at a time, as some masks and some fields in
// parts do. One that holds just the last words has put the others away, and would take them twice.
func wantsKeys(want, held string) bool {
	if start, ok := strings.CutSuffix(want, held); ok && strings.TrimRightFunc(start, unicode.IsPunct) != start {
		return false
	}
	got := essence(held)
	return got != "" && !strings.Contains(got, essence(want)) && len(want) <= maxRetyped && !strings.ContainsAny(want, "\t\n")
}

// typeOver replaces all of a field's text.
func (m *Form) typeOver(ctx context.Context, e page.Element, text string) error {
	focused, err := takeFocus(e).Run(ctx)
	if err != nil {
		return err
	} else if !focused {
		return e.Failure("does not keep the focus").Advise("Take a snapshot to see what the page shows.")
	}
	return input.TypeAtOnce(ctx, e.Doc.Process, text)
}

// fillBoxes spreads a value over a field in parts, if it fills them just so.
func (m *Form) fillBoxes(ctx context.Context, e entry, first input.Field, put func(box page.Element, part string) error) error {
	boxes, err := page.Relatives(ctx, boxesOfField(e.Element))
	if err != nil {
		return err
	}
	var sizes []int
	for _, box := range page.Each(ctx, boxes, readField) {
		if box != nil {
			sizes = append(sizes, box.MaxLength)
		}
	}
	parts := spread(e.want, sizes)
	if parts == nil {
		return e.Unusable(fmt.Sprintf("takes at most %d characters", first.MaxLength))
	}
	for i, part := range parts {
		if _, err := page.Insist(ctx, prepareFill(boxes[i], []string{""}, false)); err != nil { // some are disabled until their turn
			return err
		}
		if err := put(boxes[i], part); err != nil {
			return err
		}
	}
	ctx, stop := m.actor.Since.WhileStaying(ctx)
	defer stop()
	held := input.Field{Secret: first.Secret}
	for _, box := range page.Each(ctx, boxes[:len(parts)], readField) {
		if box == nil {
			return m.actor.Unread(e.Element)
		}
		held.Value += box.Value
	}
	return m.judge(entry{e.Element, strings.Join(parts, ""), ""}, held)
}

// spread cuts a value into parts of these sizes, or of the first few, with or without its separators.
func spread(value string, sizes []int) []string {
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("-./():", r) {
			return -1
		}
		return r
	}, value)
	for _, rest := range [][]rune{[]rune(bare), []rune(value)} {
		var parts []string
		for _, size := range sizes {
			if size <= 0 || size > len(rest) {
				break
			}
			parts, rest = append(parts, string(rest[:size])), rest[size:]
		}
		if len(rest) == 0 && len(parts) > 1 {
			return parts
		}
	}
	return nil
}

// fillCell opens a grid's editor for a cell, fills that, and closes it.
func (m *Form) fillCell(ctx context.Context, e entry) error {
	editor := func(patience int) (page.Element, bool) {
		for ; ; patience-- {
			if found, _ := page.Relatives(ctx, editorFor(e.Element)); len(found) > 0 {
				return found[0], true
			} else if patience == 0 || !m.actor.Pause(ctx, e.Element, page.RetryPause) {
				return page.Element{}, false
			}
		}
	}
	if err := m.mouse.Click(ctx, e.Element, input.Click{Count: 2}); err != nil {
		return err
	}
	inner, ok := editor(input.Reactions)
	if !ok {
		return e.Failure("opens no editor at a double click").Advise("The cell may not be editable.")
	}
	if err := m.Fill(ctx, inner, e.want); err != nil {
		_ = input.PressOn(ctx, inner, "Escape") // the fill's error is what matters
		return err
	}
	// The cell is what counts, and its editor may have closed.
	m.entries = slices.DeleteFunc(m.entries, func(pending pendingEntry) bool { return pending.Ref == inner.Ref })
	m.actor.Findings = slices.DeleteFunc(m.actor.Findings, func(f effect.Finding) bool { return f.UID == e.UID })
	if _, open := editor(0); open {
		if err := input.PressOn(ctx, inner, "Enter"); err != nil {
			return err
		}
	}
	held, ok := input.ReadUntil(ctx, m.actor, readField(e.Element), func(now input.Field) bool { return now.Kind == "cell" && e.outcome(now.Value) != lost })
	if !ok {
		return m.actor.Unread(e.Element)
	} else if held.Kind != "cell" {
		return e.Failure("keeps its editor open after Enter").Advise("The grid may refuse the value. Escape closes it.")
	}
	return m.enter(e, held)
}
