package record

import (
	"bytes"
	"encoding/gob"
	"os"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

const (
	// saveAfter is how many files may change before the index is stored again.
	saveAfter = 500
	// maxIndexes is how many stay in memory.
	maxIndexes = 8
)

// index is a workspace's last snapshot, so that the next reads only what has changed.
type index struct {
	Version int
	Tree    string
	Files   map[string]*file

	using   turn.Queue
	unsaved int
	// folders are those that its last survey visited.
	folders map[string]*folder
	// secrets are the sums of those that are small enough to be searched for, and copied is the size of all private copies.
	secrets []string
	copied  int64
	// tidied is the last tidying that it has outlived.
	tidied time.Time
}

type file struct {
	// Read is its stamp when it was read, unless that cannot be relied on.
	Read    stamp
	Ignored bool
	// StandIn is its entry's ID, if that is one, and Copied the size of its private copy.
	StandIn string
	Copied  int64
	// Target is the sum of the secret to which it is a link, if it is one.
	Target string
}

func (f *file) entry() entry {
	if f.StandIn == "" {
		return entry{}
	}
	return entry{standIn, f.StandIn}
}

// scanner makes pictures of a workspace, and reads again only the files that have changed.
type scanner struct {
	root   root
	trees  *trees
	copies *copies

	mu      sync.Mutex
	indexes map[string]*index // by file
}

// withIndex runs use on a workspace's index, which nobody else here has meanwhile.
func (s *scanner) withIndex(w *workspace.Workspace, use func(*index) error) error {
	path := s.root.path("indexes", config.Key(w.Dir+text.Marshal(w.Rules)))
	x := s.indexAt(path)
	place := x.using.Join()
	defer place.Leave()
	<-place.Ready()

	if tidied := s.root.tidied(); x.Files == nil || !x.tidied.Equal(tidied) {
		x.load(path)
		x.tidied = tidied
		for _, f := range x.Files {
			if f.StandIn != "" && !s.copies.kept(f.entry()) {
				f.Read = stamp{}
			}
		}
	}
	if err := use(x); err != nil {
		x.Files = nil
		return err
	}
	if x.unsaved > saveAfter {
		var data bytes.Buffer
		_ = gob.NewEncoder(&data).Encode(x)      // plain data
		_ = atomicfile.Write(path, data.Bytes()) // it only saves time
		x.unsaved = 0
	}
	return nil
}

func (s *scanner) indexAt(path string) *index {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes[path] == nil {
		if len(s.indexes) == maxIndexes {
			clear(s.indexes)
		}
		s.indexes[path] = new(index)
	}
	return s.indexes[path]
}

// load leaves an empty index if there is none that it can use.
func (x *index) load(path string) {
	var stored index
	data, err := os.ReadFile(path)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil || stored.Version != formatVersion || stored.Files == nil {
		stored.Tree, stored.Files = emptyTree, map[string]*file{}
	}
	x.Version, x.Tree, x.Files = formatVersion, stored.Tree, stored.Files
	x.tally()
}

// sift returns what has changed since the last snapshot, and drops what has gone.
func (x *index) sift(all []sighting) (changed []sighting, gone []string) {
	for _, now := range all {
		f := x.Files[now.name]
		if f == nil {
			f = new(file)
			x.Files[now.name] = f
		}
		if f.Read != now.now || f.Ignored != now.ignored {
			changed, x.copied = append(changed, now), x.copied-f.Copied
		}
	}
	if len(x.Files) == len(all) {
		return changed, nil
	}
	seen := make(map[string]bool, len(all))
	for _, now := range all {
		seen[now.name] = true
	}
	for name := range x.Files {
		if !seen[name] {
			gone, x.copied = append(gone, name), x.copied-x.Files[name].Copied
			delete(x.Files, name)
		}
	}
	return changed, gone
}

// tally brings secrets and copied up to date.
func (x *index) tally() {
	x.secrets, x.copied = nil, 0
	for _, f := range x.Files {
		if x.copied += f.Copied; f.Target != "" {
			x.secrets = append(x.secrets, f.Target)
		} else if f.Copied >= minSecretSize && f.Copied <= maxSecretSize && f.entry().is(secretFile) {
			x.secrets = append(x.secrets, f.entry().sum())
		}
	}
	x.secrets = sorted(x.secrets)
}
