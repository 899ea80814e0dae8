package credential

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestChangesAtOnceAreAllKeptUpToTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "credentials.json")
	var refused atomic.Int64
	var adding sync.WaitGroup
	for i := range maxCredentials + 2 {
		adding.Go(func() {
			if (&Store{Path: path}).Change(func(s *Set) error { return s.Add(fmt.Sprint("c", i), Rights{Policy: Chat}, NewKey()) }) != nil {
				refused.Add(1)
			}
		})
	}
	adding.Wait()
	if set, err := (&Store{Path: path}).Load(); len(set) != 128 || refused.Load() != 2 {
		t.Errorf("%d are kept and %d were refused: %v", len(set), refused.Load(), err)
	}
}

func TestVersion1StillOpens(t *testing.T) {
	store := &Store{Path: filepath.Join(t.TempDir(), "credentials.json")}
	stored := `{"version": 1, "credentials": [{"name": "ci", "id": "A", "policy": "read", "browser": true,
		"digest": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", "oauth": [{"issuer": "i", "subject": "s"}]}]}`
	if err := os.WriteFile(store.Path, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := store.Load()
	c, _ := set.ByKey("abc")
	if _, mapped := set.BySubject(Subject{"i", "s"}); c.ID != "A" || c.Rights != (Rights{Read, true}) || !mapped {
		t.Errorf("got %+v, %v", set, err)
	}
}
