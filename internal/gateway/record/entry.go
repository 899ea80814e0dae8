package record

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// The modes of a tree's entries.
const (
	plain, executable, link = "100644", "100755", "120000"
	// standIn is for what git must not have the content of. To git it is a submodule, whose ID needs
	// no object, so no diff can show it. A real submodule is recorded as a directory.
	standIn = "160000"
)

// entry is a file in a tree. The zero value is a file that is not there.
type entry struct{ mode, id string }

// A stand-in's ID is a kind, the file's mode in four digits, and its sum. The sum of a file that is
// not kept comes from its stamp, and in version 1 all of every stand-in's ID did.
const kindEnd, modeEnd = 6, 10

// kind says why an entry is a stand-in. The digits mean nothing.
type kind string

const (
	secretFile  kind = "5ec2e7"
	ignoredFile kind = "160a0e"
	largeFile   kind = "1a26ef"
	// A skipped directory is one entry. It has too many files, or else a tool can rebuild it.
	crowdedDir     kind = "c20ded"
	rebuildableDir kind = "b011d0"
)

func (k kind) entry(mode uint32, sum string) entry {
	return entry{standIn, fmt.Sprintf("%s%04x%s", k, mode, sum)}
}

func (e entry) exists() bool { return e != entry{} }

func (e entry) is(kinds ...kind) bool {
	return e.mode == standIn && slices.Contains(kinds, kind(e.id[:kindEnd]))
}

func (e entry) skipped() bool { return e.is(crowdedDir, rebuildableDir) }

// fromVersion1 reports whether it is a stand-in that says nothing of its file.
func (e entry) fromVersion1() bool {
	return e.mode == standIn && !e.is(secretFile, ignoredFile, largeFile) && !e.skipped()
}

// sum is alike for all entries with one content, and names the private copy of a stand-in's.
func (e entry) sum() string { return e.id[min(len(e.id), modeEnd):] }

// fileMode is that of the file for which a stand-in stands.
func (e entry) fileMode() uint32 {
	mode, _ := strconv.ParseUint(e.id[kindEnd:modeEnd], 16, 16) // an ID is hexadecimal
	return uint32(mode)
}

// gitMode is the mode that it would have if it were no stand-in.
func (e entry) gitMode() string {
	if e.mode != standIn {
		return e.mode
	}
	return gitModeOf(e.fileMode())
}

func gitModeOf(mode uint32) string {
	switch {
	case mode&unix.S_IFMT == unix.S_IFLNK:
		return link
	case mode&0o100 != 0:
		return executable
	}
	return plain
}

// same reports whether two entries are one state of a file, though git may ignore it in only one.
func same(a, b entry) bool {
	if a.mode == standIn && b.mode == standIn {
		return a.id[kindEnd:] == b.id[kindEnd:]
	}
	return a.sum() == b.sum() && a.gitMode() == b.gitMode()
}

func sumOf(content []byte) string {
	hash := sha1.New() //nolint:gosec // it must be git's
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))[modeEnd:]
}

// change is a file before and after.
type change struct {
	path          string
	before, after entry
}

// inGit reports whether git has the content of both sides.
func (c change) inGit() bool { return c.before.mode != standIn && c.after.mode != standIn }

func (c change) status() string {
	switch {
	case !c.before.exists():
		return "added"
	case !c.after.exists():
		return "deleted"
	}
	return "modified"
}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// where returns those of some items that meet a condition, or nil.
func where[T any](items []T, meets func(T) bool) (those []T) {
	for _, item := range items {
		if meets(item) {
			those = append(those, item)
		}
	}
	return those
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// among reports whether a sorted list has an item.
func among(list []string, item string) bool {
	_, found := slices.BinarySearch(list, item)
	return found
}
