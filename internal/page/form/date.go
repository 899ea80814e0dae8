package form

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

// moment matches what may be a date or a time.
var moment = regexp.MustCompile(`\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b|\b\d\d?:\d\d\b|^\d{4}-\d\d$|\b\d\d?\b.*\pL.*\b\d{4}$|^\pL+ (\d\d?, )?\d{4}$`)

// maxMoment is longer than any of those.
const maxMoment = 50

// confirm presses Enter in a field, and keeps that from sending a form.
func (m *Form) confirm(ctx context.Context, e page.Element) error {
	if err := holdBackForms(e.Doc.Frame).Do(ctx); err != nil {
		return err
	}
	defer input.EndWatch(e.Doc.Frame)
	return input.PressOn(ctx, e, "Enter")
}

// confirmPicked ends the typing in a field that has opened a calendar or a clock, and may so far be only a preview.
// It leaves the field. Only if the text then goes does it type that again with Enter, which can mean more to a page.
func (m *Form) confirmPicked(ctx context.Context, e entry) error {
	if !m.showsPicker(ctx, e) {
		return nil
	}
	if end, _ := endOfRange(e.Element).Run(ctx); end != "" {
		return m.confirmEnd(ctx, e, end)
	}
	m.leavePicker(ctx, e)
	if held, ok := input.ReadBack(ctx, m.actor, readField(e.Element)); !ok || e.outcome(held.Value) != lost {
		return nil
	}
	if err := m.typeOver(ctx, e.Element, e.want); err != nil || !m.showsPicker(ctx, e) {
		return err
	}
	if err := m.confirm(ctx, e.Element); err != nil || !m.showsPicker(ctx, e) {
		return err
	}
	m.leavePicker(ctx, e)
	return nil
}

// confirmEnd is confirmPicked for one end of a range. To leave that would drop the other.
func (m *Form) confirmEnd(ctx context.Context, e entry, end string) error {
	if err := m.confirm(ctx, e.Element); err != nil {
		return err
	}
	open := m.showsPicker(ctx, e)
	switch other := input.NewKeyboard(m.actor).Focus(ctx); {
	case other.Ref == e.Ref && open:
		m.leavePicker(ctx, e)
	case other.Ref == e.Ref || other.Kind != "text":
	case other.Value == "" || end == "start":
		m.actor.Report(effect.HalfRange, e.Element, "")
	default:
		return m.confirm(ctx, other.Element)
	}
	return nil
}

// leavePicker waits until a picker has made what it will of the text: some take it only now, and some drop it.
func (m *Form) leavePicker(ctx context.Context, e entry) {
	_ = dropFocus(e.Element).Do(ctx) // if it has gone, the reading says so
	m.actor.Pause(ctx, e.Element, blurPause)
	m.showsPicker(ctx, e)
}

func (m *Form) showsPicker(ctx context.Context, e entry) bool {
	open, _ := input.ReadBack(ctx, m.actor, showsPicker(e.Element))
	return open
}

var (
	word    = regexp.MustCompile(`\d+|\pL+`)
	isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

// fillSections types a date or a time into a field that has a part for each of its numbers.
func (m *Form) fillSections(ctx context.Context, e entry) error {
	sections, err := page.Relatives(ctx, sectionsOf(e.Element))
	if err != nil {
		return err
	}
	words := word.FindAllString(e.want, -1)
	if len(words) != len(sections) && e.want != "" {
		return e.Unusable(fmt.Sprintf("has %d parts; write its value like %s", len(sections), text.Quote(e.before, 60)))
	}
	if isoDate.MatchString(e.want) {
		date := slices.Clone(words[:3])
		for i, section := range sections[:3] {
			switch g, _ := readRange(section).Run(ctx); {
			case g.Max == nil:
			case *g.Max > 31:
				words[i] = date[0]
			case *g.Max == 12:
				words[i] = date[1]
			default:
				words[i] = date[2]
			}
		}
	}
	for i, section := range sections {
		if err := m.mouse.Click(ctx, section, input.Click{}); err != nil {
			return err
		}
		m.actor.Pause(ctx, section, 0)
		if e.want == "" {
			err = input.PressOn(ctx, section, "Delete")
		} else if keys := words[i]; strings.EqualFold(keys, "am") || strings.EqualFold(keys, "pm") {
			err = input.TypeKeys(ctx, e.Doc.Process, keys[:1])
		} else {
			err = input.TypeKeys(ctx, e.Doc.Process, keys)
		}
		if err != nil {
			return err
		}
	}
	same := func(a, b string) bool { return strings.EqualFold(strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")) }
	right := func(held input.Field) bool {
		return slices.EqualFunc(word.FindAllString(held.Value, -1), words, same) || e.want == "" && !strings.ContainsAny(held.Value, "0123456789")
	}
	switch held, ok := input.ReadUntil(ctx, m.actor, readField(e.Element), right); {
	case !ok:
		return m.actor.Unread(e.Element)
	case right(held):
		return nil
	default:
		return m.judge(e, held)
	}
}
