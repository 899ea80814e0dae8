package form

import (
	"context"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// blurPause is longer than pages wait, once the focus has gone, before they clear a text that is no option.
const blurPause = 300 * time.Millisecond

// oneByTyping fills a combobox that takes typing.
func (c choice) oneByTyping(ctx context.Context, wanted string) error {
	before, err := c.now(ctx)
	if err != nil {
		return err
	}
	if wanted == "" {
		return c.clear(ctx)
	}
	if !before.hasChosen(wanted) { // a second click would take it away
		o, err := c.typeAndTake(ctx, wanted)
		if err != nil || o.Label == "" {
			return err
		}
		return c.confirmTyped(ctx, wanted, o, before)
	}
	if before.value() != wanted && len(before.Chosen) > 1 {
		c.actor.Report(effect.Holds, c.control, text.Cut(before.value(), input.MaxHeld))
	}
	return nil
}

func (c choice) confirmTyped(ctx context.Context, wanted string, taken option, before list) error {
	l, err := c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return !l.Open || l.hasChosen(taken.Label) })
	if err != nil {
		return err
	}
	// The typing proves nothing.
	onlyTyped := func() bool { return l.Text == wanted && slices.Equal(l.Chosen, before.Chosen) }
	if o, _ := l.Options.find(taken.Label); l.Open && !o.Selected && onlyTyped() {
		return c.notTaken(taken.Label)
	}
	if l, err = c.shut(ctx); err == nil && onlyTyped() { // which it drops when it is left, unless it is its value
		if l, err = c.leave(ctx); err == nil && l.Text != "" {
			_ = regainFocus(c.control).Do(ctx)
			_, err = c.shut(ctx)
		}
	}
	switch held := l.value(); {
	case err != nil:
		return err
	case held == before.value() && held != "" && !l.shows(taken.Label) && !taken.Selected:
		return c.notTaken(taken.Label)
	case held == "": // as in one that lists its choices elsewhere
		c.actor.Report(effect.Unread, c.control, "")
	case !sameWords(held, wanted):
		c.actor.Report(effect.Holds, c.control, text.Cut(held, input.MaxHeld))
	}
	return nil
}

// typeAndTake types a text, and clicks its option. If the control keeps the text without
// one, it says so and returns no option.
func (c choice) typeAndTake(ctx context.Context, wanted string) (o option, err error) {
	offer := func(calm time.Duration, find func(options, string) (option, bool)) (l list, found bool) {
		if err = c.typeOver(ctx, c.control, wanted); err == nil {
			l, err = c.await(ctx, calm, func(l list) bool { _, ok := l.Options.find(wanted); return ok })
		}
		o, found = find(l.Options, wanted)
		return l, found && err == nil
	}
	l, found := offer(debounce, options.find)
	if !found && err == nil {
		// Only leaving it shows whether it takes any text.
		typed, hadOptions := l.Text, len(l.Options) > 0
		if l, err = c.leave(ctx); err == nil && l.Text == typed && typed != "" {
			if c.exactly {
				_ = c.typeOver(ctx, c.control, "") // the refusal is what matters
				return option{}, c.control.Failure("has no option " + text.Quote(wanted, 60)).Advise("To add one of your own, fill it as value and press Enter.")
			}
			if hadOptions {
				offer(2*page.RetryPause, options.find) // for the reply to show them
			}
			c.actor.Report(effect.NoOption, c.control, "")
			return option{}, c.readEntry(ctx, entry{c.control, wanted, c.field.Value})
		}
		if err == nil {
			l, found = offer(3*debounce, options.findLoosely)
		}
	}
	switch {
	case err != nil:
		return o, err
	case found:
		return o, c.take(ctx, o.Label, input.Click{})
	}
	if _, err = c.leave(ctx); err == nil && len(l.Options) == 0 {
		l, _ = c.open(ctx)
		_, _ = c.shut(ctx)
	}
	return option{}, c.noOption(wanted, l.Options)
}

func (c choice) leave(ctx context.Context) (list, error) {
	if err := dropFocus(c.control).Do(ctx); err != nil {
		return list{}, err
	}
	c.actor.Pause(ctx, c.control, blurPause)
	return c.now(ctx)
}

// clear empties the input, and then takes away each choice that it shows, as Backspace does.
func (c choice) clear(ctx context.Context) error {
	for last := (list{Text: "\x00"}); ; {
		l, err := c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return l.value() != last.value() })
		switch {
		case err != nil:
			return err
		case l.value() == "":
			_, err = c.shut(ctx)
			return err
		case l.value() == last.value():
			return c.control.Failure("cannot be cleared, and holds " + text.Quote(l.value(), input.MaxHeld)).Advise("Use its own button for that, if it has one.")
		}
		if err := c.typeOver(ctx, c.control, ""); err != nil {
			return err
		}
		last = l
	}
}

// allByTyping has just these chosen. It adds before it takes away, so that a wrong value loses nothing.
func (c choice) allByTyping(ctx context.Context, values []string) error {
	for pass := 0; ; pass++ {
		labels := slices.Clone(values)
		for i, value := range values {
			l, err := c.now(ctx)
			if err == nil && !l.hasChosen(value) {
				var o option
				o, err = c.typeAndTake(ctx, value)
				labels[i] = o.Label
			}
			if err != nil {
				return err
			}
		}
		l, err := c.shut(ctx)
		if err != nil {
			return err
		}
		extra := slices.ContainsFunc(l.Chosen, func(piece string) bool {
			return !slices.ContainsFunc(labels, func(label string) bool { return sameWords(label, piece) })
		})
		if extra && pass == 0 {
			if err := c.clear(ctx); err != nil {
				return err
			}
			continue
		}
		if extra || slices.ContainsFunc(values, func(value string) bool { return !l.shows(value) }) {
			c.actor.Report(effect.Holds, c.control, text.Cut(l.value(), input.MaxHeld))
		}
		return nil
	}
}
