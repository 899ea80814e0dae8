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

// confirmPicked ends the typing in a field that has opened a calendar or a clock, which until Enter is only a preview.
func (m *Form) confirmPicked(ctx context.Context, e page.Element) error {
	shows := func() bool { open, _ := input.ReadBack(ctx, m.actor, showsPicker(e)); return open }
	if !shows() {
		return nil
	}
	if err := m.confirm(ctx, e); err != nil {
		return err
	}
	open := shows()
	if other := input.NewKeyboard(m.actor).Focus(ctx); other.Ref != e.Ref && other.Kind == "text" { // the other end of a range
		if other.Value == "" || other.Ref.Node > e.Ref.Node {
			m.actor.Report(effect.HalfRange, e, "")
			return nil
		}
		return m.confirm(ctx, other.Element)
	}
	if !open {
		return nil
	}
	_ = dropFocus(e).Do(ctx) // some take it only then, and some drop what they cannot take
	if m.actor.Pause(ctx, e, blurPause); shows() {
		return e.Failure("holds a text that its picker did not take").Advise("Write it as the field shows its own values, or choose in the picker, which is open.")
	}
	return nil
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
