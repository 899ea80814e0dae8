package identity

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/storage"
)

// stored is version 1 of the format, which every later release must read.
const stored = `{"version": 1,
  "cookies": [
    {"name": "sid", "value": "Qzx7", "domain": ".example.com", "path": "/", "expires": -1, "httpOnly": true, "secure": true, "sameSite": "None",
     "partitionKey": "https://top.example", "_crHasCrossSiteAncestor": false}],
  "origins": [{"origin": "https://example.com", "localStorage": [{"name": "token", "value": "é\u0000"}]}]}`

var held = storage.State{
	Cookies: []storage.Cookie{{
		Name: "sid", Value: "Qzx7", Domain: ".example.com", Path: "/", Expires: -1, HTTPOnly: true, Secure: true, SameSite: "None",
		PartitionKey: &storage.Partition{TopLevelSite: "https://top.example"},
	}},
	Local: map[string]map[string]string{"https://example.com": {"token": "é\x00"}},
}

func TestVersion1OpensWhole(t *testing.T) {
	for _, data := range []string{stored, string(encode(held, latestVersion)), "\ufeff" + strings.ReplaceAll(stored, "\n", "\r\n")} {
		if got, left, err := decode([]byte(data)); !reflect.DeepEqual(got, held) || left != nil || err != nil {
			t.Errorf("%s gave %+v, %v, %v", data, got, left, err)
		}
	}
}

// withDatabase is version 2. Its records have half of a surrogate pair, a null, and a number that a float64 would round.
const withDatabase = `{"version":2,"cookies":[],"origins":[{"origin":"https://example.com","localStorage":[],"indexedDB":[` +
	`{"name":"auth","version":3,"stores":[{"name":"users","autoIncrement":false,"keyPath":"",` +
	`"indexes":[{"name":"i","keyPathArray":["a"],"multiEntry":false,"unique":true}],"records":[{"value":"\ud800"}]},` +
	`{"name":"rest","autoIncrement":true,"indexes":[],"records":[{"key":9007199254740993,"value":null},` +
	`{"keyEncoded":{"d":"2020-01-01T00:00:00.000Z"},"valueEncoded":["m",1,2]}]}]}]}]}`

func TestAnIdentityIsStoredWholeWithItsVersion(t *testing.T) {
	s := Store(t.TempDir())
	with, _, err := decode([]byte(withDatabase))
	if err = errors.Join(err, s.Save("with", with), s.Save("without", held)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"with": withDatabase, "without": `{"version":2,`} {
		data, _ := os.ReadFile(s.path(name))
		if got := strings.Join(strings.Fields(string(data)), ""); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestABadDatabaseIsRefusedAtTheImport(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"version":3`, `"version":0`, `database 1 of origin 1 needs a "version"`},
		{`"version":3`, `"version":"3"`, "version has the wrong type"},
		{`"indexedDB":[`, `"indexedDB":[{"name":"auth","version":1,"stores":[]},`, "database 2 of origin 1 has the name"},
		{`"indexes":[],`, ``, `"indexes" and "records" in store 2`},
		{`"keyPath":"",`, ``, "record 1 in store 1"},
		{`,"value":null`, ``, "record 1 in store 2"},
	} {
		_, _, err := decode([]byte(strings.Replace(withDatabase, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.to, err, c.want)
		}
	}
}

func TestABadFileNamesTheCauseAndNoValue(t *testing.T) {
	for data, want := range map[string]string{
		`[{"name": "sid", "value": "Qzx7"}]`: "cookie 1 needs",
		`"Qzx7"`:                             "object",
		`{"sid": "Qzx7"}`:                    "neither",
		`{"cookies": Qzx7}`:                  "line 1",
		`{"cookies": [{"name": "a", "value": "Qzx7", "domain": "x", "expires": "Qzx7"}]}`:  "expires has the wrong type",
		`{"cookies": [{"name": "a", "value": "Qzx7"}]}`:                                    "cookie 1 needs",
		`{"cookies": [{"name": "a", "value": "Qzx7", "domain": "x", "sameSite": "Qzx7"}]}`: "sameSite of cookie 1",
		`{"origins": [{"origin": "file:///Qzx7"}]}`:                                        "origin 1",
		`{"version": 3, "cookies": 7}`:                                                     "later release",
	} {
		if _, _, err := decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Qzx7") {
			t.Errorf("%s gave %v, want %q", data, err, want)
		}
	}
}

func TestWhatCannotBeHeldIsNamed(t *testing.T) {
	_, left, err := decode([]byte(`{"credentials": [{}], "other": [], "origins": [{"origin": "https://a.example/", "opfs": [{}]}]}`))
	if got := strings.Join(left, ", "); got != `"credentials", "opfs" of origin 1` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSavingHarmsNoIdentity(t *testing.T) {
	s := Store(t.TempDir())
	const later = `{"version": 3}`
	if err := os.WriteFile(filepath.Join(string(s), "later.json"), []byte(later), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := s.Save("admin", held); err != nil {
		t.Fatal(err)
	}
	for name, with := range map[string]storage.State{"admin": {}, "later": held, "../out": held, "": held} {
		if s.Save(name, with) == nil {
			t.Errorf("%q was saved", name)
		}
	}
	kept, _ := os.ReadFile(s.path("later"))
	if got, err := s.Load("admin"); !reflect.DeepEqual(got, held) || string(kept) != later {
		t.Errorf("they are now %+v and %s: %v", got, kept, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(stored))
	f.Add([]byte(withDatabase))
	f.Add([]byte(`{"cookies": [{"name": "a", "url": "http://a.example/b/c", "sameSite": "None"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _, err := decode(data)
		if err != nil {
			return
		}
		written := encode(first, latestVersion)
		if again, left, err := decode(written); err != nil || left != nil || !bytes.Equal(encode(again, latestVersion), written) {
			t.Fatalf("%s was read back as %+v, %v, %v", written, again, left, err)
		}
	})
}

func TestAListOfCookiesFromAnExtensionIsRead(t *testing.T) {
	const exported = `[
		{"domain": "example.com", "expirationDate": 1900000000.5, "hostOnly": false, "httpOnly": true, "name": "sid", "path": "/",
		 "sameSite": "no_restriction", "secure": true, "session": false, "storeId": null, "value": "Qzx7",
		 "partitionKey": {"topLevelSite": "https://top.example"}},
		{"domain": "app.example.com", "hostOnly": true, "name": "tab", "path": "/a", "sameSite": null, "session": true, "value": "1", "partitionKey": null},
		{"domain": ".example.com", "name": "old", "sameSite": "unspecified", "value": "2"}]`
	want := []storage.Cookie{
		{
			Name: "sid", Value: "Qzx7", Domain: ".example.com", Path: "/", Expires: 1900000000.5, HTTPOnly: true, Secure: true, SameSite: "None",
			PartitionKey: &storage.Partition{TopLevelSite: "https://top.example", HasCrossSiteAncestor: true},
		},
		{Name: "tab", Value: "1", Domain: "app.example.com", Path: "/a", Expires: -1},
		{Name: "old", Value: "2", Domain: ".example.com", Path: "/", Expires: -1},
	}
	for _, data := range []string{exported, "\ufeff" + strings.ReplaceAll(exported, "\n", "\r\n")} {
		if got, left, err := decode([]byte(data)); !reflect.DeepEqual(got.Cookies, want) || left != nil || err != nil {
			t.Errorf("got %+v, %v, %v", got.Cookies, left, err)
		}
	}
}
