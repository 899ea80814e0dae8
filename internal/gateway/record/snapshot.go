package record

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/turn"
)

const (
	// maxFileSize is that of the largest file whose content is kept.
	maxFileSize = 10 << 20
	// maxIntake is the most that one snapshot reads.
	maxIntake = 1 << 30
	// clockGrain is the coarsest that a file system has. A file that is younger could
	// change again and keep its stamp, so it is read again the next time.
	clockGrain = 2 * time.Second
	// saveAfter is how many files may change before the index is stored again.
	saveAfter = 500
	// maxIndexes is how many stay in memory.
	maxIndexes = 8
)

// index is a workspace's last snapshot, so that the next reads only what has changed.
type index struct {
	Version int
	Tree    string
	Files   []*file

	using   turn.Queue
	byName  map[string]*file
	unsaved int
	// tidied is the last tidying that it has outlived.
	tidied time.Time
}

type file struct {
	Name string
	// Read is its stamp when it was read, unless that cannot be relied on.
	Read stamp
	// Secret is set for one, by what renaming leaves as it was.
	Secret stamp

	now    stamp
	wanted bool
}

// scope says what a snapshot holds beside the files that git does not ignore.
type scope struct {
	// sub is where the workspace is in the snapshot. One in a repository has all of that recorded, since git's commands reach it all.
	sub string
	// known adds those of the last snapshot, so that a file which a run has ignored does not seem deleted.
	known bool
	also  []string
}

// snapshot records a workspace and returns its tree. The caller must hold the trees.
func (s *Store) snapshot(ctx context.Context, w *workspace.Workspace, sc scope) (string, error) {
	w = w.Above(sc.sub)
	path := s.path("indexes", config.Key(w.Dir+text.Marshal(w.Rules)))
	x := s.indexAt(path)
	place := x.using.Join()
	defer place.Leave()
	<-place.Ready()

	if tidied := s.tidied(); x.byName == nil || !x.tidied.Equal(tidied) {
		x.load(path)
		x.tidied = tidied
	}
	if err := s.refresh(ctx, x, w, sc); err != nil {
		x.byName = nil
		return "", err
	}
	if x.unsaved > saveAfter {
		var data bytes.Buffer
		_ = gob.NewEncoder(&data).Encode(x)      // plain data
		_ = atomicfile.Write(path, data.Bytes()) // it only saves time
		x.unsaved = 0
	}
	return x.Tree, nil
}

func (s *Store) indexAt(path string) *index {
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
	if data, err := os.ReadFile(path); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&stored) != nil || stored.Version != formatVersion {
		stored.Tree, stored.Files = emptyTree, nil
	}
	x.Version, x.Tree, x.Files, x.byName = formatVersion, stored.Tree, stored.Files, make(map[string]*file, len(stored.Files))
	for _, f := range x.Files {
		x.byName[f.Name] = f
	}
}

func (s *Store) refresh(ctx context.Context, x *index, w *workspace.Workspace, sc scope) error {
	settled := time.Now().Add(-clockGrain).UnixNano()
	if err := s.survey(ctx, x, w, sc); err != nil {
		return err
	}
	var gone, changed []*file
	var intake int64
	x.Files = slices.DeleteFunc(x.Files, func(f *file) bool {
		switch {
		case !f.wanted:
			gone = append(gone, f)
			delete(x.byName, f.Name)
		case f.now != f.Read:
			if changed = append(changed, f); f.now.Size <= maxFileSize {
				intake += f.now.Size
			}
		}
		return !f.wanted
	})
	if intake > maxIntake {
		return fmt.Errorf("there are %d MB of files that git does not ignore, and the limit is %d", intake>>20, maxIntake>>20)
	} else if gone == nil && changed == nil {
		return nil
	}
	x.unsaved += len(gone) + len(changed)
	var err error
	x.Tree, err = s.build(ctx, x.Tree, func(b builder) {
		secrets := map[stamp]bool{}
		for _, f := range gone {
			b.set(f.Name, entry{})
			secrets[f.Secret] = true
		}
		for _, f := range changed {
			if lasting := (stamp{Size: f.now.Size, Modified: f.now.Modified, Inode: f.now.Inode}); w.Protects(f.Name) || secrets[lasting] || f.Secret != (stamp{}) {
				f.Secret = lasting
			}
			if mode, content, ok := f.content(w.Dir); ok {
				b.write(f.Name, mode, content)
			} else {
				b.set(f.Name, entry{standIn, blobID(fmt.Append(nil, f.now.Size, f.now.Modified, f.now.Mode))})
			}
			if f.Read = f.now; f.now.Changed > settled {
				f.Read = stamp{}
			}
		}
	})
	return err
}

// survey finds out which files there are, and their stamps. It looks at those that it knows while git lists.
func (s *Store) survey(ctx context.Context, x *index, w *workspace.Workspace, sc scope) error {
	d, err := openDisk(w.Dir)
	if err != nil {
		return err
	}
	defer d.close()
	var looking sync.WaitGroup
	for files := range slices.Chunk(x.Files, 2048) {
		looking.Go(func() {
			for _, f := range files {
				f.now = d.stat(f.Name)
				f.wanted = sc.known && f.now.isFile()
			}
		})
	}
	names, err := s.listAll(ctx, w.Dir, sc.sub)
	if looking.Wait(); err != nil {
		return err
	}
	known := func(name string) bool {
		f := x.byName[name]
		if f != nil {
			f.wanted = f.now.isFile()
		}
		return f != nil && f.wanted
	}
	return s.walk(ctx, d, "", append(names, sc.also...), known, func(name string, now stamp) {
		if !config.Within(filepath.Join(w.Dir, name), w.Rules.Private...) { // the store itself may be there
			f := &file{Name: name, now: now, wanted: true}
			x.Files, x.byName[name] = append(x.Files, f), f
		}
	})
}

// content fails for a secret, and for a file that is too large or cannot be read.
func (f *file) content(dir string) (mode string, content []byte, ok bool) {
	path := filepath.Join(dir, f.Name)
	switch {
	case f.now.Size > maxFileSize || f.Secret != stamp{}:
		return "", nil, false
	case f.now.kind() == unix.S_IFLNK:
		target, err := os.Readlink(path)
		return link, []byte(target), err == nil
	}
	opened, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return "", nil, false
	}
	defer func() { _ = opened.Close() }()
	if mode = plain; f.now.Mode&0o100 != 0 {
		mode = executable
	}
	content, err = io.ReadAll(io.LimitReader(opened, maxFileSize+1))
	return mode, content, err == nil && len(content) <= maxFileSize
}
