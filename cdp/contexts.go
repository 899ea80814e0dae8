package cdp

import (
	"context"
	"maps"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// maxEmptyContexts is how many isolated contexts with no tab a session keeps when it makes another.
const maxEmptyContexts = 4

// contexts keeps the isolated cookie jars within their limit, and knows where each sign-in has been.
type contexts struct {
	part
	recent  []ownership.Context                   // the latest to have a tab opened in it last
	visited map[ownership.Context]map[string]bool // the origins of each sign-in
}

// context returns one of the session's isolated contexts, which it creates and fills if need be. seed may be nil.
func (b *Browser) context(ctx context.Context, s ownership.Session, name string, seed *Storage) (ownership.Context, error) {
	k := b.tracker
	if id, ok := k.owners.Holding(s).Contexts[name]; ok {
		b.conn.locked(func() { k.contexts.useContext(id) })
		return id, nil
	}
	id, err := b.newContext(ctx, s, name)
	var refused int
	if err == nil && seed != nil {
		refused, err = b.store(ctx, id, *seed)
	}
	b.conn.mu.Lock()
	defer b.conn.mu.Unlock()
	if err != nil {
		k.contexts.dropContext(s, name)
	}
	losses := k.losses[s]
	losses.Cookies += refused
	k.losses[s] = losses
	return id, err
}

func (x *contexts) dropContext(s ownership.Session, name string) {
	if id, ok := x.tracker.owners.Holding(s).Contexts[name]; ok {
		x.tracker.owners.DropContext(s, name)
		x.dispose(id)
	}
}

func (b *Browser) newContext(ctx context.Context, s ownership.Session, name string) (ownership.Context, error) {
	k := b.tracker
	return await(ctx, b.conn, func(finish func(ownership.Context, error)) {
		k.contexts.trimContexts(s)
		post(b.conn, b.root, target.CreateBrowserContext, target.CreateBrowserContextParams{}, func(r target.CreateBrowserContextResult, err error) {
			id := ownership.Context(r.BrowserContextID)
			if err != nil {
				finish("", err)
				return
			}
			if err = context.Cause(ctx); err == nil {
				err = k.owners.ClaimContext(s, name, id)
			}
			if err != nil {
				k.contexts.dispose(id)
			} else {
				k.contexts.useContext(id)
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
		losses := x.tracker.losses[s]
		losses.Contexts = append(losses.Contexts, name)
		x.tracker.losses[s] = losses
	}
}

// dispose ends an isolated context, unless the person has opened a tab in it.
func (x *contexts) dispose(id ownership.Context) {
	x.recent = slices.DeleteFunc(x.recent, func(other ownership.Context) bool { return other == id })
	delete(x.visited, id)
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
