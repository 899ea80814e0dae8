package identity

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// stored is version 1 of the format, which every later release must read.
const stored = `{"version": 1,
  "cookies": [
    {"name": "sid", "value": "Qzx7", "domain": ".example.com", "path": "/", "expires": -1, "httpOnly": true, "secure": true, "sameSite": "None",
     "partitionKey": "https://top.example", "_crHasCrossSiteAncestor": false}],
  "origins": [{"origin": "https://example.com", "localStorage": [{"name": "token", "value": "é\u0000"}]}]}`

var held = cdp.Storage{
	Cookies: []cdp.Cookie{{
		Name: "sid", Value: "Qzx7", Domain: ".example.com", Path: "/", Expires: -1, HTTPOnly: true, Secure: true, SameSite: "None",
		PartitionKey: &cdp.Partition{TopLevelSite: "https://top.example"},
	}},
	Local: map[string]map[string]string{"https://example.com": {"token": "é\x00"}},
}

func TestVersion1OpensWhole(t *testing.T) {
	for _, data := range []string{stored, string(encode(held, version)), "\ufeff" + strings.ReplaceAll(stored, "\n", "\r\n")} {
		if got, left, err := decode([]byte(data)); !reflect.DeepEqual(got, held) || left != nil || err != nil {
			t.Errorf("%s gave %+v, %v, %v", data, got, left, err)
		}
	}
}

func TestABadFileNamesTheCauseAndNoValue(t *testing.T) {
	for data, want := range map[string]string{
		`[{"name": "sid", "value": "Qzx7"}]`: "object",
		`{"sid": "Qzx7"}`:                    "neither",
		`{"cookies": Qzx7}`:                  "line 1",
		`{"cookies": [{"name": "a", "value": "Qzx7", "domain": "x", "expires": "Qzx7"}]}`:  "expires has the wrong type",
		`{"cookies": [{"name": "a", "value": "Qzx7"}]}`:                                    "cookie 1 needs",
		`{"cookies": [{"name": "a", "value": "Qzx7", "domain": "x", "sameSite": "Qzx7"}]}`: "sameSite of cookie 1",
		`{"origins": [{"origin": "file:///Qzx7"}]}`:                                        "origin 1",
		`{"version": 2, "cookies": 7}`:                                                     "later release",
	} {
		if _, _, err := decode([]byte(data)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Qzx7") {
			t.Errorf("%s gave %v, want %q", data, err, want)
		}
	}
}

func TestWhatCannotBeHeldIsNamed(t *testing.T) {
	_, left, err := decode([]byte(`{"credentials": [{}], "other": [], "origins": [{"origin": "https://a.example/", "indexedDB": [{}]}]}`))
	if got := strings.Join(left, ", "); got != `"credentials", the IndexedDB of https://a.example` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSavingHarmsNoIdentity(t *testing.T) {
	s := Store(t.TempDir())
	const later = `{"version": 2}`
	if err := os.WriteFile(filepath.Join(string(s), "later.json"), []byte(later), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := s.Save("admin", held); err != nil {
		t.Fatal(err)
	}
	for name, with := range map[string]cdp.Storage{"admin": {}, "later": held, "../out": held, "": held} {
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
	f.Add([]byte(`{"cookies": [{"name": "a", "url": "http://a.example/b/c", "sameSite": "None"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _, err := decode(data)
		if err != nil {
			return
		}
		written := encode(first, version)
		if again, left, err := decode(written); err != nil || left != nil || !bytes.Equal(encode(again, version), written) {
			t.Fatalf("%s was read back as %+v, %v, %v", written, again, left, err)
		}
	})
}
