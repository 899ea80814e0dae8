package form

import (
	"cmp"
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

// all has just these chosen in a drop-down that shows its choices side by side. It adds before it takes away, so that
// a wrong value loses nothing.
func (c choice) all(ctx context.Context, values []string, add adder) error {
	for pass := 0; ; pass++ {
		paths := make([]path, len(values))
		for i, value := range values {
			l, err := c.now(ctx)
			if paths[i] = pathOf(value); err == nil && !l.hasChosen(value) {
				var at path
				if at, err = add(ctx, value); err == nil {
					_, err = c.putBack(ctx, value, at, l, add)
				}
				if at != nil {
					paths[i] = at
				}
			}
			if err != nil {
				return err
			}
		}
		l, err := c.shut(ctx)
		if err != nil {
			return err
		}
		extra := slices.ContainsFunc(l.Chosen, func(piece string) bool { return !slices.ContainsFunc(paths, list{Text: piece}.showsAt) })
		if extra && pass == 0 {
			if err := c.clear(ctx); err != nil {
				return err
			}
			continue
		}
		missing := slices.ContainsFunc(paths, func(p path) bool { return !l.showsAt(p) })
		counted := extra && l.folded() == len(values) // one that folds them was emptied first, so its count tells
		if (extra || missing) && !counted {
			c.actor.Report(effect.Holds, c.control, text.Cut(l.value(), input.MaxHeld))
		}
		return nil
	}
}

// adder clicks a value's option. It returns no path for a value that is its own label.
type adder func(ctx context.Context, value string) (path, error)

// putBack adds a value again if the click on its option took it away, since it had been chosen, folded out of sight.
// It returns the list as it was before the last click.
func (c choice) putBack(ctx context.Context, value string, clicked path, before list, add adder) (list, error) {
	if clicked == nil || before.folded() == 0 {
		return before, nil
	}
	l, err := c.await(ctx, 4*page.RetryPause, func(l list) bool { return !slices.Equal(l.Chosen, before.Chosen) })
	if err != nil || l.hasChosen(clicked.label()) || cmp.Or(l.folded(), len(l.Chosen)) != before.folded()-1 {
		return before, nil // the next reading tells of an error
	}
	_, err = add(ctx, value)
	return l, err
}

// clear empties a drop-down in the first way that works: by Backspace, by its button for that, or by a click on
// a blank option or on what is chosen.
func (c choice) clear(ctx context.Context) error {
	l, err := c.now(ctx)
	for _, way := range []func(context.Context, list) error{c.erase, c.pressClear, c.unchoose} {
		for last := ""; err == nil && l.value() != last; {
			if last = l.value(); last != "" {
				err = way(ctx, l)
			}
			if err == nil && last != "" {
				l, err = c.await(ctx, 4*page.RetryPause, func(now list) bool { return now.value() != last })
			}
		}
		if err == nil && l.value() == "" && c.field.Value != "" { // some bring their text back when they are left
			l, err = c.leave(ctx)
		}
		if err != nil {
			return err
		}
		if l.value() == "" {
			_, err = c.shut(ctx)
			return err
		}
	}
	_, _ = c.shut(ctx)
	return c.control.Failure("cannot be cleared, and holds " + text.Quote(l.value(), input.MaxHeld)).Advise("Choose another option, or use its own button for that.")
}

func (c choice) erase(ctx context.Context, _ list) error {
	if focused, err := takeFocus(c.control).Run(ctx); err != nil || !focused {
		return err
	}
	return input.PressOn(ctx, c.control, "Backspace")
}

func (c choice) pressClear(ctx context.Context, _ list) error {
	if button, err := page.Relatives(ctx, clearerOf(c.control)); err != nil || len(button) == 0 {
		return err
	}
	if err := c.mouse.Hover(ctx, c.control); err != nil {
		return err
	}
	return c.clickOn(ctx, clearerOf(c.control))
}

func (c choice) unchoose(ctx context.Context, shown list) error {
	l, err := c.open(ctx)
	for _, o := range l.Options {
		if err == nil && (o.Label == "" || shown.shows(o.Label)) {
			return c.take(ctx, path{o.Label}, input.Click{})
		}
	}
	return err
}
