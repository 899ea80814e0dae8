// Package cdp shares one Chromium among many sessions over the DevTools protocol.
//
// A [Browser] holds the only connection and tracks which session owns each tab.
// An [Owner] is one session's share of it, and a [TabRef] one of that session's tabs.
// A [View] is a DevTools endpoint that seems to hold only one session's tabs.
// Nothing a view's client sends may reveal or affect a tab that is not its own,
// and no client may stall the connection for the others.
package cdp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// Person stands for the owner of unowned tabs, in [Browser.Attach] and [Browser.Owner].
const Person ownership.Session = ""

// ErrNoTab means that the tab is closed or is not the session's.
var ErrNoTab = errors.New("no such tab")

// Browser is a connection to a running Chromium. It is safe for concurrent use.
type Browser struct {
	SignIns *SignIns

	conn    *conn
	root    target.SessionID
	tracker *tracker
}

// Options are for [Connect].
type Options struct {
	// Predecessor is the Root of an earlier connection. Whatever that left attached is dropped.
	Predecessor string
	// Earlier has the roots of those before it, if it ended before it had dropped them.
	Earlier []string
	// Accept, if set, can refuse the browser before anything is done in it. It may ask for
	// [Browser.Root], [Browser.Product] and [Browser.PID].
	Accept func(*Browser) error
	// Gates are in force from the start, and judge the requests that a predecessor left waiting.
	Gates map[ownership.Session]Rules
	// Downloads is the directory under which isolated contexts save their files.
	// With none they cannot download.
	Downloads string
	// Guest says that the person started the browser. Nothing is then attached to a tab of theirs
	// even for a moment, at the price that no popup is held at its start.
	Guest bool
	// Windowless says that the person can answer a dialog in a tab of theirs only through us.
	Windowless bool
	// Follow may be nil.
	Follow FollowFunc
}

// A FollowFunc makes the [Follower] of a tab that has got an owner. It must not block,
// nor ask anything of the Browser or the Attachment but [Attachment.Top].
type FollowFunc func(*Browser, ownership.Session, ownership.Tab, *Attachment) Follower

// Connect takes over the transport and starts tracking tabs in owners. Tabs that
// the table lists stay with their owners if they are still open.
func Connect(ctx context.Context, t Transport, owners *ownership.Table, options Options) (*Browser, error) {
	c := newConn()
	b := &Browser{conn: c, tracker: newTracker(c, owners)}
	b.SignIns = &b.tracker.signIns
	b.tracker.downloads.dir, b.tracker.guest, b.tracker.windowless = options.Downloads, options.Guest, options.Windowless
	if options.Follow != nil {
		b.tracker.follow = func(t *tab) Follower { return options.Follow(b, t.owner, t.claim, t.attachment) }
	}
	for s, rules := range options.Gates {
		b.tracker.interceptor.rules[s] = &rules
	}
	if options.Predecessor != "" {
		c.stray = b.tracker.interceptor.judgeHeld
	}
	c.start(t)
	var err error
	if b.root, err = c.nest(ctx, "", b.tracker); err == nil && options.Accept != nil {
		err = options.Accept(b)
	}
	if err == nil {
		err = b.tracker.start(ctx, b.root)
	}
	if err == nil && options.Predecessor != "" {
		err = succeed(ctx, b, append([]string{options.Predecessor}, options.Earlier...))
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Root names the DevTools session under which all of this connection's work is done.
func (b *Browser) Root() string { return string(b.root) }

// Done is closed when the connection has ended.
func (b *Browser) Done() <-chan struct{} { return b.conn.done }

// Close ends the connection and leaves the browser running.
func (b *Browser) Close() {
	b.conn.stop()
	<-b.conn.done
	b.tracker.interceptor.checks.Wait()
	b.tracker.popups.expiry.Stop()
}

// Leave is Close, after telling the browser to stop reporting to us.
func (b *Browser) Leave(ctx context.Context) {
	b.conn.locked(func() { b.tracker.closer.forget(Person) })
	_, _ = call(ctx, b.conn, "", target.DetachFromTarget, target.DetachFromTargetParams{SessionID: b.root})
	b.Close()
}

// Quit asks the browser to save its profile and exit. The sessions' tabs close
// first, or a profile that restores its tabs would bring them back as the person's, and
// what they send as they go would meet no rules.
func (b *Browser) Quit(ctx context.Context) error {
	closing, cancel := context.WithTimeout(ctx, 2*tabTimeout)
	defer cancel()
	_ = b.tracker.until(closing, func() bool { return b.tracker.closer.closeAll(func(t *tab) bool { return !t.personal() }) })
	_, err := call(ctx, b.conn, "", browser.Close, protocol.Empty{})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// Product returns the browser's name and version, such as "Chrome/156.0.8078.159".
func (b *Browser) Product(ctx context.Context) (string, error) {
	version, err := call(ctx, b.conn, b.root, browser.GetVersion, protocol.Empty{})
	return version.Product, err
}

// Headless reports whether the browser says that it has no window.
func (b *Browser) Headless(ctx context.Context) bool {
	version, _ := call(ctx, b.conn, b.root, browser.GetVersion, protocol.Empty{})
	return strings.Contains(version.UserAgent, "Headless")
}

// PID returns the ID of the browser's main process, as that knows it.
func (b *Browser) PID(ctx context.Context) (int, error) {
	all, err := call(ctx, b.conn, b.root, systeminfo.GetProcessInfo, protocol.Empty{})
	for _, p := range all.ProcessInfo {
		if p.Type == "browser" {
			return int(p.ID), nil
		}
	}
	return 0, err
}

// Guest reports whether the person started the browser, which then has none of our flags.
func (b *Browser) Guest() bool { return b.tracker.guest }

// Changed returns a channel that is closed at the next change to any tab. Take
// it before looking at the tabs, so that no change slips between.
func (b *Browser) Changed() <-chan struct{} {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	return b.tracker.changed
}

// Tabs returns the session's open tabs, oldest first.
func (b *Browser) Tabs(s ownership.Session) []Tab {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	return b.tracker.tabsOf(s)
}

// Unowned returns the tabs that are the person's, oldest first. They have no numbers.
func (b *Browser) Unowned() (tabs []Tab) {
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	for _, t := range slices.SortedFunc(maps.Values(b.tracker.tabs), func(a, b *tab) int { return a.created.Compare(b.created) }) {
		if t.personal() {
			state := t.state()
			state.Target = ownership.Target(t.info.TargetID)
			tabs = append(tabs, state)
		}
	}
	return tabs
}

// RefreshTitles brings every tab's title up to date: Chromium sends no event
// when one changes.
func (b *Browser) RefreshTitles(ctx context.Context) error {
	_, err := await(ctx, b.conn, func(finish func(struct{}, error)) {
		post(b.conn, b.root, target.GetTargets, target.GetTargetsParams{Filter: pagesOnly}, func(r target.GetTargetsResult, err error) {
			for _, info := range r.TargetInfos {
				if t := b.tracker.tabs[info.TargetID]; t != nil {
					t.info.Title = info.Title
				}
			}
			finish(struct{}{}, err)
		})
	})
	return err
}

// Answer is [TabRef.Answer].
func (b *Browser) Answer(ctx context.Context, s ownership.Session, id ownership.Target, accept bool, text string) error {
	return b.Owner(s).Tab(id).Answer(ctx, accept, text)
}
