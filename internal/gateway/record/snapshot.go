package record

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const (
	// maxFileSize is that of the largest file that a diff can show.
	maxFileSize = 10 << 20
	// maxIntake is the most of such files that one snapshot reads.
	maxIntake = 1 << 30
)

// snapshot is a workspace at one moment.
type snapshot struct {
	tree string
	// secrets are the sums of those in it.
	secrets []string
	// repositories are the directories of those in it.
	repositories []string
}

// scope says what a snapshot is of.
type scope struct {
	// sub is where the workspace is in the snapshot. One in a repository has all of that recorded, since git's commands reach it all.
	sub string
	// also names files that must be in it if they exist, even in a directory that would be skipped.
	also []string
	// partial leaves out what is past maxIntake, where the snapshot would otherwise fail.
	partial bool
}

// snapshot records a workspace. The caller must hold the trees.
func (s *scanner) snapshot(ctx context.Context, w *workspace.Workspace, sc scope) (taken snapshot, err error) {
	w = w.Above(sc.sub)
	err = s.withIndex(w, func(x *index) error {
		// A file that is younger could change again and keep its stamp, so it is read again the next time.
		in := intake{scanner: s, w: w, index: x, settled: time.Now().Add(-clockGrain).UnixNano(), secrets: x.secrets}
		v, err := s.survey(ctx, w, sc.sub, x.folders)
		if err != nil {
			return err
		}
		x.folders = v.visited
		v.include(sc.also)
		if err := in.refresh(ctx, v.files, sc.partial); err != nil {
			return err
		}
		taken = snapshot{x.Tree, x.secrets, sorted(v.repositories)}
		return nil
	})
	return taken, err
}

// intake brings an index and its tree up to date.
type intake struct {
	scanner *scanner
	w       *workspace.Workspace
	index   *index
	settled int64
	// secrets are the sums by which a secret is known under any name.
	secrets []string
	// inGit and inCopies are the bytes that each still has room for.
	inGit, inCopies int64
}

// arrival is a file that has changed, and why it gets a stand-in, if it does.
type arrival struct {
	sighting
	kind kind
}

func (in *intake) refresh(ctx context.Context, all []sighting, partial bool) error {
	x := in.index
	changed, gone := x.sift(all)
	if changed == nil && gone == nil {
		return nil
	}
	arrivals, size := in.classify(changed)
	if size > maxIntake && !partial {
		return fmt.Errorf("%w, with %d MB of new files that git does not ignore, where the limit is %d MB", ErrTooLarge, size>>20, maxIntake>>20)
	}
	in.inGit, in.inCopies, x.unsaved = maxIntake, maxCopies-x.copied, x.unsaved+len(gone)+len(changed)
	defer x.tally()
	var failure, err error
	x.Tree, err = in.scanner.trees.build(ctx, x.Tree, func(b builder) {
		for _, name := range gone {
			b.set(name, entry{})
		}
		for _, a := range arrivals {
			if failure = cmp.Or(ctx.Err(), in.take(b, a)); failure != nil {
				return
			}
		}
	})
	return cmp.Or(failure, err)
}

// classify puts secrets first, so that their copies are known, and then the smallest. It counts the bytes that are for git.
func (in *intake) classify(changed []sighting) (arrivals []arrival, size int64) {
	var secrets []arrival
	for _, f := range changed {
		if in.w.Owns(f.name) {
			delete(in.index.Files, f.name)
			continue
		}
		a := arrival{f, in.kindOf(f)}
		if a.kind == secretFile {
			secrets = append(secrets, a)
		} else {
			arrivals = append(arrivals, a)
		}
		if a.kind == "" {
			size += f.now.Size
		}
	}
	bySize := func(a, b arrival) int {
		return cmp.Or(cmp.Compare(a.now.Size, b.now.Size), strings.Compare(a.name, b.name))
	}
	slices.SortFunc(secrets, bySize)
	slices.SortFunc(arrivals, bySize)
	return append(secrets, arrivals...), size
}

// versioning matches what a system of version control keeps. It is out of an agent's bounds, but a hook may be the copy of any script.
var versioning = regexp.MustCompile(`(^|/)\.(git|hg|svn|jj|bzr)(/|$)`)

func isGitConfig(name string) bool {
	return path.Base(name) == "config" && strings.Contains("/"+name, "/.git/")
}

func (in *intake) kindOf(f sighting) kind {
	switch {
	case f.now.isDir() && slices.Contains(rebuildableDirs, path.Base(f.name)):
		return rebuildableDir
	case f.now.isDir():
		return crowdedDir
	case versioning.MatchString(f.name) && !isGitConfig(f.name):
		return ignoredFile
	case in.w.Protects(f.name):
		return secretFile
	case f.ignored:
		return ignoredFile
	case f.now.Size > maxFileSize:
		return largeFile
	}
	return ""
}

// take puts one file in the tree.
func (in *intake) take(b builder, a arrival) error {
	f := in.index.Files[a.name]
	*f = file{Ignored: a.ignored}
	if a.now.Changed <= in.settled {
		f.Read = a.now
	}
	limit := min(maxCopySize, in.inCopies)
	if a.kind == "" {
		limit = min(maxFileSize, in.inGit)
	}
	content, ok := disk(in.w.Dir).content(a.found, limit)
	sum, size := sumOf(content), int64(len(content))
	if ok && !a.now.isLink() && a.kind != secretFile && among(in.secrets, sum) && !secret.Template(a.name) {
		a.kind, in.index.unsaved = secretFile, saveAfter+1 // only the index knows, once the secret itself has gone
	}
	if a.kind == secretFile && a.now.isLink() {
		if err := in.takeTarget(a.name, f); err != nil {
			return err
		}
	}
	switch {
	case !ok:
		sum = a.now.sum()
	case a.kind == "":
		in.inGit -= size
		b.write(a.name, gitModeOf(a.now.Mode), content)
		return nil
	default:
		if err := in.scanner.copies.save(sum, content); err != nil {
			return err
		}
		f.Copied, in.inCopies = size, in.inCopies-size
		if a.kind == secretFile && size >= minSecretSize && !a.now.isLink() {
			in.secrets = sorted(in.secrets, []string{sum})
		}
	}
	f.StandIn = cmp.Or(a.kind, largeFile).entry(a.now.Mode, sum).id
	b.set(a.name, f.entry())
	return nil
}

// takeTarget learns the secret to which a link leads, wherever that is. No stamp of the link's tells when it changes.
func (in *intake) takeTarget(name string, f *file) error {
	f.Read = stamp{}
	target := config.Canonical(filepath.Join(in.w.Dir, name))
	now := statAt(unix.AT_FDCWD, target)
	if !now.isFile() || now.isLink() || now.Size < minSecretSize {
		return nil
	}
	content, ok := disk("/").content(found{target, now}, maxSecretSize)
	if !ok {
		return nil
	}
	f.Target = sumOf(content)
	in.secrets = sorted(in.secrets, []string{f.Target})
	return in.scanner.copies.save(f.Target, content)
}
