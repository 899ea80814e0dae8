// Package ownership records which session owns which tab of a shared browser.
//
// A target has at most one owner, and one that is not in the table is nobody's.
// The package does no I/O and knows nothing of the DevTools protocol.
package ownership

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// Session identifies one agent session.
type Session string

// Target is the browser's ID for a tab.
type Target string

// Context is the browser's ID for an isolated cookie jar.
type Context string

var (
	// ErrConflict means that a target or context already has an owner, or that
	// a holding contradicts itself.
	ErrConflict = errors.New("ownership conflict")
	// ErrFull means that a session has as many tabs as its limit allows.
	ErrFull = errors.New("tab limit reached")
)

// Tab is an owned target.
type Tab struct {
	Target Target `json:"target"`
	// Number counts the owner's tabs from 1 and is never given out twice.
	Number int `json:"number"`
	// Opener is the Number of the tab that opened this one, or 0.
	Opener int `json:"opener,omitzero"`
	// Lent says that it is to go back to being nobody's, and not to be closed.
	Lent bool `json:"lent,omitzero"`
}

// Holding is everything that one session owns.
type Holding struct {
	// Issued is the highest tab number given out so far.
	Issued int `json:"issued,omitzero"`
	// Limit caps len(Tabs) for new claims; 0 means no cap.
	Limit int `json:"limit,omitzero"`
	// Tabs is ordered by Number.
	Tabs []Tab `json:"tabs,omitempty"`
	// Contexts is keyed by the name that the session chose.
	Contexts map[string]Context `json:"contexts,omitempty"`
}

func (h Holding) clone() Holding {
	h.Tabs = slices.Clone(h.Tabs)
	h.Contexts = maps.Clone(h.Contexts)
	return h
}

func (h Holding) index(target Target) int {
	return slices.IndexFunc(h.Tabs, func(tab Tab) bool { return tab.Target == target })
}

// Table maps targets to their owners. It is safe for concurrent use.
type Table struct {
	mu       sync.Mutex
	holdings map[Session]Holding
	tabs     map[Target]Session
	contexts map[Context]Session
}

// NewTable returns a table in which nobody owns anything.
func NewTable() *Table {
	return &Table{
		holdings: map[Session]Holding{},
		tabs:     map[Target]Session{},
		contexts: map[Context]Session{},
	}
}

// SetLimit caps the session's tabs. Tabs it already has are kept.
func (t *Table) SetLimit(s Session, limit int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holdings[s]
	h.Limit = limit
	t.holdings[s] = h
}

// Claim gives an unowned target to the session, which may have room for some tabs beyond its limit.
// The opener is recorded if it is one of the session's tabs.
func (t *Table) Claim(s Session, target, opener Target, room int) (Tab, error) {
	return t.claim(s, Tab{Target: target}, opener, room)
}

// Lend is Claim for a tab that is only lent.
func (t *Table) Lend(s Session, target Target) (Tab, error) {
	return t.claim(s, Tab{Target: target, Lent: true}, "", 0)
}

func (t *Table) claim(s Session, tab Tab, opener Target, room int) (Tab, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, owned := t.tabs[tab.Target]; owned {
		return Tab{}, ErrConflict
	}
	h := t.holdings[s]
	if h.Limit > 0 && len(h.Tabs) >= h.Limit+room {
		return Tab{}, ErrFull
	}
	h.Issued++
	tab.Number = h.Issued
	if i := h.index(opener); i >= 0 {
		tab.Opener = h.Tabs[i].Number
	}
	h.Tabs = append(h.Tabs, tab)
	t.holdings[s], t.tabs[tab.Target] = h, s
	return tab, nil
}

// ClaimContext gives an unowned context to the session under an unused name.
func (t *Table) ClaimContext(s Session, name string, context Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holdings[s]
	_, owned := t.contexts[context]
	if _, named := h.Contexts[name]; owned || named {
		return ErrConflict
	}
	if h.Contexts == nil {
		h.Contexts = map[string]Context{}
	}
	h.Contexts[name] = context
	t.holdings[s], t.contexts[context] = h, s
	return nil
}

// Owner reports who owns the target, and as which tab.
func (t *Table) Owner(target Target) (Session, Tab, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, owned := t.tabs[target]
	if !owned {
		return "", Tab{}, false
	}
	h := t.holdings[s]
	return s, h.Tabs[h.index(target)], true
}

// Holding returns a copy of what the session owns.
func (t *Table) Holding(s Session) Holding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.holdings[s].clone()
}

// Sessions lists, in order, every session that the table knows.
func (t *Table) Sessions() []Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Sorted(maps.Keys(t.holdings))
}

// Drop makes the target nobody's.
func (t *Table) Drop(target Target) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, owned := t.tabs[target]
	if !owned {
		return
	}
	h := t.holdings[s]
	i := h.index(target)
	h.Tabs = slices.Delete(h.Tabs, i, i+1)
	t.holdings[s] = h
	delete(t.tabs, target)
}

// DropContext makes one of the session's contexts nobody's.
func (t *Table) DropContext(s Session, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.contexts, t.holdings[s].Contexts[name])
	delete(t.holdings[s].Contexts, name)
}

// Release takes away the session's tabs and contexts and returns them. Its
// numbering goes on from where it was.
func (t *Table) Release(s Session) Holding {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.release(s)
}

// Forget removes every trace of the session, its numbering included.
func (t *Table) Forget(s Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release(s)
	delete(t.holdings, s)
}

func (t *Table) release(s Session) Holding {
	h, known := t.holdings[s]
	if !known {
		return h
	}
	for _, tab := range h.Tabs {
		delete(t.tabs, tab.Target)
	}
	for _, context := range h.Contexts {
		delete(t.contexts, context)
	}
	t.holdings[s] = Holding{Issued: h.Issued, Limit: h.Limit}
	return h
}

// Restore puts back stored holdings. If they contradict themselves, each other
// or the table, it restores none of them.
func (t *Table) Restore(stored map[Session]Holding) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	tabs, contexts := maps.Clone(t.tabs), maps.Clone(t.contexts)
	for s, h := range stored {
		if _, known := t.holdings[s]; known || h.Issued < 0 {
			return ErrConflict
		}
		previous := 0
		for _, tab := range h.Tabs {
			if _, owned := tabs[tab.Target]; owned || tab.Number <= previous || tab.Number > h.Issued {
				return ErrConflict
			}
			tabs[tab.Target], previous = s, tab.Number
		}
		for _, context := range h.Contexts {
			if _, owned := contexts[context]; owned {
				return ErrConflict
			}
			contexts[context] = s
		}
	}
	t.tabs, t.contexts = tabs, contexts
	for s, h := range stored {
		t.holdings[s] = h.clone()
	}
	return nil
}
