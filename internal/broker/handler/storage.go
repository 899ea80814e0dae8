package handler

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

func init() {
	Register(action.ListStorage, inTab(listStorage))
	Register(action.SetStorage, inTab(setStorage))
}

func listStorage(ctx context.Context, env *Env, t *tab.Tab, _ action.None) (_ reply.Result, err error) {
	var result reply.Storage
	main, mask := t.Page.Main(), env.Output.Mask
	if result.Cookies, err = main.Cookies(ctx, t.State().URL); err != nil {
		return nil, err
	}
	for _, c := range result.Cookies {
		c.Value = strings.TrimPrefix(mask.Header("set-cookie", "="+c.Value), "=")
	}
	for kind, items := range map[string]*[]reply.Item{"local": &result.Local, "session": &result.Session} {
		stored, err := main.Stored(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, item := range stored {
			*items = append(*items, reply.Item{Name: item.Name, Value: mask.Item(item.Name, item.Value), Length: item.Length})
		}
	}
	return result, nil
}

func setStorage(ctx context.Context, env *Env, t *tab.Tab, args action.SetStorageArgs) (_ reply.Result, err error) {
	value, state := &args.Value, t.State()
	switch {
	case args.Remove:
		value = nil
	case strings.Contains(args.Value, "[masked:"):
		return nil, fault.New(fault.InvalidArguments, "that value has a masked part, which would replace the real one").
			Advise("To take a sign-in along, use new_page with copyLogins.")
	case env.Output.Mask.ShowingNamed(false).Item(args.Name, args.Value) != args.Value:
		env.Past.Passwords().Note(args.Value, args.Name)
	}
	if args.Type == "cookie" {
		err = t.Page.Main().SetCookie(ctx, state.URL, args.Name, value)
	} else {
		err = t.Page.Main().SetStored(ctx, args.Type, args.Name, value)
	}
	return reply.StorageSet(args.Remove, state.Context == "" && args.Type != "session"), err
}

// copyLogins returns what fills a new jar with the shared cookies of an address's site, and the storage of its origin.
// It calls done if it is used.
func copyLogins(address string, done func(held storage.State, omitted []string)) cdp.Seed {
	return func(ctx context.Context, c cdp.Context) (refused int, err error) {
		var origins []string
		site := emulate.SiteOf(address)
		if u, err := url.Parse(address); err == nil && site != "" {
			origins = []string{u.Scheme + "://" + u.Host}
		}
		held, omitted, err := storage.Read(ctx, c.Shared(), origins)
		if err != nil {
			return 0, err
		}
		scheme, _, _ := strings.Cut(site, ":")
		held.Cookies = slices.DeleteFunc(held.Cookies, func(c storage.Cookie) bool {
			return site == "" || emulate.SiteOf(scheme+"://"+strings.TrimPrefix(c.Domain, ".")) != site
		})
		done(held, omitted)
		return held.Write(ctx, c)
	}
}
