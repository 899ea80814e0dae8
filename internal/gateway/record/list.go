package record

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
)

// maxFiles is the most that a workspace may have to be recorded.
const maxFiles = 500_000

// list returns the names in a directory, at any depth, that git tracks or does not ignore. A
// repository inside it is one name. Unless own is set, the directory is taken to be in none.
func (s *Store) list(ctx context.Context, dir string, own bool) ([]string, error) {
	list := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}
	listed := ""
	if own {
		listed, _ = git.Output(git.Command(ctx, dir, list...)) // git may refuse the repository
	}
	if listed == "" || listed == "./\x00" { // or it may ignore all of this directory
		cmd := s.git(ctx, append([]string{"--work-tree=."}, list...)...)
		cmd.Dir = dir
		var err error
		if listed, err = git.Output(cmd); err != nil {
			return nil, err
		}
	}
	return git.Fields(listed), nil
}

// listAll is list for the top of a snapshot. It names sub, the workspace in it, even if git ignores that.
func (s *Store) listAll(ctx context.Context, dir, sub string) ([]string, error) {
	names, err := s.list(ctx, dir, git.Root(dir) != "")
	if sub != "" && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, sub) }) {
		names = append(names, sub)
	}
	return names, err
}

// walk hands found each file that list names, and those of the repositories inside.
func (s *Store) walk(ctx context.Context, d *disk, prefix string, names []string, known func(name string) bool, found func(name string, now stamp)) error {
	if len(names) > maxFiles {
		return fmt.Errorf("there are over %d files that git does not ignore", maxFiles)
	}
	for _, name := range names {
		if name = prefix + strings.TrimSuffix(name, "/"); known(name) {
			continue
		}
		switch now := d.stat(name); now.kind() {
		case unix.S_IFREG, unix.S_IFLNK:
			found(name, now)
		case unix.S_IFDIR:
			dir := filepath.Join(d.root, name)
			inner, err := s.list(ctx, dir, git.IsRoot(dir))
			if err == nil {
				err = s.walk(ctx, d, name+"/", inner, known, found)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// stamp tells whether a file has changed. The zero value is a file that is not there.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    uint32
}

func (s stamp) kind() uint32 { return s.Mode & unix.S_IFMT }

func (s stamp) isFile() bool { return s.kind() == unix.S_IFREG || s.kind() == unix.S_IFLNK }

// older reports whether the file was last touched before a time, allowing for the grain of its clock.
func (s stamp) older(than time.Time) bool {
	grain := 20 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		grain = clockGrain
	}
	return s.Changed < than.Add(-grain).UnixNano()
}

// disk is one look at a directory. It is safe for concurrent use.
type disk struct {
	root string
	fd   int
	dirs sync.Map // whether each is a true directory
}

// openDisk returns a disk that the caller must close.
func openDisk(root string) (*disk, error) {
	fd, err := unix.Open(root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &disk{root: root, fd: fd}, err
}

func (d *disk) close() { _ = unix.Close(d.fd) }

// stat follows no link, so a file that git still lists is gone if one has taken its directory's place.
func (d *disk) stat(name string) stamp {
	var st unix.Stat_t
	if dir, _ := path.Split(name); dir != "" && !d.isDir(dir[:len(dir)-1]) || unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}
	}
	return stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, uint32(st.Mode)} //nolint:unconvert // it is shorter on macOS
}

func (d *disk) isDir(name string) bool {
	is, known := d.dirs.Load(name)
	if !known {
		is = d.stat(name).kind() == unix.S_IFDIR
		d.dirs.Store(name, is)
	}
	return is.(bool)
}
