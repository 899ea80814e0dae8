package record

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
)

const (
	// maxFiles is the most that a workspace may have to be recorded.
	maxFiles = 500_000
	// maxIgnored is the most that are recorded of one directory that git ignores, the shallowest first.
	maxIgnored = 5000
	// readers is how many directories are read at once.
	readers = 4
)

// ErrTooLarge is wrapped by the error for a workspace that is past a limit.
var ErrTooLarge = errors.New("it is too large")

var errTooMany = fmt.Errorf("%w, with over %d files", ErrTooLarge, maxFiles)

// What a tool can rebuild is not recorded, if git ignores it.
var (
	rebuildableDirs = strings.Fields(`node_modules bower_components .pnpm-store vendor Pods .venv venv __pycache__ .tox .mypy_cache
		.pytest_cache .ruff_cache .gradle .dart_tool target dist build _build coverage .next .nuxt .svelte-kit .turbo .parcel-cache .cache`)
	rebuildableFiles = strings.Fields(".o .pyc .class .tsbuildinfo")
)

// gitFiles are those in a repository's own directory that a person writes. Its hooks are too.
var gitFiles = strings.Fields("config shallow info/exclude info/attributes info/sparse-checkout")

// sighting is a file, or a directory that is skipped.
type sighting struct {
	found
	ignored bool
}

// survey is all that a workspace holds. The disk says what is there, and git only which of that it ignores.
type survey struct {
	scanner *scanner
	w       *workspace.Workspace
	disk    disk

	visits  errgroup.Group
	reading chan struct{}
	// ahead has the directories that have been read already.
	ahead map[string]*folder

	mu    sync.Mutex
	files []sighting
	// visited are the directories in which git has listed something.
	visited map[string]*folder
	// repositories are the directories that have a .git, and those in it that are a submodule's.
	repositories []string
}

// listing is what one repository tracks or does not ignore, by paths from the workspace.
type listing struct {
	names map[string]bool
	// dirs have such names in them.
	dirs map[string]bool
	// seen counts the names that are files. It needs the survey's mu.
	seen int
}

// survey names sub, a workspace in w, even if git ignores that. It reads again, while git lists, the folders of an earlier one.
func (s *scanner) survey(ctx context.Context, w *workspace.Workspace, sub string, earlier map[string]*folder) (*survey, error) {
	v := &survey{scanner: s, w: w, disk: disk(w.Dir), reading: make(chan struct{}, readers), ahead: earlier, visited: map[string]*folder{}}
	if !v.disk.stat(".").isDir() { // a run can remove even that
		return v, nil
	}
	wait := v.disk.reread(earlier)
	l, err := v.list(ctx, "", git.Root(w.Dir) != "")
	if wait(); err != nil {
		return nil, err
	}
	if sub != "" && !l.dirs[sub] {
		l.add(strings.TrimSuffix(sub, "/"))
	}
	v.files = make([]sighting, 0, len(l.names))
	v.visit(ctx, l, "")
	if err := v.visits.Wait(); err != nil {
		return nil, err
	} else if len(v.files) > maxFiles {
		return nil, errTooMany
	}
	v.respell(l)
	return v, nil
}

// list asks git about a directory. A repository inside it is one name. Unless own is set, the directory is taken to be in none.
func (v *survey) list(ctx context.Context, dir string, own bool) (*listing, error) {
	args := []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}
	listed := ""
	if own {
		listed, _ = git.Output(git.Command(ctx, v.disk.path(dir), args...)) // git may refuse the repository
	}
	if listed == "" || listed == "./\x00" { // or it may ignore all of this directory
		cmd := v.scanner.trees.git(ctx, append([]string{"--work-tree=."}, args...)...)
		cmd.Dir = v.disk.path(dir)
		var err error
		if listed, err = git.Output(cmd); err != nil {
			return nil, err
		}
	}
	names := git.Fields(listed)
	if len(names) > maxFiles {
		return nil, errTooMany
	}
	l := &listing{names: make(map[string]bool, len(names)), dirs: map[string]bool{}}
	for _, name := range names {
		l.add(dir + strings.TrimSuffix(name, "/"))
	}
	return l, nil
}

func (l *listing) add(name string) {
	l.names[name] = true
	for dir, _ := path.Split(name); dir != "" && !l.dirs[dir]; dir, _ = path.Split(dir[:len(dir)-1]) {
		l.dirs[dir] = true
	}
}

// visit starts on a directory that a listing covers.
func (v *survey) visit(ctx context.Context, l *listing, dir string) {
	v.visits.Go(func() error {
		v.reading <- struct{}{}
		defer func() { <-v.reading }()
		var err error
		f := v.ahead[dir]
		if f == nil || f.all == nil {
			f = new(folder)
			err = v.disk.refresh(dir, f)
		}
		switch {
		case errors.Is(err, errCrowded):
			return errTooMany
		case err != nil && dir == "":
			return err
		case err != nil:
			v.skip(dir)
		}
		for _, other := range v.takeListed(l, dir, f) {
			if err := v.enter(ctx, l, other); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// takeListed notes the files that git has listed, and returns all else.
func (v *survey) takeListed(l *listing, dir string, in *folder) (rest []found) {
	listed := make([]sighting, 0, len(in.all))
	for _, f := range in.all {
		if l.names[f.name] && f.now.isFile() {
			listed = append(listed, sighting{found: f})
		} else {
			rest = append(rest, f)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.visited[dir], v.files, l.seen = in, append(v.files, listed...), l.seen+len(listed)
	return rest
}

func (v *survey) enter(ctx context.Context, l *listing, f found) error {
	switch dir := f.name + "/"; {
	case !f.now.isDir() || !l.names[f.name] && !l.dirs[dir]:
		v.takeIgnored(f)
	case v.w.Owns(f.name):
	case l.dirs[dir]:
		v.visit(ctx, l, dir)
	default:
		inner, err := v.list(ctx, dir, git.IsRoot(v.disk.path(dir)))
		if err != nil {
			return err
		}
		v.visit(ctx, inner, dir)
	}
	return nil
}

// takeIgnored notes a file that git has not listed, or what is in such a directory.
func (v *survey) takeIgnored(first found) {
	room := maxIgnored
	for queue := []found{first}; len(queue) > 0; queue = queue[1:] {
		switch f, dir := queue[0], queue[0].name+"/"; {
		case path.Base(f.name) == ".git":
			v.takeRepository(f)
		case f.now.isFile() && !slices.Contains(rebuildableFiles, path.Ext(f.name)):
			v.take(f)
		case !f.now.isDir() || v.w.Owns(f.name):
		case slices.Contains(rebuildableDirs, path.Base(f.name)):
			v.take(f)
		default:
			inside, err := v.disk.read(dir, room)
			if err != nil {
				v.take(f)
			}
			slices.SortFunc(inside, func(a, b found) int { return strings.Compare(a.name, b.name) })
			queue, room = append(queue, inside...), room-len(inside)
		}
	}
}

// takeRepository notes what a person writes in a repository's own directory, and the same for its submodules.
func (v *survey) takeRepository(gitDir found) {
	if !gitDir.now.isDir() { // it names the directory
		if gitDir.now.isFile() {
			v.take(gitDir)
		}
		return
	}
	inside := func(dir string) []found {
		all, _ := v.disk.read(gitDir.name+dir, maxIgnored) // there may be none
		return all
	}
	own := where(inside("/hooks/"), func(f found) bool { return !strings.HasSuffix(f.name, ".sample") })
	for _, name := range gitFiles {
		name = gitDir.name + "/" + name
		own = append(own, found{name, v.disk.stat(name)})
	}
	for _, f := range where(own, func(f found) bool { return f.now.isFile() }) {
		v.take(f)
	}
	for _, linked := range inside("/worktrees/") { // which is elsewhere, so that only its end can be told
		v.take(found{linked.name, stamp{Mode: unix.S_IFDIR}})
	}
	for queue := inside("/modules/"); len(queue) > 0; queue = queue[1:] {
		if module := queue[0]; v.disk.stat(module.name + "/HEAD").isFile() {
			v.takeRepository(module)
		} else if module.now.isDir() { // its name has a slash
			queue = append(queue, inside(module.name[len(gitDir.name):]+"/")...)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.repositories = append(v.repositories, strings.TrimSuffix(v.disk.path(gitDir.name), "/.git"))
}

func (v *survey) take(f found) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.files = append(v.files, sighting{f, true})
}

func (v *survey) skip(dir string) {
	name := strings.TrimSuffix(dir, "/")
	v.take(found{name, v.disk.stat(name)})
}

// respell is for a file system that ignores case, where git may know a file by another spelling than its directory does.
func (v *survey) respell(l *listing) {
	if l.seen == len(l.names) {
		return
	}
	spellings := make(map[string]string, len(l.names))
	for name := range l.names {
		spellings[fold(name)] = name
	}
	for i, f := range v.files {
		if f.ignored {
			other := spellings[fold(f.name)]
			v.files[i].ignored = other == "" || v.disk.stat(other).sum() != f.now.sum()
		}
	}
}

// include adds some files that the survey would pass over. A skipped directory makes way for them.
func (v *survey) include(names []string) {
	if len(names) == 0 {
		return
	}
	known, opened, spellings := map[string]bool{}, map[string]bool{}, map[string]map[string]stamp{}
	for _, f := range v.files {
		known[f.name] = true
	}
	for _, name := range names {
		if known[name] || !v.disk.stat(name).isFile() {
			continue
		}
		if now := v.asSpelt(name, spellings); now.isFile() {
			known[name], v.files = true, append(v.files, sighting{found{name, now}, true})
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				opened[dir] = true
			}
		}
	}
	v.files = slices.DeleteFunc(v.files, func(f sighting) bool { return opened[f.name] })
}

// asSpelt is stat for just this spelling of a name. It keeps what it reads of each directory.
func (v *survey) asSpelt(name string, read map[string]map[string]stamp) stamp {
	dir, _ := path.Split(name)
	if read[dir] == nil {
		read[dir] = map[string]stamp{}
		if dir == "" || v.asSpelt(dir[:len(dir)-1], read).isDir() {
			all, _ := v.disk.read(dir, maxFiles) // then it is not there
			for _, f := range all {
				read[dir][f.name] = f.now
			}
		}
	}
	return read[dir][name]
}
