package credential

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

const formatVersion = 1

type file struct {
	Version     int `json:"version"`
	Credentials Set `json:"credentials"`
}

// Store is the file of credentials. It is safe for concurrent use, by several processes too.
type Store struct {
	Path string

	last atomic.Pointer[parsed]
}

type parsed struct {
	data []byte
	set  Set
}

// Load reads the file every time, so that a change holds from the next request on.
// The caller must not change the result.
func (s *Store) Load() (Set, error) {
	data, err := os.ReadFile(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, problem.New(problem.ConfigInvalid, "%v", err)
	}
	if last := s.last.Load(); last != nil && bytes.Equal(last.data, data) {
		return last.set, nil
	}
	var f file
	if json.Unmarshal(data, &f) != nil || f.Version != formatVersion || slices.ContainsFunc(f.Credentials, func(c Credential) bool { return c.ID == "" || c.Policy == 0 }) {
		return nil, problem.New(problem.ConfigInvalid, "%s is damaged, or is from a newer gateway; it is left as it is", s.Path)
	}
	s.last.Store(&parsed{data, f.Credentials})
	return f.Credentials, nil
}

// Change stores what change makes of the credentials, unless it fails.
func (s *Store) Change(change func(*Set) error) error {
	unlock, err := atomicfile.Lock(s.Path)
	if err != nil {
		return err
	}
	defer unlock()
	set, err := (&Store{Path: s.Path}).Load() // a copy of our own
	if err == nil {
		err = change(&set)
	}
	if err != nil {
		return err
	}
	data, _ := json.MarshalIndent(file{formatVersion, set}, "", "  ") // plain data
	return atomicfile.WriteDurably(s.Path, append(data, '\n'))
}
