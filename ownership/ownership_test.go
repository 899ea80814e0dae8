package ownership

import (
	"errors"
	"testing"

	"pgregory.net/rapid"
)

var (
	sessions = []Session{"a", "b", "c"}
	targets  = []Target{"1", "2", "3", "4", "5", "6"}
)

func holdings(table *Table) map[Session]Holding {
	all := map[Session]Holding{}
	for _, s := range table.Sessions() {
		all[s] = table.Holding(s)
	}
	return all
}

// The model is a plain map, in which a second owner cannot even be written down.
func TestAtMostOneOwnerOverRandomHistories(t *testing.T) {
	session, target := rapid.SampledFrom(sessions), rapid.SampledFrom(targets)
	rapid.Check(t, func(t *rapid.T) {
		table := NewTable()
		owner, limit, issued := map[Target]Session{}, map[Session]int{}, map[Session]int{}
		lent := map[Target]bool{}
		count := func(s Session) (n int) {
			for _, o := range owner {
				if o == s {
					n++
				}
			}
			return n
		}
		t.Repeat(map[string]func(*rapid.T){
			"claim": func(t *rapid.T) {
				s, id := session.Draw(t, "session"), target.Draw(t, "target")
				var want error
				if owner[id] != "" {
					want = ErrConflict
				} else if limit[s] > 0 && count(s) >= limit[s] {
					want = ErrFull
				}
				opener := target.Draw(t, "opener")
				claim := func() (Tab, error) { return table.Claim(s, id, opener, 0) }
				if rapid.Bool().Draw(t, "lent") {
					opener, claim = "", func() (Tab, error) { return table.Lend(s, id) }
				}
				tab, err := claim()
				if !errors.Is(err, want) {
					t.Fatalf("Claim: %v, want %v", err, want)
				}
				if err != nil {
					return
				}
				if tab.Number <= issued[s] {
					t.Fatalf("number %d given out after %d", tab.Number, issued[s])
				}
				if (tab.Opener != 0) != (owner[opener] == s) {
					t.Fatalf("opener %d recorded for a tab of %q", tab.Opener, owner[opener])
				}
				owner[id], issued[s], lent[id] = s, tab.Number, opener == ""
			},
			"drop": func(t *rapid.T) {
				id := target.Draw(t, "target")
				table.Drop(id)
				delete(owner, id)
			},
			"limit": func(t *rapid.T) {
				s := session.Draw(t, "session")
				limit[s] = rapid.IntRange(0, 3).Draw(t, "limit")
				table.SetLimit(s, limit[s])
			},
			"release": func(t *rapid.T) {
				s := session.Draw(t, "session")
				for _, tab := range table.Release(s).Tabs {
					if owner[tab.Target] != s {
						t.Fatalf("%s released a tab of %q", s, owner[tab.Target])
					}
					delete(owner, tab.Target)
				}
			},
			"restart": func(t *rapid.T) {
				stored := holdings(table)
				table = NewTable()
				if err := table.Restore(stored); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				held := map[Target]Session{}
				for s, h := range holdings(table) {
					for _, tab := range h.Tabs {
						if other := held[tab.Target]; other != "" {
							t.Fatalf("%s is held by %s and %s", tab.Target, other, s)
						}
						if tab.Lent != lent[tab.Target] {
							t.Fatalf("%s has Lent %v", tab.Target, tab.Lent)
						}
						held[tab.Target] = s
					}
				}
				for _, id := range targets {
					if s, _, _ := table.Owner(id); s != owner[id] || held[id] != owner[id] {
						t.Fatalf("%s: Owner says %q, holdings say %q, want %q", id, s, held[id], owner[id])
					}
				}
			},
		})
	})
}

func TestRestoreIsAllOrNothing(t *testing.T) {
	sound := Holding{Issued: 1, Tabs: []Tab{{Target: "1", Number: 1}}, Contexts: map[string]Context{"x": "jar"}}
	for name, bad := range map[string]Holding{
		"shared target":   {Issued: 1, Tabs: []Tab{{Target: "1", Number: 1}}},
		"shared context":  {Contexts: map[string]Context{"y": "jar"}},
		"repeated number": {Issued: 2, Tabs: []Tab{{Target: "2", Number: 1}, {Target: "3", Number: 1}}},
		"unissued number": {Issued: 1, Tabs: []Tab{{Target: "2", Number: 2}}},
	} {
		table := NewTable()
		if err := table.Restore(map[Session]Holding{"a": sound, "b": bad}); !errors.Is(err, ErrConflict) {
			t.Errorf("%s: Restore = %v, want a conflict", name, err)
		}
		if s, _, owned := table.Owner("1"); owned {
			t.Errorf("%s: %s owns a tab after a failed restore", name, s)
		}
	}
}

func TestContextHasOneOwnerUntilReleased(t *testing.T) {
	table := NewTable()
	if err := table.ClaimContext("a", "guest", "jar"); err != nil {
		t.Fatal(err)
	}
	if err := table.ClaimContext("b", "guest", "jar"); !errors.Is(err, ErrConflict) {
		t.Fatalf("second claim = %v, want a conflict", err)
	}
	table.Forget("a")
	if err := table.ClaimContext("b", "guest", "jar"); err != nil {
		t.Fatalf("claim after the owner left: %v", err)
	}
}
