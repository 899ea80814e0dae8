package page

import (
	"context"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

// Stored is an item of web storage. Its Value is "" if that is too long to read.
type Stored struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Length int    `json:"length"`
}

// Stored returns the items of its "local" or its "session" storage.
func (f Frame) Stored(ctx context.Context, kind string) ([]Stored, error) {
	return stored(f, kind).Run(ctx)
}

// SetStored sets one, or with no value removes it.
func (f Frame) SetStored(ctx context.Context, kind, name string, value *string) error {
	problem, err := setStored(f, kind, name, value).Run(ctx)
	if err == nil && problem != "" {
		return unchanged(problem)
	}
	return err
}

func unchanged(why string) error {
	return fault.New(fault.ActionFailed, "%s, so nothing was changed", why).Advise("list_storage shows what there is.")
}

// Cookies returns those that go with a request for an address.
func (f Frame) Cookies(ctx context.Context, address string) ([]*network.Cookie, error) {
	r, err := cdp.Call(ctx, f.Process, network.GetCookies, network.GetCookiesParams{URLs: []string{address}})
	return r.Cookies, err
}

// SetCookie sets the one with a name at an address, or with no value removes it. One that is there keeps its attributes.
func (f Frame) SetCookie(ctx context.Context, address, name string, value *string) error {
	all, err := f.Cookies(ctx, address)
	named := slices.DeleteFunc(all, func(c *network.Cookie) bool { return c.Name != name })
	switch {
	case err != nil:
		return err
	case value == nil && len(named) == 0:
		return unchanged("the page has no such cookie")
	case len(named) == 0:
		named = []*network.Cookie{{Path: "/", Secure: strings.HasPrefix(name, "__"), Session: true}}
	}
	for _, c := range named {
		if value == nil {
			params := network.DeleteCookiesParams{Name: name, Domain: c.Domain, Path: c.Path, PartitionKey: c.PartitionKey}
			err = cdp.Send(f.Process, network.DeleteCookies, params).Wait(ctx)
		} else {
			err = cdp.Send(f.Process, network.SetCookie, cookieLike(c, address, name, *value)).Wait(ctx)
		}
		if err != nil && !Refused(err) {
			return err
		}
	}
	all, err = f.Cookies(ctx, address)
	has := slices.ContainsFunc(all, func(c *network.Cookie) bool { return c.Name == name && (value == nil || c.Value == *value) })
	if err == nil && has != (value != nil) {
		return fault.New(fault.ActionFailed, "the browser did not take that cookie").
			Advise("The page needs a web address. A name and its value may have 4096 bytes, with no semicolon and no space at either end.")
	}
	return err
}

func cookieLike(c *network.Cookie, address, name, value string) network.SetCookieParams {
	params := network.SetCookieParams{
		Name: name, Value: value, URL: address, Path: c.Path, HTTPOnly: &c.HTTPOnly, Secure: &c.Secure, SameSite: c.SameSite, PartitionKey: c.PartitionKey,
	}
	if strings.HasPrefix(c.Domain, ".") { // any other is for its host alone
		params.Domain = c.Domain
	}
	if !c.Session {
		params.Expires = protocol.TimeSinceEpoch(c.Expires)
	}
	return params
}
