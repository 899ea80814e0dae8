package form

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

const (
	// debounce is longer than pages wait, after a key, before they look for options.
	debounce = 600 * time.Millisecond
	// maxTurns is how many screens of a long list are looked through.
	maxTurns = 200
)

// choice is the choosing of options in a list or a drop-down that a page has made itself.
type choice struct {
	*Form
	control page.Element
	field   input.Field
	// exactly says that nothing else may stay chosen.
	exactly bool
}

func (c choice) make(ctx context.Context, values []string) error {
	before, err := c.now(ctx)
	switch {
	case err != nil:
		return err
	case c.drops() && strings.Join(values, "") == "" && (c.field.Kind == "combobox" || !c.exactly):
		err = c.clear(ctx)
	case c.field.Kind != "combobox":
		err = c.byClicking(ctx, values, before)
	case c.exactly:
		err = c.all(ctx, values, c.typeAndTake)
	default:
		err = c.oneByTyping(ctx, values[0], before)
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && c.drops() {
		if after, err := c.now(ctx); err == nil && after.value() != before.value() {
			return failure.Advise("%s %s, and now holds %s.", strings.TrimSpace(strings.TrimSuffix(failure.Hint, "It was left as it was.")+" It held"),
				text.Quote(before.value(), input.MaxHeld), text.Quote(after.value(), input.MaxHeld))
		}
	}
	return err
}
func (c choice) drops() bool { return c.field.Kind != "list" }

// await reads the list until it will do, or until nothing has happened for so long by the page's clock.
func (c choice) await(ctx context.Context, calm time.Duration, good func(list) bool) (list, error) {
	var last list
	for idle, deadline := time.Duration(0), time.Now().Add(page.Patience); ; idle += page.RetryPause {
		l, ok := input.ReadBack(ctx, c.actor, readList(c.control))
		if !ok {
			return l, page.Stale(c.control.UID)
		}
		if l.Busy || !reflect.DeepEqual(l, last) || c.actor.Since.Effects().Pending {
			if last = l; time.Now().Before(deadline) {
				idle = 0
			}
		}
		if good(l) || idle >= calm {
			return l, nil
		}
		c.actor.Pause(ctx, c.control, page.RetryPause)
	}
}

func (c choice) now(ctx context.Context) (list, error) {
	return c.await(ctx, 0, func(list) bool { return true })
}

func isOpen(l list) bool { return l.Open }

// open shows the options, by a click or else by the keyboard.
func (c choice) open(ctx context.Context) (list, error) {
	l, err := c.now(ctx)
	if err != nil || l.Open || !c.drops() {
		return l, err
	}
	if err := c.clickOn(ctx, openerOf(c.control)); err != nil {
		return l, err
	}
	if l, err = c.await(ctx, debounce, isOpen); err != nil || l.Open {
		return l, err
	}
	if focused, _ := takeFocus(c.control).Run(ctx); focused {
		err = input.PressOn(ctx, c.control, "Alt+ArrowDown")
	}
	if err != nil {
		return l, err
	}
	return c.await(ctx, debounce, isOpen)
}

// shut hides them again, and waits until they have gone.
func (c choice) shut(ctx context.Context) (list, error) {
	l, err := c.await(ctx, 2*page.RetryPause, func(l list) bool { return !l.Open || !c.drops() })
	if err != nil || !c.drops() {
		return l, err
	}
	if l.Open { // else the key would go on to a dialog around it
		if err := input.PressOn(ctx, c.control, "Escape"); err != nil {
			return l, err
		}
	}
	return c.await(ctx, debounce, func(l list) bool { return len(l.Options) == 0 })
}

// reach finds an option in an open list. If the list has none by that name, it may be a path, whose branches it opens.
func (c choice) reach(ctx context.Context, wanted string) (found path, err error) {
	steps := pathOf(wanted)
	if l, err := c.now(ctx); err != nil {
		return nil, err
	} else if first, _ := l.Options.find(steps[0]); !first.Branch {
		steps = path{wanted}
	}
	for _, step := range steps {
		if found != nil {
			if err := c.clickOn(ctx, expanderAt(c.control, found)); err != nil {
				return nil, err
			}
		}
		o, err := c.seek(ctx, step)
		if err != nil {
			return nil, err
		}
		found = append(found, o.Label)
	}
	return found, nil
}

// clickOn clicks the element that a helper finds, if it finds one.
func (c choice) clickOn(ctx context.Context, find page.Call[[]page.Node]) error {
	found, err := page.Relatives(ctx, find)
	if err != nil || len(found) == 0 {
		return err
	}
	return c.mouse.Click(ctx, found[0], input.Click{})
}

// seek finds an option in an open list, and scrolls one that draws only some.
func (c choice) seek(ctx context.Context, wanted string) (option, error) {
	l, err := c.await(ctx, debounce, func(l list) bool { _, ok := l.Options.find(wanted); return ok })
	seen := l.Options
	for turn := 0; err == nil && turn < maxTurns; turn++ {
		if o, ok := l.Options.find(wanted); ok {
			return o, nil
		}
		if moved, _ := turnList(c.control, turn == 0).Run(ctx); !moved && turn > 0 {
			break
		}
		l, err = c.await(ctx, page.RetryPause, func(list) bool { return false })
		seen = append(seen, slices.DeleteFunc(slices.Clone(l.Options), func(o option) bool {
			return slices.ContainsFunc(seen, func(known option) bool { return known.Label == o.Label })
		})...)
	}
	if o, ok := seen.findLoosely(wanted); ok && err == nil {
		if _, showing := l.Options.find(o.Label); !showing {
			return c.seek(ctx, o.Label)
		}
		return o, nil
	}
	if err != nil {
		return option{}, err
	}
	_, _ = c.shut(ctx)
	return option{}, c.noOption(wanted, seen)
}

func (c choice) notTaken(label string) error {
	return c.control.Failure("did not take the option "+text.Quote(label, 60)+" when that was clicked").
		Advise(`The page may not allow it. If it has options inside it, give one of those, as %s.`, text.Quote(label+" / …", 70))
}
func (c choice) noOption(wanted string, seen options) error {
	if slices.ContainsFunc(seen, func(o option) bool { return o.Disabled && sameWords(o.Label, wanted) }) {
		return c.control.Unusable("has the option " + text.Quote(wanted, 60) + " disabled")
	}
	if len(seen) == 0 {
		return c.control.Failure("shows no options for " + text.Quote(wanted, 60)).Advise("Click it or type in it, and see what the page offers.")
	}
	failure := fault.New(fault.ActionFailed, "%s has no option %s, only %v", c.control.UID, text.Quote(wanted, 60), seen)
	if i := slices.IndexFunc(seen, func(o option) bool { return o.Branch && !o.Selected }); i >= 0 {
		return failure.Advise("Give one of those, or the path to one inside them, as %s.", text.Quote(seen[i].Label+" / …", 70))
	}
	return failure.Advise("Give one of those.")
}

// take clicks an option, which the page may draw anew meanwhile.
func (c choice) take(ctx context.Context, at path, how input.Click) error {
	for range input.Reactions {
		found, err := page.Relatives(ctx, optionAt(c.control, at))
		if err != nil {
			return err
		}
		if len(found) > 0 {
			if err := c.mouse.Click(ctx, found[0], how); !fault.Has(err, fault.StaleElement) {
				return err
			}
		}
		c.actor.Pause(ctx, c.control, page.RetryPause)
	}
	return c.control.Failure("dropped the option " + text.Quote(at.label(), 60) + " before it was chosen").Advise("Try again.")
}

func (c choice) byClicking(ctx context.Context, values []string, before list) error {
	if c.drops() && len(values) == 1 && sameWords(before.value(), values[0]) { // a second click would take it away
		return nil
	}
	l, err := c.open(ctx)
	if err != nil {
		return err
	}
	if len(values) != 1 && !l.Multiple && !c.drops() {
		return c.control.Unusable("takes one option")
	}
	paths := make([]path, len(values))
	for i, value := range values { // all are found before any is chosen
		if paths[i], err = c.reach(ctx, value); err != nil {
			return err
		}
	}
	switch {
	case !c.drops() || l.Multiple && l.Tells:
		return c.tick(ctx, paths)
	case c.exactly:
		return c.all(ctx, values, c.reachAndTake)
	}
	// Two branches may have leaves of one name, so for a path only the list can tell.
	if l, err = c.now(ctx); err != nil || before.hasChosen(paths[0].label()) && (len(paths[0]) == 1 || l.Options.at(paths[0]).Selected) {
		_, _ = c.shut(ctx)
		return err
	}
	if err = c.take(ctx, paths[0], input.Click{}); err == nil {
		before, err = c.putBack(ctx, values[0], paths[0], before, c.reachAndTake)
	}
	if err != nil {
		return err
	}
	return c.confirmOne(ctx, values[0], paths[0], before)
}

// reachAndTake opens the list and clicks an option.
func (c choice) reachAndTake(ctx context.Context, wanted string) (at path, err error) {
	if _, err = c.open(ctx); err == nil {
		at, err = c.reach(ctx, wanted)
	}
	if err != nil {
		return nil, err
	}
	if l, err := c.now(ctx); err != nil || l.hasChosen(at.label()) && l.Options.at(at).Selected { // a second click would take it away
		return at, err
	}
	return at, c.take(ctx, at, input.Click{})
}

// tick chooses options in a list that marks them, and reads the marks back.
func (c choice) tick(ctx context.Context, paths []path) error {
	labels := make([]string, len(paths))
	for i, p := range paths {
		labels[i] = p.label()
	}
	l, err := c.now(ctx)
	if err != nil {
		return err
	}
	was := l.Options.selected()
	var how input.Click
	if l.Multiple && !c.drops() { // a plain click may choose that one alone
		how.Modifiers, _ = input.ParseKeys(c.field.Command())
	}
	clicks := missing(labels, was)
	if c.exactly && (l.Multiple || len(labels) != 1) {
		clicks = append(clicks, missing(was, labels)...)
	}
	for _, label := range clicks {
		if _, err = c.open(ctx); err == nil {
			_, err = c.seek(ctx, label)
		}
		if err == nil {
			err = c.take(ctx, path{label}, how)
		}
		if err != nil {
			return err
		}
	}
	if _, err := c.open(ctx); err != nil {
		return err
	}
	right := func(l list) bool {
		now := l.Options.selected()
		return len(missing(labels, now)) == 0 && len(missing(now, labels)) == 0
	}
	if l, err = c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return right(l) || !l.Tells }); err != nil {
		return err
	}
	_, _ = c.shut(ctx)
	switch now := l.Options.selected(); {
	case right(l):
	case !l.Tells:
		c.actor.Report(effect.Unread, c.control, "")
	case slices.Equal(now, was) && len(clicks) > 0:
		return c.control.Failure("did not change when its options were clicked").Advise("The page may not allow them.")
	default:
		c.actor.Report(effect.Holds, c.control, text.Cut(strings.Join(now, ", "), input.MaxHeld))
	}
	return nil
}

// confirmOne sees that a drop-down has taken the option that was clicked.
func (c choice) confirmOne(ctx context.Context, wanted string, at path, before list) error {
	label := at.label()
	if _, err := c.shut(ctx); err != nil {
		return err
	}
	l, err := c.await(ctx, input.Reactions*page.RetryPause, func(l list) bool { return l.showsAt(at) || l.value() != before.value() })
	if err != nil || len(at) > 1 && l.showsAt(at) {
		return err
	}
	held := l.value()
	if !l.shows(label) && held == before.value() { // some show only their own name
		l, err = c.open(ctx)
		_, _ = c.shut(ctx)
		_, showsAnother := l.Options.find(held)
		if o, _ := l.Options.find(label); err != nil || !o.Selected && (showsAnother || !strings.Contains(held, label)) {
			return c.notTaken(label)
		}
		held = label
	}
	if !sameWords(held, wanted) && (!sameWords(held, label) || strings.Contains(essence(label), essence(wanted))) { // else it was given by its value
		c.actor.Report(effect.Holds, c.control, text.Cut(held, input.MaxHeld))
	}
	return nil
}
