package cdp

import (
	"context"
	"maps"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxEmptyContexts is how many isolated contexts with no tab a session keeps when it makes another.
const maxEmptyContexts = 4

// Context is an isolated context, as one who reads or fills its storage needs it.
type Context struct {
	ID ownership.Context
	part
}

// A Seed fills a new context, and counts the cookies that it did not take.
type Seed func(context.Context, Context) (refused int, err error)

// Shared returns the profile's own context, which every session shares.
func (c Context) Shared() Context { return Context{part: c.part} }

// Browser takes the commands that go to the browser itself, and name the context by its ID.
func (c Context) Browser() Process {
	return Process{via: &Attachment{conn: c.conn, tracker: c.tracker, session: c.tracker.root}}
}

// OpenScratch opens a blank tab that is nobody's, for a task of our own, and attaches to it as [Browser.Attach] does.
// The caller must call end.
func (c Context) OpenScratch(ctx context.Context, setUp []Command, observe func(Event)) (p Process, end func(), err error) {
	k := c.tracker
	params := target.CreateTargetParams{URL: openingURL, Background: new(true), BrowserContextID: protocol.BrowserContextID(c.ID)}
	id, err := await(context.WithoutCancel(ctx), k.conn, func(finish func(target.ID, error)) {
		post(k.conn, k.root, target.CreateTarget, params, func(r target.CreateTargetResult, err error) {
			if t := k.tabs[r.TargetID]; t != nil {
				t.scratch = true
			}
			finish(r.TargetID, err)
		})
	})
	if err != nil {
		return p, nil, err
	}
	end = func() {
		_ = k.until(ctx, func() bool { return k.closer.closeAll(func(t *tab) bool { return t.info.TargetID == id }) })
	}
	a, err := k.attach(ctx, id, fixedFollower{setUp, observe}, func() bool { return k.tabs[id] != nil })
	if err == nil {
		_, err = Call(ctx, a.Top(), runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // behind its set-up
	}
	if err != nil {
		end()
		return p, nil, err
	}
	return a.Top(), end, nil
}

// contexts keeps the isolated cookie jars within their limit.
type contexts struct {
	part
	recent []ownership.Context // the latest to have a tab opened in it last
}

// obtain returns one of the session's isolated contexts, which it creates and fills if need be. seed may be nil.
// Like create, it takes the lock itself.
func (x *contexts) obtain(ctx context.Context, s ownership.Session, name string, seed Seed) (ownership.Context, error) {
	if id, ok := x.tracker.owners.Holding(s).Contexts[name]; ok {
		x.conn.locked(func() { x.useContext(id) })
		return id, nil
	}
	id, err := x.create(ctx, s, name)
	var refused int
	if err == nil && seed != nil {
		refused, err = seed(ctx, Context{id, x.part})
	}
	x.conn.mu.Lock()
	defer x.conn.mu.Unlock()
	if err != nil {
		x.dropContext(s, name)
	}
	x.tracker.lossesOf(s).Cookies += refused
	return id, err
}

func (x *contexts) dropContext(s ownership.Session, name string) {
	if id, ok := x.tracker.owners.Holding(s).Contexts[name]; ok {
		x.tracker.owners.DropContext(s, name)
		x.dispose(id)
	}
}

func (x *contexts) create(ctx context.Context, s ownership.Session, name string) (ownership.Context, error) {
	k := x.tracker
	return await(ctx, k.conn, func(finish func(ownership.Context, error)) {
		x.trimContexts(s)
		var params target.CreateBrowserContextParams
		post(k.conn, k.root, target.CreateBrowserContext, params, func(r target.CreateBrowserContextResult, err error) {
			id := ownership.Context(r.BrowserContextID)
			if err != nil {
				finish("", err)
				return
			}
			if err = context.Cause(ctx); err == nil {
				err = k.owners.ClaimContext(s, name, id)
			}
			if err != nil {
				x.dispose(id)
			} else {
				x.useContext(id)
				k.downloads.watchDownloads(id)
			}
			finish(id, err)
		})
	})
}

func (x *contexts) useContext(id ownership.Context) {
	x.recent = append(slices.DeleteFunc(x.recent, func(other ownership.Context) bool { return other == id }), id)
}

// trimContexts ends the empty contexts in which a tab was opened longest ago.
func (x *contexts) trimContexts(s ownership.Session) {
	all := x.tracker.owners.Holding(s).Contexts
	empty := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !x.tracker.vacant(protocol.BrowserContextID(all[name])) })
	slices.SortStableFunc(empty, func(a, b string) int { return slices.Index(x.recent, all[a]) - slices.Index(x.recent, all[b]) })
	for _, name := range empty[:max(0, len(empty)-maxEmptyContexts)] {
		x.dropContext(s, name)
		losses := x.tracker.lossesOf(s)
		losses.Contexts = append(losses.Contexts, name)
	}
}

// dispose ends an isolated context, unless the person has opened a tab in it.
func (x *contexts) dispose(id ownership.Context) {
	x.recent = slices.DeleteFunc(x.recent, func(other ownership.Context) bool { return other == id })
	delete(x.tracker.signIns.visited, id)
	for _, t := range x.tracker.tabs {
		if (t.personal() || t.claim.Lent) && string(t.info.BrowserContextID) == string(id) {
			return
		}
	}
	params := target.DisposeBrowserContextParams{BrowserContextID: protocol.BrowserContextID(id)}
	post(x.conn, x.tracker.root, target.DisposeBrowserContext, params, nil)
}

// forgetContextsBut drops those that were stored for an earlier run of the browser.
func (x *contexts) forgetContextsBut(open []protocol.BrowserContextID) {
	for _, s := range x.tracker.owners.Sessions() {
		for name, id := range x.tracker.owners.Holding(s).Contexts {
			if !slices.Contains(open, protocol.BrowserContextID(id)) {
				x.tracker.owners.DropContext(s, name)
			}
		}
	}
}
