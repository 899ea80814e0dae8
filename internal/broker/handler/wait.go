package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxQuoted is how much of a text or a value a failed wait repeats.
const maxQuoted = 200

// overtime is how far past its deadline a wait may go to finish a look.
const overtime = time.Second

func init() { Register(action.WaitFor, inTab(waitFor)) }

// wait is a wait_for that is under way.
type wait struct {
	*tab.Tab
	args    action.WaitForArgs
	locator tab.Locator
	started time.Time
	limit   time.Duration

	// late says that this look is the last.
	late bool
	// large says that the page is too large for a whole look at the end.
	large bool
	// drawn says that the text has shown in a large page, even if there is no time to find out where.
	drawn bool
	// view is what the look has read, if anything.
	view     tab.View
	appeared reply.Result
	// matches has the elements that the last look found.
	matches []*snapshot.Node
}

// unmet is a condition that does not hold: what did not happen, and what was there instead.
// The zero value is none.
type unmet struct{ wanted, instead, advice string }

func waitFor(ctx context.Context, env *Env, t *tab.Tab, args action.WaitForArgs) (reply.Result, error) {
	t.Capture.WatchOn()
	w := &wait{Tab: t, args: args, locator: env.locator(args.Element), started: time.Now(), limit: args.Timeout.Or(page.Patience)}
	if args.Element.Given() && env.records() {
		d := describer{env: env, tab: t}
		target := d.asGiven(ctx, args.Element)
		env.draft.noteTarget(args.Element, target)
		defer func() { d.enrich(ctx, target, w.matches) }()
	}
	patient, cancel := context.WithDeadline(ctx, w.started.Add(w.limit))
	defer cancel()
	for last := []unmet{{wanted: "nothing could be checked", instead: "the page is too large to read so soon"}}; ; w.view.Pause(patient) {
		w.late, w.large, w.drawn, w.view = patient.Err() != nil, read.Large(ctx, t.Page), false, tab.View{}
		failed, err := w.lookInTime(ctx)
		switch {
		case errors.Is(err, errOverdue) && w.drawn && failed == nil:
			return reply.Appeared{}, nil
		case errors.Is(err, errOverdue):
			return nil, w.timeout(last, reply.Changes{})
		case err != nil:
			return nil, err
		case failed == nil && w.appeared != nil:
			return w.appeared, nil
		case failed == nil && env.Last:
			return reply.Met{Changes: t.Tree.ChangesSeen(ctx)}, nil
		case failed == nil:
			return reply.Met{}, nil
		case w.late:
			return nil, w.timeout(failed, t.Tree.ChangesSeen(ctx))
		}
		last = failed
	}
}

var errOverdue = errors.New("the look has outlasted the wait")

