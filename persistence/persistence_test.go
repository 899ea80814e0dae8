package persistence

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

var generation = Generation{Boot: "boot", PID: 7, Started: 100, ID: "random"}

func sample() State {
	return State{
		Generation: generation,
		Sessions: map[ownership.Session]Session{"a": {
			Holding: ownership.Holding{
				Issued:   3,
				Tabs:     []ownership.Tab{{Target: "T", Number: 3, Opener: 1}},
				Contexts: map[string]ownership.Context{"guest": "C"},
			},
			Selected: 3,
			Elements: 40,
		}},
	}
}

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSavedStateOpensWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	store, empty, err := Open(path)
	if err != nil || len(empty.Sessions) != 0 {
		t.Fatalf("Open of a missing file = %v, %v", empty, err)
	}
	if err := store.Save(sample()); err != nil {
		t.Fatal(err)
	}
	if _, got, err := Open(path); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("Open = %+v, %v; want %+v", got, err, sample())
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

// version1 is a file as users have it on disk. It must open in every release.
const version1 = `{"version":1,
 "generation":{"boot":"boot","pid":7,"started":100,"id":"random"},
 "sessions":{"a":{"issued":3,"tabs":[{"target":"T","number":3,"opener":1}],"contexts":{"guest":"C"},"selected":3,"elements":40}}}`

func TestVersion1Opens(t *testing.T) {
	if _, got, err := Open(fileWith(t, version1)); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("Open = %+v, %v; want %+v", got, err, sample())
	}
}

func TestTabsHoldOnlyForTheExactGeneration(t *testing.T) {
	if got := sample().For(generation); !reflect.DeepEqual(got, sample().Sessions) {
		t.Errorf("same generation: %+v", got)
	}
	numbering := Session{Holding: ownership.Holding{Issued: 3}, Elements: 40}
	for _, other := range []Generation{
		{},
		{Boot: "later", PID: 7, Started: 100, ID: "random"},
		{Boot: "boot", PID: 8, Started: 100, ID: "random"},
		{Boot: "boot", PID: 7, Started: 101, ID: "random"},
		{Boot: "boot", PID: 7, Started: 100, ID: "another"},
	} {
		if got := sample().For(other)["a"]; !reflect.DeepEqual(got, numbering) {
			t.Errorf("For(%+v) = %+v, want only the numbering", other, got)
		}
	}
}

func TestDamagedFileGivesNothingAndIsReplaced(t *testing.T) {
	for _, content := range []string{"", version1[:len(version1)/2], `{"sessions":{"a":{}}}`, `{"version":1,"sessions":[]}`} {
		store, state, err := Open(fileWith(t, content))
		if err == nil || !reflect.DeepEqual(state, State{}) {
			t.Errorf("Open(%q) = %+v, %v; want an error and nothing", content, state, err)
		}
		if err := store.Save(sample()); err != nil {
			t.Errorf("Save over %q: %v", content, err)
		}
	}
}

func TestNewerFileIsNotOverwritten(t *testing.T) {
	const content = `{"version":2,"sessions":["a new shape"]}`
	path := fileWith(t, content)
	store, _, err := Open(path)
	if !errors.Is(err, ErrNewer) {
		t.Fatalf("Open = %v, want ErrNewer", err)
	}
	if err := store.Save(sample()); !errors.Is(err, ErrNewer) {
		t.Errorf("Save = %v, want ErrNewer", err)
	}
	if got, _ := os.ReadFile(path); string(got) != content {
		t.Errorf("the file became %s", got)
	}
}

// Whatever the file holds, no tab gets two owners, and what was read can be stored again.
func FuzzStateFile(f *testing.F) {
	f.Add([]byte(version1))
	f.Add([]byte(`{"version":1,"sessions":{"a":{"issued":1,"tabs":[{"target":"T","number":1}]},"b":{"issued":1,"tabs":[{"target":"T","number":1}]}}}`))
	f.Add([]byte(`{"version":1,"sessions":{"a":null,"b":{"memo":[1]}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		state, err := decode(data)
		if err != nil {
			return
		}
		holdings := map[ownership.Session]ownership.Holding{}
		for id, session := range state.For(state.Generation) {
			holdings[id] = session.Holding
		}
		if table := ownership.NewTable(); table.Restore(holdings) == nil {
			for id, holding := range holdings {
				for _, tab := range holding.Tabs {
					if owner, _, _ := table.Owner(tab.Target); owner != id {
						t.Errorf("%q and %q both own %q", id, owner, tab.Target)
					}
				}
			}
		}
		if stored, err := json.Marshal(file{Version: version, State: state}); err == nil {
			if again, err := decode(stored); err != nil || len(again.Sessions) != len(state.Sessions) {
				t.Errorf("%s opens as %+v, %v", stored, again, err)
			}
		}
	})
}
