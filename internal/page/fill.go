package page

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxRetyped is longer than any mask.
const maxRetyped = 64

// Fill gives a control a value, in whatever way it takes one, and reads it back. It is for an
// action under [Page.Act].
func (p *Page) Fill(ctx context.Context, e Element, value string) error {
	return p.fill(ctx, e, []string{value}, false)
}

// Choose is Fill for a list, of which just these options are to be chosen.
func (p *Page) Choose(ctx context.Context, e Element, values []string) error {
	return p.fill(ctx, e, values, true)
}

func (p *Page) fill(ctx context.Context, e Element, values []string, exactly bool) error {
	f, err := insist[field](ctx, p, e, "prepareFill", values, exactly)
	if err != nil {
		return err
	}
	en := entry{e, lines(strings.Join(values, ", ")), f.Value}
	switch f.Kind {
	case "native":
		if en.want = f.Want; f.Slides {
			p.nudge(ctx, en)
		}
		err = p.readEntry(ctx, en)
	case "toggle":
		err = p.toggle(ctx, en)
	case "text":
		err = p.fillText(ctx, en, f)
	case "editor":
		err = p.fillEditor(ctx, en, f)
	case "range":
		err = p.slide(ctx, en)
	case "cell":
		err = p.fillCell(ctx, en)
	default:
		err = choice{p, e, f, exactly}.make(ctx, values)
	}
	if fault.Has(err, fault.StaleElement) { // it has had input, so it must not be filled again
		return p.unread(e)
	}
	return err
}

// nudge sets a range input again while that takes it somewhere new. Some pages go only to their next mark.
func (p *Page) nudge(ctx context.Context, e entry) {
	for seen := []string{e.want, e.before}; len(seen) < maxPresses; {
		held, ok := p.readHeld(ctx, e)
		if !ok || slices.Contains(seen, held.Value) {
			return
		}
		seen = append(seen, held.Value)
		_ = p.tell(ctx, e.Element, "prepareFill", []string{e.want}, false)
	}
}

// readEntry reads a control back. One that seems to have lost its value gets a moment to show it.
func (p *Page) readEntry(ctx context.Context, e entry) error {
	held, ok := p.readHeld(ctx, e)
	if !ok {
		return p.unread(e.Element)
	}
	return p.enter(e, held)
}

func (p *Page) readHeld(ctx context.Context, e entry) (field, bool) {
	return readUntil(ctx, p, e.Element, "readField", func(held field) bool { return e.outcome(held.Value) != lost })
}

var ticks = map[string]bool{
	"true": true, "t": true, "1": true, "on": true, "yes": true, "checked": true,
	"false": false, "f": false, "0": false, "off": false, "no": false, "unchecked": false,
}

func (p *Page) toggle(ctx context.Context, e entry) error {
	want, ok := ticks[strings.ToLower(strings.TrimSpace(e.want))]
	if !ok {
		return fault.New(fault.InvalidArguments, "%s is a box to tick", e.UID).Advise(`Give "true" or "false".`)
	}
	e.want = strconv.FormatBool(want)
	held := field{Kind: "toggle", Value: e.before}
	for clicks := 0; held.Value != e.want; clicks++ {
		if clicks > 0 && (e.before != "mixed" || clicks > 1) { // from mixed it may take two
			return e.failure("was clicked, and did not change").Advise("The page may not allow it. A radio button is cleared by choosing another.")
		}
		box, err := p.relatives(ctx, e.Element, "controlIn") // the middle of a cell may be beside its box
		if err == nil {
			err = p.Click(ctx, box[0], Click{})
		}
		if err != nil {
			return err
		}
		was := held.Value
		if held, ok = readUntil(ctx, p, e.Element, "readField", func(now field) bool { return now.Value != was }); !ok {
			return p.unread(e.Element)
		}
	}
	return p.enter(e, held)
}

