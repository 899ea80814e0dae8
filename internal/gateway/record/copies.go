package record

import (
	"context"
	"os"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
)

// Private copies are of the files that no diff may show: secrets, the files that git ignores, and large ones. They
// are plain files, named by their sums, and only a restore and the search for a secret's values ever read them.

const (
	// maxCopySize is that of the largest file that gets one.
	maxCopySize = 100 << 20
	// maxCopies is how many bytes of one workspace do.
	maxCopies = 500 << 20
)

// copies keeps the files that no tree may hold: secrets, ignored files and large ones.
type copies struct {
	root  *root
	trees *trees
}

func (s *copies) copyFile(sum string) string { return s.root.path("copies", sum) }

func (s *copies) hasCopy(sum string) bool {
	_, err := os.Lstat(s.copyFile(sum))
	return err == nil
}

func (s *copies) saveCopy(sum string, content []byte) error {
	if s.hasCopy(sum) {
		return nil
	}
	return atomicfile.Write(s.copyFile(sum), content)
}

// kept reports whether a file can be made as an entry has it.
func (s *copies) kept(e entry) bool { return e.mode != standIn || s.hasCopy(e.sum()) }

// copiesOf returns those that are needed to make some changes, or to take them back.
func copiesOf(changes []change) (sums []string) {
	for _, c := range changes {
		for _, e := range []entry{c.before, c.after} {
			if e.mode == standIn {
				sums = append(sums, e.sum())
			}
		}
	}
	return sorted(sums)
}

// each hands use the content of each of some entries, in no order.
func (s *copies) each(ctx context.Context, all []entry, use func(i int, content []byte) error) error {
	var places []int
	var ids []string
	for i, e := range all {
		if e.mode != standIn {
			places, ids = append(places, i), append(ids, e.id)
			continue
		}
		content, err := os.ReadFile(s.copyFile(e.sum()))
		if err != nil {
			return err
		}
		if err := use(i, content); err != nil {
			return err
		}
	}
	if ids == nil {
		return nil
	}
	return s.trees.contents(ctx, ids, func(i int, content []byte) error { return use(places[i], content) })
}
