package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxNamed is how many tabs an error lists.
const maxNamed = 10

// ownTabs returns the person's. It starts no browser of ours, which would have none.
func (b *Broker) ownTabs(ctx context.Context, client *config.Config) ([]cdp.Tab, error) {
	browser, err := b.browsers.reach(ctx, client, true)
	if browser == nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	_ = browser.RefreshTitles(ctx)
	return browser.Unowned(), nil
}

func listed(tabs []cdp.Tab) (own []ipc.OwnTab) {
	for _, t := range tabs {
		own = append(own, ipc.OwnTab{ID: string(t.Target), URL: t.URL, Title: t.Title})
	}
	return own
}

// pick returns the one tab that has an ID, a whole address or title, or else a part of one.
func pick(tabs []cdp.Tab, given, among, advice string) (cdp.Tab, error) {
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(given)) }
	var found []cdp.Tab
	for _, fits := range []func(cdp.Tab) bool{
		func(t cdp.Tab) bool { return strings.EqualFold(string(t.Target), given) },
		func(t cdp.Tab) bool { return t.URL == given || t.Title == given },
		func(t cdp.Tab) bool { return has(t.URL) || has(t.Title) },
	} {
		if found == nil && strings.TrimSpace(given) != "" && slices.ContainsFunc(tabs, fits) {
			found = slices.DeleteFunc(slices.Clone(tabs), func(t cdp.Tab) bool { return !fits(t) })
		}
	}
	switch len(found) {
	case 0:
		return cdp.Tab{}, fault.New(fault.PageNotFound, "none of %s matches %s", among, text.Quote(given, 100)).Advise("%s", advice)
	case 1:
		return found[0], nil
	}
	var lines strings.Builder
	for _, t := range found[:min(len(found), maxNamed)] {
		fmt.Fprintf(&lines, "%s  %s %s\n", t.Target, text.Quote(t.Title, 60), text.Line(t.URL, 120))
	}
	return cdp.Tab{}, fault.New(fault.AmbiguousTarget, "%d of %s match %s", len(found), among, text.Quote(given, 100)).Advise("%sGive one's ID.", lines.String())
}

func (b *Broker) lend(ctx context.Context, client *config.Config, id, given string) (string, error) {
	if err := ipc.CheckSession(id); err != nil {
		return "", err
	}
	tabs, err := b.ownTabs(ctx, client)
	if err != nil {
		return "", err
	}
	t, err := pick(tabs, given, "your tabs", "`opencode-browser tabs` lists them.")
	if err != nil {
		return "", err
	}
	s, isNew, err := b.sessions.enter(ownership.Session(id), client)
	if err != nil {
		return "", err
	}
	handle, err := s.Borrow(ctx, session.Caller{Client: client}, t)
	said := fmt.Sprintf("Lent %s to %s, as %v.", text.Quote(t.Title, 60), id, handle)
	if slices.ContainsFunc(tabs, func(other cdp.Tab) bool { return other.From == t.Target || other.Target == t.From }) {
		said += " Another of your tabs opened it, or was opened by it. If that is of the same site, the session can reach into it by script."
	}
	if isNew {
		said += " No agent is using that session yet; `opencode-browser status` lists the others."
	}
	return said, err
}

// reclaim takes back the lent tab that is named, or with no name every one.
func (b *Broker) reclaim(ctx context.Context, client *config.Config, given string) (string, error) {
	browser, err := b.browsers.reach(ctx, client, b.browsers.lent() != nil)
	if err != nil {
		return "", err
	}
	var lent []cdp.Tab
	if browser != nil {
		_ = browser.RefreshTitles(ctx)
		for _, s := range b.sessions.owners.Sessions() {
			lent = append(lent, slices.DeleteFunc(browser.Tabs(s), func(t cdp.Tab) bool { return !t.Lent })...)
		}
	}
	if given != "" {
		t, err := pick(lent, given, "the tabs that you have lent", "`opencode-browser status` marks them.")
		if err != nil {
			return "", err
		}
		lent = []cdp.Tab{t}
	}
	if len(lent) == 0 {
		return "No tab is lent.", nil
	}
	if b.browsers.Headless() { // or the tab would end with this broker, seconds from now
		b.keepForPerson()
	}
	var lines []string
	for _, t := range lent {
		owner, _, owned := b.sessions.owners.Owner(t.Target)
		if owned { // else it has just gone back
			err = browser.Owner(owner).Tab(t.Target).Close(ctx)
		}
		if err != nil && !errors.Is(err, cdp.ErrNoTab) {
			return "", err
		}
		b.noteAct(owner, journal.Reclaimed, t)
		if lines = append(lines, text.Quote(t.Title, 60)+" is yours again."); t.Scripted {
			lines = append(lines, "The agent ran a script in it, which may still be running. Reload the tab to end that.")
		}
	}
	return strings.Join(lines, "\n"), nil
}
