package handle

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachKindExpires(t *testing.T) {
	keys := derive([]byte("secret"))
	for kind, lifetime := range map[Kind]time.Duration{Session: 30 * 24 * time.Hour, Job: 24 * time.Hour, Interaction: time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			content := Content{Session: "a", Issued: time.Now().Unix()}
			sealed := keys.Seal(kind, "ada", content)
			time.Sleep(lifetime - time.Second)
			if got, err := keys.Open(kind, "ada", sealed); got != content {
				t.Errorf("got %v, %v", got, err)
			}
			time.Sleep(time.Second)
			if _, err := keys.Open(kind, "ada", sealed); err == nil {
				t.Errorf("%s outlasts %v", sealed, lifetime)
			}
		})
	}
}

// Clients keep handles, and sessions keep proofs, from one release to the next.
func TestVersion1StillOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret.json")
	if err := os.WriteFile(path, []byte(`{"version":1,"secret":"MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="}`), 0o600); err != nil {
		t.Fatal(err)
	}
	keys, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	want := Content{Session: "s", Message: "m", Request: "r", Started: 1, Issued: 1 << 40}
	if got, err := keys.Open(Interaction, "ada", "interaction1.s4tho3Pm1R-nuxkwMy9o6Ij8J0u72Owr8kc3RsLrs5lPqTzNKvEswy0TQAGL6sAapYMSUIJMNbT5fld7csJOBEmH1OdBnnI0nqbc8ug"); got != want {
		t.Errorf("got %v, %v from %s", got, err, keys.Seal(Interaction, "ada", want))
	}
	if !keys.Proves("f5d698a3c6ce6573f8e64796989b64e78f36a8fea3dafa91bfa1a0250ca4cb2f", "a", 1) {
		t.Errorf("the proof is now %s", keys.Prove("a", 1))
	}
}

func FuzzOpen(f *testing.F) {
	keys := derive([]byte("secret"))
	genuine := keys.Seal(Job, "ada", Content{Session: "a", Issued: 1 << 40})
	for _, handle := range []string{genuine, genuine + "\n", genuine + "=", genuine[:20], "job1.", "session1." + genuine[5:], derive(nil).Seal(Job, "ada", Content{Issued: 1 << 40})} {
		f.Add("ada", handle)
	}
	f.Add("bob", genuine)
	f.Fuzz(func(t *testing.T, identity, handle string) {
		for _, kind := range []Kind{Session, Job, Interaction} {
			if _, err := keys.Open(kind, identity, handle); (err == nil) != (kind == Job && identity == "ada" && handle == genuine) {
				t.Errorf("as %v: %v", kind, err)
			}
		}
	})
}
