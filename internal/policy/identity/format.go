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

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/jsonc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// A stored identity is Playwright's storage state with a version. Version 2 has added IndexedDB.
const latestVersion = 2

var errNewer = errors.New("a later release wrote it")

type state struct {
	Version int      `json:"version,omitzero"`
	Cookies []cookie `json:"cookies"`
	Origins []origin `json:"origins"`
}

type cookie struct {
	storage.Cookie
	Expires *float64 `json:"expires"`
	// URL may stand for the domain and the path.
	URL          string    `json:"url,omitempty"`
	PartitionKey partition `json:"partitionKey,omitempty"`
	CrossSite    *bool     `json:"_crHasCrossSiteAncestor,omitempty"`
	// These are only read. They are in the lists that browser extensions export.
	ExpirationDate *float64 `json:"expirationDate,omitempty"`
	HostOnly       *bool    `json:"hostOnly,omitempty"`
}

// partition is a top-level site. Extensions write it inside an object.
type partition string

func (p *partition) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(p))
	}
	return json.Unmarshal(data, &struct{ TopLevelSite *partition }{p})
}

// sameSites has the words that extensions use.
var sameSites = map[string]string{"strict": "Strict", "lax": "Lax", "no_restriction": "None", "none": "None", "unspecified": ""}

type origin struct {
	Origin       string             `json:"origin"`
	LocalStorage []item             `json:"localStorage"`
	IndexedDB    []storage.Database `json:"indexedDB,omitempty"`
}

type item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func encode(held storage.State, version int) []byte {
	s := state{version, []cookie{}, []origin{}}
	for _, c := range held.Cookies {
		written := cookie{Cookie: c, Expires: &c.Expires}
		if written.SameSite = cmp.Or(c.SameSite, "Lax"); c.PartitionKey != nil { // Playwright demands one
			written.PartitionKey, written.CrossSite = partition(c.PartitionKey.TopLevelSite), &c.PartitionKey.HasCrossSiteAncestor
		}
		s.Cookies = append(s.Cookies, written)
	}
	for _, address := range held.Origins() {
		o := origin{Origin: address, LocalStorage: []item{}, IndexedDB: held.Databases[address]}
		for _, name := range slices.Sorted(maps.Keys(held.Local[address])) {
			o.LocalStorage = append(o.LocalStorage, item{name, held.Local[address][name]})
		}
		s.Origins = append(s.Origins, o)
	}
	data, _ := json.MarshalIndent(s, "", "  ") // plain data
	return append(data, '\n')
}

// Read reads a storage state, and names the parts of it that an identity cannot hold.
func Read(path string) (held storage.State, left []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return held, nil, err
	}
	if held, left, err = decode(data); err != nil {
		err = fmt.Errorf("%s is not a storage state that this release reads: %w", path, err)
	}
	return held, left, err
}

func decode(data []byte) (held storage.State, left []string, err error) {
	members, err := jsonc.Members(jsonc.UnderKey("cookies", data))
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "invalid literal") // which would be quoted
		return held, nil, errors.New(strings.TrimSuffix(cause, ": "))
	}
	var s state
	var originMembers []map[string]json.RawMessage
	for _, m := range members {
		if m.Key == "origins" {
			_ = json.Unmarshal(m.Value, &originMembers) // a wrong type is reported below
		}
		into := map[string]any{"version": &s.Version, "cookies": &s.Cookies, "origins": &s.Origins}[m.Key]
		if into == nil && string(m.Value) != "[]" {
			left = append(left, text.Quote(m.Key, 60))
		} else if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(m.Value, into)); ok {
			err = fmt.Errorf("%s has the wrong type", strings.TrimSuffix(m.Key+"."+wrong.Field, "."))
		}
	}
	switch {
	case s.Version > latestVersion:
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
		for j, database := range o.IndexedDB {
			if held.Databases == nil {
				held.Databases = map[string][]storage.Database{}
			}
			if err := checkDatabase(database, held.Databases[address]); err != nil {
				return held, nil, fmt.Errorf("database %d of origin %d %w", j+1, i+1, err)
			}
			held.Databases[address] = append(held.Databases[address], database)
		}
	}
	return held, append(left, unknownIn(originMembers)...), nil
}

// unknownIn names what else the origins hold, such as files.
func unknownIn(origins []map[string]json.RawMessage) (left []string) {
	for i, members := range origins {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if !slices.Contains([]string{"origin", "localStorage", "indexedDB"}, key) && string(members[key]) != "[]" {
				left = append(left, fmt.Sprintf("%s of origin %d", text.Quote(key, 60), i+1))
			}
		}
	}
	return left
}

// checkDatabase finds at the import what the browser would refuse, or get wrong, only when a session opens the identity.
func checkDatabase(database storage.Database, earlier []storage.Database) error {
	switch {
	case database.Version == 0 || database.Stores == nil:
		return errors.New(`needs a "version" from 1, and "stores"`)
	case slices.ContainsFunc(earlier, func(other storage.Database) bool { return other.Name == database.Name }):
		return errors.New("has the name of an earlier one")
	}
	for i, store := range database.Stores {
		if store.Indexes == nil || store.Records == nil {
			return fmt.Errorf(`needs "indexes" and "records" in store %d`, i+1)
		}
		needsKey := store.One == nil && store.Several == nil && !store.AutoIncrement
		for j, r := range store.Records {
			if r.Value == nil && r.ValueEncoded == nil || needsKey && r.Key == nil && r.KeyEncoded == nil {
				return fmt.Errorf("lacks the key or the value of record %d in store %d", j+1, i+1)
			}
		}
	}
	return nil
}

func webAddress(address string) (*url.URL, bool) {
	u, err := url.Parse(address)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func cookiesIn(s state) (cookies []storage.Cookie, err error) {
	for i, given := range s.Cookies {
		c := given.Cookie
		if u, ok := webAddress(given.URL); ok {
			c.Domain, c.Path, c.Secure = u.Hostname(), u.Path[:strings.LastIndexByte(u.Path, '/')+1], u.Scheme == "https"
		}
		if word, ok := sameSites[c.SameSite]; ok {
			c.SameSite = word
		}
		if given.HostOnly != nil && c.Domain != "" {
			if c.Domain = strings.TrimPrefix(c.Domain, "."); !*given.HostOnly {
				c.Domain = "." + c.Domain
			}
		}
		switch c.Path, c.Expires = cmp.Or(c.Path, "/"), *cmp.Or(given.Expires, given.ExpirationDate, new(-1.0)); {
		case c.Domain == "" || c.Name+c.Value == "":
			return nil, fmt.Errorf("cookie %d needs a name, a value and a domain", i+1)
		case !slices.Contains([]string{"", "Strict", "Lax", "None"}, c.SameSite):
			return nil, fmt.Errorf("the sameSite of cookie %d is none of Strict, Lax and None", i+1)
		case c.SameSite == "None" && !c.Secure: // as Firefox and WebKit give it, and Chromium refuses it
			c.SameSite = "Lax"
		}
		if given.PartitionKey != "" {
			c.PartitionKey = &storage.Partition{TopLevelSite: string(given.PartitionKey), HasCrossSiteAncestor: *cmp.Or(given.CrossSite, new(true))}
		}
		cookies = append(cookies, c)
	}
	return cookies, nil
}
