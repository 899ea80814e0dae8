package record

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"golang.org/x/sys/unix"
)

// stamp tells whether a file has changed. The zero value is a file that is not there.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
	Mode                    uint32
}

func (s stamp) isDir() bool  { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }
func (s stamp) isFile() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG || s.isLink() }

// sum stands for the content of a file that is not read.
func (s stamp) sum() string { return sumOf(fmt.Append(nil, s.Size, s.Modified, s.Mode)) }

// clockGrain is the coarsest that a file system has.
const clockGrain = 2 * time.Second

// earlier reports whether one of a file's times is sure to be before a moment, given the grain of its clock.
func earlier(nanoseconds int64, than time.Time) bool {
	grain := 20 * time.Millisecond
	if nanoseconds%int64(time.Second) == 0 {
		grain = clockGrain
	}
	return nanoseconds < than.Add(-grain).UnixNano()
}

func statAt(dir int, name string) stamp {
	var st unix.Stat_t
	if unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}
	}
	return stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino, uint32(st.Mode)} //nolint:unconvert // it is shorter on macOS
}

// disk is a directory, which may have gone.
type disk string

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

// stat follows no link, so a file is gone if one has taken its directory's place.
func (d disk) stat(name string) stamp {
	if dir := path.Dir(name); dir != "." && !d.stat(dir).isDir() {
		return stamp{}
	}
	return statAt(unix.AT_FDCWD, d.path(name))
}

// found is a file or a directory, as its own directory spells it.
type found struct {
	name string
	now  stamp
}

var errCrowded = errors.New("too many files")

// read lists a directory, whose name is "" or ends in a slash. It fails if that holds more than so many.
func (d disk) read(dir string, most int) ([]found, error) {
	f, err := os.OpenFile(d.path(dir), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	names, err := f.Readdirnames(most + 1)
	if len(names) > most {
		return nil, errCrowded
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	all, fd := make([]found, len(names)), int(f.Fd())
	for i, name := range names {
		all[i] = found{dir + name, statAt(fd, name)}
	}
	return all, nil
}

// folder is a directory as it was last read.
type folder struct {
	all []found
	// listed is its own stamp then, unless that cannot be relied on. While that holds it has the same names.
	listed stamp
}

// refresh brings a folder up to date, or empties it and fails.
func (d disk) refresh(dir string, f *folder) (err error) {
	settled, now := time.Now().Add(-clockGrain).UnixNano(), statAt(unix.AT_FDCWD, d.path(dir))
	if f.all != nil && now == f.listed && now.isDir() {
		if fd, err := unix.Open(d.path(dir), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			for i := range f.all {
				f.all[i].now = statAt(fd, f.all[i].name[len(dir):])
			}
			return unix.Close(fd)
		}
	}
	// A clock that counts in hundredths of a second, or more, is one like FAT's, where a directory can change and keep its time.
	if f.listed = now; now.Changed > settled || now.Changed%int64(10*time.Millisecond) == 0 {
		f.listed = stamp{}
	}
	f.all, err = d.read(dir, maxFiles)
	return err
}

// reread starts to refresh some folders, by their names.
func (d disk) reread(folders map[string]*folder) (wait func()) {
	names := slices.Collect(maps.Keys(folders))
	var reading sync.WaitGroup
	for part := range slices.Chunk(names, len(names)/readers+1) {
		reading.Go(func() {
			for _, name := range part {
				_ = d.refresh(name, folders[name]) // whoever needs it tries again
			}
		})
	}
	return reading.Wait
}

// content returns a file's, or a link's target. It fails if that is longer than a limit.
func (d disk) content(f found, limit int64) (content []byte, ok bool) {
	if f.now.Size > limit {
		return nil, false
	} else if f.now.isLink() {
		target, err := os.Readlink(d.path(f.name))
		return []byte(target), err == nil
	}
	opened, err := os.OpenFile(d.path(f.name), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = opened.Close() }()
	content, err = io.ReadAll(io.LimitReader(opened, limit+1))
	return content, err == nil && int64(len(content)) <= limit
}

// touched returns when a path last changed. For one that has gone, that is when the directory around it did.
func touched(path string) int64 {
	now := statAt(unix.AT_FDCWD, path)
	if now == (stamp{}) && path != "/" {
		return touched(filepath.Dir(path))
	}
	return now.Changed
}

// fold makes alike the spellings that some file systems take for one name.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }
