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

// context returns one of the session's isolated contexts, which it creates and fills if need be. seed may be nil.
func (b *Browser) context(ctx context.Context, s ownership.Session, name string, seed *Storage) (ownership.Context, error) {
	k := b.tracker
	if id, ok := k.owners.Holding(s).Contexts[name]; ok {
		b.conn.locked(func() { k.useContext(id) })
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
		k.dropContext(s, name)
	}
	losses := k.losses[s]
	losses.Cookies += refused
	k.losses[s] = losses
	return id, err
}

func (k *tracker) dropContext(s ownership.Session, name string) {
	if id, ok := k.owners.Holding(s).Contexts[name]; ok {
		k.owners.DropContext(s, name)
		k.dispose(id)
	}
}

func (b *Browser) newContext(ctx context.Context, s ownership.Session, name string) (ownership.Context, error) {
	k := b.tracker
	return await(ctx, b.conn, func(finish func(ownership.Context, error)) {
		k.trimContexts(s)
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
				k.dispose(id)
			} else {
				k.useContext(id)
				k.watchDownloads(id)
			}
			finish(id, err)
		})
	})
}

func (k *tracker) useContext(id ownership.Context) {
	k.contexts = append(slices.DeleteFunc(k.contexts, func(other ownership.Context) bool { return other == id }), id)
}

// trimContexts ends the empty contexts in which a tab was opened longest ago.
func (k *tracker) trimContexts(s ownership.Session) {
	all := k.owners.Holding(s).Contexts
	empty := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !k.vacant(protocol.BrowserContextID(all[name])) })
	slices.SortStableFunc(empty, func(a, b string) int { return slices.Index(k.contexts, all[a]) - slices.Index(k.contexts, all[b]) })
	for _, name := range empty[:max(0, len(empty)-maxEmptyContexts)] {
		k.dropContext(s, name)
		losses := k.losses[s]
		losses.Contexts = append(losses.Contexts, name)
		k.losses[s] = losses
	}
}

// dispose ends an isolated context, unless the person has opened a tab in it.
func (k *tracker) dispose(id ownership.Context) {
	k.contexts = slices.DeleteFunc(k.contexts, func(other ownership.Context) bool { return other == id })
	delete(k.visited, id)
	for _, t := range k.tabs {
		if (t.personal() || t.claim.Lent) && string(t.info.BrowserContextID) == string(id) {
			return
		}
	}
	params := target.DisposeBrowserContextParams{BrowserContextID: protocol.BrowserContextID(id)}
	post(k.conn, k.root, target.DisposeBrowserContext, params, nil)
}

// forgetContextsBut drops those that were stored for an earlier run of the browser.
func (k *tracker) forgetContextsBut(open []protocol.BrowserContextID) {
	for _, s := range k.owners.Sessions() {
		for name, id := range k.owners.Holding(s).Contexts {
			if !slices.Contains(open, protocol.BrowserContextID(id)) {
				k.owners.DropContext(s, name)
			}
		}
	}
}
