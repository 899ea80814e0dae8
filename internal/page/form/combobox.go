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
func (c choice) oneByTyping(ctx context.Context, wanted string, before list) error {
	if !c.holds(ctx, wanted, before) { // a second click would take it away
		at, err := c.typeAndTake(ctx, wanted)
		if err == nil {
			before, err = c.putBack(ctx, wanted, at, before, c.typeAndTake)
		}
		if err != nil || at == nil {
			return err
		}
		return c.confirmTyped(ctx, wanted, at, before)
	}
	if before.value() != wanted && len(before.Chosen) > 1 {
		c.actor.Report(effect.Holds, c.control, text.Cut(before.value(), input.MaxHeld))
	}
	return nil
}

// holds reports whether an option is chosen already. The text of the input may only have been typed, so the list is asked.
func (c choice) holds(ctx context.Context, wanted string, l list) bool {
	if l.hasChosen(wanted) || c.field.Open || !sameWords(l.Text, wanted) {
		return l.hasChosen(wanted)
	}
	l, _ = c.open(ctx) // a failure comes again
	o, _ := l.Options.find(wanted)
	_, _ = c.shut(ctx)
	return o.Selected
}
func (c choice) confirmTyped(ctx context.Context, wanted string, at path, before list) error {
	label := at.label()
	l, err := c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return !l.Open || l.hasChosen(label) })
	if err != nil {
		return err
	}
	// The typing proves nothing.
	onlyTyped := func() bool { return l.Text == wanted && slices.Equal(l.Chosen, before.Chosen) }
	if o, _ := l.Options.find(label); l.Open && !o.Selected && onlyTyped() {
		return c.notTaken(label)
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
	case held == before.value() && held != "" && !l.showsAt(at):
		return c.notTaken(label)
	case held == "": // as in one that lists its choices elsewhere
		c.actor.Report(effect.Unread, c.control, "")
	case !sameWords(held, wanted) && (len(at) == 1 || !l.showsAt(at)):
		c.actor.Report(effect.Holds, c.control, text.Cut(held, input.MaxHeld))
	}
	return nil
}

// typeAndTake types a text, and clicks its option. It returns no path if the control has taken the text without one.
func (c choice) typeAndTake(ctx context.Context, wanted string) (at path, err error) {
	var o option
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
		switch l, err = c.leave(ctx); {
		case err != nil, l.hasChosen(wanted): // as a tag
			return nil, err
		case l.Text == typed && typed != "" && c.exactly:
			return nil, c.enterTag(ctx, wanted)
		case l.Text == typed && typed != "":
			if hadOptions {
				offer(2*page.RetryPause, options.find) // for the reply to show them
			}
			c.actor.Report(effect.NoOption, c.control, "")
			return nil, c.readEntry(ctx, entry{c.control, wanted, c.field.Value})
		case len(pathOf(wanted)) > 1:
			return c.reachAndTake(ctx, wanted)
		}
		l, found = offer(3*debounce, options.findLoosely)
	}
	switch {
	case err != nil:
		return nil, err
	case found:
		return path{o.Label}, c.take(ctx, path{o.Label}, input.Click{})
	}
	if _, err = c.leave(ctx); err == nil && len(l.Options) < 2 { // one may only say that there are none
		if all, _ := c.open(ctx); len(all.Options) > 0 {
			l = all
		}
		_, _ = c.shut(ctx)
	}
	return nil, c.noOption(wanted, l.Options)
}

// enterTag adds one of several values that is none of the options, as Enter does in a field that makes tags.
func (c choice) enterTag(ctx context.Context, wanted string) error {
	err := c.typeOver(ctx, c.control, wanted)
	if err == nil {
		err = c.confirm(ctx, c.control)
	}
	if err != nil {
		return err
	}
	if l, err := c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return l.hasChosen(wanted) }); err != nil || l.hasChosen(wanted) {
		return err
	}
	_ = c.typeOver(ctx, c.control, "") // the refusal is what matters
	return c.control.Failure("has no option " + text.Quote(wanted, 60) + ", and makes no tag of it").Advise("If it holds one text, give that as value.")
}
func (c choice) leave(ctx context.Context) (list, error) {
	if err := dropFocus(c.control).Do(ctx); err != nil {
		return list{}, err
	}
	c.actor.Pause(ctx, c.control, blurPause)
	return c.now(ctx)
}