// lookInTime gives up on a large page, where one look can take many seconds. Any other gets its last look however slow the machine is.
func (w *wait) lookInTime(ctx context.Context) ([]unmet, error) {
	if !w.large {
		return w.look(ctx)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, w.started.Add(w.limit+overtime), errOverdue)
	defer cancel()
	failed, err := w.look(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return failed, err
}

func (w *wait) look(ctx context.Context) (failed []unmet, err error) {
	for _, condition := range []struct {
		given bool
		test  func(context.Context) (unmet, error)
	}{
		{w.args.URL != "", w.testURL}, {w.args.Function != "", w.testFunction}, {w.args.Element.Given(), w.testElement},
		{w.args.TextGone != nil, w.testTextGone}, {w.args.Text != nil, w.testText},
	} {
		if !condition.given {
			continue
		}
		u, err := condition.test(ctx)
		if err != nil {
			return failed, err
		} else if u != (unmet{}) {
			failed = append(failed, u)
		}
	}
	return failed, context.Cause(ctx)
}

func (w *wait) timeout(failed []unmet, changes reply.Changes) error {
	var problems []string
	var advice string
	for _, u := range failed {
		problems = append(problems, strings.TrimSuffix(fmt.Sprintf("%s within %v: %s", u.wanted, w.limit, u.instead), ": "))
		advice = strings.TrimSpace(advice + "\n" + u.advice)
	}
	return fault.New(fault.Timeout, "%s", strings.Join(problems, "; ")).
		Advise("%s%v", cmp.Or(advice, "A larger timeout waits longer."), changes)
}

func (w *wait) testURL(context.Context) (unmet, error) {
	if at := w.State().URL; !text.URLPattern(w.args.URL).MatchString(at) {
		return unmet{wanted: "the address did not match", instead: "it is " + secret.CutAddress(at, maxURL)}, nil
	}
	return unmet{}, nil
}

func (w *wait) testFunction(ctx context.Context) (unmet, error) {
	limited, cancel := context.WithTimeout(ctx, max(w.limit-time.Since(w.started), page.Patience))
	defer cancel()
	instead, err := w.Scripts.Test(limited, w.args.Function)
	if endIfGivenUp(limited, w.Tab); err != nil && limited.Err() != nil {
		w.late, instead, err = true, "it did not return", nil
	}
	if instead == "" {
		return unmet{}, err
	}
	return unmet{wanted: "the function did not turn true", instead: instead}, nil
}

// shown returns the part of the page that holds one of some texts, and whether one shows, if only across several elements.
func (w *wait) shown(ctx context.Context, texts []string) (in *snapshot.Node, shows bool, err error) {
	for drawn := false; ; drawn = true {
		if w.view, err = w.Tree.Query(ctx, read.Query{Texts: texts}); err != nil {
			return nil, false, err
		}
		if tree := w.view.Tree; snapshot.Shows(tree, texts) && !read.Transparent(ctx, w.Page, snapshot.Pieces(tree, texts)) {
			if in = snapshot.Find(snapshot.Outline(tree), texts...); in != nil && !in.Says(texts) {
				in = nil
			}
			return in, true, nil
		}
		// The tree lacks what is kept from screen readers, and what has only just come.
		if shows = drawn; shows || !read.HoldsText(ctx, w.Page, texts, true) {
			return nil, shows, nil
		}
	}
}

func (w *wait) testText(ctx context.Context) (unmet, error) {
	w.drawn = w.large && read.HoldsText(ctx, w.Page, w.args.Text, true)
	in, shows, err := w.shown(ctx, w.args.Text)
	switch {
	case err != nil:
		return unmet{}, err
	case in != nil:
		w.appeared = reply.Appeared{In: reply.Tree(w.Tree.Style().Tree(in))}
	case shows || w.args.Visible != nil && !*w.args.Visible && read.HoldsText(ctx, w.Page, w.args.Text, false):
		w.appeared = reply.Appeared{Hidden: !shows}
	case w.late:
		return unmet{"the text did not appear", "the page is at " + secret.CutAddress(w.State().URL, maxURL), w.textInstead(ctx)}, nil
	default:
		return unmet{wanted: "the text did not appear", advice: "Case matters. Take a snapshot to see what the page shows."}, nil
	}
	return unmet{}, nil
}

// textInstead says what the page has in place of a text that has not appeared.
func (w *wait) textInstead(ctx context.Context) string {
	if read.HoldsText(ctx, w.Page, w.args.Text, false) {
		return `The text is in the document, but hidden. "visible":false counts that.`
	}
	v := w.view
	if !v.Whole && !w.large {
		v, _ = w.Tree.Look(ctx)
	}
	if v.Tree == nil || !v.Whole {
		return "The page is too large to quote."
	}
	var texts []string
	for n := range snapshot.Outline(v.Tree).All() {
		if n.Role != snapshot.Page && n.Name != "" {
			texts = append(texts, n.Name)
		}
	}
	if i := slices.IndexFunc(texts, func(t string) bool { return strings.Contains(t, w.args.Text[0]) }); i >= 0 {
		return "It is not drawn as text, or is only a part of a longer number, in " + text.Quote(texts[i], maxQuoted) + "."
	}
	if nearest := text.Nearest(w.args.Text[0], texts); nearest != "" {
		return "The nearest text is " + text.Quote(nearest, maxQuoted) + "."
	}
	return "Its text starts: " + text.Quote(strings.Join(strings.Fields(snapshot.Words(v.Tree).Name), " "), maxQuoted)
}

func (w *wait) testTextGone(ctx context.Context) (unmet, error) {
	if w.large && read.HoldsText(ctx, w.Page, w.args.TextGone, true) { // which is much quicker to tell than where
		return unmet{wanted: "the text did not go"}, nil
	}
	in, shows, err := w.shown(ctx, w.args.TextGone)
	if w.Page.Loading() && !shows && !w.late { // a page that has not come yet shows nothing
		shows = true
	}
	if err != nil || !shows {
		return unmet{}, err
	}
	u := unmet{wanted: "the text did not go"}
	if in != nil && w.late {
		u.advice = "It is in:\n" + text.Cut(w.Tree.Style().Tree(in), 5*maxQuoted)
	}
	return u, nil
}
