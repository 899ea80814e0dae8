package tab

import (
	"context"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

// Action is some input to a tab, from its beginning until what it has set off is over.
type Action struct {
	// Subject is what the page says of the plan's element, or nil.
	Subject *page.Identity

	tab       *Tab
	downloads int
	ends      []func()
}

// Begin starts one, under [Tab.Do]. The popups that it opens are captured from their start. tellsChanges says
// that [Tree.Changes] will follow.
func (t *Tab) Begin(ctx context.Context, plan input.Plan, tellsChanges bool) *Action {
	a := &Action{tab: t, downloads: len(t.Owner.Downloads())}
	a.ends = []func(){t.actor.End, t.shield.Act(), t.browser.ExpectPopups()}
	if t.browser.Guest() && t.State().Dialog == nil {
		input.AwaitFirstPaint(ctx, t.Page)
	}
	if plan.Wait != input.ForNavigation {
		t.Capture.Watch()
	}
	if tellsChanges {
		plan.Heard = t.Tree.reader.Heard()
	}
	a.Subject = t.actor.Begin(ctx, plan)
	return a
}

// Finish is [input.Actor.Finish], and also waits to name a popup or a download.
func (a *Action) Finish(ctx context.Context, failure error) (input.Outcome, error) {
	outcome, err := a.tab.actor.Finish(ctx, failure)
	if outcome.Popups > 0 || outcome.Failure == cdp.Aborted {
		a.tab.set.News.await(ctx, a.tab.browser, openingTimeout, a.opened)
	}
	outcome.Idle = outcome.Idle && !a.tab.Capture.Threw()
	return outcome, err
}

// opened reports whether the popup or the download that it has set off can be named. It needs the set's lock.
func (a *Action) opened() bool {
	s := a.tab.set
	return len(a.tab.Owner.Downloads()) > a.downloads || len(s.News.events) > 0 ||
		slices.ContainsFunc(s.open, func(m *member) bool { return m.told.Number == 0 && m.URL != "" })
}

// Linger is [input.Actor.Linger].
func (a *Action) Linger(ctx context.Context) (over bool) { return a.tab.actor.Linger(ctx) }

// End must be called once.
func (a *Action) End() {
	for _, end := range a.ends {
		end()
	}
}
