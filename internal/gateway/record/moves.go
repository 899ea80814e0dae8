package record

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
)

// planMoves adds to a plan what puts back the refs that some runs took away.
func (p *Plan) planMoves(ctx context.Context, runs []Run) {
	whole := map[string]*Repository{}
	for _, run := range runs {
		for _, r := range run.Repositories {
			if whole[r.Dir] == nil {
				whole[r.Dir] = &Repository{Dir: r.Dir}
			}
			all := whole[r.Dir]
			all.Packs = sorted(all.Packs, r.Packs)
			for _, m := range r.Moves {
				m.Own = m.Own || run.Message == ""
				all.Moves = append(all.Moves, m)
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(whole)) {
		r := *whole[dir]
		gone := slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Name == head && m.After == "" })
		r.NeedsRepair = gone && r.Packs != nil &&
			!repo(dir).succeeds(ctx, "rev-list", "--quiet", "--objects", "--missing=allow-promisor", "--all")
		if r.Moves = repo(dir).reverse(ctx, r.Moves); r.Moves != nil || r.NeedsRepair {
			p.Repositories = append(p.Repositories, r)
		}
	}
}

// reverse returns the moves that take some back. A ref that has been moved since stays, and its old commit gets a new name.
func (r repo) reverse(ctx context.Context, moves []Move) (back []Move) {
	var joined []Move
	for _, m := range moves {
		if i := slices.IndexFunc(joined, func(first Move) bool { return first.Name == m.Name && first.After == m.Before }); i >= 0 {
			joined[i].After, joined[i].Own = m.After, joined[i].Own && m.Own
		} else {
			joined = append(joined, m)
		}
	}
	now, _ := r.refs(ctx)
	taken := map[string]bool{}
	for _, m := range joined {
		present := now[m.Name]
		switch {
		case present == m.Before, slices.ContainsFunc(back, func(b Move) bool { return b.Name == m.Name && b.After == m.Before }):
		case (present == m.After || present == "") && !taken[m.Name] && !obstructed(now, m.Name):
			back, taken[m.Name] = append(back, Move{m.Name, present, m.Before, m.Own}), true
		case m.Loses() && !strings.HasPrefix(m.Name, stashPrefix) && !r.advances(ctx, m.Name, m.Before, present):
			name := m.Name + "-" + short(m.Before)
			if m.Name == head || obstructed(now, name) {
				name = "refs/heads/restored-" + short(m.Before)
			}
			if now[name] == "" && !taken[name] {
				back, taken[name] = append(back, Move{name, "", m.Before, m.Own}), true
			}
		}
	}
	// HEAD needs no commit, so it goes first. Stashes go in the order in which they were made.
	slices.SortStableFunc(back, func(a, b Move) int { return strings.Compare(a.order(), b.order()) })
	return back
}

// obstructed reports whether git would refuse a name, as it does a/b beside a.
func obstructed(all refs, name string) bool {
	for other := range all {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return true
		}
	}
	return false
}

func (m Move) order() string {
	if strings.HasPrefix(m.Name, stashPrefix) {
		return stashPrefix + m.After
	}
	return m.Name
}

// Describe says what a planned move does.
func (m Move) Describe() string {
	_, message, isStash := strings.Cut(m.After, " ")
	switch {
	case m.After == "":
		return "delete " + m.Label()
	case isStash:
		return "create " + m.Label() + ": " + message
	case m.Before == "":
		return "create " + m.Label() + " at " + short(m.After)
	}
	return "move " + m.Label() + " from " + short(m.Before) + " to " + short(m.After)
}

// move makes a repository's moves, and the repository itself if that has gone. The index follows the commit that is checked out.
func (s *histories) move(ctx context.Context, planned Repository) error {
	r := repo(planned.Dir)
	if err := r.revive(); err != nil {
		return err
	}
	unpacked := planned.NeedsRepair
	if unpacked {
		if err := s.unpack(ctx, r, planned.Packs); err != nil {
			return err
		}
	}
	was, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", head) // there may be none
	now, _ := r.refs(ctx)                                          // more may be left of it than could be read before
	for _, m := range where(planned.Moves, func(m Move) bool { return now[m.Name] != m.After }) {
		commit := commitOf(m.Name, m.After)
		if !unpacked && !r.has(ctx, commit) {
			if err := s.unpack(ctx, r, planned.Packs); err != nil {
				return err
			}
			unpacked = true
		}
		if unpacked && !r.has(ctx, commit) {
			return fmt.Errorf("%s needs commits that are not kept here; if a remote has them, run `git fetch --all` in %s, and then this again",
				m.Label(), planned.Dir)
		}
		if err := r.set(ctx, m); err != nil {
			return err
		}
	}
	if is, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", head); is != was && is != "" {
		// This keeps what is staged. Where it cannot, it changes nothing.
		_, _ = r.run(ctx, append([]string{"read-tree", "-m", "-i"}, strings.Fields(was+" "+is)...)...)
	}
	return nil
}

// revive makes what git needs of a repository's own directory, where that is missing. Its settings come back as a file.
func (r repo) revive() error {
	if statAt(unix.AT_FDCWD, r.gitDir()).isFile() { // it is elsewhere
		return nil
	}
	for _, dir := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(filepath.Join(r.gitDir(), dir), 0o777); err != nil {
			return err
		}
	}
	if _, err := os.Lstat(filepath.Join(r.gitDir(), head)); err == nil {
		return nil
	}
	return atomicfile.Replace(filepath.Join(r.gitDir(), head), strings.NewReader("ref: refs/heads/unborn\n"))
}

// set fails if the ref is no longer as the move expects.
func (r repo) set(ctx context.Context, m Move) (err error) {
	const reason = "opencode-gateway restore"
	commit, isStash := strings.CutPrefix(m.Name, stashPrefix)
	switch _, message, _ := strings.Cut(m.After, " "); {
	case isStash && m.After != "":
		if len(r.stashes(ctx)) == 0 { // once its list has expired the ref stays, and git would take the stash to be there
			_, _ = r.run(ctx, "update-ref", "-d", "refs/stash", commit)
		}
		_, err = r.run(ctx, "stash", "store", "--quiet", "--message", message, commit)
	case isStash:
		if i := slices.IndexFunc(r.stashes(ctx), func(stash string) bool { return strings.HasPrefix(stash, commit) }); i >= 0 {
			_, err = r.run(ctx, "stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", i))
		}
	case m.Name == head && m.After == "": // a repository cannot be without it
	case m.Name == head && commitOf(head, m.After) == "":
		_, err = r.run(ctx, "symbolic-ref", "-m", reason, head, m.After)
	case m.Name == head:
		_, err = r.run(ctx, "update-ref", "-m", reason, "--no-deref", head, m.After)
	case m.After == "":
		_, err = r.run(ctx, "update-ref", "-d", m.Name, m.Before)
	default:
		_, err = r.run(ctx, "update-ref", "-m", reason, m.Name, m.After, m.Before)
	}
	return err
}