func (p *Page) fillText(ctx context.Context, e entry, f field) error {
	p.typedIn = e.doc.frame
	if f.MaxLength >= 0 && len(utf16.Encode([]rune(e.want))) > f.MaxLength {
		return p.fillBoxes(ctx, e, f, func(_ Element, part string) error { return typeKeys(ctx, e.doc.process, part) })
	}
	if err := typeAtOnce(ctx, e.doc.process, e.want); err != nil {
		return err
	}
	held, ok := p.readHeld(ctx, e)
	if ok && wantsKeys(e.want, held.Value) {
		if err := p.typeOver(ctx, e.Element, ""); err != nil {
			return err
		}
		if err := typeKeys(ctx, e.doc.process, e.want); err != nil {
			return err
		}
		if parts, _ := readBack[field](ctx, p, e.Element, "readFocused"); parts.All != parts.Value && essence(parts.All) == essence(e.want) {
			return nil
		}
		held, ok = p.readHeld(ctx, e)
	}
	if ok && e.outcome(held.Value) == lost && held.Value != e.before && e.before != "" {
		_ = p.typeOver(ctx, e.Element, e.before) // the refusal is what matters
		held, ok = readBack[field](ctx, p, e.Element, "readField")
		if ok {
			return e.refusal(held)
		}
	}
	if !ok {
		return p.unread(e.Element)
	}
	return p.enter(e, held)
}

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
func (p *Page) typeOver(ctx context.Context, e Element, text string) error {
	focused, err := on[bool](ctx, p, e, "takeFocus")
	if err != nil {
		return err
	} else if !focused {
		return e.failure("does not keep the focus").Advise("Take a snapshot to see what the page shows.")
	}
	return typeAtOnce(ctx, e.doc.process, text)
}

// fillBoxes spreads a value over a field in parts, if it fills them just so.
func (p *Page) fillBoxes(ctx context.Context, e entry, first field, put func(box Element, part string) error) error {
	boxes, err := p.relatives(ctx, e.Element, "boxesOfField")
	if err != nil {
		return err
	}
	var sizes []int
	for _, box := range onEach[field](ctx, p, boxes, "readField") {
		if box != nil {
			sizes = append(sizes, box.MaxLength)
		}
	}
	parts := spread(e.want, sizes)
	if parts == nil {
		return e.unusable(fmt.Sprintf("takes at most %d characters", first.MaxLength))
	}
	for i, part := range parts {
		if _, err := insist[field](ctx, p, boxes[i], "prepareFill", []string{""}, false); err != nil { // some are disabled until their turn
			return err
		}
		if err := put(boxes[i], part); err != nil {
			return err
		}
	}
	ctx, stop := p.whileStaying(ctx)
	defer stop()
	held := field{Secret: first.Secret}
	for _, box := range onEach[field](ctx, p, boxes[:len(parts)], "readField") {
		if box == nil {
			return p.unread(e.Element)
		}
		held.Value += box.Value
	}
	return p.judge(entry{e.Element, strings.Join(parts, ""), ""}, held)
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
func (p *Page) fillCell(ctx context.Context, e entry) error {
	editor := func(patience int) (Element, bool) {
		for ; ; patience-- {
			if found, _ := p.relatives(ctx, e.Element, "editorFor"); len(found) > 0 {
				return found[0], true
			} else if patience == 0 || !p.pause(ctx, e.Element, RetryPause) {
				return Element{}, false
			}
		}
	}
	if err := p.Click(ctx, e.Element, Click{Count: 2}); err != nil {
		return err
	}
	inner, ok := editor(reactions)
	if !ok {
		return e.failure("opens no editor at a double click").Advise("The cell may not be editable.")
	}
	entries := len(p.acting.entries)
	if err := p.Fill(ctx, inner, e.want); err != nil {
		_ = pressOn(ctx, inner, "Escape") // the fill's error is what matters
		return err
	}
	// The cell is what counts, and its editor may have closed.
	p.acting.entries = p.acting.entries[:entries]
	p.acting.findings = slices.DeleteFunc(p.acting.findings, func(f effect.Finding) bool { return f.UID == e.UID })
	if _, open := editor(0); open {
		if err := pressOn(ctx, inner, "Enter"); err != nil {
			return err
		}
	}
	held, ok := readUntil(ctx, p, e.Element, "readField", func(now field) bool { return now.Kind == "cell" && e.outcome(now.Value) != lost })
	if !ok {
		return p.unread(e.Element)
	} else if held.Kind != "cell" {
		return e.failure("keeps its editor open after Enter").Advise("The grid may refuse the value. Escape closes it.")
	}
	return p.enter(e, held)
}
