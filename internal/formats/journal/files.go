package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// The limits on disk, which docs/history.md states. The oldest files go first.
const (
	maxFileBytes = 2 << 20
	// One session cannot crowd out the others.
	maxSessionSteps, maxSessionPictures = 16 << 20, 40 << 20
	leastCharge                         = 16 << 10 // nor with many small files
	maxBytes, maxFiles                  = 200 << 20, 10_000
)

// The kinds of file, by their extensions. A gap's is empty, so that a full disk still has room for it.
const steps, picture, gap = "jsonl", "image", "gap"

// file is one of the journal's. Each has a single writer, so only its last line can be torn. Its name
// says all that pruning needs.
type file struct {
	key, kind string
	began     time.Time
	keep      time.Duration
	// session is in a gap's name, if it fits, since that may be the only file that the session has.
	session string

	size    int64
	changed time.Time
}

var fileName = regexp.MustCompile(`^([0-9a-f]{16})-(\d+)-(\d+)s([\w-]*)\.(jsonl|image|gap)$`)

func keyOf(session string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(session))) }

func (f file) name() string {
	return fmt.Sprintf("%s-%d-%ds%s.%s", f.key, f.began.UnixNano(), int64(f.keep.Seconds()), base64.RawURLEncoding.EncodeToString([]byte(f.session)), f.kind)
}

func (f file) expired(most time.Duration) bool { return time.Since(f.changed) > min(f.keep, most) }

// list returns the files of a key, or all for "", oldest first.
func list(dir, key string) (files []file) {
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		parts := fileName.FindStringSubmatch(entry.Name())
		if parts == nil || key != "" && parts[1] != key {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		began, _ := strconv.ParseInt(parts[2], 10, 64)
		keep, _ := time.ParseDuration(parts[3] + "s")
		session, _ := base64.RawURLEncoding.DecodeString(parts[4])
		files = append(files, file{parts[1], parts[5], time.Unix(0, began), keep, string(session), info.Size(), info.ModTime()})
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.kind, b.kind)) })
	return files
}

// Prune deletes what is past the limits, or older than most.
func (j *Journal) Prune(most time.Duration) {
	j.grown.Store(0)
	files := list(j.dir, "")
	slices.SortStableFunc(files, func(a, b file) int { return b.changed.Compare(a.changed) })
	var total, kept int64
	used, room := map[string]int64{}, map[string]int64{steps: maxSessionSteps, gap: maxSessionSteps, picture: maxSessionPictures}
	for _, f := range files {
		used[f.key+f.kind] += max(f.size, leastCharge)
		if f.expired(most) || used[f.key+f.kind] > room[f.kind] || total+f.size > maxBytes || kept == maxFiles {
			_ = os.Remove(filepath.Join(j.dir, f.name()))
		} else {
			total, kept = total+f.size, kept+1
		}
	}
}

// appendTo adds all of some lines to a file, or none.
func appendTo(path string, lines func(isNew bool) []byte) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	n, err := f.Write(lines(info.Size() == 0))
	if err != nil {
		_ = f.Truncate(info.Size()) // failing that, a reader marks the line as damaged
	}
	return info.Size() + int64(n), err
}
