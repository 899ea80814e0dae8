package identity

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/jsonc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// version is that of a stored identity, which is otherwise Playwright's storage state.
const version = 1

var errNewer = errors.New("a later release wrote it")

type state struct {
	Version int      `json:"version,omitzero"`
	Cookies []cookie `json:"cookies"`
	Origins []origin `json:"origins"`
}

type cookie struct {
	cdp.Cookie
	Expires *float64 `json:"expires"`
	// URL may stand for the domain and the path.
	URL          string `json:"url,omitempty"`
	PartitionKey string `json:"partitionKey,omitempty"`
	CrossSite    *bool  `json:"_crHasCrossSiteAncestor,omitempty"`
}

type origin struct {
	Origin       string            `json:"origin"`
	LocalStorage []item            `json:"localStorage"`
	IndexedDB    []json.RawMessage `json:"indexedDB,omitempty"`
}

type item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func encode(held cdp.Storage, version int) []byte {
	s := state{version, []cookie{}, []origin{}}
	for _, c := range held.Cookies {
		written := cookie{Cookie: c, Expires: &c.Expires}
		if written.SameSite = cmp.Or(c.SameSite, "Lax"); c.PartitionKey != nil { // Playwright demands one
			written.PartitionKey, written.CrossSite = c.PartitionKey.TopLevelSite, &c.PartitionKey.HasCrossSiteAncestor
		}
		s.Cookies = append(s.Cookies, written)
	}
	for _, address := range slices.Sorted(maps.Keys(held.Local)) {
		o := origin{Origin: address}
		for _, name := range slices.Sorted(maps.Keys(held.Local[address])) {
			o.LocalStorage = append(o.LocalStorage, item{name, held.Local[address][name]})
		}
		s.Origins = append(s.Origins, o)
	}
	data, _ := json.MarshalIndent(s, "", "  ") // plain data
	return append(data, '\n')
}

// Read reads a storage state, and names the parts of it that an identity cannot hold.
func Read(path string) (held cdp.Storage, left []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return held, nil, err
	}
	if held, left, err = decode(data); err != nil {
		err = fmt.Errorf("%s is not a storage state that this release reads: %w", path, err)
	}
	return held, left, err
}

func decode(data []byte) (held cdp.Storage, left []string, err error) {
	members, err := jsonc.Members(data)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "invalid literal") // which would be quoted
		return held, nil, errors.New(strings.TrimSuffix(cause, ": "))
	}
	var s state
	for _, m := range members {
		into := map[string]any{"version": &s.Version, "cookies": &s.Cookies, "origins": &s.Origins}[m.Key]
		if into == nil && string(m.Value) != "[]" {
			left = append(left, text.Quote(m.Key, 60))
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(m.Value, into)); ok {
			err = fmt.Errorf("%s has the wrong type", strings.TrimSuffix(m.Key+"."+wrong.Field, "."))
		}
	}
	switch {
	case s.Version > version:
		return held, nil, errNewer
	case err != nil:
		return held, nil, err
	case s.Cookies == nil && s.Origins == nil:
		return held, nil, errors.New(`it has neither "cookies" nor "origins"`)
	}
	if held.Cookies, err = cookiesIn(s); err != nil {
		return held, nil, err
	}
	held.Local = map[string]map[string]string{}
	for i, o := range s.Origins {
		u, ok := webAddress(o.Origin)
		if !ok {
			return held, nil, fmt.Errorf("origin %d is not an http or https address", i+1)
		}
		address := u.Scheme + "://" + u.Host
		for _, item := range o.LocalStorage {
			if held.Local[address] == nil {
				held.Local[address] = map[string]string{}
			}
			held.Local[address][item.Name] = item.Value
		}
		if len(o.IndexedDB) > 0 {
			left = append(left, "the IndexedDB of "+text.Line(address, 200))
		}
	}
	return held, left, nil
}

func webAddress(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func cookiesIn(s state) (cookies []cdp.Cookie, err error) {
	for i, given := range s.Cookies {
		c := given.Cookie
		if u, ok := webAddress(given.URL); ok {
			c.Domain, c.Path, c.Secure = u.Hostname(), u.Path[:strings.LastIndexByte(u.Path, '/')+1], u.Scheme == "https"
		}
		switch c.Path, c.Expires = cmp.Or(c.Path, "/"), *cmp.Or(given.Expires, new(-1.0)); {
		case c.Domain == "" || c.Name+c.Value == "":
			return nil, fmt.Errorf("cookie %d needs a name, a value and a domain", i+1)
		case !slices.Contains([]string{"", "Strict", "Lax", "None"}, c.SameSite):
			return nil, fmt.Errorf("the sameSite of cookie %d is none of Strict, Lax and None", i+1)
		case c.SameSite == "None" && !c.Secure: // as Firefox and WebKit give it, and Chromium refuses it
			c.SameSite = "Lax"
		}
		if given.PartitionKey != "" {
			c.PartitionKey = &cdp.Partition{TopLevelSite: given.PartitionKey, HasCrossSiteAncestor: *cmp.Or(given.CrossSite, new(true))}
		}
		cookies = append(cookies, c)
	}
	return cookies, nil
}
