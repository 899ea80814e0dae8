package handler

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// maxQuoted is how much of a text or a value a failed wait repeats.
const maxQuoted = 200

func init() { Register(action.WaitFor, waitFor) }

// wait is a wait_for that is under way.
type wait struct {
	*tab.Tab
	args    action.WaitForArgs
	locator tab.Locator
	started time.Time
	limit   time.Duration

	// late says that this look is the last.
	late bool
	// view is what the look has read, if anything.
	view     tab.View
	appeared reply.Result
}

// unmet is a condition that does not hold: what did not happen, and what was there instead.
// The zero value is none.
type unmet struct{ wanted, instead, advice string }

func waitFor(ctx context.Context, env *Env, args action.WaitForArgs) (reply.Result, error) {
	return env.Do(ctx, tab.Options{}, func(ctx context.Context, t *tab.Tab) (reply.Result, error) {
		t.Capture.WatchOn()
		w := &wait{Tab: t, args: args, locator: env.locator(args.Element), started: time.Now(), limit: args.Timeout.Or(page.Patience)}
		for {
			w.late, w.view = time.Since(w.started) > w.limit, tab.View{}
			failed, err := w.look(ctx)
			switch {
			case err != nil:
				return nil, err
			case failed == nil && w.appeared != nil:
				return w.appeared, nil
			case failed == nil && env.Last:
				return reply.Met{Changes: t.ChangesIn(ctx, w.view)}, nil
			case failed == nil:
				return reply.Met{}, nil
			case w.late:
				return nil, w.timeout(ctx, failed)
			}
			w.view.Pause(ctx)
		}
	})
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
			return nil, err
		} else if u != (unmet{}) {
			failed = append(failed, u)
		}
	}
	return failed, context.Cause(ctx)
}

func (w *wait) timeout(ctx context.Context, failed []unmet) error {
	var problems []string
	var advice string
	for _, u := range failed {
		problems = append(problems, strings.TrimSuffix(fmt.Sprintf("%s within %v: %s", u.wanted, w.limit, u.instead), ": "))
		advice = strings.TrimSpace(advice + "\n" + u.advice)
	}
	return fault.New(fault.Timeout, "%s", strings.Join(problems, "; ")).
		Advise("%s%v", cmp.Or(advice, "A larger timeout waits longer."), w.ChangesIn(ctx, w.view))
}

func (w *wait) testURL(context.Context) (unmet, error) {
	if at := w.State().URL; !fitsURL(at, w.args.URL) {
		return unmet{wanted: "the address did not match", instead: "it is " + text.Line(at, maxURL)}, nil
	}
	return unmet{}, nil
}

var globMarks = strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*")

// fitsURL takes a part of an address, or a glob for all of it; or for its path and what follows.
func fitsURL(address, pattern string) bool {
	if strings.Contains(address, pattern) || !strings.Contains(pattern, "*") {
		return strings.Contains(address, pattern)
	}
	if strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "*") && !strings.HasPrefix(pattern, "**") {
		pattern = "**" + pattern
	}
	fits, _ := regexp.MatchString("^"+globMarks.Replace(regexp.QuoteMeta(pattern))+"$", address)
	return fits
}

func (w *wait) testFunction(ctx context.Context) (unmet, error) {
	limited, cancel := context.WithTimeout(ctx, max(w.limit-time.Since(w.started), page.Patience))
	defer cancel()
	instead, err := w.Page.Test(limited, w.args.Function)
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
		if w.view, err = w.Query(ctx, page.Query{Texts: texts, Thorough: w.late || time.Since(w.started) > time.Second}); err != nil {
			return nil, false, err
		}
		if in := snapshot.Find(snapshot.Outline(w.view.Tree), texts...); in != nil && in.Says(texts) {
			return in, true, nil
		}
		// The tree lacks what is kept from screen readers, and what has only just come.
		if shows = drawn || snapshot.Words(w.view.Tree).Says(texts); shows || !w.Page.HoldsText(ctx, texts, true) {
			return nil, shows, nil
		}
	}
}

func (w *wait) testText(ctx context.Context) (unmet, error) {
	in, shows, err := w.shown(ctx, w.args.Text)
	switch {
	case err != nil:
		return unmet{}, err
	case in != nil:
		w.appeared = reply.Appeared{In: reply.Tree(w.Style().Tree(in))}
	case shows || w.late && !w.args.Visible && w.Page.HoldsText(ctx, w.args.Text, false): // it has had its time to show
		w.appeared = reply.Appeared{Hidden: !shows}
	default:
		return unmet{wanted: "the text did not appear", advice: "Case matters. Take a snapshot to see what the page shows."}, nil
	}
	return unmet{}, nil
}

func (w *wait) testTextGone(ctx context.Context) (unmet, error) {
	in, shows, err := w.shown(ctx, w.args.TextGone)
	if w.Page.Loading() && !shows && !w.late { // a page that has not come yet shows nothing
		shows = true
	}
	if err != nil || !shows {
		return unmet{}, err
	}
	u := unmet{wanted: "the text did not go"}
	if in != nil && w.late {
		u.advice = "It is in:\n" + text.Cut(w.Style().Tree(in), 5*maxQuoted)
	}
	return u, nil
}
