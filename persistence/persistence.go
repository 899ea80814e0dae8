// Package persistence stores who owns which tab, so that a broker can take over
// the browser that its predecessor left running.
//
// Stored tabs are good for one run of one browser process. The package never
// hands them out for another, and never overwrites a format it does not know.
package persistence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

// version is the format that this package reads and writes.
const version = 1

// ErrNewer means that a later release wrote the file.
var ErrNewer = errors.New("the state file has a newer format")

// Generation identifies one run of one browser process.
type Generation struct {
	Boot    string `json:"boot"`    // the operating system's boot ID
	PID     int    `json:"pid"`     // the browser's main process
	Started int64  `json:"started"` // the process's start time, in the system's own unit
	ID      string `json:"id"`      // random, chosen at launch
}

// State is the content of the state file.
type State struct {
	// Generation is the browser that the tabs are in; the zero value if there is none.
	Generation Generation                    `json:"generation,omitzero"`
	Sessions   map[ownership.Session]Session `json:"sessions,omitempty"`
}

// Session is what a session needs to go on under another broker.
type Session struct {
	ownership.Holding
	// Selected is the number of the selected tab, or 0.
	Selected int `json:"selected,omitzero"`
	// Elements is the highest element uid given out so far.
	Elements int `json:"elements,omitzero"`
	// Used is when the session was last active.
	Used time.Time `json:"used,omitzero"`
	// Memo is whatever else the program needs to know of the session.
	Memo json.RawMessage `json:"memo,omitempty"`
}

// For returns the sessions as they apply to the running browser. Unless that is
// exactly the stored generation, they keep their numbering and own nothing.
func (s State) For(running Generation) map[ownership.Session]Session {
	match := running != Generation{} && running == s.Generation
	sessions := make(map[ownership.Session]Session, len(s.Sessions))
	for id, session := range s.Sessions {
		if !match {
			session.Tabs, session.Contexts, session.Selected = nil, nil, 0
		}
		sessions[id] = session
	}
	return sessions
}

type file struct {
	Version int `json:"version"`
	State
}

// Store is one state file. It is not safe for concurrent use.
type Store struct {
	path  string
	newer bool
	saved []byte
}

// Open reads the state at path; a missing file is an empty state. After an
// error the state is empty too, and the store can still be used.
func Open(path string) (*Store, State, error) {
	store := &Store{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return store, State{}, nil
	}
	if err != nil {
		return store, State{}, err
	}
	state, err := decode(data)
	if err != nil {
		store.newer = errors.Is(err, ErrNewer)
		return store, State{}, fmt.Errorf("%s: %w", path, err)
	}
	return store, state, nil
}

func decode(data []byte) (State, error) {
	// The version is read alone: a later format may give any other field a new type.
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return State{}, err
	}
	if header.Version > version {
		return State{}, fmt.Errorf("%w (%d; this release reads %d)", ErrNewer, header.Version, version)
	}
	if header.Version != version {
		return State{}, errors.New("no format version")
	}
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return State{}, err
	}
	return f.State, nil
}

// Save replaces the file, unless it already holds this state. After an error
// the file is as it was.
func (s *Store) Save(state State) error {
	if s.newer {
		return fmt.Errorf("%s: %w", s.path, ErrNewer)
	}
	data, err := json.Marshal(file{Version: version, State: state})
	if _, missing := os.Stat(s.path); err != nil || bytes.Equal(data, s.saved) && missing == nil {
		return err
	}
	if err := atomicfile.Write(s.path, data); err != nil {
		return err
	}
	s.saved = data
	return nil
}
